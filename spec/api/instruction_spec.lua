local fixtures = require "spec.api.fixtures"
local support = require "spec.support"
local func, list, raises = fixtures.func, fixtures.list, support.raises

describe("an instruction", function()
  it("has one handle, with its opcode, id, type, block and function", function()
    local m, v = func(fixtures.STRAIGHT)
    assert.equal(v.sum, v.product[1])
    assert.same({ "OpIAdd", v.int, v.entry, v.f, m }, { v.sum.op, v.sum.type, v.sum.block, v.sum.fn, v.sum.module })
    assert.matches("%%" .. v.sum.id .. " = OpIAdd", m:text { raw_ids = true })
    assert.is_nil(v.entry.terminator.id)
    assert.is_nil(v.int.block)
    assert.equal("%sum = OpIAdd %int %x %y", tostring(v.sum))
  end)

  it("gives operands flat, as in assembly", function()
    local _, v = func [[%var = OpVariable %ptr_Function_float Function
        %plain = OpLoad %float %var None
        %load = OpLoad %float %var Volatile|Aligned 4
        %mix = OpExtInst %float %glsl FMix %load %plain %float_0_5
        OpSelectionMerge %done None
        OpSwitch %x %done -3 %case
        %case = OpLabel
        OpBranch %done
        %done = OpLabel
        %phi = OpPhi %int %x %entry %y %case
        OpReturnValue %phi]]
    assert.same({ v.var, "Volatile|Aligned", 4 }, { table.unpack(v.load) })
    assert.equal("None", v.plain[2])
    assert.equal("Function", v.var[1])
    assert.same({ "GLSL.FMix", 3, v.load }, { v.mix.op, #v.mix, v.mix[1] })
    assert.same({ v.x, v.done, -3, v.case }, { table.unpack(v.entry.terminator) })
    assert.same({ v.x, v.entry, v.y, v.case }, { table.unpack(v.phi) })
    assert.equal(0.5, v.float_0_5[1])
    assert.is_nil(v.load[0])
    assert.is_nil(v.load[4])
  end)

  it("takes new operands, and an enumerant's parameters come and go with it", function()
    local m, v =
      func "%var = OpVariable %ptr_Function_int Function\n%load = OpLoad %int %var\n%s = OpIAdd %int %x %x\nOpReturnValue %s"
    v.s[2] = v.load
    v.load[2] = "Aligned"
    assert.is_nil(m:verify())
    v.load[3] = 4
    v.load[2] = "Volatile | Aligned"
    assert.valid_with(m, { has = { "OpIAdd %int %x %load", "OpLoad %int %var Volatile|Aligned 4" } })
    v.load[2] = "Volatile"
    assert.equal(2, #v.load)
    v.load[2] = nil
    v.s.op = "OpISub"
    assert.valid_with(m, { has = "%load = OpLoad %int %var %s = OpISub" })
  end)

  it("refuses operands of the wrong kind, at the script's line", function()
    local m, v = func(fixtures.STRAIGHT)
    local edits = m:edits()
    local message = raises("operand 1 of OpIAdd: expected a value, got the number 3", function() v.sum[1] = 3 end)
    assert.matches("instruction_spec.lua:%d+:", message)
    raises("expected a value, got OpTypeInt", function() v.sum[1] = v.int end)
    raises("expected a value, got OpLabel", function() v.sum[1] = v.entry end)
    raises("there is no operand 3", function() v.sum[3] = v.x end)
    raises("cannot be nil", function() v.sum[2] = nil end)
    raises("another module", function() v.sum[1] = select(2, func(fixtures.STRAIGHT)).x end)
    raises("do not fit OpCompositeExtract", function() v.sum.op = "OpCompositeExtract" end)
    raises("did you mean 'name'", function() return v.sum.nmae end)
    raises("choose from access_path, block", function() return v.sum.opcode end)
    raises("cannot be assigned", function() v.sum.id = 1 end)
    assert.equal(edits, m:edits())
  end)

  it("has a name that can be set and removed, and a position", function()
    local m, v = func("OpLine %file 12 1\n" .. fixtures.STRAIGHT, { debug = '%file = OpString "a.comp"' })
    assert.same({ file = "a.comp", line = 12 }, v.sum.position)
    assert.is_nil(v.int.position)
    v.sum.name, v.product.name = "total", nil
    assert.valid_with(m, { has = "%total = OpIAdd", lacks = "%product" })
    raises("zero byte", function() v.sum.name = "a\0b" end)
    raises("no id to name", function() v.entry.terminator.name = "x" end)
  end)

  it("lists each user once, and not names, decorations or interfaces", function()
    local _, v = fixtures.shader("%a = OpLoad %int %in\n%twice = OpIAdd %int %a %a\n%b = OpSNegate %int %a\nOpReturn", {
      model = "Vertex",
      globals = "%in = OpVariable %ptr_Input_int Input",
      decorations = "OpDecorate %in Location 0",
    })
    assert.same({ v.twice, v.b }, list(v.a:users()))
    assert.same({ v.b }, list(v.a:users "OpSNegate"))
    assert.same({ v.a }, list(v["in"]:users()))
    assert.same({ v.ptr_Input_int, v.a, v.twice, v.b }, list(v.int:users()))
  end)

  it("is replaced, with or without going away", function()
    local m, v = func(fixtures.STRAIGHT)
    local negated = m:builder({ after = v.sum }):OpSNegate(v.int, v.sum)
    raises("use replace_uses", v.sum.replace, v.sum, negated)
    v.sum:replace_uses(negated)
    assert.same({ v.sum, negated }, { negated[1], v.product[1] })
    negated:replace(v.y)
    assert.valid_with(m, { has = { "OpIMul %int %y", "OpIAdd" }, lacks = "OpSNegate" })
    raises("cannot stand in", v.sum.replace, v.sum, v.int)
    raises("expected a constant", v.int_3.replace, m:type("array<i32, %1>", v.int_3)[2], v.sum)
  end)

  it("stays in all that computes its replacement", function()
    local m, v = func(fixtures.STRAIGHT)
    local b = m:builder { after = v.sum }
    local scaled = b:expr("IAdd(IMul(s, 5), 1)", { s = v.sum })
    raises("use replace_uses", v.sum.replace, v.sum, scaled)
    local chosen = b:if_else(
      b:expr("SLessThan(s, 0)", { s = v.sum }),
      function() return v.y end,
      function() return scaled end
    )
    v.sum:replace_uses(chosen)
    assert.equal(chosen, v.product[1])
    assert.valid_with(m, { has = { "OpIMul %int %sum %int_5", "OpSLessThan %bool %sum" } })
    local edits = m:edits()
    v.sum:replace_uses(chosen)
    assert.equal(edits, m:edits())
  end)

  it("is replaced where it reaches its replacement only in a later iteration", function()
    local m, v = func(fixtures.STRAIGHT)
    local b, old, step = m:builder { before = v.product }, nil, nil
    b:for_range(v.x, v.y, function()
      old = b:OpNot(v.int, v.x)
      step = b:OpIAdd(v.int, old, old)
      return step
    end, v.sum)
    local carried = step:users()()
    local new = m:builder({ after = old }):OpIMul(v.int, old, carried)
    old:replace_uses(new)
    assert.same({ old, new }, { new[1], step[1] })
    assert.valid(m)
  end)

  it("joins strings as its assembly", function()
    local _, v = func(fixtures.STRAIGHT)
    assert.equal("at " .. tostring(v.sum) .. 1, "at " .. v.sum .. 1)
    raises("cannot concatenate nil", function() return v.sum .. nil end)
  end)

  it("is removed only when nothing uses it, and is stale from then on", function()
    local m, v =
      func("%dead = OpIAdd %int %x %y\n" .. fixtures.STRAIGHT, { decorations = "OpDecorate %dead RelaxedPrecision" })
    raises("still used by '%product = OpIMul", v.sum.remove, v.sum)
    raises("still used", v.bool.remove, v.bool)
    raises("still used", m:constant("f32", 1).type.remove, m:type "f32")
    v.dead:remove()
    assert.valid_with(m, { lacks = { "%dead", "RelaxedPrecision" } })
    m:run "--compact-ids"
    m:builder({ before = v.sum }):OpIAdd(v.int, v.x, v.y)
    assert.is_true(v.dead.removed)
    assert.is_false(v.sum.removed)
    raises("has been removed", function() return v.dead.op end)
    raises("has been removed", function() v.sum[1] = v.dead end)
  end)

  it("moves", function()
    local m, v = func(fixtures.LOOPS)
    v.i_next:move { before = v.outer.terminator }
    assert.valid_with(m, { has = "%i_next = OpIAdd %int %i %int_1 OpLoopMerge %exit" })
    v.i_next:move { start = v.inner }
    assert.valid_with(m, { has = "%j_next %inner %i_next = OpIAdd" })
    v.i_next:move { before = v.i_next }
    v.i_next:move { append = v.after }
    assert.valid_with(m, { has = "%after = OpLabel %i_next = OpIAdd" })
    raises("only what stands in a block", v.int.move, v.int, { before = v.more })
  end)

  it("keeps its module alive, and raises once that is closed", function()
    local _, v = func(fixtures.STRAIGHT)
    local sum = v.sum
    v, _ = nil, nil -- luacheck: ignore
    collectgarbage()
    assert.equal("OpIMul", sum:users()().op)
    local iterator = sum.block:instructions()
    sum.module:close()
    raises("closed", function() return sum.op end)
    raises("closed", iterator)
  end)

  it("cannot be edited from a finalizer", function()
    local m, v = func(fixtures.STRAIGHT)
    local message
    setmetatable({}, { __gc = function() message = select(2, pcall(v.sum.replace, v.sum, v.x)) end })
    collectgarbage()
    assert.matches("finalizer", message)
    assert.valid_with(m, { has = "OpIAdd" })
  end)
end)

describe("decorations", function()
  it("are read, replaced, repeated and removed", function()
    local m, v =
      fixtures.shader("OpReturn", { model = "Vertex", globals = "%out = OpVariable %ptr_Output_v4float Output" })
    assert.is_nil(v.out:decoration "Location")
    v.out:decorate("Location", 1):decorate("Location", 2):decorate "Invariant"
    v.out:decorate("UserSemantic", "A"):decorate("UserSemantic", "B")
    assert.same({ 2, true }, { v.out:decoration "Location", v.out:decoration "Invariant" })
    assert.same({ "Location", "Invariant", "UserSemantic", "UserSemantic" }, list(v.out:decorations()))
    assert.valid_with(m, { count = { Location = 1, UserSemantic = 2 }, has = "SPV_GOOGLE_hlsl_functionality1" })
    v.out:undecorate "UserSemantic"
    assert.valid_with(m, { lacks = "UserSemantic" })
    raises("did you mean 'Location'", v.out.decorate, v.out, "Locaton", 1)
    raises("is missing", v.out.decorate, v.out, "Location")
    raises("whole number", v.out.decorate, v.out, "Location", -1)
  end)

  it("give all their operands, and are instructions when asked for by name", function()
    local m, v = func(fixtures.STRAIGHT)
    assert.same({ "f", "Export" }, { v.f:decoration "LinkageAttributes" })
    assert.same({ v.f, "LinkageAttributes", "f", "Export" }, { table.unpack(m:instructions "OpDecorate"()) })
  end)
end)

describe("an iterator", function()
  it("filters by opcode and by prefix", function()
    local m, v = func(fixtures.STRAIGHT)
    assert.same({ v.int_3, v.product }, list(m:instructions("OpIMul", "OpConstant")))
    assert.same({ v.sum, v.product }, list(v.f:instructions "OpI*"))
    assert.same({ "OpIAdd", "OpIMul", "OpReturnValue" }, list(v.f:instructions(), "op"))
    assert.same({ v.x, v.y, v.again }, list(v.f:parameters()))
    raises("did you mean 'OpIMul'", m.instructions, m, "OpIMull")
    raises("did you mean 'GLSL.Pow'", m.instructions, m, "Pow")
    raises("a method takes a colon", m.instructions, "OpIMul")
    assert.same(list(m:instructions("OpIAdd", "OpIM*")), list(m:instructions { "OpIM*", "OpIAdd" }))
  end)

  it("skips what is inserted or removed, and visits what moves once", function()
    local m, v = func("%first = OpIAdd %int %x %x\n%dead = OpIAdd %int %y %y\n" .. fixtures.STRAIGHT)
    local seen = {}
    for inst in m:instructions "OpIAdd" do
      seen[#seen + 1] = inst
      m:builder({ after = inst }):OpIAdd(v.int, v.x, v.x)
      if inst == v.first then
        v.dead:remove()
        inst:move { after = v.product }
      end
    end
    assert.same({ v.first, v.sum }, seen)
  end)

  it("survives block splits", function()
    local m, v = func(fixtures.LOOPS)
    local blocks, seen = list(v.f:blocks()), {}
    for block in v.f:blocks() do
      seen[#seen + 1] = block
      for inst in v.f:instructions "OpIAdd" do
        m:builder({ before = inst }):if_else(v.again, function() end)
      end
    end
    assert.same(blocks, seen)
    assert.valid(m)
  end)

  it("survives passes", function()
    local m = func("%dead = OpIAdd %int %y %y\n%also = OpIAdd %int %dead %y\n" .. fixtures.STRAIGHT)
    local seen = {}
    for inst in m:instructions "OpIAdd" do
      seen[#seen + 1] = inst.name
      m:eliminate_dead_code_aggressive()
    end
    assert.same({ "dead", "sum" }, seen)
  end)
end)
