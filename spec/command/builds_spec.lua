-- The examples of spvopt in a build.
local fixtures = require "spec.command.fixtures"
local spv = require "spvopt"
local support = require "spec.support"

local succeed = support.succeed

local function compiled(path, stage) return fixtures.input(support.glsl(support.read(path), stage):binary()) end

describe("the example", function()
  local command = succeed({ "realpath", support.command }):match "[^\n]*"

  it("in the README is the quick start, which optimizes, applies its rule and moves the set", function()
    local script = "examples/quickstart/pipeline.lua"
    assert.matches(support.read(script), support.read "README.md", 1, true)
    local m = spv.parse(fixtures.run({ script, compiled("examples/quickstart/shader.frag", "frag"), "-o", "-" }).out)
    assert.valid_with(m, { has = "DescriptorSet 1", lacks = { "Pow", "FMix", "OpFunctionCall", "OpName" } })
  end)

  it("for CMake rebuilds when a module that the script requires changes, and only then", function()
    support.need("cmake", "ninja", "glslangValidator")
    local source, build = support.path "my source", support.path "build"
    succeed { "cp", "-R", "examples/cmake", source }
    succeed { "cmake", "-G", "Ninja", "-S", source, "-B", build, "-DSPVOPT=" .. command }
    succeed { "ninja", "-C", build }
    assert.valid_with(spv.load(build .. "/blur.comp.spv"), { has = "OpFDiv", lacks = "OpSpecConstant" })
    assert.matches("no work to do", succeed { "ninja", "-C", build })
    support.write(source .. "/quality.lua", "return { blur_radius = 0 }")
    succeed { "touch", "-d", "+1 minute", source .. "/quality.lua" }
    succeed { "ninja", "-C", build }
    assert.valid_with(spv.load(build .. "/blur.comp.spv"), { lacks = "OpFDiv" })
  end)

  it("in C specializes a shader in memory", function()
    support.need "cc"
    local program, library = support.path "specialize", command:gsub("spvopt$", "lib/?.so")
    local build = "cc examples/embed/specialize.c -I/usr/include/lua5.4 -llua5.4 -Wall -Werror -o %s %s"
    succeed(build:format(program, command:find "/sanitize/" and "-fsanitize=address" or ""))
    local paths = { "LUA_PATH=lua/?.lua;lua/?/init.lua", "LUA_CPATH=" .. library }
    local out = succeed { "env", paths[1], paths[2], program, compiled "examples/cmake/blur.comp", 0, 4 }
    local sharp, blurred = out:match "^0: (%d+) bytes\n4: (%d+) bytes\n$"
    assert.is_true(tonumber(sharp) < tonumber(blurred))
  end)

  it("for GNU parallel gives the bytes that one run gives", function()
    support.need "parallel"
    local files = {}
    for i = 1, 9 do
      files[i .. " it's.spv"] = support.func("OpReturnValue %int_" .. i):binary()
    end
    local input, sharded, whole = support.folder(files), support.path "sharded out", support.path "whole"
    succeed { "env", "SPVOPT=" .. command, "examples/sharded/optimize.sh", input, sharded, "--max-args", 2 }
    fixtures.run { "-O", input, "-o", whole }
    succeed { "diff", "-r", sharded, whole }
  end)
end)
