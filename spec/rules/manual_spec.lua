local support = require "spec.support"

local BODY = [[
  %a = OpUDiv %uint %x %uint_8
  %b = OpIMul %uint %a %uint_5
  %c = OpShiftLeftLogical %uint %b %uint_1
  %d = OpShiftLeftLogical %uint %c %uint_2
  %r = OpExtInst %uint %glsl SAbs %d
  OpReturnValue %r]]

describe("docs/rules.md", function()
  local count = 0
  for code in support.read("docs/rules.md"):gmatch "```lua\n(.-)```" do
    count = count + 1
    it("has an example " .. count .. " that runs, with rules that fire and pass their check", function()
      local rules = assert(load(code, "=docs/rules.md"))()
      if not rules then return end
      assert.same({ true }, { rules:check() })
      local m = support.func(BODY, { params = "%x:%uint", returns = "%uint" })
      assert.is_true(m:run(rules))
      assert.valid(m)
    end)
  end
end)
