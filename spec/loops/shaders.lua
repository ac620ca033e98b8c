-- What the loop specs share: a compute shader around a few statements, and a check that a pass keeps its results.
local spv = require "spvopt"
local support = require "spec.support"

local shaders = {}

local FRAME = [[
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int a[32], b[32], c[32], d[32], result; };
layout(binding = 1) uniform Settings { int n, mode, table[4]; };
%s
void main() {
  if (gl_WorkGroupID != uvec3(0)) return;
  int x = a[31];
  %s
  result = x;
}]]

--- The shader, with its counters as phis. `declarations` go before `main`.
function shaders.compile(statements, declarations, flags)
  local m = support.glsl(FRAME:format(declarations or "", statements), "comp", flags)
  m:run "--ssa-rewrite"
  return m
end

--- Runs `step`, which must change the module, leave it valid and keep its results, and then checks `expected`.
function shaders.changes(m, step, expected)
  local before <close> = m:clone()
  assert(m:run(step), "nothing changed")
  require("luassert").valid_with(m, expected or {})
  assert(spv.compare(before, m))
  return m
end

function shaders.keeps(m, step) assert(not m:run(step), "something changed") end

return shaders
