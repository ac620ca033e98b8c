local support = require "spec.support"

--- A fragment shader from statements, where B and E are the markers and W is a write. Front ends refuse markers inside
--- control flow, so they are compiled as demotes and barriers, and swapped afterwards.
local function interlocked(statements, functions)
  local source = [[#version 450
    #extension GL_EXT_demote_to_helper_invocation : require
    #extension GL_ARB_fragment_shader_interlock : require
    #define B demote;
    #define E memoryBarrier();
    #define W w = 1;
    layout(pixel_interlock_ordered) in;
    layout(binding = 0) buffer Data { int w, n; bool a, b; };
    %s
    void main() { %s }]]
  local text = support.glsl(source:format(functions or "", statements), "frag"):text()
  text = text:gsub("OpDemoteToHelperInvocation%a*", "OpBeginInvocationInterlockEXT")
  return support.module((text:gsub("OpMemoryBarrier[^\n]*", "OpEndInvocationInterlockEXT")))
end

local LETTERS = { OpBeginInvocationInterlockEXT = "B", OpEndInvocationInterlockEXT = "E", OpStore = "W" }

--- What the paths through the entry point do, taking each edge at most twice: a sorted list such as { "BE", "BWE" }.
local function traces(m)
  local blocks, first = {}, nil
  local block
  for line in support.text(m):match("%%main = OpFunction.-OpFunctionEnd"):gmatch "[^\n]+" do
    local op = line:match "Op%a+"
    if op == "OpLabel" then
      block = { events = "" }
      blocks[line:match "%S+"], first = block, first or block
    elseif op:find "^OpBranch" or op == "OpSwitch" then
      block.targets = line
    elseif LETTERS[op] then
      block.events = block.events .. LETTERS[op]
    end
  end
  local found, list = {}, {}
  local function walk(at, trace)
    if (at.visits or 0) == 2 then return end
    at.visits, trace = (at.visits or 0) + 1, (trace .. at.events):gsub("W+", "W")
    if not at.targets and not found[trace] then
      found[trace], list[#list + 1] = true, trace
    end
    for name in (at.targets or ""):gmatch "%%%S+" do
      if blocks[name] then walk(blocks[name], trace) end
    end
    at.visits = at.visits - 1
  end
  walk(first, "")
  table.sort(list)
  return list
end

describe("dedupe_interlock_invocation", function()
  for statements, expected in pairs {
    ["B W E B W E"] = { "BWE" },
    ["if (a) { B W E }"] = { "BE", "BWE" },
    ["if (a) { } else { B W E }"] = { "BE", "BWE" },
    ["if (a) return; B W E"] = { "BE", "BWE" },
    ["B if (a) { W return; } E"] = { "BE", "BWE" },
    ["while (a) { B W E }"] = { "BE", "BWE" },
    ["do { B W E if (b) break; } while (a);"] = { "BWE" },
    ["do { if (b) { B W break; } } while (a); E"] = { "BE", "BWE" },
    ["switch (n) { case 0: B W case 1: E break; case 2: B W E }"] = { "BE", "BWE" },
  } do
    it("runs each marker once on every path of: " .. statements, function()
      local m = interlocked(statements)
      assert.is_true(m:dedupe_interlock_invocation())
      assert.valid(m)
      assert.same(expected, traces(m))
      assert.is_false(m:dedupe_interlock_invocation())
    end)
  end

  it("moves markers out of called functions", function()
    local m = interlocked("outer(); W outer();", "void inner() { B E } void outer() { inner(); }")
    assert.is_true(m:dedupe_interlock_invocation())
    assert.valid_with(m, { count = { OpBeginInvocationInterlockEXT = 1, OpEndInvocationInterlockEXT = 1 } })
    assert.same({ "BWE" }, traces(m))
  end)

  it(
    "leaves one critical section alone",
    function() assert.is_false(interlocked("W B if (a) W E W"):dedupe_interlock_invocation()) end
  )
end)
