local fixtures = require "spec.api.fixtures"
local support = require "spec.support"
local func, list, raises = fixtures.func, fixtures.list, support.raises

describe("a block", function()
  it("knows its neighbours and dominators", function()
    local _, v = func(fixtures.LOOPS)
    assert.same({ v.inner, v.exit }, list(v.outer:successors()))
    local sources = list(v.outer:predecessors(), "name")
    table.sort(sources)
    assert.same({ "entry", "latch" }, sources)
    assert.same({ v.outer, nil, v.f }, { v.exit.idom, v.entry.idom, v.exit.fn })
    assert.same(
      { true, true, false },
      { v.outer:dominates(v.latch), v.outer:dominates(v.outer), v.inner:dominates(v.exit) }
    )
    assert.equal("OpReturnValue", v.exit.terminator.op)
  end)

  it("cannot be analysed in an unfinished function", function()
    local m, v = func(fixtures.LOOPS)
    local extra = v.f:add_block()
    assert.is_nil(extra.terminator)
    raises("has no terminator", function() return v.exit.idom end)
    m:builder({ append = extra }):OpUnreachable()
    assert.same({ v.outer, false }, { v.exit.idom, extra.reachable })
    raises("still used", v.latch.remove, v.latch)
    extra:remove()
    assert.valid_with(m, { lacks = "OpUnreachable" })
  end)
end)

describe("dominators and loops", function()
  local function facts(fn)
    local lines = {}
    for a in fn:blocks() do
      local loop = a.loop
      local words = { a.id, a.idom and a.idom.id or "-", loop and loop.header.id .. "/" .. loop.depth or "-" }
      for b in fn:blocks() do
        words[#words + 1] = a:dominates(b) and b.id or nil
      end
      lines[#lines + 1] = table.concat(words, " ")
    end
    return lines
  end

  it("are the same after many an if_else and for_range as when worked out anew", function()
    local unstructured = fixtures.LOOPS:gsub("OpLoopMerge[^\n]*", "")
    for seed = 1, 40 do
      math.randomseed(seed)
      local m, v = func(seed % 2 == 0 and fixtures.LOOPS or unstructured, { kernel = seed % 2 == 1 })
      local loop = v.outer.loop
      for _ = 1, 8 do
        local code = list(v.f:instructions())
        local b = m:builder { before = code[math.random(#code)] }
        local function arm() b:OpNot(v.int, b:OpNot(v.int, v.x)) end
        if math.random(2) == 1 then
          b:if_else(v.again, arm, math.random(2) == 1 and arm or nil)
        else
          b:for_range(v.x, v.y, arm)
        end
      end
      local kept = facts(v.f)
      v.f:add_block():remove()
      assert.same(facts(v.f), kept)
      assert.equal(v.outer, loop.header)
    end
  end)
end)

describe("a loop", function()
  it("has its blocks, its parent and its trip count", function()
    local _, v = func(fixtures.LOOPS)
    local outer, inner = table.unpack(list(v.f:loops()))
    assert.same(
      { v.outer, v.exit, v.latch, 4, 1 },
      { outer.header, outer.merge, outer.continue, outer.trip_count, outer.depth }
    )
    assert.same({ outer, nil, nil }, { inner.parent, outer.parent, inner.trip_count })
    assert.same({ v.outer, v.inner, v.after, v.latch }, list(outer:blocks()))
    assert.same({ inner, outer, nil }, { v.inner.loop, v.after.loop, v.exit.loop })
  end)

  it("follows edits", function()
    local m, v = func(fixtures.LOOPS)
    local outer = v.outer.loop
    v.more[2] = m:constant("i32", 9)
    assert.equal(9, outer.trip_count)
    local b = m:builder { start = v.after }
    b:for_range(v.int_0, v.int_4, function() assert.equal(outer, b.block.loop.parent) end)
    assert.equal(outer, b.block.loop)
    assert.same({ 9, nil, 4 }, { outer.trip_count, v.inner.loop.trip_count, list(v.f:loops())[3].trip_count })
  end)
end)

describe("a function", function()
  it("is cloned, and goes wherever its id would", function()
    local m, v = func(fixtures.LOOPS)
    local copy = v.f:clone()
    assert.same({ v.int, 6 }, { copy.type, #list(copy:blocks()) })
    local call = m:builder({ start = v.exit }):OpFunctionCall(v.int, copy, v.x, v.y, v.again)
    assert.same({ call }, list(copy:users()))
    assert.valid_with(m, { count = { OpLoopMerge = 4, Export = 1 } })
    raises("still used", copy.remove, copy)
    call:remove()
    copy:remove()
    assert.same({ v.f }, list(m:functions()))
  end)

  it("is drawn for Graphviz, where the module's text stays text", function()
    local m, v = func(fixtures.LOOPS, { debug = "" })
    m:builder({ start = v.exit }):emit("DebugPrintf.DebugPrintf", "void", '"]; evil [label="\\N &amp; \255')
    v.exit.name = '"]; evil [label="'
    local dot = v.f:dot()
    assert.matches("b2 -> b6 [style=dashed]", dot, 1, true)
    assert.matches("b2 -> b5 [style=dotted]", dot, 1, true)
    assert.not_matches("evil", (dot:gsub("\\.", ""):gsub('"[^"]*"', "")))
    assert.truthy(utf8.len(dot))
  end)
end)

describe("an entry point", function()
  it("has a name, a model, a function and modes", function()
    local m, v = fixtures.shader "OpReturn"
    local entry = m:entry_points()()
    assert.same({ "main", "GLCompute", v.main }, { entry.name, entry.model, entry.fn })
    entry.name = "run"
    entry:add_mode("LocalSize", 8, 4, 1):add_mode("DenormPreserve", 32):add_mode("DenormPreserve", 16)
    assert.same({ 8, 4, 1 }, { entry:mode "LocalSize" })
    assert.equal(3, #list(entry:modes()))
    assert.valid_with(m, { has = { '%main "run"', "OpCapability DenormPreserve", "SPV_KHR_float_controls" } })
    local one = m:constant("u32", 1)
    entry:remove_mode("LocalSize"):add_mode("LocalSizeId", one, one, one)
    assert.valid_with(m, { has = "OpExecutionModeId %main LocalSizeId", lacks = "LocalSize" })
    entry:add_mode("FPFastMathDefault", "f32", m:constant("u32", 0))
    assert.valid_with(m, { has = "FPFastMathDefault %float" })
  end)

  it("lists the variables that its code comes to use, and drops those that go", function()
    local m, v = fixtures.shader("OpReturn", { model = "Vertex", version = "1.4" })
    local entry = m:entry_points()()
    local out = m:add_variable { type = "f32", storage = "Output", location = 0 }
    local store = m:builder({ start = v.entry }):store(out, 1)
    assert.same({ out, out }, { entry[4], entry:variables()() })
    assert.valid(m)
    store:remove()
    out:remove()
    assert.equal(3, #entry)
  end)

  it("takes its modes along when it is removed", function()
    local m, v = fixtures.shader "OpReturn"
    local fn = m:add_function("other", "fn<void>")
    m:builder({ append = fn:add_block() }):OpReturn()
    m:add_entry_point("Geometry", fn):add_mode("InputPoints"):add_mode("OutputPoints"):add_mode("OutputVertices", 1)
    m:entry_points()():remove()
    v.main:remove()
    assert.valid_with(m, { has = { 'Geometry %other "other"', "OpCapability Geometry" }, lacks = "LocalSize" })
  end)
end)
