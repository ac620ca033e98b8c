local support = require "spec.support"

local function frag(source, flags)
  local head = "#version 450\nlayout(location = 0) out vec4 colour; layout(location = 0) flat in int i;\n"
  return support.glsl(head .. source, "frag", flags)
end

describe("descriptor scalar replacement", function()
  local GRID =
    "layout(set = 1, binding = 10) uniform sampler2D t[2][3]; void main() { colour = texture(t[%s][2], vec2(0)); }"

  it("gives each element that is used a variable, at the binding that it had in the array", function()
    local m = frag(GRID:format "1", "--target-env vulkan1.2")
    assert.is_true(m:descriptor_scalar_replacement())
    assert.valid_with(
      m,
      { has = { "%t_1__2_ Binding 15", "%t_1__2_ DescriptorSet 1" }, count = { Binding = 1 }, env = "vulkan1.2" }
    )
    assert.is_false(m:descriptor_scalar_replacement())
  end)

  it("keeps every element under --preserve-bindings", function()
    local m = frag(GRID:format "1")
    assert.is_true(m:run "--preserve-bindings --descriptor-scalar-replacement")
    assert.valid_with(m, { count = { Binding = 6 } })
  end)

  it("keeps a buffer's block whole", function()
    local m = frag "layout(binding = 2) buffer B { vec4 a, b; } buffers[4]; void main() { colour = buffers[3].b; }"
    assert.is_true(m:descriptor_scalar_replacement())
    assert.valid_with(m, { has = { "%buffers_3_ Binding 5", "%buffers_3_ %int_1" }, env = "vulkan1.0" })
  end)

  it("refuses a run-time index, and leaves the module as it was", function()
    local m = frag(GRID:format "i")
    local before = m:binary()
    support.raises("%t cannot be split: an index is not constant", m.descriptor_scalar_replacement, m)
    assert.equal(before, m:binary())
  end)

  local function structs()
    return support.shader(
      [[%whole = OpLoad %pair %v
        %sampler_value = OpCompositeExtract %sampler %whole 1 1
        %p = OpAccessChain %ptr_UniformConstant_image %v %int_1 %int_0 %int_2
        %image_value = OpLoad %image %p
        OpReturn]],
      {
        decorations = "OpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 0",
        debug = 'OpMemberName %s 0 "images"',
        globals = [[%image = OpTypeImage %float 2D 0 0 0 1 Unknown
                    %sampler = OpTypeSampler
                    %s = OpTypeStruct %arr_image_uint_3 %sampler
                    %pair = OpTypeArray %s %uint_2
                    %v = OpVariable %ptr_UniformConstant_pair UniformConstant]],
      }
    )
  end

  it("splits structs and arrays at every depth, through chains and loaded values", function()
    local m = structs()
    assert.is_true(m:descriptor_scalar_replacement())
    assert.valid_with(m, { has = { "%v_1__images_2_ Binding 6", "%v_1__1 Binding 7" }, lacks = "OpCompositeExtract" })
  end)

  it("splits only arrays, or only structs, when asked to", function()
    local arrays, composites = structs(), structs()
    assert.is_true(arrays:descriptor_array_scalar_replacement())
    assert.valid_with(arrays, { has = "%v_1_ Binding 4", count = { Binding = 1 } })
    assert.is_true(composites:descriptor_composite_scalar_replacement())
    assert.valid_with(composites, { has = { "%v_1__images Binding 4", "%v_1__images %int_2" } })
    assert.is_false(frag(GRID:format "1"):descriptor_composite_scalar_replacement())
  end)
end)

describe("replace_desc_array_access_using_var_index", function()
  local TEXTURES =
    "layout(binding = 0) uniform texture2D t[3]; layout(binding = 1) uniform sampler s[2]; void main() { %s }"

  it("repeats a sample in each case, and yields zero out of range", function()
    local m = frag(TEXTURES:format "colour = texture(sampler2D(t[i], s[0]), vec2(0));")
    assert.is_true(m:replace_desc_array_access_using_var_index())
    assert.valid_with(
      m,
      { has = "OpConstantNull %v4float", count = { OpImageSampleImplicitLod = 3, OpPhi = 1 }, env = "vulkan1.0" }
    )
    assert.is_false(m:replace_desc_array_access_using_var_index())
    assert.is_true(m:descriptor_scalar_replacement())
  end)

  it("nests the switches of two indices, in a loop too", function()
    local m = frag(TEXTURES:format "int k = 0; do colour += texture(sampler2D(t[i], s[k]), vec2(0)); while (++k < i);")
    m:merge_blocks()
    assert.is_true(m:replace_desc_array_access_using_var_index())
    assert.valid_with(m, { count = { OpImageSampleImplicitLod = 6 }, env = "vulkan1.0" })
  end)

  it("repeats stores and atomics, and leaves indices inside a buffer alone", function()
    local m =
      frag "layout(binding = 0) buffer B { int v[]; } b[2]; void main() { b[i].v[i] = 1; atomicAdd(b[i].v[0], 2); }"
    assert.is_true(m:replace_desc_array_access_using_var_index())
    assert.valid_with(m, { count = { OpSwitch = 2, OpStore = 2, OpAtomicIAdd = 2 }, env = "vulkan1.0" })
    m = frag "layout(binding = 0) buffer B { int v[4]; } b; void main() { b.v[i] = 1; }"
    assert.is_false(m:replace_desc_array_access_using_var_index())
  end)
end)

describe("convert_to_sampled_image", function()
  local PAIR = [[#extension GL_EXT_samplerless_texture_functions : require
    layout(binding = 0) uniform texture2D t; layout(binding = 0) uniform sampler s;
    layout(binding = 1) uniform texture2D other; layout(binding = 2) uniform sampler lone;
    void main() { colour = texture(sampler2D(t, s), vec2(0)) + %s; }]]

  it("samples through the combined variable, and takes the bare image out for other uses", function()
    local m = frag(PAIR:format "texelFetch(t, ivec2(0), 0) + texture(sampler2D(t, lone), vec2(1))")
    assert.is_true(m:convert_to_sampled_image { { set = 0, binding = 0 } })
    assert.valid_with(m, { lacks = "%s = OpVariable", count = { OpSampledImage = 1, OpImage = 2 }, env = "vulkan1.0" })
    assert.is_false(m:convert_to_sampled_image { { set = 0, binding = 0 }, { set = 7, binding = 7 } })
  end)

  it("refuses a sampler that is alone, or that also serves another image", function()
    local m = frag(PAIR:format "texture(sampler2D(other, s), vec2(0))")
    support.raises("%lone has no image", m.run, m, "--convert-to-sampled-image=0:2")
    support.raises("%s is also paired with another image", m.run, m, "--convert-to-sampled-image=0:0")
  end)
end)

describe("split_combined_image_sampler", function()
  it("splits variables, arrays and parameters, and joins the halves at each use", function()
    local m = frag(
      [[layout(binding = 3) uniform sampler2D one; layout(binding = 4) uniform sampler2D many[2];
        vec4 look(int k, sampler2D t) { return texture(t, vec2(k)) + texelFetch(t, ivec2(k), 0); }
        void main() { colour = look(1, one) + look(2, many[i]); }]],
      "--target-env vulkan1.2"
    )
    assert.is_true(m:split_combined_image_sampler())
    assert.valid_with(m, {
      has = {
        "%one_image Binding 3",
        "%one_sampler Binding 3",
        "%many_sampler Binding 4",
        "%t_sampler = OpFunctionParameter",
      },
      lacks = "OpImage",
      count = { OpSampledImage = 1 },
      env = "vulkan1.2",
    })
    assert.is_false(m:split_combined_image_sampler())
  end)

  it("keeps NonUniform on the sampled image", function()
    local m = frag [[#extension GL_EXT_nonuniform_qualifier : require
      layout(binding = 0) uniform sampler2D t[];
      void main() { colour = texture(t[nonuniformEXT(i)], vec2(0)); }]]
    assert.is_true(m:split_combined_image_sampler())
    assert.valid_with(m, { has = support.text(m):match "(%%%w+) = OpSampledImage" .. " NonUniform" })
  end)
end)

describe("resolve_binding_conflicts", function()
  it("moves the sampler up, and later bindings only as far as needed", function()
    local m = frag [[
      layout(binding = 0) uniform sampler2D a; layout(binding = 1) uniform B { vec4 v; } b;
      layout(binding = 5) uniform C { vec4 v; } c; layout(set = 1, binding = 1) uniform D { vec4 v; } d;
      void main() { colour = texture(a, vec2(0)) + b.v + c.v + d.v; }]]
    assert.is_false(m:resolve_binding_conflicts())
    assert.is_true(m:run "--split-combined-image-sampler --resolve-binding-conflicts")
    assert.valid_with(
      m,
      { has = { "%a_image Binding 0", "%a_sampler Binding 1", "%b Binding 2", "%c Binding 5", "%d Binding 1" } }
    )
  end)

  it("carries a shift from one entry point to another through a shared variable", function()
    local decorations, globals = "", "%sampler = OpTypeSampler\n"
    for _, pair in ipairs { { "a", 0 }, { "b", 0 }, { "c", 1 }, { "alone", 0 } } do
      decorations = decorations
        .. ("OpDecorate %%%s DescriptorSet 0\nOpDecorate %%%s Binding %d\n"):format(pair[1], pair[1], pair[2])
      globals = globals .. ("%%%s = OpVariable %%ptr_UniformConstant_sampler UniformConstant\n"):format(pair[1])
    end
    local m = support.shader("%1 = OpLoad %sampler %a\n%2 = OpLoad %sampler %b\nOpReturn", {
      model = "Vertex",
      interface = '\nOpEntryPoint Vertex %second "second"',
      decorations = decorations,
      globals = globals,
      functions = [[%second = OpFunction %void None %main_type
                    %start = OpLabel
                    %3 = OpLoad %sampler %b
                    %4 = OpLoad %sampler %c
                    OpReturn
                    OpFunctionEnd]],
    })
    assert.is_true(m:resolve_binding_conflicts())
    assert.valid_with(m, { has = { "%a Binding 0", "%b Binding 1", "%c Binding 2", "%alone Binding 0" } })
  end)
end)

describe("switch_descriptorset", function()
  it("moves one set, and keeps the bindings", function()
    local m =
      frag "layout(set = 1, binding = 4) uniform sampler a; layout(set = 2, binding = 4) uniform sampler b; void main() {}"
    assert.is_false(m:switch_descriptorset(0, 3))
    assert.is_true(m:switch_descriptorset(1, 3))
    assert.valid_with(m, { has = { "%a DescriptorSet 3", "%a Binding 4", "%b DescriptorSet 2" } })
  end)
end)

describe("struct_packing", function()
  local function packed(members, rule)
    local count = 0
    local spread = members:gsub("[^;]+;", function(member)
      count = count + 1
      return ("layout(offset = %d) %s"):format(count * 256, member)
    end)
    local m = frag(("struct S { float x; }; layout(binding = 0) uniform Globals { %s }; void main() {}"):format(spread))
    assert.is_true(m:struct_packing("Globals", rule))
    assert.is_false(m:struct_packing("Globals", rule))
    assert.valid_with(m, { flags = rule ~= "std140" and "--scalar-block-layout" or "" })
    local offsets = {}
    for i = 1, count do
      offsets[i] = tonumber(support.text(m):match(("%%%%Globals %d Offset (%%d+)"):format(i - 1)))
    end
    return offsets
  end

  it("gives the lowest offsets of each rule, with the strides that are there", function()
    local members = "float a; vec3 b; vec2 c; vec3 d; float e[2]; float f; S g; float h;"
    assert.same({ 0, 16, 32, 48, 64, 96, 112, 128 }, packed(members, "std140"))
    assert.same({ 0, 16, 32, 48, 60, 80, 84, 88 }, packed(members, "std430"))
    assert.same({ 0, 4, 16, 32, 48, 68, 80, 96 }, packed(members, "hlslCbuffer"))
    assert.same({ 0, 4, 16, 24, 36, 56, 60, 64 }, packed(members, "scalarEnhancedLayout"))
  end)

  it(
    "sizes a matrix by its major order",
    function() assert.same({ 0, 32, 80 }, packed("mat2x3 a; layout(row_major) mat2x3 b; float c;", "std140")) end
  )

  it("refuses unknown names and rules, and moving a member up", function()
    local m = frag "layout(binding = 0, std430) buffer Data { float a; float b[2]; }; void main() {}"
    support.raises("no struct is named 'Date'", m.struct_packing, m, "Date", "std430")
    support.raises("not 'std150'", m.struct_packing, m, "Data", "std150")
    support.raises("member 1 of %Data would have to move up", m.struct_packing, m, "Data", "std140")
  end)
end)
