-- The command's pages say what is so.
local fixtures = require "spec.command.fixtures"
local support = require "spec.support"

local function pages() return support.succeed("ls README.md docs/*.md"):gmatch "[^\n]+" end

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

  it("has working examples of comparing and executing", function()
    local m = support.glsl [[#version 450
      layout(local_size_x = 2) in;
      layout(binding = 0) buffer B { int v[]; };
      layout(push_constant) uniform P { int scale; };
      void main() { v[gl_GlobalInvocationID.x] *= scale; }]]
    local names, count = { m = m, my_pass = "-O", spv = require "spvopt", assert = assert }, 0
    for code in support.read("docs/checking.md"):gmatch "```lua\n(.-)```" do
      assert(load(code, "=docs/checking.md", "t", names))()
      count = count + 1
    end
    assert.is_true(count >= 2)
  end)

  it("has command lines that run", function()
    local files = { ["script.lua"] = 'return "-O"', ["rules.lua"] = example("docs/rules.md", "lua") }
    for name in ("in shader kernel extra shaders/a"):gmatch "%S+" do
      files[name .. ".spv"] = fixtures.binary
    end
    local folder, count = support.folder(files), 0
    local command = support.succeed({ "realpath", support.command }):match "[^\n]*"
    for page in pages() do
      for words in support.read(page):gmatch "\n    spvopt ([^[\n][^\n]*)" do
        support.succeed(("cd %s && %s %s"):format(support.quote { folder }, support.quote { command }, words))
        count = count + 1
      end
    end
    assert.is_true(count >= 6)
  end)

  it("names only flags that exist", function()
    local help = fixtures.run({ "--help" }).out
    for page in pages() do
      for flag in support.read(page):gmatch "`(%-%-%l[%w-]+)" do
        assert(help:find(flag, 1, true), ("%s names %s"):format(page, flag))
      end
    end
  end)

  it("is listed whole in the README", function()
    for page in pages() do
      if page ~= "README.md" then assert.matches("](" .. page .. ") |", support.read "README.md", 1, true) end
    end
  end)

  it("links only to files that exist", function()
    for page in pages() do
      local prose = support.read(page):gsub("```.-```", ""):gsub("`[^`\n]*`", "")
      for target in prose:gmatch "%]%(([%w./_-]+)[#)]" do
        local file <close> = io.open((page:match ".*/" or "") .. target)
        assert.is_not_nil(file, ("%s links to %s"):format(page, target))
      end
    end
  end)
end)
