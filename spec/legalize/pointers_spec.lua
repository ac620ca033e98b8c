local support = require "spec.support"

local ILLEGAL = { before_legalization = true }

describe("fix_storage_class", function()
  it("carries a variable's storage class through chains, copies and selects", function()
    local m = support.func(
      [[%row = OpAccessChain %ptr_Function_arr_int_uint_2 %shared %x
        %copy = OpCopyObject %ptr_Function_arr_int_uint_2 %row
        %a = OpAccessChain %ptr_Function_int %copy %int_0
        %b = OpAccessChain %ptr_Function_int %copy %int_1
        %either = OpSelect %ptr_Function_int %again %a %b
        %r = OpLoad %int %either
        OpReturnValue %r]],
      {
        options = ILLEGAL,
        capabilities = "VariablePointers",
        globals = "%rows = OpTypeArray %arr_int_uint_2 %uint_4\n%shared = OpVariable %ptr_Workgroup_rows Workgroup",
      }
    )
    assert.is_true(m:fix_storage_class())
    assert.valid_with(m, { has = "%either = OpSelect %_ptr_Workgroup_int" })
    assert.is_false(m:fix_storage_class())
  end)

  it("rebuilds values that differ from the memory only in layout", function()
    local m = support.func(
      [[%p = OpAccessChain %ptr_Function_bare %buffer %int_0
        %old = OpLoad %bare %p
        %new = OpCompositeInsert %bare %x %old 1
        OpStore %p %new
        OpReturnValue %x]],
      {
        options = ILLEGAL,
        decorations = [[OpMemberDecorate %laid_out 0 Offset 0
                        OpMemberDecorate %laid_out 1 Offset 4
                        OpMemberDecorate %block 0 Offset 0
                        OpDecorate %block Block]],
        globals = [[%bare = OpTypeStruct %int %int
                    %laid_out = OpTypeStruct %int %int
                    %block = OpTypeStruct %laid_out
                    %buffer = OpVariable %ptr_StorageBuffer_block StorageBuffer]],
      }
    )
    assert.is_true(m:fix_storage_class())
    assert.valid_with(
      m,
      { has = { "OpLoad %laid_out %p", "OpCompositeConstruct %bare", "OpCompositeConstruct %laid_out" } }
    )
  end)
end)

describe("fix_func_call_param", function()
  local function calling(argument)
    return support.func(
      [[%local = OpVariable %ptr_Function_v2int Function
        %scalar = OpVariable %ptr_Function_int Function
        %chain = OpAccessChain %ptr_Function_int %local %int_1
        %r = OpFunctionCall %int %g $argument $argument
        OpReturnValue %r]],
      {
        argument = argument,
        options = ILLEGAL,
        globals = "%g_type = OpTypeFunction %int %ptr_Function_int %ptr_Function_int",
        functions = [[%g = OpFunction %int None %g_type
                      %p = OpFunctionParameter %ptr_Function_int
                      %q = OpFunctionParameter %ptr_Function_int
                      %start = OpLabel
                      OpStore %p %int_3
                      %v = OpLoad %int %q
                      OpReturnValue %v
                      OpFunctionEnd]],
      }
    )
  end

  it("copies an access chain in and out, through one variable however often it is passed", function()
    local m = calling "%chain"
    assert.is_true(m:fix_func_call_param())
    assert.valid_with(m, { has = { "OpLoad %int %chain", "OpStore %chain" }, count = { OpVariable = 3 } })
  end)

  it("leaves variables alone", function() assert.is_false(calling("%scalar"):fix_func_call_param()) end)
end)

describe("legalize_multidim_array", function()
  local function sampling(index)
    return support.glsl(
      ([[#version 450
         layout(binding = 1) uniform sampler2D t[2][3][4];
         layout(location = 0) flat in int i; layout(location = 0) out vec4 colour;
         vec4 row(sampler2D r[4]) { return texture(r[0], vec2(0)); }
         void main() { float local[2][2]; local[i][i] = 1; colour = %s; }]]):format(index),
      "frag"
    )
  end

  it("indexes one flat array in row-major order, and leaves other arrays alone", function()
    local m = sampling "texture(t[1][2][3], vec2(0)) + texture(t[1][i][2], vec2(0))"
    assert.is_true(m:legalize_multidim_array())
    assert.valid_with(
      m,
      { has = { "%uint_24", "%t %uint_23", "%t Binding 1" }, count = { OpIMul = 1, OpIAdd = 1 }, env = "vulkan1.0" }
    )
    assert.matches("OpIMul %%uint %%%d+ %%uint_4\n%%%d+ = OpIAdd %%uint %%%d+ %%uint_14\n", support.text(m))
    assert.is_false(m:legalize_multidim_array())
  end)

  it("refuses the use of a whole row", function()
    local m = sampling "row(t[1][2])"
    support.raises("%t cannot be flattened", m.legalize_multidim_array, m)
  end)
end)

describe("interpolate_fixup", function()
  local function interpolating(body)
    return support.shader("%whole = OpLoad %v4float %in\n" .. body .. "\nOpReturn", {
      model = "Fragment",
      capabilities = "InterpolationFunction",
      options = ILLEGAL,
      globals = "%in = OpVariable %ptr_Input_v4float Input",
    })
  end

  it("passes the pointer in place of its load", function()
    local m = interpolating "%r = OpExtInst %v4float %glsl InterpolateAtSample %whole %int_1"
    assert.is_true(m:interpolate_fixup())
    assert.valid_with(m, { has = "InterpolateAtSample %in %int_1" })
    assert.is_false(m:interpolate_fixup())
  end)

  it("sees through extracts and shuffles", function()
    local m = interpolating [[
      %y = OpCompositeExtract %float %whole 1
      %a = OpExtInst %float %glsl InterpolateAtCentroid %y
      %zx = OpVectorShuffle %v2float %whole %whole 2 0
      %b = OpExtInst %v2float %glsl InterpolateAtCentroid %zx]]
    assert.is_true(m:interpolate_fixup())
    assert.valid_with(m, { has = { "OpAccessChain %_ptr_Input_float %in %uint_1", "InterpolateAtCentroid %in" } })
  end)
end)
