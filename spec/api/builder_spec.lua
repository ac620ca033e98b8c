local core = require "spvopt.core"
local fixtures = require "spec.api.fixtures"
local spv = require "spvopt"
local support = require "spec.support"
local func, list, raises = fixtures.func, fixtures.list, support.raises

describe("a builder", function()
  it("has a method for every opcode", function()
    local b = support.shader("OpReturn"):builder()
    for name in pairs(core.opcodes()) do
      assert.is_function(b[name])
    end
    raises("did you mean 'OpFAdd'", function() return b.OpFAd end)
  end)

  it("stands where it is put, and advances", function()
    local m, v = func(fixtures.LOOPS)
    local function mark(place, name)
      local b = m:builder(place)
      b:OpSNegate("i32", b:OpNot("i32", v.x)).name = name
      assert.equal(m, b.module)
    end
    mark({ start = v.outer }, "first")
    mark({ before = v.outer.terminator }, "last")
    mark({ after = v.j }, "past_phis")
    mark({ append = v.exit }, "appended")
    local function ops(block) return table.concat(list(block:instructions(), "op"), " ") end
    assert.equal("OpPhi OpNot OpSNegate OpSLessThan OpNot OpSNegate OpLoopMerge OpBranchConditional", ops(v.outer))
    assert.matches("^OpPhi OpNot OpSNegate OpIAdd", ops(v.inner))
    assert.equal("OpNot OpSNegate OpReturnValue", ops(v.exit))
    assert.valid(m)
    raises("exactly one", m.builder, m, {})
    raises("did you mean 'before'", m.builder, m, { befor = v.i })
  end)

  it("outlives the instruction that it stood beside", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { before = v.sum }
    v.sum:replace(v.x)
    v.product[1] = b:OpNot("i32", v.y)
    assert.valid_with(m, { has = "OpNot %int %y %product" })
  end)

  it("puts declarations, variables and phis where they belong", function()
    local m, v = func(fixtures.LOOPS)
    local b = m:builder { before = v.i_next }
    assert.equal(m:type "vec2<f32>", b:OpTypeVector("f32", 2))
    assert.equal(v.int_4, b:OpConstant("i32", 4))
    assert.equal(v.entry, b:OpVariable("ptr<Function, i32>", "Function").block)
    assert.is_nil(b:OpVariable("ptr<Private, i32>", "Private").block)
    b:OpSpecConstantOp("i32", "IAdd", b:OpSpecConstant("i32", 1), v.int_1)
    b:OpLine("new.comp", 7, 0)
    local sum = b:OpIAdd("i32", v.x, v.y)
    b:OpDecorate(sum, "RelaxedPrecision")
    b:OpPhi("i32", v.x, v.after)
    assert.same({ 7, true }, { sum.position.line, sum:decoration "RelaxedPrecision" })
    assert.valid_with(m, { has = "OpSpecConstantOp %int IAdd" })
  end)

  it("declares the capabilities, extensions and imports that it needs", function()
    local m, v = fixtures.shader("OpReturn", { model = "Fragment" })
    local b, x = m:builder { start = v.entry }, m:constant("f32", 1)
    b:emit("GLSL.FMix", "f32", x, x, b:OpDPdxFine("f32", x))
    b:OpGroupNonUniformFAdd("f32", "Subgroup", "Reduce", x)
    b:OpReadClockKHR("u64", "Subgroup")
    b:OpDemoteToHelperInvocation()
    assert.valid_with(m, {
      has = { "GLSL.std.450", "DerivativeControl", "GroupNonUniformArithmetic", "SPV_KHR_shader_clock" },
      lacks = "Kernel",
    })
    raises("needs SPIR-V 1.4", b.OpCopyLogical, b, "f32", x)
  end)

  it("checks operands against the grammar", function()
    local m, v = func(fixtures.STRAIGHT)
    local b, edits = m:builder { before = v.sum }, m:edits()
    raises("the result's type first", b.OpIAdd, b, v.x, v.y)
    raises("operand 2 of OpIAdd is missing", b.OpIAdd, b, v.int, v.x)
    raises("there is no operand 3 of OpIAdd", b.OpIAdd, b, v.int, v.x, v.x, v.x)
    raises("m:constant(type, value) makes one", b.OpIAdd, b, v.int, v.x, 1)
    raises("expected a block", b.OpBranch, b, v.x)
    raises("did you mean 'Workgroup'", b.OpMemoryBarrier, b, "WorkGroup", "None")
    raises("with a colon", b.OpIAdd, v.int, v.x, v.y)
    assert.equal(edits, m:edits())
  end)

  it("works out the types of accesses, loads, extracts and calls", function()
    local m, v = func(fixtures.STRAIGHT)
    local var = m:add_variable { type = "struct<f32, array<vec2<i32>, 4>>", fn = v.f }
    local b = m:builder { before = v.product }
    b:store(b:access(var, 0), 1.5)
    v.product[1] = b:call(v.f:clone(), b:extract(b:load(b:access(var, 1, v.x)), 1), 7, true)
    assert.valid_with(m, { has = { "OpAccessChain %_ptr_Function_v2int", "%int_7 %true" } })
    raises("index 1 does not fit", b.access, b, var, v.x)
    raises("no member 2", b.extract, b, b:load(var), 2)
  end)

  it("builds expressions", function()
    local m, v = func(fixtures.STRAIGHT)
    v.product[1] = m:builder({ after = v.sum }):expr("GLSL.SMax(IMul(s, -1), y)", { s = v.sum, y = v.y })
    assert.valid_with(m, { has = { "OpIMul %int %sum %int_n1", "SMax" } })
  end)

  it("fills an expression's names with values, numbers and booleans, anew at each call", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { before = v.product }
    for _, n in ipairs { 7, -2, 1 << 20 } do
      assert.equal(2 * n, b:expr("IAdd(x, 2 * n)", { x = v.x, n = n })[2].value)
    end
    assert.equal(6, b:expr("IAdd(x, 2 * n)", { x = v.x, n = v.int_3 })[2].value)
    assert.equal(-0.25, b:expr("FMul(ConvertSToF<f32>(x), k)", { x = v.x, k = -0.25 })[2].value)
    assert.is_false(b:expr("LogicalOr(a, k)", { a = v.again, k = false })[2].value)
    assert.valid(m)
    raises("use an opcode", b.expr, b, "x * y", v)
    raises("takes a value", b.expr, b, "IAdd(x, width(n))", { x = v.x, n = 1 })
    raises("'z' has no value", b.expr, b, "IAdd(x, z)", v)
  end)

  it("takes more texts than it keeps compiled", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { before = v.product }
    for n = 1, 1100 do
      assert.equal(n, b:expr(("IAdd(x, %d)"):format(n), v)[2].value)
    end
  end)

  it("finds a struct's member by its name", function()
    local m, v = func(fixtures.STRAIGHT)
    local pair = m:type("struct<i32, f32>"):clone()
    pair:member(1).name = "weight"
    local b, var = m:builder { before = v.product }, m:add_variable { type = pair, fn = v.f }
    assert.same(
      { 1, 1, 1 },
      { pair:member("weight").index, b:access(var, "weight")[2].value, b:extract(b:load(var), "weight")[2] }
    )
    raises("did you mean 'weight'", b.access, b, var, "wieght")
    raises("give 'storage' too", m.add_variable, m, { type = "u32", builtin = "SubgroupId" })
    assert.valid(m)
  end)

  it("leaves invalid code for the verifier, which names the step", function()
    local m, v = func(fixtures.STRAIGHT)
    local function mix_types() m:builder({ before = v.sum }):OpFAdd("f32", v.x, v.y) end
    assert.matches("OpFAdd", raises("left the module invalid", m.run, m, { mix_types, "--compact-ids" }))
    raises("invalid", m.binary, m)
  end)
end)

describe("if_else", function()
  it("splits the block and joins the values", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { before = v.product }
    local a, c = b:if_else(v.again, function() return v.sum, v.x end, function() return b:OpNot("i32", v.y), 5 end)
    v.product[1] = b:OpIAdd("i32", a, c)
    assert.same({ v.entry, a.block, "OpPhi", 5 }, { v.sum.block, v.product.block, a.op, c[3].value })
    assert.valid_with(m, { count = { OpPhi = 2, OpSelectionMerge = 1 } })
  end)

  it("needs no else, and makes no phi without values", function()
    local m, v = func(fixtures.STRAIGHT)
    local var, b = m:add_variable { type = "i32", fn = v.f }, m:builder { before = v.sum }
    assert.is_nil(b:if_else(v.again, function() return b:OpStore(var, v.x) end))
    assert.is_nil(b:if_else(v.again, function() return b:OpStore(var, v.x) end, function() end))
    assert.valid_with(m, { lacks = "OpPhi", count = { OpLabel = 6 } })
  end)

  it("works anywhere in a loop, nested too", function()
    local _, places = func(fixtures.LOOPS)
    for i = 1, #list(places.f:instructions()) do
      local m, v = func(fixtures.LOOPS)
      local b = m:builder { before = list(v.f:instructions())[i] }
      b:if_else(v.again, function()
        b:for_range(v.x, v.y, function()
          b:if_else(v.again, function() end)
        end)
      end)
      b:for_range(0, 3, function() end)
      assert.equal(v.outer, v.i.block)
      assert.valid(m)
    end
  end)

  it("lets an arm end itself", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { before = v.product }
    v.product[1] = b:if_else(v.again, function() b:OpReturnValue(v.x) end, function() return v.y end)
    assert.valid_with(m, { count = { OpReturnValue = 2 } })
  end)

  it("keeps a sampled image in the block of its use", function()
    for _, padding in ipairs { "", ("uv *= 2;"):rep(20) } do
      local m = support.glsl(
        ([[#version 450
        layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s;
        layout(location = 0) out vec4 color;
        void main() { vec2 uv = gl_FragCoord.xy; %s color = texture(sampler2D(t, s), uv); %s }
      ]]):format(padding, padding == "" and ("uv *= 2;"):rep(20) or ""),
        "frag"
      )
      local sample = m:instructions "OpImageSampleImplicitLod"()
      m:builder({ before = sample }):guard(sample, m:constant("bool", true))
      assert.valid(m)
    end
  end)

  it("keeps a function's debug definition in its entry block", function()
    local m = support.glsl("#version 450\nshared int s; void main() { s = 1; }", "comp", "-gV")
    local fn = m:entry_points()().fn
    m:builder({ start = fn }):if_else(m:constant("bool", true), function() end)
    assert.equal(fn.entry, fn:instructions "ShaderDebug.DebugFunctionDefinition"().block)
    assert.valid(m)
  end)

  it("leaves valid code when a callback throws, and notices one that closes the module", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { before = v.sum }
    raises("oops", b.if_else, b, v.again, function() error "oops" end)
    assert.valid(m)
    raises("differ in type", b.if_else, b, v.again, function() return v.x end, function() return v.again end)
    raises("not a bool", b.if_else, b, v.x, function() end)
    raises("closed", b.if_else, b, v.again, function() m:close() end)
  end)
end)

describe("for_range", function()
  it("counts in the type of the first value, and carries values", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { before = v.product }
    v.product[1] = b:for_range(v.x, v.y, function(i, total) return b:OpIAdd("i32", total, i) end, v.sum)
    b:for_range(m:constant("u64", 2), 10, function(i) assert.equal(m:type "u64", i.type) end)
    assert.equal(8, list(v.f:loops())[2].trip_count)
    assert.valid_with(m, { count = { OpSLessThan = 1, OpULessThan = 1, OpPhi = 3 } })
    raises("integer type", b.for_range, b, v.again, v.again, function() end)
    raises("must return", b.for_range, b, 0, 1, function() end, v.x)
  end)
end)

describe("a kernel built from nothing", function()
  it("can hold every family of instruction", function()
    local m = spv.new { version = "1.2", addressing = "Physical64", memory = "OpenCL" }
    local twice = m:add_function("twice", "fn<f32, f32>")
    local x = twice:parameters()()
    local b = m:builder { append = twice:add_block() }
    b:OpReturnValue(b:emit("OpenCL.fma", "f32", x, m:constant("f32", 1), x))

    local fn = m:add_function("k", "fn<void, ptr<CrossWorkgroup, f32>, ptr<Workgroup, f32>, u32>")
    m:add_entry_point("Kernel", fn, "k")
    local global, shared, n = table.unpack(list(fn:parameters()))
    local entry, loop, case, done = fn:add_block(), fn:add_block(), fn:add_block(), fn:add_block()
    local one, size = m:constant("u32", 1), m:constant("u64", 4)
    b = m:builder { append = entry }
    local var = m:add_variable { type = "f32", storage = "Function", fn = fn, initializer = 0 }
    b:OpCopyMemory(var, global, "Aligned", 4)
    b:OpCopyMemorySized(shared, global, size)
    local value = b:OpFunctionCall("f32", twice, b:OpLoad("f32", var))
    local pair = b:OpCompositeConstruct("vec2<f32>", value, value)
    local wide = b:OpVectorShuffle("vec4<f32>", pair, b:OpCompositeInsert(pair.type, value, pair, 1), 0, 1, 2, 3)
    local lane = b:OpVectorExtractDynamic("f32", b:OpVectorInsertDynamic(wide.type, wide, value, n), n)
    local chosen = b:OpSelect("f32", b:OpFOrdLessThan("bool", lane, value), lane, value)
    b:OpStore(b:OpInBoundsPtrAccessChain(global.type, global, n), b:OpGroupFAdd("f32", "Workgroup", "Reduce", chosen))
    local event = m:add_variable { type = "event", fn = fn }
    b:OpStore(event, b:OpGroupAsyncCopy("event", "Workgroup", shared, global, size, size, m:zero "event"))
    b:OpGroupWaitEvents("Workgroup", one, event)
    b:OpMemoryBarrier("Device", "Release|CrossWorkgroupMemory")
    b:OpControlBarrier("Workgroup", "Workgroup", "SequentiallyConsistent|WorkgroupMemory")
    b:OpBranch(loop)
    raises("has ended", b.OpReturn, b)
    b = m:builder { append = loop }
    local i = b:OpPhi("u32", n, entry)
    b:OpSwitch(i, done, 1, case, 2, case)
    b = m:builder { append = case }
    i[3] = b:OpISub("u32", i, one)
    i[4] = case
    b:OpBranchConditional(b:OpIEqual("bool", i, n), loop, done)
    m:builder({ append = done }):OpReturn()
    assert.valid_with(m, { has = { "OpCapability Groups", '"OpenCL.std"' } })
  end)
end)
