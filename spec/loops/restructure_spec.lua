local shaders = require "spec.loops.shaders"
local compile, changes, keeps = shaders.compile, shaders.changes, shaders.keeps

local function loops(count) return { count = { OpLoopMerge = count } } end

describe("loop_unswitch", function()
  it("makes a copy for each outcome, and merges what they compute", function()
    local m = compile "for (int i = 0; i < 8; i++) if (mode > 0) x *= a[i]; else x ^= b[i];"
    changes(m, "--loop-unswitch", { count = { OpLoopMerge = 2, OpIMul = 1, OpBitwiseXor = 1 } })
    keeps(m, "--loop-unswitch")
  end)

  it("makes one copy for cases that share their target", function()
    local m = compile [[for (int i = 0; i < 8; i++)
      switch (mode & 3) { case 0: case 2: x *= a[i]; break; case 1: continue; default: x ^= b[i]; }]]
    changes(m, "--loop-unswitch", loops(3))
  end)

  it("drops a promise not to overflow from what it takes out of a guard", function()
    local m = compile("for (int i = 0; i < 8; i++) if (a[i] > 0) if (n * mode > 0) x++;", "", "--target-env vulkan1.2")
    m:instructions "OpIMul"():decorate "NoSignedWrap"
    changes(m, "--loop-unswitch", { count = { OpLoopMerge = 2 }, lacks = "NoSignedWrap" })
  end)

  it("lifts a choice out of a whole nest", function()
    local m = compile "for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) if (mode > 0) x *= a[j]; else x += i;"
    changes(m, "--loop-unswitch", loops(4))
  end)

  it("leaves a condition that invocations may disagree on, or that the loop changes", function()
    keeps(
      compile "bool odd = gl_LocalInvocationIndex == 1u; for (int i = 0; i < 8; i++) if (odd) x++;",
      "--loop-unswitch"
    )
    keeps(compile "for (int i = 0; i < 8; i++) if (b[0] > 0) b[i]--;", "--loop-unswitch")
  end)

  it("asks for more than a uniform subgroup around a barrier", function()
    for barrier, changed in pairs { [""] = true, ["barrier();"] = false } do
      local m = compile(("bool odd = x > 0; for (int i = 0; i < 8; i++) { if (odd) a[i]++; %s }"):format(barrier))
      m:instructions "OpSGreaterThan"():decorate "Uniform"
      assert.equal(changed, m:loop_unswitch())
    end
  end)

  it("stops before many conditions multiply a loop without end", function()
    local tests = ""
    for i = 1, 24 do
      tests = tests .. ("if ((mode & %d) != 0) x += a[i];"):format(1 << i)
    end
    local m = compile("for (int i = 0; i < 2; i++) {" .. tests .. "}")
    changes(m, "--loop-unswitch")
    assert.is_true(m:size().instructions < 15000)
  end)
end)

describe("loop_peeling", function()
  for test, count in pairs {
    ["if (i < 2) x *= 3;"] = 2,
    ["if (i == 0) x *= 3;"] = 2,
    ["if (i == 9) x *= 3;"] = 2,
    ["if (2 * i + 1 > 16) x *= 3;"] = 2,
    ["if (i < 1) x *= 3; if (7 < i) x ^= 5;"] = 3,
    ["if (i < 2) x *= 3; if (b[i] < 0) break;"] = 2,
  } do
    it("makes the tests constant in " .. test, function()
      local m = compile(("int i; for (i = 0; i < 10; i++) { x += a[i]; %s } b[0] = i;"):format(test))
      changes(
        m,
        "--loop-peeling",
        { has = { "OpBranchConditional %true", "OpBranchConditional %false" }, count = { OpLoopMerge = count } }
      )
      keeps(m, "--loop-peeling")
    end)
  end

  it(
    "runs what precedes the loop's test no more often",
    function() changes(compile "for (int i = 0; b[0]++, i < 6; i++) if (i < 2) x *= 3;", "--loop-peeling", loops(2)) end
  )

  it("leaves a test that changes twice, or never", function()
    keeps(compile "for (int i = 0; i < 10; i++) if (i == 4) x *= 3;", "--loop-peeling")
    keeps(compile "for (int i = 0; i < 10; i++) if (i < 12) x *= 3;", "--loop-peeling")
  end)

  it(
    "obeys the threshold",
    function()
      keeps(compile "for (int i = 0; i < 10; i++) if (i < 4) x *= 3;", "--loop-peeling-threshold=30 --loop-peeling")
    end
  )
end)

describe("loop_fusion", function()
  local function pair(first, second, between)
    return compile(
      ("for (int i = 0; i < 10; i++) %s %s for (int j = 0; j < 10; j++) %s"):format(first, between or "", second)
    )
  end

  for name, bodies in pairs {
    ["use different arrays"] = { "a[i] = i;", "b[j] = j;" },
    ["meet in the same iteration"] = { "a[i] = i;", "b[j] = a[j];" },
    ["meet where the first is ahead"] = { "a[i + 1] = i;", "b[j] = a[j];" },
    ["take odd and even places"] = { "a[2 * i] = i;", "b[j] = a[2 * j + 3];" },
    ["stay in separate ranges"] = { "a[i] = i;", "b[j] = a[j + 10];" },
    ["share an unknown offset"] = { "a[i + k] = i;", "b[j] = a[k + j];" },
  } do
    it("joins loops that " .. name, function()
      local m = compile(
        ("int k = n & 7; for (int i = 0; i < 10; i++) %s for (int j = 0; j < 10; j++) %s"):format(table.unpack(bodies))
      )
      changes(m, "--loop-fusion=100", loops(1))
    end)
  end

  it("joins three loops with one unknown bound, and then their inner loops", function()
    local nest = "for (int i = 0; i < k; i++) for (int j = 0; j < 4; j++) %s[4 * i + j] += j;"
    changes(
      compile("int k = n & 7;" .. nest:format "a" .. nest:format "b" .. nest:format "a"),
      "--loop-fusion=100",
      loops(2)
    )
  end)

  for name, bodies in pairs {
    ["would read too early"] = { "a[i] = i;", "b[j] = a[j + 1];" },
    ["would write too early"] = { "b[i] = a[i];", "a[j + 1] = j;" },
    ["runs backwards over the first's array"] = { "a[i] = i;", "b[j] = a[9 - j];" },
    ["needs the first's sum"] = { "x += a[i];", "b[j] = x;" },
    ["breaks"] = { "a[i] = i;", "{ if (c[j] < 0) break; b[j] = j; }" },
    ["has a barrier"] = { "a[i] = i;", "{ barrier(); b[j] = j; }" },
    ["follows a store"] = { "a[i] = i;", "b[j] = j;", "c[0] = 1;" },
  } do
    it("keeps apart a loop that " .. name, function() keeps(pair(table.unpack(bodies)), "--loop-fusion=100") end)
  end

  it("keeps apart different ranges, and what would need too many values", function()
    keeps(compile "for (int i = 0; i < 10; i++) a[i] = i; for (int j = 1; j < 10; j++) b[j] = j;", "--loop-fusion=100")
    keeps(pair("a[i] = i;", "b[j] = j;"), "--loop-fusion=2")
  end)
end)

describe("loop_fission", function()
  local function loop(body) return compile(("for (int i = 0; i < 10; i++) { %s }"):format(body)) end

  for name, case in pairs {
    ["independent statements"] = { "a[i] = i; b[i] = c[i]; d[i]++;", 3 },
    ["around a break that the counter decides"] = { "a[i] = i; if (i == n) { x = 5; c[0] = 1; break; } x += b[i];", 3 },
    ["a sum from a store"] = { "x += a[i]; b[i] = i;", 2 },
    ["a dependence that runs forwards"] = { "a[i + 1] = i; b[i] = a[i];", 2 },
    ["one that runs backwards, by swapping the loops"] = { "b[i] = a[i]; a[i + 1] = i;", 2 },
    ["the arms of a test of the counter"] = { "if (i < 4) a[i] = 1; else b[i] = 2;", 2 },
    ["a test of changing memory with all that it guards"] = { "if (a[i] > 0) { a[i] = 0; b[i]++; } c[i] = i;", 2 },
  } do
    it("splits " .. name, function() changes(loop(case[1]), "--loop-fission=1", loops(case[2])) end)
  end

  it("sees a later test that leads into an earlier one's break", function()
    local m = loop "if (i != n) { if (table[i & 3] > 0) { a[i] = i; b[i] = i; continue; } } c[0] = 1; break;"
    local before = m:clone()
    m:run "--loop-fission=1"
    assert.is_true((require("spvopt").compare(before, m)))
  end)

  it("sees the test above arms that only break, in whichever order they come", function()
    local arms = "{ if (n > 0) { b[0] = 1; break; } x = c[0]; break; }"
    for _, body in ipairs { "if (a[0] > 0) continue; else " .. arms, "if (a[0] > 0) " .. arms } do
      local m = loop(body)
      local before = m:clone()
      m:run "--loop-fission=1"
      assert.is_true((require("spvopt").compare(before, m)))
    end
  end)

  for name, body in pairs {
    ["dependences that form a cycle"] = "a[i + 1] = b[i]; b[i + 1] = a[i];",
    ["a value that both stores need"] = "int t = c[i] * 3; a[i] = t; b[i] = t;",
    ["a barrier"] = "a[i] = i; barrier(); b[i] = i;",
    ["a break that changing memory decides"] = "a[i] = i; if (a[0] > 3) break; b[i] = i;",
  } do
    it("keeps a loop whole that has " .. name, function() keeps(loop(body), "--loop-fission=1") end)
  end

  it("leaves a loop that needs few values", function() keeps(loop "a[i] = i; b[i] = i;", "--loop-fission=10") end)
end)
