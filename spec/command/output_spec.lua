local fixtures = require "spec.command.fixtures"
local spv = require "spvopt"
local support = require "spec.support"

local BINARY = fixtures.binary

--- Runs a shell line in `folder`, with the command as $spvopt.
local function shell_in(folder, line)
  local command = support.quote { support.command }
  return support.shell(("spvopt=$(realpath %s); cd %s && %s"):format(command, support.quote { folder }, line))
end

describe("the command's output", function()
  it("goes beside the input when there is no -o, and one line says so", function()
    local folder = support.folder { ["é a.spv"] = BINARY }
    local result = fixtures.run { "--strip-debug", folder .. "/é a.spv" }
    local size = #support.read(folder .. "/é a.opt.spv")
    assert.is_true(size < #BINARY)
    assert.equal(("wrote %s/é a.opt.spv: %d bytes, from %d\n"):format(folder, size, #BINARY), result.err)
  end)

  it("is assembly with -S", function()
    assert.equal(spv.parse(BINARY):text(), fixtures.run({ "-S", fixtures.input(), "-o", "-" }).out)
    assert.not_matches("%%main", fixtures.run({ "-S", "--raw-id", fixtures.input(), "-o", "-" }).out)
  end)

  it("may be the input, whose permissions it keeps", function()
    local folder = support.folder { ["a.spv"] = BINARY }
    local result = shell_in(folder, "chmod 640 a.spv && $spvopt --strip-debug a.spv -o a.spv && ls -l a.spv")
    assert.matches("^%-rw%-r%-%-%-%-%-", result.out)
    assert.not_matches("OpName", spv.load(folder .. "/a.spv"):text())
    assert.equal("a.spv", fixtures.listing(folder))
  end)

  it("keeps its owner where that is allowed", function()
    local folder = support.folder { ["a.spv"] = BINARY }
    local before = shell_in(folder, "chown 12:34 a.spv; stat -c %u:%g a.spv").out
    assert.equal(before, shell_in(folder, "$spvopt --strip-debug a.spv -o a.spv && stat -c %u:%g a.spv").out)
  end)

  it("goes through symbolic links, even dangling ones", function()
    local folder = support.folder { ["a.spv"] = BINARY, ["sub/old"] = "old" }
    local line = "ln -s old sub/one && ln -s sub/one two && ln -s sub/new three && "
    assert.equal(0, shell_in(folder, line .. "$spvopt a.spv -o two && $spvopt a.spv -o three && test -L two").status)
    assert.equal(BINARY, support.read(folder .. "/sub/old"))
    assert.equal(BINARY, support.read(folder .. "/sub/new"))
  end)

  it("may be a device, a pipe or an open file", function()
    local folder = support.folder { ["a.spv"] = BINARY, log = "start" }
    assert.equal(0, shell_in(folder, "$spvopt a.spv -o /dev/null && test -c /dev/null").status)
    assert.equal(0, shell_in(folder, "$spvopt . a.spv -o /dev/null && test -c /dev/null").status)
    assert.equal(BINARY, shell_in(folder, "mkfifo pipe; $spvopt a.spv -o pipe & cat pipe").out)
    if support.shell("test -e /dev/stdout").status ~= 0 then support.skip "there is no /dev/stdout" end
    assert.equal("start" .. BINARY, shell_in(folder, "$spvopt a.spv -o /dev/stdout >>log; cat log").out)
  end)

  it("stays whole, with no stray file, when the write fails", function()
    local folder = support.folder { ["a.spv"] = BINARY, ["out.spv"] = "old" }
    local result = shell_in(folder, "(ulimit -f 0; $spvopt a.spv -o out.spv; echo status $?) 2>&1 | cat")
    assert.equal("error: cannot write out.spv: File too large\nstatus 1\n", result.out)
    assert.equal("old", support.read(folder .. "/out.spv"))
    assert.equal("a.spv out.spv", fixtures.listing(folder))
    fixtures.fails("No space left", { folder .. "/a.spv", "-o", "/dev/full" })
    fixtures.fails("cannot write", { folder .. "/a.spv", "-o", folder .. "/missing/out.spv" })
  end)

  it("stays whole when the command is killed", function()
    local folder =
      support.folder { ["a.spv"] = BINARY, ["kill.lua"] = 'return function() os.execute "kill -9 $PPID" end' }
    assert.equal(137, shell_in(folder, "$spvopt --strip-debug kill.lua a.spv -o a.spv").status)
    assert.equal(BINARY, support.read(folder .. "/a.spv"))
    assert.equal("a.spv kill.lua", fixtures.listing(folder))
  end)

  it("clears away what a kill between linking and renaming has left", function()
    if support.shell("uname").out ~= "Linux\n" then support.skip "only Linux writes through an unnamed file" end
    local folder = support.folder { ["a.spv"] = BINARY, ["out.spv"] = "old", [".out.spv.spvopt-new"] = "stale" }
    fixtures.run { folder .. "/a.spv", "-o", folder .. "/out.spv" }
    assert.equal(BINARY, support.read(folder .. "/out.spv"))
    assert.equal("a.spv out.spv", fixtures.listing(folder))
  end)

  it("may have the longest name that a file can have, and rival writers", function()
    local name = ("n"):rep(255)
    local folder = support.folder { ["a.spv"] = BINARY, [name] = "old", out = "old" }
    local line = "for i in 1 2 3 4 5 6 7 8; do $spvopt a.spv -o out & done; wait; $spvopt a.spv -o " .. name
    assert.equal("", shell_in(folder, line).err)
    assert.same({ BINARY, BINARY }, { support.read(folder .. "/out"), support.read(folder .. "/" .. name) })
    assert.equal("a.spv " .. name .. " out", fixtures.listing(folder))
  end)

  it("is named in a depfile, with all that the scripts read", function()
    local folder = support.folder {
      ["in #1.spv"] = BINARY,
      ["my lua/main.lua"] = 'return { require "lib.steps", function() dofile "$x.lua" end }',
      ["my lua/lib/steps.lua"] = 'return "--null"',
      ["$x.lua"] = "",
      flags = "--null",
    }
    assert.equal("", shell_in(folder, "$spvopt 'my lua/main.lua' -Oconfig=flags 'in #1.spv' -o out --depfile=d").err)
    assert.equal(
      [[out: in\ \#1.spv flags my\ lua/main.lua my\ lua/lib/steps.lua $$x.lua]] .. "\n",
      (support.read(folder .. "/d"):gsub("\\\n  ", ""))
    )
    assert.matches("cannot name", shell_in(folder, "cp out 'a;b' && $spvopt 'a;b' -o out --depfile=d").err)
    local unwritten = shell_in(folder, "$spvopt out -o new --depfile=absent/d || ls new")
    assert.matches("cannot write absent/d", unwritten.err)
    assert.equal("", unwritten.out)
  end)
end)
