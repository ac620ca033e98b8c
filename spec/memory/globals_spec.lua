local support = require "spec.support"

local function compute(source)
  return support.glsl("#version 450\nlayout(binding = 0) buffer B { uint v[]; };\n" .. source)
end

describe("private_to_local", function()
  it("moves a variable of the entry point, chains included", function()
    local m = compute "uint p[2]; void main() { p[v[0]] = 1u; v[1] = p[0]; }"
    assert.is_true(m:private_to_local())
    assert.valid_with(m, { has = "%p = OpVariable %_ptr_Function__arr_uint_uint_2 Function" })
  end)

  it(
    "keeps one that carries a value from call to call",
    function()
      assert.is_false(
        compute("uint n; uint next() { return ++n; } void main() { v[0] = next() + next(); }"):private_to_local()
      )
    end
  )

  it(
    "moves one that each call sets first",
    function()
      assert.is_true(
        compute("uint n; uint f() { n = v[0]; return n; } void main() { v[1] = f() + f(); }"):private_to_local()
      )
    end
  )
end)

describe("simplify_globals", function()
  it("drops a counter that only counts", function()
    local m = compute "uint n; void tick() { n++; } void main() { tick(); tick(); }"
    assert.is_true(m:simplify_globals())
    assert.valid_with(m, { lacks = "OpStore" })
  end)

  local TABLE = "%r = OpLoad %int %t \n OpReturnValue %r"

  it("folds the loads of a Private variable that is never written", function()
    local m = support.func(TABLE, { globals = "%t = OpVariable %ptr_Private_int Private %int_7" })
    assert.is_true(m:simplify_globals())
    assert.valid_with(m, { has = "OpReturnValue %int_7" })
  end)

  it("does not take a uniform's default for its value", function()
    local m = support.func(TABLE, { globals = "%t = OpVariable %ptr_UniformConstant_int UniformConstant %int_7" })
    assert.is_false(m:simplify_globals())
  end)
end)

describe("copy_propagate_arrays", function()
  local COPY = "layout(binding = 1) %s U { uvec4 u[4]; }; void main() { uvec4 c[4] = u; %s v[0] = c[v[1]].x; }"

  it("reads a uniform array in place of its copy", function()
    local m = compute(COPY:format("uniform", ""))
    m:run "--simplify --copy-propagate-arrays --eliminate-dead-code-aggressive"
    assert.valid_with(m, { lacks = "Function %_arr_v4uint_uint_4", count = { OpStore = 1 } })
  end)

  it("stores a local that is filled in element by element at once", function()
    local m = compute "void main() { uint c[3]; c[2] = v[0]; c[0] = v[1]; c[1] = 7u; v[2] = c[v[3] % 3u]; }"
    assert.is_true(m:copy_propagate_arrays())
    assert.valid_with(m, { count = { OpStore = 2 } })
    assert.same({ 5, 6, 5, 2 }, m:execute({ buffers = { [0] = { 5, 6, 0, 2 } } }).buffers[0])
  end)

  it(
    "leaves one that is read before it is full",
    function()
      assert.is_false(
        compute("void main() { uint c[2]; c[0] = v[0]; c[1] = c[v[1]]; v[2] = c[v[3]]; }"):copy_propagate_arrays()
      )
    end
  )

  it("keeps the copy of a buffer that can change", function()
    local m = compute(COPY:format("buffer", "u[0].x = 5u;"))
    m:run "--simplify --copy-propagate-arrays --eliminate-dead-code-aggressive"
    assert.valid_with(m, { has = "%c = OpVariable" })
  end)

  it("makes one initialized variable of a table that is indexed twice", function()
    local m = compute "const uint T[3] = uint[](4u, 5u, 6u); void main() { v[0] = T[v[1]] + T[v[2]]; }"
    assert.is_true(m:copy_propagate_arrays())
    assert.valid_with(m, { count = { OpStore = 1, OpVariable = 2 } })
  end)
end)

describe("narrowing loads", function()
  local PARTS = {
    capabilities = "PhysicalStorageBufferAddresses",
    version = "1.5",
    memory = "PhysicalStorageBuffer64 GLSL450",
    decorations = "OpMemberDecorate %S 0 Offset 0 \n OpMemberDecorate %S 1 Offset 4",
    globals = "%S = OpTypeStruct %int %int \n %ptr = OpTypePointer PhysicalStorageBuffer %S",
    params = "%address:%ulong",
  }
  local BODY = [[
    %p = OpConvertUToPtr %ptr %address
    %whole = OpLoad %S %p $mask 16
    %part = OpCompositeExtract %int %whole 1
    OpReturnValue %part]]

  it("works out the alignment of the part", function()
    local m = support.func((BODY:gsub("%$mask", "Aligned")), PARTS)
    assert.is_true(m:narrow_loads())
    assert.valid_with(m, { has = "Aligned 4", lacks = "OpCompositeExtract" })
  end)

  it(
    "leaves a volatile load whole",
    function() assert.is_false(support.func((BODY:gsub("%$mask", "Volatile|Aligned")), PARTS):narrow_loads()) end
  )
end)
