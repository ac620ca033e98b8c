local spv = require "spvopt"
local support = require "spec.support"

local HEAD = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n"

local function without_header(text) return (text:gsub("^;.-; Schema: 0\n", "")) end
local function body(binary) return binary:sub(21) end

local function assert_round_trip(m) assert.equal(body(m:binary()), body(spv.parse(m:text { raw_ids = true }):binary())) end

-- A module with a constant for each of these bit patterns.
local function constants(type, patterns)
  local lines = { HEAD, "%t = OpTypeFloat " .. type }
  for i, bits in ipairs(patterns) do
    local high = type == "64" and " !" .. (bits >> 32) or ""
    lines[#lines + 1] = ("%%c%d = OpConstant %%t !%d%s"):format(i, bits & 0xFFFFFFFF, high)
  end
  return spv.parse(table.concat(lines, "\n"))
end

local function every_pattern(width)
  local patterns = {}
  for bits = 0, (1 << width) - 1, width == 16 and 7 or 1 do
    patterns[#patterns + 1] = bits
  end
  return patterns
end

local function random_patterns(width, exponent_bits)
  math.randomseed(width)
  local patterns, exponent = {}, ((1 << exponent_bits) - 1) << (width - 1 - exponent_bits)
  for _ = 1, 500 do
    local bits = math.random(0) >> (64 - width)
    table.move({ bits, bits | exponent, bits & ~exponent }, 1, 3, #patterns + 1, patterns)
  end
  return patterns
end

local FLOATS = {
  ["8 Float8E4M3EXT"] = every_pattern(8),
  ["8 Float8E5M2EXT"] = every_pattern(8),
  ["16"] = every_pattern(16),
  ["16 BFloat16KHR"] = every_pattern(16),
  ["32"] = random_patterns(32, 8),
  ["64"] = random_patterns(64, 11),
}

describe("the disassembler", function()
  it("names types, constants and built-ins, and tells equal names apart", function()
    local text = spv
      .parse(HEAD .. [[
      OpName %6 "a b" OpName %7 "a.b" OpName %8 "5"
      OpDecorate %9 BuiltIn WorkgroupId
      %1 = OpTypeInt 32 1
      %2 = OpTypeVector %1 3
      %3 = OpConstant %1 -2
      %4 = OpTypePointer Input %2
      %5 = OpVariable %4 Input
      %6 = OpVariable %4 Input
      %7 = OpVariable %4 Input
      %8 = OpVariable %4 Input
      %9 = OpVariable %4 Input]])
      :text()
    for _, name in ipairs { "int", "v3int", "int_n2", "_ptr_Input_v3int", "5", "a_b", "a_b_0", "5_", "gl_WorkGroupID" } do
      assert.truthy(text:find("%" .. name .. " = ", 1, true), name)
    end
  end)

  it("keeps every bit of every float", function()
    for type, patterns in pairs(FLOATS) do
      assert_round_trip(constants(type, patterns))
    end
  end)

  it("escapes strings, and spells unknown enumerants as immediates", function()
    local m = spv.parse(HEAD .. '%s = OpString "a \\"b\\" \\\\ ;\n c" OpDecorate %t !99999 3 %t = OpTypeBool')
    assert.truthy(m:text():find('"a \\"b\\" \\\\ ;\n c"', 1, true))
    assert.truthy(m:text():find("!99999 3", 1, true))
    assert_round_trip(m)
  end)

  it("prints what spirv-dis prints", function()
    support.need_recent_tools()
    local shader = support.glsl(
      [[#version 450
      layout(binding = 0) uniform sampler2D image[2];
      layout(location = 0) out vec4 color;
      void main() {
        for (int i = 0; i < 3; i++)
          switch (i) { case -1: discard; default: color += textureLodOffset(image[1], gl_FragCoord.xy, 0.1, ivec2(1)); }
      }]],
      "frag",
      "-gVS"
    )
    local modules = { shader }
    for type, patterns in pairs(FLOATS) do
      modules[#modules + 1] = constants(type, patterns)
    end
    for _, m in ipairs(modules) do
      assert.equal(without_header(support.shell({ "spirv-dis", "-" }, m:binary()).out), without_header(m:text()))
    end
  end)
end)
