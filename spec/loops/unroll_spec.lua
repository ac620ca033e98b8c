local shaders = require "spec.loops.shaders"
local support = require "spec.support"
local compile, changes, keeps = shaders.compile, shaders.changes, shaders.keeps

describe("loop_unroll", function()
  -- Each loop has one multiplication in its body.
  for name, case in pairs {
    ["a rising counter"] = { "for (int i = 0; i < 4; i++) x *= a[i];", 4 },
    ["a falling counter with an uneven step"] = { "for (int i = 10; i >= 0; i -= 3) x *= a[i];", 4 },
    ["no trips"] = { "for (int i = 5; i < 5; i++) x *= a[i];", 0 },
    ["a counter that doubles"] = { "for (int i = 1; i < 20; i <<= 1) x *= a[i];", 5 },
    ["a float counter"] = { "for (float f = 0.0; f < 1.0; f += 0.25) x *= a[int(f + f)];", 4 },
    ["a counter that wraps"] = { "for (uint i = 2u; i < 3u; i--) x *= a[i];", 3 },
    ["a bound beside an unknown one"] = { "for (int i = 0; i < 3 && i < n; i++) x *= a[i];", 3 },
    ["a break"] = { "for (int i = 0; i < 4; i++) { if (a[i] < 0) break; x *= a[i]; }", 4 },
    ["a break that is the only test"] = { "for (int i = 0;; i++) { if (i == 3) break; x *= a[i]; }", 3 },
    ["a continue"] = { "for (int i = 0; i < 4; i++) { if (a[i] < 0) continue; x *= a[i]; }", 4 },
    ["a return"] = { "for (int i = 0; i < 4; i++) { if (a[i] < 0) return; x *= a[i]; }", 4 },
    ["a break and a continue"] = {
      "for (int i = 0; i < 4; i++) { if (a[i] < 0) continue; if (b[i] < 0) break; x *= a[i]; }",
      4,
    },
    ["a switch on the counter"] = {
      "for (int i = 0; i < 4; i++) switch (i) { case 1: x *= a[i]; break; default: x ^= b[i]; }",
      1,
    },
    ["a triangular loop in it"] = {
      "for (int i = 0; i < 4; i++) [[unroll]] for (int j = 0; j <= i; j++) x *= a[j];",
      10,
    },
  } do
    it("unrolls a loop with " .. name, function()
      local m = compile("[[unroll]] " .. case[1])
      changes(m, "--loop-unroll", { lacks = "OpLoopMerge", count = { OpIMul = case[2] } })
    end)
  end

  it("gives later code the values of the final test", function()
    local m = compile "int i = 0; [[unroll]] do { x += a[i]; i += 2; } while (i < 5); b[0] = i;"
    changes(m, "--loop-unroll", { lacks = "OpLoopMerge", has = "%int_6" })
  end)

  it("unrolls a continue in a switch beside a break", function()
    local m = compile [=[[[unroll]] for (int i = 0; i < 3; i++) {
      switch (a[i] & 3) { case 0: continue; case 1: x ^= 5; }
      if (b[i] < 0) break;
      x *= a[i];
    }]=]
    changes(m, "--loop-unroll", { count = { OpIMul = 3 }, lacks = "Unroll" })
  end)

  it("unrolls a loop with a kill", function()
    local m = support.glsl(
      [=[#version 450
      #extension GL_EXT_control_flow_attributes : require
      layout(location = 0) in vec4 color;
      void main() { [[unroll]] for (int i = 0; i < 3; i++) if (color[i] < 0.0) discard; }]=],
      "frag"
    )
    changes(m, "--ssa-rewrite --loop-unroll", { lacks = "OpLoopMerge", count = { OpKill = 3 } })
  end)

  it("stays valid where an index that is never used becomes negative", function()
    local m = compile "[[unroll]] for (int i = 0; i < 3; i++) if (n == 123456) x += a[i - 1];"
    changes(m, "--loop-unroll", { lacks = "OpLoopMerge" })
  end)

  it("computes a pointer again that leaves by several breaks", function()
    local m = compile "int i = 0; [[unroll]] for (;; i++) { a[i]++; if (b[i] < 0) break; if (i == 2) break; } x = a[i];"
    m:run "--redundancy-elimination"
    changes(m, "--loop-unroll", { lacks = "OpLoopMerge" })
  end)

  it("unrolls a one-block loop whose merge block heads another", function()
    local m = support.func [[
           OpBranch %first
  %first = OpLabel
      %i = OpPhi %int %int_0 %entry %i_next %first
 %i_next = OpIAdd %int %i %int_1
 %i_more = OpSLessThan %bool %i_next %int_2
           OpLoopMerge %second %first Unroll
           OpBranchConditional %i_more %first %second
 %second = OpLabel
      %j = OpPhi %int %int_0 %first %j_next %second
 %j_next = OpIAdd %int %j %int_1
 %j_more = OpSLessThan %bool %j_next %int_3
           OpLoopMerge %exit %second Unroll
           OpBranchConditional %j_more %second %exit
   %exit = OpLabel
    %sum = OpIAdd %int %i_next %j_next
           OpReturnValue %sum]]
    changes(m, "--loop-unroll", { lacks = "OpLoopMerge", has = "OpIAdd %int %int_2 %int_3" })
  end)

  it("unrolls a kernel's loop with two ways out", function()
    local m = support.func(
      [[
           OpBranch %loop
   %loop = OpLabel
      %i = OpPhi %int %int_0 %entry %next %latch
      %p = OpPhi %int %x %entry %q %latch
      %q = OpIMul %int %p %y
   %more = OpULessThan %bool %i %int_2
           OpLoopMerge %done %latch Unroll
           OpBranchConditional %more %latch %done
  %latch = OpLabel
   %next = OpIAdd %int %i %int_1
    %low = OpULessThan %bool %q %x
           OpBranchConditional %low %early %loop
  %early = OpLabel
           OpBranch %join
   %done = OpLabel
           OpBranch %join
   %join = OpLabel
           OpReturnValue %q]],
      { kernel = true }
    )
    changes(m, "--loop-unroll", { lacks = { "OpLoopMerge", "OpVariable" }, count = { OpIMul = 3 } })
  end)

  for name, loop in pairs {
    ["is not marked"] = "for (int i = 0; i < 4; i++) x *= a[i];",
    ["has an unknown bound"] = "[[unroll]] for (int i = 0; i < n; i++) x *= a[i & 7];",
    ["steps over its bound"] = "[[unroll]] for (int i = 0; i != 7; i += 2) x *= a[i & 7];",
    ["never passes its bound"] = "[[unroll]] for (uint i = 3u; i >= 0u; i--) x *= a[i & 7u];",
  } do
    it("leaves a loop that " .. name, function() keeps(compile(loop), "--loop-unroll") end)
  end

  it("leaves 2^31 trips, and names the limit", function()
    local m = compile "[[unroll]] for (uint i = 0u; i < 0x80000000u; i++) x *= a[i & 7u];"
    assert.is_false(m:loop_unroll())
    assert.matches("262144 instructions", m:warnings()[1])
  end)

  it("stays under the limit on ids", function()
    local m = compile "[[unroll]] for (int i = 0; i < 1000; i++) x *= a[i & 7];"
    m:options { id_limit = 2000 }
    assert.is_false(m:loop_unroll())
  end)
end)

describe("loop_unroll_partial", function()
  for name, case in pairs {
    ["that the factor divides"] = { "for (int i = 0; i < 9; i++) x *= a[i];", 3 },
    ["with two trips left over"] = { "for (int i = 0; i < 11; i++) x *= a[i];", 5 },
    ["with a break and a continue"] = {
      "for (int i = 0; i < 10; i++) { if (a[i] < 0) continue; if (b[i] == 7) break; x *= a[i]; }",
      4,
    },
  } do
    it("unrolls a loop " .. name .. ", once", function()
      local m = compile("[[unroll]] " .. case[1])
      changes(m, "--loop-unroll-partial=3", { has = "DontUnroll", count = { OpLoopMerge = 1, OpIMul = case[2] } })
      keeps(m, "--loop-unroll-partial=3")
    end)
  end

  it("tests once a trip, also at the bottom", function()
    local m = compile "int i = 0; [[unroll]] do x *= a[i]; while (++i < 8);"
    changes(m, "--loop-unroll-partial=4 --eliminate-dead-code", { count = { OpSLessThan = 1, OpIMul = 4 } })
  end)

  it(
    "unrolls completely with a factor that reaches the trip count",
    function()
      changes(
        compile "[[unroll]] for (int i = 0; i < 3; i++) x *= a[i];",
        "--loop-unroll-partial=3",
        { lacks = "OpLoopMerge" }
      )
    end
  )

  it("only marks the loop with a factor of 1", function()
    local m = compile "[[unroll]] for (int i = 0; i < 3; i++) x *= a[i];"
    changes(m, "--loop-unroll-partial=1", { has = "DontUnroll", count = { OpIMul = 1 } })
  end)
end)

describe("optimize_loops", function()
  it(
    "unrolls an unmarked loop of one trip",
    function() changes(compile "for (int i = 0; i < 1; i++) x *= a[i];", "--optimize-loops", { lacks = "OpLoopMerge" }) end
  )

  it("unrolls a loop that folds away", function()
    local m = compile "int s = 1; for (int i = 1; i <= 10; i++) s *= i; x = s;"
    changes(m, "--optimize-loops", { lacks = "OpLoopMerge", has = "%int_3628800" })
  end)

  it("leaves a loop whose copies would be larger, or that is marked DontUnroll", function()
    keeps(compile "for (int i = 0; i < 8; i++) x *= a[i];", "--optimize-loops")
    keeps(compile "[[dont_unroll]] for (int i = 0; i < 2; i++) x *= i;", "--optimize-loops")
  end)

  it("unrolls a marked loop under -Os only if that is no larger", function()
    local m =
      compile "[[unroll]] for (int i = 0; i < 16; i++) x *= a[i]; [[unroll]] for (int i = 0; i < 2; i++) x ^= b[i];"
    changes(m, "-Os", { count = { OpLoopMerge = 1 } })
  end)

  it("keeps one of two equal counters", function()
    local m = compile "int j = 0; for (int i = 0; i < (n & 7); i++, j++) x += a[j] * i;"
    changes(m, "--optimize-loops", { count = { OpPhi = 2 } })
  end)

  it("works out what counters end as, so that the loop can go", function()
    local m = compile "int i; for (i = 0; i < 1000; i++) x += 3; a[0] = i;"
    changes(m, "--optimize-loops --eliminate-dead-code", { lacks = "OpLoopMerge", has = "%int_3000" })
  end)
end)
