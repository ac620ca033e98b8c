local fixtures = require "spec.command.fixtures"
local spv = require "spvopt"
local support = require "spec.support"

local SMALL = support.shader("OpReturn"):binary()
local LARGE = fixtures.binary

local function stripped(binary)
  local m = spv.parse(binary)
  m:strip_debug()
  return m:binary()
end

describe("several inputs", function()
  local folder, out
  before_each(function()
    folder = support.folder { ["a.spv"] = SMALL, ["deep/er/b.spv"] = LARGE, ["deep/a.spv"] = SMALL, ["notes.txt"] = "" }
    out = support.path "out"
  end)

  it("mirror a folder's tree, whatever -j is, with one line to sum up", function()
    for _, jobs in ipairs { 1, 3 } do
      out = support.path "out"
      local result = fixtures.run { "--strip-debug", folder, "-o", out, "-j", jobs }
      assert.matches("^wrote 3 files: %d+ bytes, from " .. 2 * #SMALL + #LARGE .. " bytes, in [%d.]+ s\n$", result.err)
      assert.equal("a.spv deep/a.spv deep/er/b.spv", fixtures.listing(out))
      assert.equal(stripped(LARGE), support.read(out .. "/deep/er/b.spv"))
    end
  end)

  it("go beside themselves without -o, and a second run skips what the first wrote", function()
    fixtures.run { folder .. "/deep" }
    fixtures.run { folder .. "/deep" }
    assert.equal("a.opt.spv a.spv er/b.opt.spv er/b.spv", fixtures.listing(folder .. "/deep"))
  end)

  it("leave out an output folder inside the input, and links that lead in a circle", function()
    support.shell { "ln", "-s", "..", folder .. "/deep/up" }
    fixtures.run { folder, "-o", folder .. "/out" }
    assert.matches("wrote 3 files", fixtures.run({ folder, "-o", folder .. "/out" }).err)
  end)

  it("are each done once when there are more than memory holds the names of", function()
    local files = { ["late.spv"] = LARGE }
    for i = 1, 3100 do
      files[i .. ".spv"] = SMALL
    end
    local script = support.path "sizes.lua"
    support.write(
      script,
      "return function(m) if #m:binary() > " .. #SMALL .. ' then print "large" else print(m.path) end end'
    )
    local result = fixtures.run { script, support.folder(files), "-o", "/dev/null", "-j", 1 }
    assert.matches("^wrote 3101 files", result.err)
    assert.matches("^large\n", result.out)
    local seen, distinct = {}, 0
    for path in result.out:gmatch "[^\n]+" do
      distinct = distinct + (seen[path] and 0 or 1)
      seen[path] = true
    end
    assert.equal(3101, distinct)
  end)

  it("go largest first, and none sees what a script kept from another", function()
    local script = fixtures.script 'return function(m) seen = (seen or 0) + 1; print(m.path:match "[^/]*$", seen) end'
    assert.equal("b.spv\t1\na.spv\t1\na.spv\t1\n", fixtures.run({ script, folder, "-o", out, "-j1" }).out)
  end)

  it("are finished although one is bad", function()
    support.write(folder .. "/bad.spv", ("junk"):rep(1000))
    local result = support.spvopt { folder, support.path "gone.spv", "-o", out, "-j1" }
    assert.equal(1, result.status)
    assert.matches("^error: [^\n]*bad.spv: not SPIR%-V.*gone.spv: No such.*wrote 3 of 5 files, 2 failed", result.err)
    assert.equal("a.spv deep/a.spv deep/er/b.spv", fixtures.listing(out))
  end)

  it("report a bad script or flag once", function()
    fixtures.fails("script.lua:1: boom", { fixtures.script 'error "boom"', folder, "-o", out })
    fixtures.fails("unknown target", { "--target-env=metal", folder, "-o", out })
    fixtures.fails("unknown pass or rule", { "--without=nothing", folder, "-o", out })
    fixtures.fails("unknown flag", { "--nonsense", folder, "-o", out })
  end)

  it("are refused before anything is written if two would share an output", function()
    fixtures.fails("would both be written to " .. out .. "/a.spv", { folder, folder .. "/deep", "-o", out })
    fixtures.fails("would both be written", { folder .. "/a.spv", folder .. "/./a.spv" })
    support.write(folder .. "/a.opt.spv", LARGE)
    fixtures.fails("would replace the input", { folder .. "/a.spv", folder .. "/a.opt.spv" })
    assert.is_nil(support.read(out))
  end)

  it("need a folder for their output, and something to do", function()
    fixtures.fails("-o names a folder", { folder, "-o", "-" })
    fixtures.fails("-o names a folder", { folder .. "/a.spv", folder .. "/deep/er/b.spv", "-o", out .. ".spv" })
    fixtures.fails("no .spv files", { support.folder(), "-o", out })
  end)

  it("share one depfile", function()
    local script, depfile = fixtures.script "return {}", support.path()
    fixtures.run { script, folder .. "/deep/er", "-o", out, "--depfile=" .. depfile }
    assert.equal(("%s/b.spv: \\\n  %s/deep/er/b.spv \\\n  %s\n"):format(out, folder, script), support.read(depfile))
  end)

  it("stop on a signal, even in a script that never ends", function()
    local script = fixtures.script 'return function() os.execute "kill $PPID" while true do end end'
    assert.equal(143, support.spvopt({ script, folder, "-o", out, "-j1" }).status)
  end)

  it("show a progress bar on a terminal", function()
    support.need "script"
    if support.shell("script -qec true /dev/null").status ~= 0 then support.skip "there is no terminal to open" end
    local line = support.quote { support.command, folder, "-o", out }
    assert.matches("%[%-+%] 0/3.*\r\27%[Kwrote 3 files", support.shell({ "script", "-qec", line, "/dev/null" }).out)
  end)
end)
