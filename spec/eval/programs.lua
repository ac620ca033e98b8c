-- Random compute shaders in GLSL, random orders of passes, and small faults to plant in modules. The same seed gives the same result.
local M = {}

local HEAD = [[#version 450
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer In { uint word[64]; };
layout(binding = 1) buffer Out { uint cell[16][8]; };
layout(constant_id = 0) const uint K = 3u;
struct S { uint n; uvec3 v; uint list[4]; };
uint g = 1u;
#define MINE cell[gl_GlobalInvocationID.x]
]]
local LOCALS =
  "uint a = word[1], b = word[2]; uvec3 v = uvec3(a, b, 7u); uint t[4] = uint[](a, 1u, b, 2u); S s = S(b, v, t);"

-- In these, $e is an expression, $c a condition, $p a place, $k a constant, $s statements, $i an index and $j a jump.
local PLACES =
  { "a", "b", "x", "g", "v.y", "v[$i % 3u]", "t[1]", "t[$i]", "s.n", "s.v.z", "s.list[$i]", "MINE[$i]", "MINE[2]" }
local CONSTANTS = { "0u", "1u", "2u", "3u", "8u", "31u", "255u", "0x80000000u", "0xffffffffu", "K" }
local FORMS = {
  e = {
    "($e + $e)",
    "($e - $e)",
    "($e * $k)",
    "($e & $e)",
    "($e | $k)",
    "($e ^ $e)",
    "(~$e)",
    "($e << ($e & 31u))",
    "($e >> 3u)",
    "uint(int($e) >> 2)",
    "($e / ($e | 1u))",
    "($e % 6u)",
    "min($e, $e)",
    "uint(max(int($e), int($e)))",
    "($c ? $e : $e)",
    "uint($c)",
    "(v.zxy * $e).x",
    "uint(float($e & 255u) * 0.75 + 2.0)",
    "bitfieldExtract($e, 4, 9)",
    "uint(dot(vec3(v & 15u), vec3(1.0, 0.5, 2.0)))",
    "word[$e & 63u]",
  },
  c = { "($e < $e)", "($e == $k)", "(int($e) >= int($e))", "(($e & 1u) != 0u)", "($c && $c)", "($c || $c)", "!$c" },
  s = {
    "$p = $e;",
    "$p += $e;",
    "$p ^= $e; $s",
    "$s $s",
    "$s $s $s",
    "v = v.yzx + $e;",
    "s.list = t;",
    "t = s.list; $s",
    "s = S($e, v, t);",
    "{ uint old = a; a = b; b = old; }",
    "if ($c) { $s }",
    "if ($c) { $s } else { $s }",
    "$j",
    "switch ($e & 3u) { case 0u: { $s } case 1u: { $s } break; default: { $s } }",
    "for (uint i = 0u; i < 3u; i++) { x += i; $l }",
    "for (uint n = $e & 3u; n > 0u; n--) { $l }",
    "{ uint n = 0u; do { $l } while (++n < 2u && $c); }",
  },
}

function M.shader(seed)
  math.randomseed(seed)
  local function pick(list) return list[math.random(#list)] end
  local jumps
  local function expand(text, depth, in_loop)
    return (
      text:gsub("%$(%a)", function(kind)
        if kind == "k" then return pick(CONSTANTS) end
        if kind == "i" then return pick { "(a & 3u)", "(x & 3u)", "(K & 3u)" } end
        if kind == "j" then
          return expand(in_loop and pick { "if ($c) break;", "if ($c) continue;" } or pick(jumps), 1)
        end
        if kind == "p" or kind == "e" and depth <= 0 then return expand(pick(PLACES), 0) end
        if depth <= 0 then return expand(kind == "c" and "($e < $k)" or "$p += $e;", 0) end
        local statement = kind == "s" or kind == "l"
        local form = pick(FORMS[statement and "s" or kind])
        return expand(form, statement and depth - 1 or math.min(depth - 1, math.random(0, 1)), in_loop or kind == "l")
      end)
    )
  end
  local SUM = "a + 3u * b + 5u * (v.x + 3u * v.y + 7u * v.z) + 7u * t[x & 3u] + 9u * s.n + s.v.z + 11u * s.list[a & 3u]"
  jumps = { "if ($c) return $e;" }
  local helper = expand(("uint helper(inout uint x) { %s $s $s return %s; }\n"):format(LOCALS, SUM), 3)
  jumps = { "if ($c) { MINE[7] = $e; return; }", "b += helper(x);", "if ($c) a = helper(t[1]);" }
  local main =
    "void main() { uint x = gl_GlobalInvocationID.x; %s $s $s b += helper(a); $s $s MINE[5] = %s; MINE[6] = g + x; }"
  return HEAD .. helper .. expand(main:format(LOCALS, SUM), 4)
end

-- These keep a module's results and interface, and take any module.
local PASSES = [[eliminate-dead-code-aggressive eliminate-dead-code eliminate-dead-functions eliminate-dead-const
  eliminate-dead-branches cfg-cleanup merge-blocks if-conversion simplify-flow merge-return wrap-opkill inline
  inline-entry-points-exhaustive scalarize promote-locals scalar-replacement ssa-rewrite convert-local-access-chains
  eliminate-local-single-block eliminate-local-single-store forward-memory private-to-local simplify-globals
  copy-propagate-arrays reduce-load-size narrow-loads unify-const eliminate-dead-members fold-spec-const-op-composite
  simplify simplify-instructions redundancy-elimination combine-access-chains ccp vector-dce eliminate-dead-inserts
  loop-unroll loop-unroll-partial=2 loop-invariant-code-motion loop-unswitch loop-peeling loop-fission=2 loop-fusion=99
  code-sink strength-reduction merge-functions narrow-indices optimize-loops outline pass-by-value respell-for-llvm
  rotate-loops simplify-pointers trim-signatures vectorize remove-duplicates scalarize=load_store]]

--- Flags for a few passes in random order.
function M.passes(seed)
  local pool, flags = {}, {}
  for name in PASSES:gmatch "%S+" do
    pool[#pool + 1] = "--" .. name
  end
  math.randomseed(seed)
  for i = 1, math.random(4, 20) do
    flags[i] = pool[math.random(#pool)]
  end
  return table.concat(flags, " ")
end

local SWAPS = {
  OpIAdd = "OpISub",
  OpISub = "OpIAdd",
  OpIMul = "OpIAdd",
  OpFAdd = "OpFSub",
  OpFSub = "OpFAdd",
  OpFMul = "OpFAdd",
  OpFDiv = "OpFMul",
  OpBitwiseAnd = "OpBitwiseOr",
  OpBitwiseOr = "OpBitwiseAnd",
  OpBitwiseXor = "OpBitwiseAnd",
  OpShiftLeftLogical = "OpShiftRightLogical",
  OpShiftRightLogical = "OpShiftLeftLogical",
  OpIEqual = "OpINotEqual",
  OpINotEqual = "OpIEqual",
  OpULessThan = "OpULessThanEqual",
  OpSLessThan = "OpSLessThanEqual",
  OpFOrdLessThan = "OpFOrdGreaterThan",
  OpFOrdGreaterThan = "OpFOrdLessThan",
  OpLogicalAnd = "OpLogicalOr",
}

local function faulty(line)
  local op = line:match "Op%a+"
  if op == "OpStore" then return "" end
  if op == "OpBranchConditional" then return (line:gsub("(OpBranchConditional %S+) (%S+) (%S+)", "%1 %3 %2")) end
  if op == "OpSelect" then return (line:gsub("(%S+) (%S+)$", "%2 %1")) end
  return SWAPS[op] and (line:gsub(op, SWAPS[op]))
end

--- The assembly of `m` with one instruction changed or one store lost, and the old line. Nil if there is no such place.
function M.plant(m, seed)
  local lines, places = {}, {}
  for line in m:text({ raw_ids = true }):gmatch "[^\n]+" do
    lines[#lines + 1] = line
    if faulty(line) then places[#places + 1] = #lines end
  end
  if #places == 0 then return nil end
  math.randomseed(seed)
  local at = places[math.random(#places)]
  local old = lines[at]
  lines[at] = faulty(old)
  return table.concat(lines, "\n"), old
end

return M
