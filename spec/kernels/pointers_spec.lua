local support = require "spec.support"

local function kernel(body, parts)
  parts = parts or {}
  parts.capabilities = "GenericPointer Int8 Int64"
  parts.globals = [[%pair = OpTypeStruct %int %int
                    %padded = OpTypeStruct %uchar %int
                    ]] .. (parts.globals or "")
  return support.kernel(body, parts)
end

describe("simplify_pointers", function()
  it("drops a zero Element", function()
    local m = kernel(
      "%q = OpInBoundsPtrAccessChain %ptr_CrossWorkgroup_int %p %int_0 %int_1\n%r = OpLoad %int %q\nOpReturnValue %r",
      { params = "%p:%ptr_CrossWorkgroup_pair" }
    )
    assert.is_true(m:simplify_pointers())
    assert.valid_with(m, { has = "OpInBoundsAccessChain %ptr_CrossWorkgroup_int %p %int_1" })
  end)

  local WALK = [[
    %first = OpPtrCastToGeneric %ptr_Generic_int %global
    %other = OpPtrCastToGeneric %ptr_Generic_int %local
    OpBranch %loop
    %loop = OpLabel
    %at = OpPhi %ptr_Generic_int %first %entry $carried %loop
    %next = OpPtrAccessChain %ptr_Generic_int %at %int_1
    %r = OpLoad %int %at
    OpBranchConditional %again %loop %exit
    %exit = OpLabel
    %number = OpConvertPtrToU %long %next
    OpReturnValue %r]]
  local POINTERS = "%global:%ptr_CrossWorkgroup_int %local:%ptr_Workgroup_int %unknown:%ptr_Generic_int %again:%bool"

  it("infers a storage class around a loop, and casts back where Generic matters", function()
    local m = kernel(WALK, { params = POINTERS, carried = "%next" })
    assert.is_true(m:simplify_pointers())
    assert.valid_with(m, { has = "OpPhi %ptr_CrossWorkgroup_int %global", lacks = "OpConvertPtrToU %long %next" })
    assert.is_false(m:simplify_pointers())
  end)

  it("keeps a pointer Generic that has several or unknown classes", function()
    for _, carried in ipairs { "%other", "%unknown" } do
      local m = kernel(WALK, { params = POINTERS, carried = carried })
      m:simplify_pointers()
      assert.valid_with(m, { has = "OpPhi %ptr_Generic_int %first" })
    end
  end)

  local PUN = [[
    %v = OpVariable %ptr_Function_pair Function
    %floats = OpBitcast %ptr_Function_float %v
    %second = OpPtrAccessChain %ptr_Function_float %floats %int_1
    OpLifetimeStart %v 0
    OpStore %second %float_1
    $more
    OpReturnValue %x]]

  it("names the member that a cast and an offset lead to, and drops the lifetime", function()
    local m = kernel(PUN, { more = "" })
    assert.is_true(m:simplify_pointers())
    assert.valid_with(m, { has = { "%v %int_1", "OpBitcast %int %float_1" }, lacks = { "%floats", "OpLifetimeStart" } })
  end)

  it("leaves a local alone if its address escapes, or if a part of a number is read", function()
    assert.is_false(kernel(PUN, { more = "%n = OpConvertPtrToU %long %v" }):simplify_pointers())
    local byte = "%bytes = OpBitcast %ptr_Function_uchar %v\n%byte = OpLoad %uchar %bytes"
    assert.is_false(kernel(PUN, { more = byte }):simplify_pointers())
  end)

  local function copying(type, copies)
    local body = "%v = OpVariable %ptr_Function_$type Function\n%bytes = OpBitcast %ptr_Function_uchar %v\n"
    return kernel(
      body .. copies .. "\nOpReturnValue %int_0",
      { type = type, params = "%memory:%ptr_CrossWorkgroup_uchar" }
    )
  end
  local IN, OUT = "OpCopyMemorySized %bytes %memory %long_8 Aligned 4\n", "OpCopyMemorySized %memory %bytes %long_8\n"

  it("turns byte copies into loads and stores that are no more aligned", function()
    local m = copying("pair", IN .. OUT)
    assert.is_true(m:simplify_pointers())
    assert.valid_with(m, { has = "OpLoad %pair %v Aligned 1", count = { ["Aligned 4"] = 2, OpCopyMemorySized = 0 } })
  end)

  it("keeps the copies that carry padding through a local, and volatile ones", function()
    assert.is_true(copying("padded", IN):simplify_pointers())
    assert.is_true(copying("padded", OUT):simplify_pointers())
    assert.is_false(copying("padded", IN .. OUT):simplify_pointers())
    assert.is_false(copying("pair", "OpCopyMemorySized %bytes %memory %long_8 Volatile"):simplify_pointers())
  end)

  it("folds loads from constant tables, but not from a shader's uniforms", function()
    local body = "%p = OpAccessChain %ptr_UniformConstant_int %table %int_1\n%r = OpLoad %int %p\nOpReturnValue %r"
    local globals = [[%s = OpTypeStruct %int %int
                      %values = OpConstantComposite %s %int_5 %int_7
                      %table = OpVariable %ptr_UniformConstant_s UniformConstant %values]]
    local m = kernel(body, { globals = globals })
    assert.is_true(m:simplify_pointers())
    assert.valid_with(m, { has = "OpReturnValue %int_7" })
    assert.is_false(support.func(body, { globals = globals }):simplify_pointers())
  end)
end)

describe("drop_blanket_hints", function()
  local function hinted(entry_control)
    local m = support.shader("%r = OpFunctionCall %void %g\nOpReturn", {
      kernel = true,
      functions = "%g = OpFunction %void DontInline %main_type\n%start = OpLabel\nOpReturn\nOpFunctionEnd",
    })
    return support.module((m:text():gsub("OpFunction %%void None", "OpFunction %%void " .. entry_control)))
  end

  it("clears DontInline only if the kernels have it too", function()
    local m = hinted "DontInline"
    assert.is_true(m:drop_blanket_hints())
    assert.valid_with(m, { lacks = "DontInline" })
    assert.is_false(hinted("None"):drop_blanket_hints())
  end)
end)

describe("respell_for_llvm", function()
  local function written_by(generator, m)
    local bytes = m:binary()
    return require("spvopt").parse(bytes:sub(1, 8) .. string.pack("=I4", generator << 16) .. bytes:sub(13))
  end

  local function building(generator)
    local m = kernel(
      [[%table = OpVariable %ptr_Function_pair Function %values
        %counts = OpVariable %ptr_Function_pair Function %values
        %two = OpCompositeConstruct %v2int %x %int_3
        %three = OpCompositeConstruct %v3int %y %y %y
        %four = OpCompositeConstruct %v4int %x %three
        %mixed = OpVectorShuffle %v4int %two %four 1 2 5 0
        %z = OpVectorExtractDynamic %int %mixed %y
        %count = OpAccessChain %ptr_Function_int %counts %int_0
        OpStore %count %z
        %known = OpLoad %pair %table
        %changed = OpLoad %pair %counts
        %a = OpCompositeExtract %int %known 1
        %b = OpCompositeExtract %int %changed 0
        %r = OpIAdd %int %a %b
        OpReturnValue %r]],
      { globals = "%values = OpConstantComposite %pair %int_5 %int_7" }
    )
    return written_by(generator, m)
  end

  it("inserts only what differs from the value that the other parts came from, and each lane's value once", function()
    local m = written_by(
      6,
      kernel(
        [[%old = OpLoad %nest %p
        %kept = OpCompositeExtract %int %old 0 1
        %lanes = OpCompositeExtract %v4int %old 1
        %last = OpCompositeExtract %int %lanes 3
        %two = OpCompositeConstruct %pair %x %kept
        %four = OpCompositeConstruct %v4int %x %x %x %last
        %new = OpCompositeConstruct %nest %two %four
        OpStore %p %new
        OpReturnValue %x]],
        { globals = "%nest = OpTypeStruct %pair %v4int", params = "%p:%ptr_CrossWorkgroup_nest %x:%int" }
      )
    )
    local before = m:clone()
    assert.is_true(m:respell_for_llvm())
    assert.valid_with(m, { count = { OpCompositeInsert = 3, OpVectorShuffle = 1, OpCompositeExtract = 1 } })
    assert(require("spvopt").compare(before, m))
  end)

  it("spells constructs, uneven shuffles and initializers as the translator does", function()
    local m = building(6)
    assert.is_true(m:respell_for_llvm())
    assert.valid_with(m, { has = "UniformConstant", lacks = "OpCompositeConstruct", count = { OpStore = 2 } })
    for y, lane in ipairs { 3, 100, 2, 100 } do
      assert.equal(7 + lane, m:execute({ arguments = { 100, y - 1, true } }).result)
    end
    assert.is_false(m:respell_for_llvm())
  end)

  it("leaves other producers' kernels alone", function() assert.is_false(building(7):respell_for_llvm()) end)
end)

describe("narrow_indices", function()
  local function indexing(conversion)
    local body = [[%half = OpShiftRightLogical %int %x %int_1
      %i = $conversion
      %q = OpPtrAccessChain %ptr_CrossWorkgroup_int %p %i
      %r = OpLoad %int %q
      OpReturnValue %r]]
    return kernel(body, { params = "%p:%ptr_CrossWorkgroup_int %x:%int %wide:%long", conversion = conversion })
  end

  it("drops a sign extension, but no zero extension or truncation", function()
    local m = indexing "OpSConvert %long %x"
    assert.is_true(m:narrow_indices())
    assert.valid_with(m, { has = "%p %x", lacks = "OpSConvert" })
    assert.is_false(indexing("OpUConvert %long %x"):narrow_indices())
    assert.is_false(indexing("OpSConvert %int %wide"):narrow_indices())
  end)

  it("drops the zero extension of what has no sign bit, by its bits or by a test on the way", function()
    assert.is_true(indexing("OpUConvert %long %half"):narrow_indices())
    local function guarded(test, targets)
      local body = [[%i = OpUConvert %long %x
        %test = $test
        OpBranchConditional %test $targets
        %load = OpLabel
        %q = OpPtrAccessChain %ptr_CrossWorkgroup_int %p %i
        %r = OpLoad %int %q
        OpReturnValue %r
        %skip = OpLabel
        OpReturnValue %x]]
      local params = "%p:%ptr_CrossWorkgroup_int %x:%int %y:%int"
      return kernel(body, { params = params, test = test, targets = targets }):narrow_indices()
    end
    assert.is_true(guarded("OpULessThan %bool %x %int_9", "%load %skip"))
    assert.is_true(guarded("OpUGreaterThan %bool %x %int_9", "%skip %load"))
    assert.is_true(guarded("OpUGreaterThan %bool %int_9 %x", "%load %skip"))
    assert.is_false(guarded("OpULessThan %bool %x %int_9", "%skip %load"))
    assert.is_false(guarded("OpULessThan %bool %int_9 %x", "%load %skip"))
    assert.is_false(guarded("OpULessThan %bool %x %y", "%load %skip"))
    assert.is_false(guarded("OpSLessThan %bool %x %int_9", "%load %skip"))
  end)
end)

describe("internalize", function()
  it("lets a kernel's body move into its wrapper", function()
    local m = support.shader("%r = OpFunctionCall %void %body\nOpReturn", {
      kernel = true,
      capabilities = "Linkage",
      decorations = 'OpDecorate %body LinkageAttributes "main" Export',
      functions = "%body = OpFunction %void None %main_type\n%start = OpLabel\nOpReturn\nOpFunctionEnd",
    })
    assert.is_true(m:internalize())
    m:run "-O"
    assert.valid_with(m, { count = { OpFunction = 1 } })
  end)

  it("leaves a library alone", function() assert.is_false(kernel("OpReturnValue %x"):internalize()) end)
end)
