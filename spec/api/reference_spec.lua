local support = require "spec.support"

local function generate(description)
  local reference, definitions = support.path "api.md", support.path "spvopt.lua"
  local result = support.spvopt {
    "tools/api/generate.lua",
    "-Dreference=" .. reference,
    "-Ddefinitions=" .. definitions,
    "-Ddescription=" .. support.write(support.path "description.md", description),
  }
  return result, support.read(reference), support.read(definitions)
end

describe("the API's description", function()
  local description = support.read "tools/api/description.md"

  it("is complete, and what is made from it is current", function()
    local result, reference, definitions = generate(description)
    assert.same({ 0, "" }, { result.status, result.err })
    assert(reference == support.read "docs/api.md", "run make docs")
    assert(definitions == support.read "lua/spvopt/meta/spvopt.lua", "run make docs")
  end)

  it("fails on a method that it lacks, and on one that the API lacks", function()
    local result = generate((description:gsub("\n:dominates%(", "\n:rules(")))
    assert.matches("Block.dominates is not described; Block.rules does not exist", result.err, 1, true)
  end)
end)
