local spv = require "spvopt"
local support = require "spec.support"

local page = support.read "docs/tutorial.md"

local EXPECTED = {
  ["move_sets.lua"] = { has = "DescriptorSet 1", lacks = { "DescriptorSet 0", "OpVariable %_ptr_Function_int" } },
  ["report.lua"] = { prints = "albedo is sampled 3 times\n" },
  ["safe_sqrt.lua"] = { has = "FMax" },
  ["show_nan.lua"] = { has = { "OpIsNan", "OpPhi %v4float" } },
  ["square.lua"] = { lacks = "Pow" },
  ["count.lua"] = { has = { "OpAtomicIIncrement", "OpDecorate %counter DescriptorSet 3" } },
  ["test.lua"] = { prints = "10\n", alone = true },
}

describe("the tutorial's", function()
  for script in page:gmatch "```lua\n(.-)```" do
    local name = script:match "^%-%- (%S+)"
    it(name .. " does what it says", function()
      local expected, input, output = assert(EXPECTED[name]), support.path "in.spv", support.path "out.spv"
      local words = { support.write(support.path(name), script) }
      if not expected.alone then
        support.glsl(page:match "```glsl\n(.-)```", "frag"):save(input)
        words = { words[1], input, "-o", output }
      end
      assert.same({ status = 0, out = expected.prints or "", err = "" }, support.spvopt(words))
      if expected.alone then return end
      assert.valid_with(spv.load(output), { has = expected.has, lacks = expected.lacks, env = "vulkan1.1" })
    end)
  end
end)
