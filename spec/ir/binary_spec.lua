local spv = require "spvopt"
local support = require "spec.support"

local function sample() return support.func("%r = OpExtInst %int %glsl SAbs %x \n OpReturnValue %r"):binary() end

local function words(bytes)
  local list = { ("=" .. ("I4"):rep(#bytes // 4)):unpack(bytes) }
  list[#list] = nil
  return list
end

local function pack(list, order) return ((order or "=") .. ("I4"):rep(#list)):pack(table.unpack(list)) end

local function edited(edit)
  local list = words(sample())
  edit(list)
  return pack(list)
end

describe("the binary reader", function()
  it("reads either byte order, strings included", function()
    for _, order in ipairs { "<", ">" } do
      assert.equal(sample(), spv.parse(pack(words(sample()), order)):binary())
    end
  end)

  it("refuses every truncation with a message", function()
    local bytes = sample()
    local last_function = #bytes - 4 * 20
    for size = last_function, #bytes - 1 do
      support.raises("truncated", spv.parse, bytes:sub(1, size))
    end
  end)

  for cause, edit in pairs {
    ["opcode 65000 is unknown"] = function(list) list[#list + 1] = 1 << 16 | 65000 end,
    ["word count is 0"] = function(list) list[#list + 1] = 0 end,
    ["outside the bound"] = function(list) list[4] = 2 end,
    ["past the limit"] = function(list) list[4] = 0xFFFFFFFF end,
    ["version 2.0"] = function(list) list[2] = 0x20000 end,
  } do
    it("says: " .. cause, function() support.raises(cause, spv.parse, edited(edit)) end)
  end

  it("keeps a bound that is far above the ids", function()
    local bytes = edited(function(list) list[4] = 4000000 end)
    assert.equal(bytes, spv.parse(bytes):binary())
  end)

  it("flattens decoration groups without repeating a decoration", function()
    local m = support.func("%r = OpIAdd %int %x %y \n OpReturnValue %r", {
      decorations = [[
        OpDecorate %group RelaxedPrecision
        OpDecorate %r RelaxedPrecision
        %group = OpDecorationGroup
        OpGroupDecorate %group %r %x]],
    })
    assert.valid_with(m, { count = { RelaxedPrecision = 2 }, lacks = "OpDecorationGroup" })
  end)
end)

describe("the writer", function()
  it("keeps twin types, and declares a recursive pointer ahead", function()
    local m = support.kernel("OpReturnValue %x", {
      globals = [[
        OpTypeForwardPointer %next CrossWorkgroup
        %node = OpTypeStruct %int %next
        %next = OpTypePointer CrossWorkgroup %node
        %twin = OpTypeStruct %int %next]],
    })
    assert.valid_with(spv.parse(m:binary()), { count = { OpTypeStruct = 2, OpTypeForwardPointer = 1 } })
  end)

  it("gives the same bytes each time, with debug positions too", function()
    local m = support.glsl(
      "#version 450\nlayout(binding = 0) buffer B { int v; }; void main() { if (v > 0) v++; }",
      "comp",
      "-gV"
    )
    local bytes = m:binary()
    assert.equal(bytes, m:binary())
    assert.equal(bytes, m:clone():binary())
    assert.equal(bytes, spv.parse(bytes):binary())
  end)
end)
