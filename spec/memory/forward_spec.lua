local support = require "spec.support"

local HEAD = [[#version 450
  layout(local_size_x = 4) in;
  layout(binding = 0) $a buffer A { uint a[]; };
  layout(binding = $binding) buffer B { uint b[]; };
  layout(push_constant) uniform P { uint i, j; };
  shared uint s;
  void main() { $body }]]

--- How many loads of buffers and shared memory, and how many stores, are left.
local function accesses(body, parts)
  parts = parts or {}
  local m = support.glsl((HEAD:gsub("%$(%w+)", { body = body, a = parts.a or "", binding = parts.binding or "1" })))
  m:run "--promote-locals --simplify --forward-memory"
  assert.valid(m)
  local loads = 0
  for load in m:instructions "OpLoad" do
    loads = loads + (load[1].type.storage == "PushConstant" and 0 or 1)
  end
  return { loads, support.count(m, "OpStore") }
end

describe("forward_memory", function()
  for _, case in ipairs {
    { "forwards a store past one to another element", "a[0] = i; a[1] = j; b[0] = a[0];", { 0, 3 } },
    { "forwards a store past one to another buffer", "a[i] = j; b[j] = i; b[i] = a[i];", { 0, 3 } },
    { "reuses a load in a dominated block", "uint x = a[i]; if (x > j) b[0] = a[i];", { 1, 1 } },
    { "drops a store that is overwritten on every path", "a[0] = i; if (i > j) b[0] = j; a[0] = j;", { 0, 2 } },
    { "drops a store of what was just stored", "a[0] = i; b[0] = a[j]; a[0] = i;", { 1, 2 } },
    { "stops at a store with a variable index", "a[0] = i; a[j] = j; b[0] = a[0];", { 1, 3 } },
    { "stops at a barrier", "s = i; barrier(); b[0] = s;", { 1, 2 } },
    { "stops at an atomic", "s = i; atomicAdd(s, 1u); b[0] = s;", { 1, 2 } },
    { "sees a store later in a loop", "a[0] = i; for (uint k = 0; k < j; k++) a[0] = a[0] + k;", { 1, 2 } },
    { "keeps a store that an early return leaves behind", "a[0] = i; if (i > j) return; a[0] = j;", { 0, 2 } },
    { "keeps the stores of two arms", "if (i > j) a[0] = i; else a[0] = j;", { 0, 2 } },
    { "keeps a store that may be read", "a[0] = i; b[0] = a[j]; a[0] = j;", { 1, 3 } },
    { "takes one binding for one buffer", "a[0] = i; b[0] = j; b[1] = a[0];", { 1, 3 }, { binding = "0" } },
    { "leaves coherent memory alone", "a[0] = i; b[0] = a[0]; a[0] = j;", { 1, 3 }, { a = "coherent" } },
  } do
    it(case[1], function() assert.same(case[3], accesses(case[2], case[4])) end)
  end

  it("keeps the stores on both sides of EmitVertex", function()
    local m = support.glsl(
      [[#version 450
        layout(points) in; layout(points, max_vertices = 2) out;
        layout(location = 0) out float v;
        void main() { v = 1.0; EmitVertex(); v = 1.0; EmitVertex(); }]],
      "geom"
    )
    assert.is_false(m:forward_memory())
  end)

  it("keeps a store that a demote would otherwise suppress", function()
    local m = support.glsl(
      [[#version 450
        #extension GL_EXT_demote_to_helper_invocation : require
        layout(binding = 0) buffer A { uint a; };
        void main() { a = 1u; demote; a = 2u; }]],
      "frag"
    )
    assert.is_false(m:forward_memory())
  end)
end)
