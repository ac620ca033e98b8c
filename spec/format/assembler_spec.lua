local spv = require "spvopt"
local support = require "spec.support"

local HEAD = [[
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
]]

local function words(binary) return { string.unpack(("I4"):rep(#binary // 4), binary) } end

-- The literal's words, which end the module.
local function encoded(type, literal, count)
  local binary = spv.parse(("%s%%t = OpType%s\n%%c = OpConstant %%t %s"):format(HEAD, type, literal)):binary()
  return (string.unpack(count == 2 and "I8" or "I4", binary, #binary + 1 - 4 * (count or 1)))
end

local function refused(piece, text) support.raises(piece, spv.parse, text) end

describe("the assembler", function()
  it("keeps numeric ids, and gives symbolic ones the free numbers", function()
    local m = spv.parse(HEAD .. "%a = OpTypeBool %1 = OpTypeVoid %900 = OpTypeFloat 32 %b = OpTypeVector %900 2")
    local text = m:text { raw_ids = true }
    for _, line in ipairs { "%2 = OpTypeBool", "%1 = OpTypeVoid", "%3 = OpTypeVector %900 2", "; Bound: 901" } do
      assert.truthy(text:find(line, 1, true), line)
    end
  end)

  it("takes the version from its comment", function()
    assert.equal(0x10300, words(spv.parse("; SPIR-V\n; Version: 1.3\n" .. HEAD):binary())[2])
    assert.equal(0x10600, words(spv.parse(HEAD):binary())[2])
  end)

  it("reads text as Windows saves it", function()
    local text = "; Version: 1.1\n" .. HEAD .. "%t = OpTypeBool"
    assert.equal(spv.parse(text):binary(), spv.parse("\xEF\xBB\xBF" .. text:gsub("\n", "\r\n")):binary())
    refused("UTF-16", "\xFF\xFE" .. HEAD:gsub(".", "%0\0"))
  end)

  it("encodes integers by their type", function()
    assert.equal(0xFFFFFFFF, encoded("Int 16 1", "-1"))
    assert.equal(0xFFFF8000, encoded("Int 16 1", "0x8000"))
    assert.equal(0x8000, encoded("Int 16 0", "0x8000"))
    assert.equal(8, encoded("Int 32 0", "010"))
    assert.equal(math.mininteger, encoded("Int 64 1", "-9223372036854775808", 2))
    assert.equal(-1, encoded("Int 64 0", "18446744073709551615", 2))
  end)

  it("encodes floats of every kind", function()
    assert.equal(0x3DCCCCCD, encoded("Float 32", "0.1"))
    assert.equal(0x80000000, encoded("Float 32", "-0"))
    assert.equal(0x00000001, encoded("Float 32", "0x1p-149"))
    assert.equal(0x7F800000, encoded("Float 32", "0x1p+128"))
    assert.equal(0xFFC00000, encoded("Float 32", "-0x1.8p+128"))
    assert.equal(0x3FB999999999999A, encoded("Float 64", ".1", 2))
    assert.equal(0x7BFF, encoded("Float 16", "65504"))
    assert.equal(0x3FC0, encoded("Float 16 BFloat16KHR", "1.5"))
    assert.equal(0x7E, encoded("Float 8 Float8E4M3EXT", "448"))
    assert.equal(0x7B, encoded("Float 8 Float8E5M2EXT", "57344"))
  end)

  it("refuses numbers that their type cannot hold", function()
    for _, case in ipairs {
      { "Int 8 1", "128" },
      { "Int 32 0", "-1" },
      { "Int 32 0", "4294967296" },
      { "Int 64 0", "18446744073709551616" },
      { "Int 32 0", "1.5" },
      { "Float 32", "1e39" },
      { "Float 32", "nan" },
      { "Float 16", "65536" },
      { "Float 8 Float8E4M3EXT", "480" },
    } do
      support.raises(("'%s' is not a"):format(case[2]), encoded, table.unpack(case))
    end
  end)

  it("takes immediates, for operands and for whole instructions", function()
    local immediate = "OpCapability Shader\n!0x00020011 !5\nOpMemoryModel !0 1"
    assert.equal(spv.parse(HEAD):binary(), spv.parse(immediate):binary())
  end)

  it("takes masks with parameters, aliases, nested opcodes and unknown non-semantic sets", function()
    local m = support.func(
      [[
      %v = OpVariable %ptr_Function_int Function
      %r = OpLoad %int %v Aligned|Volatile 4
      %note = OpExtInst %void %mine 7 %r
      OpReturnValue %sum]],
      {
        extensions = "SPV_KHR_non_semantic_info",
        capabilities = "StorageUniform16",
        imports = '%mine = OpExtInstImport "NonSemantic.Mine"',
        globals = "%sum = OpSpecConstantOp %int IAdd %int_1 %int_2",
      }
    )
    assert.valid_with(m, {
      has = { "Volatile|Aligned 4", "7 %r", "IAdd %int_1 %int_2", "OpCapability UniformAndStorageBuffer16BitAccess" },
    })
  end)

  it("gives the line and column of a mistake", function()
    refused("line 4, column 8: unknown instruction 'OpTypeBoo'", HEAD .. "  %t = OpTypeBoo")
    refused("line 1, column 14: unknown Capability 'Shade'", "OpCapability Shade")
    refused("line 4, column 19: %f is never defined", HEAD .. "%v = OpTypeVector %f 2")
    refused("line 5, column 1: %t is defined twice", HEAD .. "%t = OpTypeBool\n%t = OpTypeVoid")
    refused("line 4, column 6: OpTypeInt lacks an operand", HEAD .. "%t = OpTypeInt 32")
    refused("line 4, column 17: expected an instruction", HEAD .. "%t = OpTypeBool 1")
    refused("line 4, column 1: OpTypeBool needs a result", HEAD .. "OpTypeBool")
    refused("line 4, column 15: this string has no closing quote", HEAD .. '%s = OpString "a\nb')
  end)

  it("says when the input is not SPIR-V at all", function()
    refused("not SPIR-V", "#version 450\nvoid main() {}")
    refused("not SPIR-V", "; only a comment")
  end)
end)
