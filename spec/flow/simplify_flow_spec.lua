local support = require "spec.support"
local spv = require "spvopt"
local func = support.func

--- A compute shader with this body, with its locals turned into values and its control flow simplified.
local function simplified(body, extension)
  local m = support.glsl(
    ([[
    #version 450
    %s
    layout(binding = 0) buffer Data { uint v[8]; uint rest[]; };
    void main() { uint x = v[0], y = v[1]; %s }]]):format(extension or "", body),
    "comp",
    "--target-env vulkan1.1"
  )
  m:run "--ssa-rewrite --simplify-instructions --eliminate-dead-code-aggressive"
  local before = m:clone()
  m:simplify_flow()
  assert(spv.compare(before, m))
  return m
end

describe("simplify_flow", function()
  it("makes two blocks of a for loop", function()
    local m = simplified "for (uint i = 0; i < x; i++) rest[i] = y;"
    assert.valid_with(m, { count = { OpLabel = 4, OpLoopMerge = 1 } })
  end)

  it("makes one block of a do-while loop", function()
    local m = simplified "do rest[x] = y; while (++x < y);"
    assert.valid_with(m, { count = { OpLabel = 3, OpLoopMerge = 1 } })
  end)

  it("needs no selection for a break", function()
    local m = simplified "for (;;) { if (!(x < y)) break; rest[x++] = y; }"
    assert.valid_with(m, { lacks = { "OpSelectionMerge", "OpLogicalNot" }, count = { OpLabel = 4 } })
  end)

  it("needs no merge block for a selection that ends a loop body", function()
    local m = simplified "for (uint i = 0; i < x; i++) if (rest[i] > y) rest[i] = y;"
    assert.valid_with(m, { lacks = "OpSelectionMerge" })
  end)

  it("keeps that merge block where invocations must meet again", function()
    local m = simplified "for (uint i = 0; i < x; i++) { barrier(); if (rest[i] > y) rest[i] = y; }"
    assert.valid_with(m, { count = { OpSelectionMerge = 1 } })
  end)

  it("turns nested tests into one", function()
    local m = simplified "if (x > 1) { if (y > 2) v[2] = x; }"
    assert.valid_with(m, { has = "OpLogicalAnd", count = { OpBranchConditional = 1 } })
  end)

  for name, wrapper in pairs { loop = "do { %s } while (false);", switch = "switch (0) { default: %s }" } do
    it("turns a " .. name .. " with one break into if and else", function()
      local m = simplified(wrapper:format "if (x > y) { v[2] = x; break; } v[3] = y;")
      assert.valid_with(m, { lacks = { "OpLoopMerge", "OpSwitch" }, count = { OpSelectionMerge = 1, OpLabel = 4 } })
    end)
  end

  it("keeps a wrapper with many breaks, as a switch", function()
    local m = simplified(("do { %s } while (false);"):format(("if (v[2] > y) { v[3] = x; break; } v[2]++;"):rep(6)))
    assert.valid_with(m, { lacks = "OpLoopMerge", count = { OpSwitch = 1 } })
  end)

  it("knows a condition inside its own arm", function()
    local m = simplified "bool c = x > y; if (c) { v[2] = x; if (c) v[3] = x; else v[4] = 77; }"
    assert.valid_with(m, { count = { OpBranchConditional = 1, OpStore = 2 } })
  end)

  it("makes nested tests of a short circuit that cannot be speculated", function()
    local m = simplified "if (x < 8 && v[x] > y) v[2] = x;"
    assert.valid_with(m, { lacks = "OpPhi", count = { OpSelectionMerge = 1, OpBranchConditional = 2 } })
  end)

  it("makes two breaks of a loop's short circuit", function()
    local m = simplified "while (x < 8 && v[x] > y) x++; v[2] = x;"
    assert.valid_with(m, { lacks = { "OpPhi %bool", "OpSelectionMerge" } })
  end)

  it("keeps a short circuit that ends a continue construct", function()
    local m = simplified "do { if (v[2] > x) continue; v[3]++; } while (++x < 8 && v[x] > y);"
    assert.valid_with(m, { has = "OpPhi %bool" })
  end)

  it("fuses two selections on one condition", function()
    local m = simplified "bool c = x > y; if (c) x = v[x]; else x = v[y] + 1; if (c) v[2] = x; else v[x] = 5; v[3] = x;"
    assert.valid_with(m, { count = { OpSelectionMerge = 1, OpPhi = 1 } })
  end)

  it("returns from a loop instead of setting a flag", function()
    local m = simplified [[
      bool found = false;
      for (uint i = 0; i < 8; i++) { if (v[i] == x) { v[i] = 0; found = true; break; } }
      if (found) return;
      v[2] = y;]]
    assert.valid_with(m, { lacks = "OpPhi %bool" })
  end)

  it("makes a branch of a switch on one of two numbers", function()
    local m =
      simplified "switch (x > y ? 1 : 2) { case 1: v[x] = 1; break; case 2: v[3] = y; break; default: v[4] = 9; }"
    assert.valid_with(m, { lacks = "OpSwitch", count = { OpStore = 2 } })
  end)

  it("gives one block to the cases that pick their own number", function()
    local m = simplified [[
      switch (x) { case 1u: y = 1; break; case 2u: y = 2; break; case 3u: y = 3; break; case 5u: y = 5; break; }
      v[2] = y;]]
    assert.valid_with(m, { count = { OpLabel = 3 } })
  end)

  local LADDER = "if (x == 1) v[2] = y; else if (x == 5) v[3] = y; else if (x == 7) { v[4] = y; %s } else v[5] = y;"

  it(
    "makes a switch of a ladder",
    function()
      assert.valid_with(simplified(LADDER:format ""), { lacks = "OpIEqual", count = { OpSwitch = 1, OpLabel = 6 } })
    end
  )

  it("keeps a ladder that breaks from a switch around it", function()
    local m =
      simplified(("switch (y) { case 1: %s v[6] = 1; break; case 2: v[7] = 1; }"):format(LADDER:format "break;"))
    assert.valid_with(m, { count = { OpSwitch = 1, OpIEqual = 3 } })
  end)

  it("shares the store and the arithmetic that both arms end with", function()
    local m = simplified "if (x > y) v[2] = x * 3; else v[2] = y * 3;"
    assert.valid_with(m, { count = { OpLabel = 1, OpStore = 1, OpIMul = 1, OpSelect = 1 } })
  end)

  it("does not sink a store past a load that may read it", function()
    local m = simplified "if (x > y) { v[2] = x; y = v[x]; } else v[2] = y; v[3] = y;"
    assert.valid_with(m, { count = { OpStore = 3 } })
  end)

  it("hoists a division that both arms begin with", function()
    local m = simplified "if (x > 1) v[2] = x / y; else v[3] = x / y;"
    assert.valid_with(m, { count = { OpUDiv = 1 } })
  end)

  it("leaves divisions under two different guards", function()
    local m = simplified "if (y > 1) v[2] = x / y; if (y == 1) v[3] = x / y;"
    assert.valid_with(m, { count = { OpUDiv = 2 } })
  end)

  it("leaves subgroup operations in their arms", function()
    local m = simplified(
      "if (x > 1) y = subgroupAdd(x); else y = subgroupAdd(x); v[2] = y;",
      "#extension GL_KHR_shader_subgroup_arithmetic : require"
    )
    assert.valid_with(m, { count = { OpGroupNonUniformIAdd = 2 } })
  end)

  it("drops the cases that the default covers or that cannot happen", function()
    local m = func [[
           OpSelectionMerge %merge None
           OpSwitch %x %never 1 %a 2 %b 3 %a
  %never = OpLabel
           OpUnreachable
      %a = OpLabel
      %q = OpSDiv %int %y %x
           OpBranch %merge
      %b = OpLabel
      %r = OpSMod %int %y %x
           OpBranch %merge
  %merge = OpLabel
      %p = OpPhi %int %q %a %r %b
           OpReturnValue %p]]
    assert.is_true(m:simplify_flow())
    assert.valid_with(m, { has = "OpSwitch %x %a 2 %b %a = OpLabel", lacks = "OpUnreachable" })
  end)

  it("bypasses an empty block with phis in a kernel", function()
    local m = support.kernel [[
           OpSwitch %x %a 1 %b 2 %c
      %a = OpLabel
      %q = OpUDiv %int %y %x
           OpBranch %inner
      %b = OpLabel
      %r = OpUMod %int %y %x
           OpBranch %inner
  %inner = OpLabel
      %p = OpPhi %int %q %a %r %b
           OpBranch %outer
      %c = OpLabel
      %s = OpUDiv %int %x %y
           OpBranch %outer
  %outer = OpLabel
      %t = OpPhi %int %p %inner %s %c
           OpReturnValue %t]]
    assert.is_true(m:simplify_flow())
    assert.valid_with(m, { lacks = "%inner", count = { OpPhi = 1 } })
  end)
end)

describe("a switch on a select", function()
  it("is decided if both numbers lead to one case", function()
    local m = func(
      [[%number = OpSelect %int %again %int_1 %int_2
                OpSelectionMerge %end None
                OpSwitch %number %default 0 %zero
        %zero = OpLabel
                OpReturnValue %y
     %default = OpLabel
                OpReturnValue %x
         %end = OpLabel
                OpUnreachable]],
      { version = "1.6" }
    )
    m:simplify_flow()
    assert.valid_with(m, { has = "OpReturnValue %x", lacks = { "OpSwitch", "OpBranchConditional" } })
  end)

  it("leaves no branch with equal targets in a callee that is about to be inlined", function()
    local source = [[#version 450
      layout(binding = 0) buffer B { int v[]; };
      int f(int a) {
        if (a > 9) return v[4];
        switch (a > 3 ? 1 : 2) { default: if (v[1] > a) return v[2]; v[3] = a; break; case 0: break; }
        return 0;
      }
      void main() { v[0] = f(v[0]) + f(v[5]); }]]
    local m = support.glsl(source, "comp", "--target-env vulkan1.3")
    m:run "--inline"
    assert.valid(m)
  end)
end)
