local fixtures = require "spec.command.fixtures"
local spv = require "spvopt"
local support = require "spec.support"

local BINARY = fixtures.binary

--- What the command prints when it takes the module through these words.
local function printed(...) return fixtures.run({ fixtures.input(), "-o", "/dev/null", ... }).out end

describe("the command line", function()
  it("runs scripts and flags in the order given", function()
    local named = fixtures.script 'return function(m) io.write(m:text():find "OpName" and "named " or "bare ") end'
    assert.equal("named bare ", printed(named, "--strip-debug", named))
  end)

  it("holds options for the whole run, wherever they stand", function()
    local show = fixtures.script [[
      return function(m) local o = m:options() print(o.fast_math, o.preserve_bindings, o.peeling_threshold) end]]
    assert.equal("false\tfalse\t1000\n", printed(show))
    assert.equal(
      "true\ttrue\t7\n",
      printed(show, "--fast-math", "--preserve-bindings", "--loop-peeling-threshold", "7")
    )
  end)

  it("accepts the validator's options", function()
    printed("--relax-logical-pointer", "--relax-struct-store", "--relax-block-layout", "--scalar-block-layout")
    printed("--workgroup-scalar-block-layout", "--skip-block-layout", "--before-hlsl-legalization")
  end)

  it("gives scripts the -D parameters", function()
    local script = fixtures.script "local params = ...; print(params.a, params.b, params.c) return {}"
    assert.equal("1\tx=y\tnil\n", printed("-D", "a=1", script, "-Db=x=y"))
  end)

  it("lets a script that was saved on Windows require what lies beside it", function()
    local folder = support.folder {
      ["a;?/main.lua"] = '\xEF\xBB\xBFprint(require "near" + require "deep.er")\r\nreturn {}',
      ["a;?/near.lua"] = "\xEF\xBB\xBFreturn 1\r\n",
      ["a;?/deep/er/init.lua"] = "return 2",
    }
    assert.equal("3\n", printed(folder .. "/a;?/main.lua"))
  end)

  it("keeps what a script prints out of a module on standard output", function()
    local result = support.spvopt({ fixtures.script 'print(1, nil) io.write "2" return {}', "-o", "-" }, BINARY)
    assert.same({ status = 0, out = BINARY, err = "1\tnil\n2" }, result)
  end)

  it("makes a script's pass a flag", function()
    local script = fixtures.script [[
      require("spvopt").register_pass { name = "greet", summary = "Says hello.", run = function(_, who) print(who) end }]]
    assert.equal("you\n", printed(script, "--greet=you"))
    assert.matches("\n%-%-greet +Says hello%.\n", fixtures.run({ script, "--list-passes" }).out)
  end)

  it(
    "runs a script once when there is no input",
    function() assert.same({ status = 0, out = "once\n", err = "" }, support.spvopt { fixtures.script 'print "once"' }) end
  )

  it("reads -Oconfig's words in its place", function()
    local first, second = fixtures.script "io.write(1) return {}", fixtures.script "io.write(2) return {}"
    local config = fixtures.input(("\xEF\xBB\xBF# --nothing\r\n%s \r\n\r\n--null %s"):format(second, second), "flags")
    assert.equal("1221", printed(first, "-Oconfig=" .. config, first))
    fixtures.fails("cannot be nested", { "-Oconfig=" .. fixtures.input("-Oconfig=" .. config, "flags") })
    fixtures.fails("cannot read -Oconfig file", { "-Oconfig=" .. support.path() })
  end)

  it("shows help and the version without looking further", function()
    local help = fixtures.run({ "--help", "--nonsense", "-o" }).out
    local flags = require("spvopt.cli.flags").all()
    for _, more in ipairs { require("spvopt.options").flags, require("spvopt.steps").preset_flags } do
      for flag in pairs(more) do
        flags[flag] = true
      end
    end
    for flag in pairs(flags) do
      assert.matches(" " .. flag:gsub("%p", "%%%0") .. "[ ,=\n]", help)
    end
    assert.equal(help, fixtures.run({ "-h" }).out)
    assert.matches("spvopt " .. spv.version, fixtures.run({ "--version", "-o" }).out, 1, true)
  end)

  for message, words in pairs {
    ["unknown flag '--strip-debgu'; did you mean '--strip-debug'?"] = { "--strip-debgu", "missing.spv" },
    ["did you mean '--time-report'?"] = { "--timereport", "missing.spv" },
    ["unknown flag '-O3'"] = { "-O3", "missing.spv" },
    ["--target-env needs an argument: --target-env=ENV"] = { "--target-env", "vulkan1.1", "in.spv", "-o", "out.spv" },
    ["-o is given twice"] = { "-o", "a", "-o", "b" },
    ["-o needs a file name"] = { "in.spv", "-o" },
    ["-j wants"] = { "-j", "0" },
    ["-D wants name=value"] = { "-D", "name" },
    ["--fast-math takes no argument"] = { "--fast-math=1", "missing.spv" },
    ["--loop-unroll-partial=N wants a whole number of 1 or more, not 'x'"] = { "--loop-unroll-partial", "x" },
    ["cannot open missing.lua"] = { "missing.lua" },
    ["spvopt --help"] = {},
  } do
    it("says " .. message, function() fixtures.fails(message, words) end)
  end

  for message, source in pairs {
    ["script.lua:2: unexpected symbol"] = "\nreturn }",
    ["script.lua:2: boom"] = 'return function()\nerror "boom" end',
    ["script.lua:2: unknown method or pass 'strip_debgu'; did you mean 'strip_debug'?"] = "return function(m)\nm:strip_debgu() end",
    ["script.lua: unknown flag '--nul'"] = 'return { "--nul" }',
    ["script.lua:1: module 'absent' not found"] = 'require "absent"',
    ["script.lua:1: unknown function 'fixpoit'; did you mean 'fixpoint'?"] = 'require("spvopt").fixpoit {}',
    ["script.lua: --check belongs on the command line"] = 'return "-O --check"',
    ["script.lua returns several steps"] = 'return "-O", "--strip-debug"',
    ["script.lua returns no step"] = "local step = {}",
    ["script.lua: a step is flags, a function, rules or a list of steps, not a number"] = "return 3",
    ["script.lua is UTF-16 text"] = "\xFF\xFEr\0",
    ["the module is closed"] = "return function(m) m:close() end",
  } do
    it("says " .. message .. ", and writes nothing", function()
      local output = support.path()
      fixtures.fails(message, { fixtures.script(source), "-", "-o", output }, BINARY)
      assert.is_nil(support.read(output))
    end)
  end
end)
