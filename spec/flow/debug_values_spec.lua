local support = require "spec.support"

--- What is said of the source variable `x`, in order: each value's name, or "unknown".
local function history(body)
  local source =
    "#version 450\nlayout(binding = 0) buffer B { int a, b, v[]; };\nvoid main() { int p = a, q = b, x = 1; %s }"
  local m = support.glsl(source:format(body), "comp", "-gV")
  m:run "-O"
  assert.valid(m)
  local text, values = support.text(m), {}
  local variable =
    text:match("(%%[%w_]+) = [^\n]*DebugLocalVariable %" .. text:match '(%%[%w_]+) = OpString "x"' .. " ")
  for value in text:gmatch("DebugValue %" .. variable .. " (%%[%w_]+)") do
    values[#values + 1] = text:find(value .. " = OpUndef", 1, true) and "unknown"
      or value:match "^%%int_(%d+)"
      or "computed"
  end
  return values
end

describe("a source variable that is set in a block which goes", function()
  it(
    "is unknown after a select, if nothing needs it",
    function() assert.same({ "1", "unknown" }, history "int y = p; if (p > 0) { x = 2; y = q; } v[0] = y;") end
  )

  it(
    "has the select's value, if something does",
    function() assert.same({ "1", "computed" }, history "if (p > 0) x = 2; v[0] = x;") end
  )

  it(
    "keeps its value past a test that is joined to another",
    function() assert.same({ "1", "2" }, history "if (p > 0) { x = 2; if (q > 0) v[0] = x; }") end
  )

  it(
    "is unknown after an empty arm",
    function() assert.same({ "1", "unknown" }, history "if (p > 0) x = 2; else v[0] = q; v[1] = p;") end
  )

  it("is unknown after a dead construct", function()
    local values = history "if (p > 0) x = 2; v[0] = q;"
    assert.same({ "1", "unknown" }, values)
  end)
end)

describe("a source variable that nothing reads", function()
  it("is still described", function() assert.same({ "1", "2" }, history "x = 2; v[0] = q;") end)

  it("goes as early as it would without debug information", function()
    local source = "#version 450\nvoid main() { int t[3]; t[gl_LocalInvocationIndex] = 2; vec2 w; w.y = 1.0; }"
    local m = support.glsl(source, "comp", "-gV")
    m:promote_locals()
    assert.valid_with(m, { lacks = { "OpStore", "OpCompositeInsert" } })
  end)
end)
