local spv = require "spvopt"
local steps = require "spvopt.steps"
local support = require "spec.support"

local function sample()
  return support.func "%zero = OpISub %int %x %x \n %sum = OpIAdd %int %y %zero \n OpReturnValue %sum"
end

--- A step that edits the first `times` times that it runs, and counts its runs.
local function editor(times)
  local state = { runs = 0 }
  return function(m)
    state.runs = state.runs + 1
    if state.runs <= times then m:constant("i32", 1000 + state.runs + times) end
  end,
    state
end

local function break_types(m)
  for inst in m:instructions "OpIAdd" do
    inst[1] = m:constant("f32", 1)
  end
end

describe("a step", function()
  it("says whether it changed anything, whatever a function returns", function()
    local m = sample()
    assert.is_false(m:run { "--null", {}, "", function() return true end })
    assert.is_true(m:run((editor(1))))
    assert.is_true(m:run "--null --strip-debug")
  end)

  it("may be flags with quoted arguments, or with one in the next word", function()
    local m = support.shader("OpReturn", {
      globals = "%a = OpSpecConstant %int 1 \n %b = OpSpecConstant %float 1",
      decorations = "OpDecorate %a SpecId 0 \n OpDecorate %b SpecId 1",
    })
    m:run [[--set-spec-const-default-value "0:-4 1:0.5" --null]]
    assert.valid_with(m, { has = { "OpSpecConstant %int -4", "OpSpecConstant %float 0.5" } })
    m:set_spec_const_default_value { [0] = 7, [1] = 2.25 }
    assert.valid_with(m, { has = { "OpSpecConstant %int 7", "OpSpecConstant %float 2.25" } })
  end)

  it("holds its options while it runs, and no longer, even if it fails", function()
    local m = sample()
    support.raises("true", m.run, m, { function() error(tostring(m:options().fast_math)) end, "--fast-math" })
    assert.is_false(m:options().fast_math)
  end)

  it("may yield", function()
    local m = sample()
    local resume = coroutine.wrap(function()
      return m:run { function() coroutine.yield "paused" end, "--strip-debug" }
    end)
    assert.equal("paused", resume())
    assert.is_true(resume())
  end)

  it("is checked whole before any of it runs", function()
    local m, circle = sample(), {}
    circle[1] = circle
    support.raises("did you mean '--null'?", m.run, m, { error, "--nul" })
    support.raises("step 2 of the list is nil", m.run, m, { error, nil, "--null" })
    support.raises("cannot have the key 'without'", m.run, m, { "-O", without = {} })
    support.raises("does a list hold itself?", m.run, m, circle)
  end)

  it("is blamed for the invalid code that it made, before a pass or the writer sees it", function()
    local m, line = sample(), debug.getinfo(break_types, "S").linedefined
    local blame = ("steps_spec.lua:%d left the module invalid"):format(line)
    assert.matches("OpIAdd", support.raises(blame, m.run, m, { editor(1), break_types, editor(2), "--null" }))
    support.raises(blame, m.binary, m)
    assert.is_nil((m:verify()))
  end)

  it("may leave code for the next one to repair, unless every step is validated", function()
    local function repair(m)
      for inst in m:instructions "OpIAdd" do
        inst[1] = inst[2]
      end
    end
    assert.is_true(sample():run { break_types, repair, "--null" })
    support.raises(
      "left the module invalid",
      function() sample():run { break_types, repair, "--validate-after-all" } end
    )
  end)
end)

describe("a fixpoint", function()
  it("repeats until no step edits", function()
    local step, state = editor(3)
    assert.is_true(sample():run(spv.fixpoint { step, "--null" }))
    assert.equal(4, state.runs)
  end)

  it("raises if it does not settle, naming the steps that still edit", function()
    local message = support.raises(
      "did not settle",
      function() sample():run(spv.fixpoint { "--null", (editor(999)) }) end
    )
    assert.matches("still editing: the function at [^,]*steps_spec.lua:%d+$", message)
  end)

  it("stops after a round that gains too little", function()
    local step, state = editor(999)
    sample():run(spv.fixpoint(step, { gain = 0.01 }))
    assert.equal(1, state.runs)
  end)

  it("asks a function whether to go on, with what each step removed", function()
    local m = support.func "%a = OpIAdd %int %x %y\n%b = OpIMul %int %x %y\nOpReturnValue %x"
    local asked = {}
    local function gain(...) asked[#asked + 1] = { ... } end
    m:run(spv.fixpoint({ "--null", { "--null", "--eliminate-dead-code" }, "--null" }, { gain = gain }))
    assert.equal(1, #asked)
    assert.same({ 0, 2, 0 }, { table.unpack(asked[1], 2) })
  end)

  it("takes a step straight from require or gsub", function()
    assert.is_false(sample():run("--null", "./pipeline.lua"))
    assert.is_false(sample():run(("--X"):gsub("X", "null")))
  end)

  it("just stops after the rounds that it was given", function()
    local step, state = editor(999)
    sample():run(spv.fixpoint(step, { rounds = 2 }))
    assert.equal(2, state.runs)
  end)
end)

describe("a preset", function()
  local DIAMOND = [[
             OpSelectionMerge %merge None
             OpBranchConditional %again %then %merge
     %then = OpLabel
             OpBranch %merge
    %merge = OpLabel
        %p = OpPhi %int %x %entry %y %then
        %q = OpBitReverse %int %p
             OpReturnValue %q]]

  it("leaves out what a pass does, for that run alone", function()
    for _, step in ipairs { spv.preset("O", { without = { "if-conversion" } }), "-O --without=if-conversion" } do
      local m = support.func(DIAMOND)
      m:run(step)
      assert.valid_with(m, { has = "OpPhi", lacks = "OpSelect" })
      m:run "-O"
      assert.valid_with(m, { has = "OpSelect", lacks = "OpPhi" })
    end
  end)

  it(
    "does not hold back a pass that is named itself",
    function() assert.is_true(support.func(DIAMOND):run "--without=if-conversion --if-conversion") end
  )

  it("takes more rules", function()
    local m = support.func(DIAMOND)
    m:run(spv.preset("O", { rules = spv.rules { "BitReverse(x) => Not(x)" } }))
    assert.valid_with(m, { has = "OpNot", lacks = "OpBitReverse" })
  end)

  it("that has stopped shrinking a module is skipped, until the module or the options change", function()
    local m = sample()
    local function passes_run(step)
      local count = 0
      require("spvopt.steps.invoke").observe(m, step, function(_, _, run)
        count = count + 1
        run()
      end)
      return count
    end
    m:run "-O -O"
    assert.equal(0, passes_run "-O")
    assert.not_equal(0, passes_run "-O --fast-math")
    assert.not_equal(0, passes_run "-O --fast-math --without=if-conversion")
    m:run "-O"
    m:constant("i32", 77)
    assert.is_true(m:run "-O")
  end)

  it("prefers size only while -Os runs", function()
    local m, seen = sample(), {}
    require("spvopt.steps.invoke").observe(m, "-Os --null", function(_, _, run)
      seen[#seen + 1] = m:options().prefer_size
      run()
    end)
    assert.same({ true, false }, { seen[1], seen[#seen] })
  end)

  it("suggests the right names", function()
    support.raises("did you mean 'legalize-hlsl'?", spv.preset, "legalize")
    support.raises("did you mean 'without'?", spv.preset, "O", { withuot = {} })
    support.raises("did you mean 'if-conversion'?", spv.preset, "O", { without = { "if-converson" } })
  end)
end)

describe("a pass", function()
  it("that a script registers is a method, a flag and a row of spv.passes", function()
    spv.register_pass { name = "add-constant", run = function(m, value) m:constant("i32", tonumber(value)) end }
    finally(function() steps.rows["add-constant"] = nil end)
    local m = sample()
    assert.is_true(m:add_constant(77))
    assert.is_false(m:run "--add-constant=77")
    assert.equal("add_constant", spv.passes[1].method)
    support.raises("is taken", spv.register_pass, { name = "strip_debug", run = print })
  end)

  it("says what its argument should be, at the caller's line", function()
    local m = sample()
    local message = support.raises("wants a whole number of 1 or more", function() m:loop_unroll_partial(0) end)
    assert.matches("^spec/steps/steps_spec.lua:%d+: loop_unroll_partial", message)
    support.raises("null takes no argument", m.null, m, 1)
    support.raises("each ID once", m.run, m, "--set-spec-const-default-value='1:2 1:3'")
    support.raises("--switch-descriptorset=FROM:TO wants two whole numbers", m.run, m, "--switch-descriptorset=1")
    support.raises("wants add or remove", m.run, m, "--modify-maximal-reconvergence")
  end)
end)
