local core = require "spvopt.core"
local spv = require "spvopt"
local support = require "spec.support"

local function verdict(rule) return spv.rules({ rule }):check() end

local function assert_refuted(rule, piece)
  local passed, message = verdict(rule)
  assert.is_nil(passed)
  assert.truthy(message:find(piece, 1, true), message)
end

describe("rules:check()", function()
  for _, rule in ipairs {
    "UDiv(x, #c) if pow2(c) => ShiftRightLogical(x, log2(c))",
    "FMul(x, 2) => FAdd(x, x)",
    "FDiv(x, #c) if pow2(c) => FMul(x, 1 / c)",
    "UDiv(x, x) => 1",
    "LogicalNot(SLessThan(x, y)) => SGreaterThanEqual(x, y)",
    { "GLSL.Pow(x, 2) => FMul(x, x)", inexact = true },
    { "FAdd(FAdd(x, y), z) => FAdd(x, FAdd(y, z))", inexact = true },
    { "FDiv(x, #c) => FMul(x, 1 / c)", inexact = true },
    { "FAdd(FMul(x, y), z) => GLSL.Fma(x, y, z)", inexact = true },
    { "FMul(x, 0) => 0", inexact = true },
    { "IMul(x:i32, #c) => IAdd(x, x)", where = function(v) return v.c.value == 2 end },
    { "IMul(x:u32, 3)", rewrite = function(b, v) return b:expr("IAdd(IAdd(x, x), x)", v) end },
  } do
    it("passes " .. (rule[1] or rule), function() assert.same({ true }, { verdict(rule) }) end)
  end

  for rule, piece in pairs {
    ["SDiv(x, #c) if pow2(c) => ShiftRightArithmetic(x, log2(c))"] = "x = -",
    ["FAdd(x, 0) => x"] = "x = -0",
    ["FSub(x, x) => 0"] = "the original is nan",
    ["FOrdEqual(x, x) => true"] = "x = nan",
    ["LogicalNot(FOrdLessThan(x, y)) => FOrdGreaterThanEqual(x, y)"] = "nan",
    ["SGreaterThanEqual(GLSL.SAbs(x), 0) => true"] = "x = -2147483648",
    ["ShiftLeftLogical(ShiftLeftLogical(x, #a), #b) => ShiftLeftLogical(x, a + b)"] = "the result is undefined",
    ["IMul(x, 0) => ISub(UDiv(x, x), 1)"] = "OpUDiv is undefined",
    ["FMul(FMul(x, 0.5), 2) => x"] = "is wrong",
    ["FAdd(FMul(x, y), z) => GLSL.Fma(x, y, z)"] = "is wrong",
    ["FDiv(x, #c) => FMul(x, 1 / c)"] = "is wrong",
    ["BitwiseAnd(x, 0xFFFFFFFF) => x"] = "64)",
    ["IEqual(IMul(x:u16, x), 12345) => false"] = "(u16)",
    ["Any(IEqual(x, y)) => All(IEqual(x, y))"] = "vec",
    ["BitwiseAnd(x, #m) if umin(x) <= m and pow2(m + 1) => x"] = "is wrong",
    [{ "GLSL.Pow(x, 3) => FMul(x, x)", inexact = true }] = "is wrong",
    [{ "FDiv(x, 3) => FMul(x, 0.33)", inexact = true }] = "is wrong",
    [{ "IMul(x, 3)", rewrite = function(b, v) return b:expr("IAdd(x, x)", v) end }] = "is wrong",
  } do
    it("refutes " .. (rule[1] or rule), function() assert_refuted(rule, piece) end)
  end

  it("does not pass what it could not try", function()
    assert_refuted("IAdd(x, #c) if c > 1 and c < 1 => x", "its guard never held")
    assert_refuted({ "Not(Not(x)) => x", where = function() return false end }, "never fired")
    assert_refuted("Load(p) => 0", "OpLoad cannot be evaluated")
    assert_refuted("DPdx(x) => 0", "OpDPdx cannot be evaluated")
    assert_refuted("IAdd(x, y) => FAdd(x, y)", "cannot be checked")
    assert_refuted("IAdd(FNegate(x), y) => y", "no scalar, vector or matrix types fit")
  end)

  it("names the rule", function() assert_refuted({ "IAdd(x, 1) => x", name = "hasty" }, "'hasty'") end)
end)

describe("--check-rules", function()
  it("fails on a file with a wrong rule, and lists each", function()
    local path = support.path "rules.lua"
    support.write(path, 'return require("spvopt").rules { "Not(x) => x", "ISub(x, 0) => x", "ISub(0, x) => x" }')
    local result = support.spvopt { "--check-rules", path }
    assert.equal(1, result.status)
    assert.truthy(result.err:find "Not%(x%).*ISub%(0, x%).*1 of 3 rules passed", result.err)
  end)

  it("passes a sample of the built-in rules", function()
    for i = 1, 1000, 97 do
      local passed, message = core.check_rule(nil, i)
      assert(passed, message)
    end
  end)
end)
