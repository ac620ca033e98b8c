local support = require "spec.support"

local LAYOUT = [[
  OpMemberDecorate %s 0 Offset 0
  OpMemberDecorate %s 1 Offset 4
  OpMemberDecorate %s 2 Offset 8
  OpDecorate %s $block]]

local function reading(storage, block)
  return support.func("%p = OpAccessChain %member %v %int_2\n%r = OpLoad %int %p\nOpReturnValue %r", {
    decorations = block and LAYOUT:gsub("$block", block),
    debug = 'OpMemberName %s 0 "first"\nOpMemberName %s 2 "last"',
    globals = ([[%s = OpTypeStruct %float %uint %int
                 %member = OpTypePointer STORAGE %int
                 %v = OpVariable %ptr_STORAGE_s STORAGE]]):gsub("STORAGE", storage),
  })
end

describe("eliminate_dead_members", function()
  it("drops unread members of a uniform block, and keeps the others' offsets and names", function()
    local m = reading("Uniform", "Block")
    assert.is_true(m:eliminate_dead_members())
    assert.valid_with(m, {
      has = { "OpMemberDecorate %s 0 Offset 8", 'OpMemberName %s 0 "last"', "%v %int_0" },
      count = { OpMemberDecorate = 1, OpMemberName = 1 },
    })
    assert.is_false(m:eliminate_dead_members())
  end)

  it("leaves one member in a struct that has values, since drivers fail on an empty one", function()
    local m = support.func(
      "%unread = OpCompositeConstruct %s %x %y\nOpReturnValue %x",
      { globals = "%s = OpTypeStruct %int %int" }
    )
    assert.is_true(m:eliminate_dead_members())
    assert.matches("OpCompositeConstruct %%s %%x\n", support.text(m))
    assert.is_false(m:eliminate_dead_members())
  end)

  it("keeps types that are seen from outside", function()
    assert.is_false(reading("StorageBuffer", "Block"):eliminate_dead_members())
    assert.is_false(reading("Uniform", "BufferBlock"):eliminate_dead_members())
    assert.is_false(reading("Input"):eliminate_dead_members())
    assert.is_false(reading("Output"):eliminate_dead_members())
    assert.is_false(reading("IncomingRayPayloadKHR"):eliminate_dead_members())
  end)

  it("renumbers constants, constructs, inserts, extracts and specialization constants", function()
    local m = support.func(
      [[%local = OpVariable %ptr_Function_s Function
        %made = OpCompositeConstruct %s %x %y %x
        %dead = OpCompositeInsert %s %y %made 0
        %live = OpCompositeInsert %s %int_5 %dead 2
        OpStore %local %live
        %loaded = OpLoad %s %local
        %r = OpCompositeExtract %int %loaded 2
        OpReturnValue %r]],
      {
        globals = [[%s = OpTypeStruct %int %int %int
                    %c = OpConstantComposite %s %int_1 %int_2 %int_3
                    %e = OpSpecConstantOp %int CompositeExtract %c 1]],
      }
    )
    assert.is_true(m:eliminate_dead_members())
    assert.valid_with(m, {
      has = {
        "%s %int_2 %int_3",
        "CompositeExtract %c 0",
        "%made = OpCompositeConstruct %s %y %x",
        "%made 1",
        "%loaded 1",
      },
      lacks = "%dead",
    })
  end)

  it("keeps the results of instructions that it does not follow, and the parameters of exports", function()
    local carry = "%c = OpIAddCarry %s %x %x\n%r = OpCompositeExtract %uint %c 1\nOpReturnValue %r"
    local parts = { params = "%x:%uint", returns = "%uint", globals = "%s = OpTypeStruct %uint %uint" }
    assert.is_false(support.func(carry, parts):eliminate_dead_members())
    parts.params = "%c:%s"
    assert.is_false(
      support.func("%r = OpCompositeExtract %uint %c 1\nOpReturnValue %r", parts):eliminate_dead_members()
    )
  end)

  it("leaves kernels alone", function()
    local m = support.kernel("OpReturnValue %x", { globals = "%s = OpTypeStruct %int %int" })
    assert.is_false(m:eliminate_dead_members())
  end)
end)
