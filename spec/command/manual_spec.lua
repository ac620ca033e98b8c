-- The command's pages say what is so.
local fixtures = require "spec.command.fixtures"
local support = require "spec.support"

local function example(page, language) return assert(support.read(page):match("```" .. language .. "\n(.-)```")) end

describe("the manual", function()
  it("has a working example of pass methods", function()
    local m = support.shader("OpBranch %next \n %next = OpLabel \n OpReturn", {
      globals = "%count = OpSpecConstant %int 1",
      decorations = "OpDecorate %count SpecId 0",
    })
    assert(load(example("docs/passes.md", "lua"), "=example", "t", { m = m }))()
    assert.valid_with(m, { has = "OpSpecConstant %int 4", lacks = "OpBranch" })
  end)

  it("has a working rule for Make", function()
    support.need "make"
    local folder = support.folder {
      Makefile = example("docs/builds.md", "make"),
      ["a.spv"] = fixtures.binary,
      ["pipeline.lua"] = 'return (require "my steps")',
      ["my steps.lua"] = 'return "-O"',
    }
    local function make(flags)
      local line = 'PATH="$(dirname "$(realpath %s)"):$PATH" MAKEFLAGS= make -C %s %s a.opt.spv'
      return support.shell(line:format(support.quote { support.command }, support.quote { folder }, flags)).status
    end
    assert.same({ 0, 0 }, { make "", make "-q" })
    assert.equal(1, make "-q -W 'my steps.lua'")
  end)

  it("names only flags that exist", function()
    local help = fixtures.run({ "--help" }).out
    for _, page in ipairs { "README.md", "docs/command.md", "docs/spirv-opt.md", "docs/builds.md" } do
      for flag in support.read(page):gmatch "`(%-%-%l[%w-]+)" do
        assert.matches(flag, help, 1, true)
      end
    end
  end)

  it("links only to files that exist", function()
    for page in support.shell("ls README.md docs/*.md").out:gmatch "[^\n]+" do
      local prose = support.read(page):gsub("```.-```", ""):gsub("`[^`\n]*`", "")
      for target in prose:gmatch "%]%(([%w./_-]+)[#)]" do
        local file <close> = io.open((page:match ".*/" or "") .. target)
        assert.is_not_nil(file, ("%s links to %s"):format(page, target))
      end
    end
  end)
end)
