local spv = require "spvopt"
local support = require "spec.support"

--- Runs rules on a function that returns %r, which has the type of the first parameter unless `parts` says otherwise.
local function apply(rules, params, body, parts)
  parts = parts or {}
  parts.params, parts.returns = params, parts.returns or params:match ":(%S+)"
  local m = support.func(body .. "\n OpReturnValue %r", parts)
  return m, m:run(spv.rules(rules))
end

local function fires(...) return select(2, apply(...)) end

describe("a pattern", function()
  it("nests opcodes, with or without their prefix", function()
    local m = apply({ "OpSNegate(SNegate(x)) => x" }, "%x:%int", "%n = OpSNegate %int %x \n %r = OpSNegate %int %n")
    assert.valid_with(m, { has = "OpReturnValue %x", lacks = "OpSNegate" })
  end)

  it("takes a repeated name for the same value", function()
    assert.is_true(fires({ "ISub(x, x) => 0" }, "%x:%int", "%r = OpISub %int %x %x"))
    assert.is_false(fires({ "ISub(x, x) => 0" }, "%x:%int %y:%int", "%r = OpISub %int %x %y"))
    assert.is_true(fires({ "ISub(_, _) => 0" }, "%x:%int %y:%int", "%r = OpISub %int %x %y"))
  end)

  it("matches commutative opcodes both ways, at every level", function()
    local body = "%p = OpIMul %int %int_3 %x \n %r = OpIAdd %int %x %p"
    assert.valid_with(apply({ "IAdd(IMul(x, #c), x) => IMul(x, c + 1)" }, "%x:%int", body), { has = "%x %int_4" })
    assert.is_false(fires({ "ISub(x, 3) => x" }, "%x:%int", "%r = OpISub %int %int_3 %x"))
  end)

  it("matches a number in every lane, by its bits", function()
    local rules = { "FMul(x, 0.1) => x", "FAdd(x, 0) => x", "IAdd(x, -1) => x", "IMul(x, 256) => x" }
    assert.is_true(fires(rules, "%x:%float", "%r = OpFMul %float %x %float_0_1"))
    assert.is_true(fires(rules, "%x:%v4float", "%r = OpFAdd %v4float %x %null_v4float"))
    assert.is_true(fires(rules, "%x:%uint", "%r = OpIAdd %uint %x %uint_4294967295"))
    assert.is_false(fires(rules, "%x:%uchar", "%r = OpIMul %uchar %x %uchar_0"))
    assert.is_false(fires(rules, "%x:%float", "%r = OpFAdd %float %x %c", { globals = "%c = OpConstant %float -0.0" }))
    local mixed = { globals = "%c = OpConstantComposite %v2float %float_0 %float_1" }
    assert.is_false(fires(rules, "%x:%v2float", "%r = OpFAdd %v2float %x %c", mixed))
  end)

  it("takes no specialization constant for a constant", function()
    local parts = { globals = "%c = OpSpecConstant %int 0" }
    assert.is_false(fires({ "IAdd(x, 0) => x", "IAdd(x, #c) => x" }, "%x:%int", "%r = OpIAdd %int %x %c", parts))
  end)

  it("binds literal operands", function()
    local rules = { "CompositeExtract(v, #i) if i > 1 => CompositeExtract(v, i - 2)" }
    local m = apply(rules, "%v:%v4float", "%r = OpCompositeExtract %float %v 3", { returns = "%float" })
    assert.valid_with(m, { has = "OpCompositeExtract %float %v 1" })
  end)

  it("names enumerants", function()
    local m = support.glsl(
      [[#version 450
      layout(binding = 0) uniform sampler2D t;
      layout(location = 0) out vec4 o;
      void main() { o = texture(t, vec2(0), 1.0) + textureLod(t, vec2(1), 2.0); }]],
      "frag"
    )
    m:run(spv.rules { "ImageSampleImplicitLod(s, c, Bias, b) => ImageSampleExplicitLod(s, c, Lod, b)" })
    assert.is_false(m:run(spv.rules { "ImageSampleExplicitLod(s, c, Bias, b) => 0" }))
    assert.valid_with(m, { count = { Lod = 2 }, lacks = "Bias" })
  end)

  it("limits lane types and shapes", function()
    for limit, fitting in pairs { f32 = "float v2float", f64 = "double", vector = "v2float", ["f32:scalar"] = "float" } do
      for name in ("float v2float double"):gmatch "%S+" do
        local fired = fires({ "FNegate(x:" .. limit .. ") => x" }, "%x:%" .. name, "%r = OpFNegate %" .. name .. " %x")
        assert.equal(fitting:find("%f[%w]" .. name) ~= nil, fired, limit .. " on " .. name)
      end
    end
  end)

  it("names an inner match, and can ask whether that has other uses", function()
    local rules = { "FAdd(p@FMul(a, b), c) if single_use(p) => GLSL.Fma(a, b, c)" }
    local product = "%p = OpFMul %float %x %x \n"
    assert.valid_with(apply(rules, "%x:%float", product .. "%r = OpFAdd %float %x %p"), { has = "Fma %x %x %x" })
    assert.is_false(fires(rules, "%x:%float", product .. "%r = OpFAdd %float %p %p"))
  end)

  it("prefers the earlier rule, however general", function()
    local m = apply({ "IAdd(x, y) => ISub(x, y)", "IAdd(x, 1) => x" }, "%x:%int", "%r = OpIAdd %int %x %int_1")
    assert.valid_with(m, { has = "OpISub" })
  end)
end)

describe("a guard", function()
  local function holds(guard, type, value)
    local rules, parts = { "Not(#c) if " .. guard .. " => c" }, {}
    parts.globals = ("%%c = OpConstant %%%s %s"):format(type, value)
    return fires(rules, "%x:%" .. type, "%r = OpNot %" .. type .. " %c", parts)
  end

  it("computes as Lua does", function()
    local guards = "c + 2 * 3 == 13; c // 2 == 3; -c // 2 == -4; -c % 4 == 1; c / 2 == 3.5; 2 ^ c == 128; 1 << c == 128"
      .. "; c & 3 == 3; c | 8 == 15; c ~ 1 == 6; ~c == -8; c != 8; not (c < 7); c < 0 or c > 6; log2(c) == 2"
      .. "; pow2(c + 1) and not pow2(c); width(c) == 32; lanes(c) == 1; popcount(c) == 3; min(c, 2) == max(1, 2)"
    for guard in guards:gmatch "[^;]+" do
      assert.is_true(holds(guard, "int", 7), guard)
      assert.is_false(holds("not (" .. guard .. ")", "int", 7), guard)
    end
  end)

  it("reads an integer by its type, unless told otherwise", function()
    assert.is_true(holds("c < 0 and unsigned(c) == 0xFFFFFFFF", "int", -1))
    assert.is_true(holds("c > 0 and signed(c) < 0 and c == -1", "uint", 0xFFFFFFFF))
    assert.is_true(holds("pow2(c) and log2(c) == 63 and c == 9223372036854775808", "ulong", "0x8000000000000000"))
  end)

  it("reads an integer as its opcode does", function()
    local body, parts = "%r = OpSDiv %uint %x %uint_4294967294", {}
    assert.is_true(fires({ "SDiv(x, #c) if c < 0 => x" }, "%x:%uint", body, parts))
  end)

  it("fails where it is not defined", function()
    assert.is_false(holds("1 // c == 0 or true", "int", 0))
    assert.is_false(holds("c * c * c > 0", "ulong", "0x100000001"))
  end)

  it("is asked again for another constant or type, among many of the same pattern", function()
    local list = {}
    for i = 1, 100 do
      list[i] = ("IMul(x, #c) if c + %d < -1000 => x"):format(i)
    end
    local rules = spv.rules(list)
    for _, case in ipairs { { "uint", "4294960000", false }, { "int", "n5", false }, { "int", "n7296", true } } do
      local type, constant, changes = table.unpack(case)
      local body = ("%%r = OpIMul %%%s %%x %%%s_%s \n OpReturnValue %%r"):format(type, type, constant)
      assert.equal(changes, support.func(body, { params = "%x:%" .. type, returns = "%" .. type }):run(rules))
    end
  end)

  it("must hold in every lane, and constants are computed lane by lane", function()
    local rules = { "UDiv(x, #c) if pow2(c) => ShiftRightLogical(x, log2(c))" }
    local function divisors(text) return { globals = "%c = OpConstantComposite %v2uint " .. text } end
    local m = apply(rules, "%x:%v2uint", "%r = OpUDiv %v2uint %x %c", divisors "%uint_4 %uint_32")
    assert.valid_with(m, { has = { "OpShiftRightLogical", "%v2uint %uint_2 %uint_5" } })
    assert.is_false(fires(rules, "%x:%v2uint", "%r = OpUDiv %v2uint %x %c", divisors "%uint_4 %uint_3"))
  end)
end)

describe("a result", function()
  it("infers its types, with bool lanes for comparisons", function()
    local rules = { "GLSL.FAbs(x) => Select(FOrdLessThan(x, 0), FNegate(x), x)" }
    assert.valid_with(apply(rules, "%x:%v3float", "%r = OpExtInst %v3float %glsl FAbs %x"), { has = "%v3bool" })
  end)

  it("takes a lane type for a cast", function()
    local rules = { "FNegate(x:f32) => Bitcast(BitwiseXor(Bitcast<u32>(x), 0x80000000))" }
    local m = apply(rules, "%x:%v2float", "%r = OpFNegate %v2float %x")
    assert.valid_with(m, { has = { "OpBitwiseXor %v2uint", "OpBitcast %v2float" } })
  end)

  it("is cast where only its sign differs, and does not fire where more does", function()
    local m = apply({ "IAdd(x, 0) => x" }, "%x:%uint", "%r = OpIAdd %int %x %int_0", { returns = "%int" })
    assert.valid_with(m, { has = "OpBitcast %int %x" })
    assert.is_false(fires({ "ConvertSToF(x) => x" }, "%x:%int", "%r = OpConvertSToF %float %x", { returns = "%float" }))
  end)

  it("widens a scalar condition before version 1.4", function()
    local rules = { "VectorTimesScalar(v, s) => Select(FOrdEqual(s, 0), 0, FMul(v, s))" }
    for version, widened in pairs { ["1.3"] = 2, ["1.4"] = 1 } do
      local m = apply(rules, "%v:%v2float %s:%float", "%r = OpVectorTimesScalar %v2float %v %s", { version = version })
      assert.valid_with(m, { count = { OpCompositeConstruct = widened } })
    end
  end)

  it("brings the capabilities that it needs", function()
    local rules = { "FDiv(x:f32, y) => FConvert(FDiv(FConvert<f64>(x), FConvert<f64>(y)))" }
    assert.valid_with(apply(rules, "%x:%float", "%r = OpFDiv %float %x %x"), { has = "OpCapability Float64" })
  end)

  it(
    "puts no GLSL instruction in a kernel",
    function()
      assert.is_false(
        fires({ "FNegate(x) => GLSL.FAbs(x)" }, "%x:%float", "%r = OpFNegate %float %x", { kernel = true })
      )
    end
  )

  it(
    "does not read an undefined value twice",
    function() assert.is_false(fires({ "IMul(x, 2) => IAdd(x, x)" }, "%x:%int", "%r = OpIMul %int %undef_int %int_2")) end
  )

  it("keeps restrictions, and drops promises about wrapping", function()
    local function decorated(decoration, type, op)
      local parts = { decorations = "OpDecorate %r " .. decoration, version = "1.5", capabilities = "ShaderNonUniform" }
      local body = ("%%r = %s %%%s %%x %%%s_2"):format(op, type, type)
      return (apply({ "FMul(x, 2) => FAdd(x, x)", "IMul(x, 2) => IAdd(x, x)" }, "%x:%" .. type, body, parts))
    end
    assert.valid_with(decorated("NoContraction", "float", "OpFMul"), { has = { "OpFAdd", "NoContraction" } })
    assert.valid_with(decorated("RelaxedPrecision", "float", "OpFMul"), { has = { "OpFAdd", "RelaxedPrecision" } })
    assert.valid_with(decorated("NonUniform", "int", "OpIMul"), { has = { "OpIAdd", "NonUniform" } })
    assert.valid_with(decorated("NoSignedWrap", "int", "OpIMul"), { has = "OpIAdd", lacks = "NoSignedWrap" })
  end)
end)

describe("callbacks", function()
  local BODY = "%r = OpIMul %int %x %int_5"

  it("see the bindings and the matched instruction", function()
    local seen
    local function where(v) seen = { v.x.name, v.c.value, v.root.op } end
    assert.is_false(fires({ { "IMul(x, #c) => x", where = where } }, "%x:%int", BODY))
    assert.same({ "x", 5, "OpIMul" }, seen)
  end)

  it("see a literal as a number", function()
    local rules = { { "CompositeExtract(v, #i) => 0", where = function(v) return v.i == 2 end } }
    assert.is_true(fires(rules, "%v:%v4float", "%r = OpCompositeExtract %float %v 2", { returns = "%float" }))
  end)

  it("build the result", function()
    local function rewrite(b, v) return b:expr("IAdd(ShiftLeftLogical(x, n), x)", { x = v.x, n = 2 }) end
    local m = apply({ { "IMul(x, 5)", rewrite = rewrite } }, "%x:%int", BODY)
    assert.valid_with(m, { has = "OpShiftLeftLogical %int %x %int_2", lacks = "OpIMul" })
  end)

  it("leave nothing behind when they decline, and the next rule has its turn", function()
    local function rewrite(b, v) b:OpSNegate(v.x.type, v.x) end
    local m = apply({ { "IMul(x, 5)", rewrite = rewrite }, "IMul(x, #c) => Not(x)" }, "%x:%int", BODY)
    assert.valid_with(m, { has = "OpNot", lacks = "OpSNegate" })
  end)

  it("raise, and leave a valid module, when they go wrong", function()
    for message, rewrite in pairs {
      ["not of the type"] = function(b) return b.module:constant("f32", 1) end,
      ["the one that it replaces"] = function(b, v) return b:OpSNegate(v.x.type, v.root) end,
      ["must return a value"] = function() return 7 end,
      ["no luck"] = function() error "no luck" end,
      ["cannot run passes"] = function(b) b.module:merge_blocks() end,
    } do
      local m = support.func(BODY .. "\n OpReturnValue %r")
      support.raises(message, m.run, m, spv.rules { { "IMul(x, 5)", rewrite = rewrite } })
      assert.valid_with(m, { has = "OpIMul" })
    end
  end)
end)

describe("rules that never settle", function()
  it("are named", function()
    local rules = { { "IMul(x, 2) => IAdd(x, x)", name = "spread" }, { "IAdd(x, x) => IMul(x, 2)", name = "gather" } }
    local _, message = pcall(apply, rules, "%x:%int", "%r = OpIAdd %int %x %x")
    assert.truthy(message:find "'spread'" and message:find "'gather'" and message:find "undo each other", message)
  end)

  it(
    "include one that grows its own result",
    function()
      support.raises(
        "'Not(x) => Not(Not(Not(x)))'",
        apply,
        { "Not(x) => Not(Not(Not(x)))" },
        "%x:%int",
        "%r = OpNot %int %x"
      )
    end
  )
end)

describe("a faulty rule", function()
  for text, message in pairs {
    ["FMull(x, y) => x"] = "did you mean 'FMul'",
    ["FMul(x) => x"] = "FMul takes 2 operands, not 1",
    ["FMul(x, y => x"] = "expected ',' or ')', found '=>'",
    ["FMul(x, y)"] = "needs '=> RESULT'",
    ["FMul(x, y) => z"] = "'z' is not bound",
    ["FMul(x, y) if y > 1 => x"] = "match it as #y",
    ["FMul(x, #c) if c + 1 => x"] = "where a condition is needed",
    ["FMul(x, #c) if pow(c) => x"] = "did you mean 'pow2'",
    ["FMul(x:f33, y) => x"] = "unknown type 'f33'",
    ["FMul(x:f32:int, y) => x"] = "nothing is both",
    ["Store(p, x) => x"] = "cannot stand in a rule",
    ["x => x"] = "must begin with an opcode",
    [("Not("):rep(500) .. "x"] = "nested more than",
  } do
    it("says: " .. message, function() support.raises(message, spv.rules, { text }) end)
  end

  it("may be a faulty table", function()
    support.raises("did you mean 'inexact'", spv.rules, { { "Not(x) => x", inexect = true } })
    support.raises("'where' must be a function", spv.rules, { { "Not(x) => x", where = 1 } })
    support.raises("rule 2 must be a string", spv.rules, { "Not(x) => x", 4 })
    support.raises("takes one list", spv.rules, "Not(Not(x)) => x", "IAdd(x, 0) => x")
  end)
end)
