local fixtures = require "spec.command.fixtures"
local spv = require "spvopt"
local support = require "spec.support"

local BINARY = fixtures.binary

local function converted(content) return fixtures.run({ fixtures.input(content), "-o", "-" }).out end

local function each_word(format, unpacking)
  return (BINARY:gsub("....", function(word) return format:format(string.unpack(unpacking, word)) end))
end

describe("the command's input", function()
  it("may be a binary in either byte order", function()
    assert.equal(BINARY, converted(BINARY))
    assert.equal(BINARY, converted((BINARY:gsub("....", string.reverse))))
  end)

  it("may have specialization constants with operands from a function, as glslang writes them", function()
    local text = [[
      OpCapability Shader
      OpCapability Linkage
      OpMemoryModel Logical GLSL450
      OpDecorate %f LinkageAttributes "f" Export
      %bool = OpTypeBool
      %type = OpTypeFunction %bool %bool
      %flag = OpSpecConstantTrue %bool
      %same = OpSpecConstantOp %bool LogicalEqual %not %flag
      %other = OpSpecConstantOp %bool LogicalAnd %not %same
      %pair = OpTypeVector %bool 2
      %both = OpConstantComposite %pair %not %other
      %f = OpFunction %bool None %type
      %x = OpFunctionParameter %bool
      %entry = OpLabel
      %not = OpLogicalNot %bool %x
      %all = OpAll %bool %both
      OpReturnValue %all
      OpFunctionEnd]]
    local result = fixtures.run { fixtures.input(text), "-o", "-" }
    assert.matches("is now computed there", result.err)
    assert.valid_with(spv.parse(result.out), { has = { "OpLogicalEqual", "OpLogicalAnd" }, lacks = "OpSpecConstantOp" })
  end)

  it("may be a hexadecimal dump by words or by bytes", function()
    assert.equal(BINARY, converted(each_word("0x%08x, ", "<I4")))
    assert.equal(BINARY, converted(each_word("%08X\r\n", "<I4")))
    assert.equal(BINARY, converted("// from a compiler\n{" .. each_word("0x%x,", "<I4") .. "}"))
    assert.equal(BINARY, converted(each_word("%02x %02x %02x %02x\n", "BBBB")))
    assert.equal(BINARY, converted(each_word("x%02x,x%02x,x%02x,x%02x,", "BBBB")))
    assert.equal(BINARY, converted(each_word("%08x", ">I4")))
  end)

  it("may be assembly, however it was saved", function()
    local text = fixtures.run({ fixtures.input(), "--raw-id", "-o", "-" }).out
    local expected = converted(text)
    assert.equal(BINARY:sub(21), expected:sub(21))
    assert.equal("1.3", spv.parse(expected).version)
    assert.equal(expected, converted("\xEF\xBB\xBF" .. text:gsub("\n", "\r\n"):gsub("%s+$", "")))
    assert.equal(expected, converted((text:gsub("\n", "\r"))))
  end)

  it("is standard input if it is - or absent", function()
    assert.equal(BINARY, fixtures.run({ "-", "-o", "-" }, BINARY).out)
    assert.equal(BINARY, fixtures.run({ "--null", "-o", "-" }, BINARY).out)
    fixtures.fails("give -o", { "--null" }, BINARY)
    fixtures.fails("give -o", { "/dev/null" })
  end)

  for what, case in pairs {
    ["an empty file"] = { "", "not SPIR-V: it is empty" },
    GLSL = { "// sky\n/* blue\n */\n#version 450\nvoid main() {}", "not SPIR-V: it is GLSL" },
    DXIL = { "DXBC\1\2\3\4", "not SPIR-V: it is a DirectX shader" },
    ["a Git LFS pointer"] = { "version https://git-lfs.github.com/spec/v1\n", "not SPIR-V: it is a Git LFS pointer" },
    ["UTF-16"] = { "\xFF\xFE;\0", "UTF-16" },
    ["coloured assembly"] = { "\27[1;30m; SPIR-V\27[0m", "colour codes" },
    noise = { "\1\2\3\4\5", "not SPIR-V" },
    ["a truncated binary"] = { BINARY:sub(1, -3), "truncated" },
    ["a broken dump"] = { "0x07230203 0x00010000 0xq", "word 2 of the hexadecimal dump" },
    ["bad assembly"] = { "OpCapability Shader\nOpNothing", "line 2" },
  } do
    it("is refused if it is " .. what .. ", and the output stays as it was", function()
      local input, output = fixtures.input(case[1]), fixtures.input "old"
      assert.matches(input, fixtures.fails(case[2], { input, "-o", output }).err, 1, true)
      assert.equal("old", support.read(output))
    end)
  end

  it(
    "is refused if it is missing",
    function() fixtures.fails("none.spv: No such file", { support.path "none.spv" }) end
  )

  it("is refused past the size limit", function()
    local path = support.path "huge.spv"
    local file = assert(io.open(path, "wb"))
    file:seek("set", 256 << 20)
    file:write "x"
    file:close()
    fixtures.fails("over the limit of 256 MiB", { path })
  end)

  it("is verified, even with --skip-validation, since passes rely on that", function()
    local text = spv.parse(BINARY):text():gsub("OpIAdd %%int %%int_2", "OpIAdd %%int %%out")
    fixtures.fails("OpIAdd", { "-", "-o", "-" }, text)
    fixtures.fails("OpIAdd", { "--skip-validation", "-O", "-", "-o", "-" }, text)
  end)

  it("may declare a type twice only with --skip-validation, which merges the two", function()
    local text = spv.parse(BINARY):text():gsub("%%int_2 =", "%%twin = OpTypeInt 32 1 %%c = OpConstant %%twin 7 %0")
    fixtures.fails("the type is declared twice", { "-", "-o", "-" }, text)
    local m = spv.parse(fixtures.run({ "--skip-validation", "-", "-o", "-" }, text).out)
    assert.valid_with(m, { has = "OpConstant %int 7" })
  end)

  it("may not be newer than the target, whose last mention counts", function()
    fixtures.fails("is SPIR-V 1.3, but vulkan1.0 takes at most 1.0", { "--target-env=vulkan1.0", fixtures.input() })
    fixtures.run { "--target-env=vulkan1.0", "--target-env=vulkan1.1", fixtures.input() }
    fixtures.fails("did you mean 'vulkan1.1'?", { "--target-env=vulcan1.1", fixtures.input() })
  end)

  it("may claim a larger id bound only with --max-id-bound", function()
    local input = fixtures.input(BINARY:sub(1, 12) .. string.pack("<I4", 5000000) .. BINARY:sub(17))
    fixtures.fails("4194303", { input })
    fixtures.run { "--max-id-bound=5000000", input }
    fixtures.fails("--max-id-bound=N wants a decimal number from 4194303", { "--max-id-bound=100", input })
  end)
end)
