local fixtures = require "spec.api.fixtures"
local spv = require "spvopt"
local support = require "spec.support"
local raises = support.raises

local function empty() return support.shader "OpReturn" end

describe("m:type", function()
  it("reads every form, and finds the types that exist", function()
    local m, v = fixtures.func(fixtures.STRAIGHT)
    local edits = m:edits()
    assert.same({ v.int, v.bool, v.f_type }, { m:type "i32", m:type "bool", m:type " fn< i32,i32 ,i32, bool >" })
    assert.equal(edits, m:edits())
    assert.equal(m:type "ptr<Function, vec4<f32>>", m:type("ptr<Function, %1>", m:type "vec4<f32>"))
    assert.equal(m:type "array<f32, 3>", m:type("array<%2, %1>", 3, "f32"))
    m:type "struct<mat3x2<f32>, array<u32>, struct<>>"
    assert.valid_with(m, { has = { "OpTypeMatrix %v2float 3", "OpTypeRuntimeArray %uint" } })
  end)

  it("declares what new types need", function()
    local m = empty()
    m:type "struct<u8, i16, f16, u64, f64, ptr<PhysicalStorageBuffer, f32>>"
    assert.valid_with(m, {
      has = { "Int8", "Int16", "Float16", "Int64", "Float64", "OpMemoryModel PhysicalStorageBuffer64" },
    })
    local kernel = support.kernel "OpReturnValue %x"
    assert.equal(kernel:type "u32", kernel:type "i32")
    kernel:type "vec16<f16>"
    assert.valid_with(kernel, { has = "OpCapability Vector16", lacks = "OpCapability Shader" })
  end)

  it("says where a string goes wrong", function()
    local m = empty()
    for text, complaint in pairs {
      ["vec5<f32>"] = "column 1: expected a type such as",
      ["vec4<f32"] = "column 9: expected '>'",
      ["vec2<vec2<f32>>"] = "a scalar type",
      ["mat2x2<i32>"] = "a float type",
      ["array<f32, 0>"] = "a number from 1",
      ["array<void>"] = "a type that values can have",
      ["ptr<Local, f32>"] = "a storage class",
      ["ptr<Function, %1>"] = "an argument that was given",
      ["f32 f32"] = "expected the end",
      [("array<"):rep(1000)] = "fewer levels of nesting",
    } do
      raises(complaint, m.type, m, text)
    end
  end)
end)

describe("a type", function()
  it("describes itself", function()
    local m = empty()
    local function facts(text)
      local type = m:type(text)
      return { type.kind, type.width, type.signed, type.count, type.element, type.storage }
    end
    local f32 = m:type "f32"
    assert.same({ "int", 16, true }, facts "i16")
    assert.same({ "vector", 32, false, 3, f32 }, facts "vec3<f32>")
    assert.same({ "matrix", nil, false, 2, m:type "vec4<f32>" }, facts "mat2x4<f32>")
    assert.same({ "array", nil, false, 5, f32 }, facts "array<f32, 5>")
    assert.same({ "runtime_array", nil, false, nil, f32 }, facts "array<f32>")
    assert.same({ "pointer", nil, false, nil, f32, "Private" }, facts "ptr<Private, f32>")
    assert.equal(2, #m:type "struct<f32, f32>")
    assert.is_nil(m:constant(f32, 1).kind)
  end)

  it("has members, and twins to decorate", function()
    local m = empty()
    local plain = m:type "struct<f32, u32>"
    local block = plain:clone():decorate "Block"
    for member in block:members() do
      member:decorate("Offset", 4 * member.index).name = "m" .. member.index
    end
    assert.equal(plain, m:type "struct<f32, u32>")
    assert.equal(block:member(1), block:member(1))
    assert.same(
      { 4, "m1", m:type "u32" },
      { block:member(1):decoration "Offset", block:member(1).name, block:member(1).type }
    )
    assert.is_nil(plain:member(1):decoration "Offset")
    assert.valid(m)
    raises("counted from 0", block.member, block, 2)
    raises("but not of", plain[1].clone, plain[1])
  end)

  it("keeps the decorations of many members apart, as they change", function()
    local m = spv.new()
    local a, b =
      m:type("struct<u32" .. (", u32"):rep(99) .. ">"):clone(), m:type("struct<f32" .. (", f32"):rep(99) .. ">")
    for member in a:members() do
      member:decorate("Offset", 4 * member.index)
    end
    assert.equal(200, a:member(50):decoration "Offset")
    assert.is_nil(a:member(50):decoration "Coherent")
    assert.is_nil(b:member(50):decoration "Offset")
    a:member(50):decorate("Offset", 7):decorate "Coherent"
    a:member(51):undecorate "Offset"
    assert.same({ 7, true }, { a:member(50):decoration "Offset", a:member(50):decoration "Coherent" })
    assert.is_nil(a:member(51):decoration "Offset")
  end)

  it("cannot be made to contain itself", function()
    local m = empty()
    local inner = m:type "struct<f32>"
    raises("contain itself", function() inner[1] = m:type("array<%1, 2>", inner) end)
  end)
end)

describe("m:constant", function()
  it("makes constants from Lua values, which give them back", function()
    local m = empty()
    for _, case in ipairs {
      { "bool", false },
      { "i8", -128 },
      { "u32", 0xFFFFFFFF },
      { "i64", math.mininteger },
      { "f16", 0.333251953125 },
      { "f64", 0.1 },
      { "f32", -math.huge },
      { "mat2x2<f32>", { { 1, 2 }, { 3, 4 } } },
      { "struct<bool, array<i32, 2>>", { true, { -1, 1 } } },
    } do
      local constant = m:constant(case[1], case[2])
      assert.same(case[2], constant.value)
      assert.equal(constant, m:constant(case[1], case[2]))
    end
    assert.same({ 7, 7, 7 }, m:constant("vec3<u32>", 7).value)
    assert.same({ false, { 0, 0 } }, m:zero("struct<bool, vec2<f32>>").value)
    assert.is_nil(m:undef("f32").value)
    assert.valid(m)
  end)

  it("takes no specialization constant's default for its value", function()
    local _, v = fixtures.shader("OpReturn", { globals = "%n = OpSpecConstant %int -5" })
    assert.same({ nil, -5 }, { v.n.value, v.n[1] })
  end)

  it("refuses what does not fit", function()
    local m = empty()
    raises("a whole number that fits", m.constant, m, "u8", 256)
    raises("a whole number that fits", m.constant, m, "i32", 0.5)
    raises("true or false", m.constant, m, "bool", 1)
    raises("expected 3 values", m.constant, m, "vec3<f32>", { 1, 2 })
    raises("expected a table", m.constant, m, "array<f32, 2>", 1)
    raises("cannot make a constant", m.constant, m, "void", 1)
    raises("too large", function() return m:zero("array<array<f32, 100000>, 100000>").value end)
  end)

  it("nests tensors by rank", function()
    local m = spv.new { version = "1.6", memory = "Vulkan" }
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, m:constant("tensor<u8, 2, 3>", { { 1, 2, 3 }, { 4, 5, 6 } }).value)
    m:add_capability "Linkage"
    assert.valid(m)
  end)
end)
