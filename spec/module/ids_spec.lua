local spv = require "spvopt"
local support = require "spec.support"

local function raw(m) return m:text { raw_ids = true, no_header = true, no_indent = true } end

describe("compact_ids", function()
  it("numbers ids in order of first mention, forward references included", function()
    local m = spv.parse [[
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %90 "main"
      OpExecutionMode %90 LocalSize 1 1 1
      %20 = OpTypeVoid
      %10 = OpTypeFunction %20
      %90 = OpFunction %20 None %10
      %50 = OpLabel
      OpReturn
      OpFunctionEnd]]
    assert.is_true(m:compact_ids())
    assert.matches("%1 = OpFunction %2 None %3\n%4 = OpLabel", raw(m), 1, true)
    assert.equal(5, (string.unpack("=I4", m:binary(), 13)))
    assert.is_false(m:compact_ids())
  end)
end)

describe("canonicalize_ids", function()
  local function shader(first, last)
    local source = "#version 450\nlayout(binding = 0) buffer B { float v[]; };\n%s\n"
      .. "float square(float x) { return x * x + 3.0; }\nvoid main() { %s v[0] = square(v[1]); }"
    local m = support.glsl(source:format(first or "", last or ""))
    assert.is_true(m:canonicalize_ids())
    return m
  end

  it("depends on content alone, and changes nothing else", function()
    local m, renumbered = shader(), shader()
    assert.is_false(m:canonicalize_ids())
    assert.valid(m)
    renumbered:run "--compact-ids --canonicalize-ids"
    assert.equal(raw(m), raw(renumbered))
  end)

  it("gives the untouched parts of an edited shader the same ids", function()
    local line = raw(shader()):match "%%%d+ = OpFAdd[^\n]*"
    assert.matches(line, raw(shader("shared uint count;", "count = 17u;")), 1, true)
  end)
end)
