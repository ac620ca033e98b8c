local diff = require "spvopt.report.diff"
local fixtures = require "spec.command.fixtures"
local support = require "spec.support"

local function stderr(...) return fixtures.run({ fixtures.input(), "-o", "/dev/null", ... }).err end

describe("watching a run", function()
  it("changes nothing in the output", function()
    local plain = fixtures.run({ "-O", fixtures.input(), "-o", "-" }).out
    local flags = { "--print-all", "--print-changed", "--time-report", "--report=" .. support.path() }
    assert.equal(plain, fixtures.run({ "-O", fixtures.input(), "-o", "-", table.unpack(flags) }).out)
  end)

  it("--print-all shows the module before each pass and at the end", function()
    local pattern = "^; IR before pass strip%-debug\n(.*); IR before pass null\n(.*); IR after last pass\n(.*)$"
    local first, second, last = stderr("--print-all", "--strip-debug", "--null"):match(pattern)
    assert.matches("OpName", first)
    assert.not_matches("OpName", second)
    assert.equal(second, last)
  end)

  it("--print-changed shows the steps that changed something, and what", function()
    local script = fixtures.script [[
      return function(m)
        m:null()
        for inst in m:instructions "OpIMul" do inst:remove() end
      end]]
    local text = stderr("--print-changed", "--null", script)
    assert.equal(("; changed by the function at %s:1"):format(script), text:match "^[^\n]*")
    assert.matches("\n-%unused = OpIMul %int %int_2 %int_5\n %sum = OpIAdd", text, 1, true)
    assert.not_matches("[\27+]%%", text)
  end)

  it("--time-report has a row for each pass, with its instructions, and the rules that fired", function()
    local script = fixtures.script 'return require("spvopt").rules { { "IMul(x, y) => IAdd(x, y)", name = "mine" } }'
    local text = stderr("--time-report", "--null", "--strip-debug", script)
    local before, after, change = text:match "\nnull [^\n]* (%d+)\nstrip%-debug [^\n]* (%d+) +(%-%d+)\n"
    assert.equal(tonumber(change), after - before)
    assert.matches("\n +1  mine\n", text)
    assert.matches("^step +CPU s +wall s +user s +system s", text)
  end)

  it("--report draws diffs and graphs, and keeps the module's strings as text", function()
    support.need "chromium"
    local m = support.shader(
      [[OpSelectionMerge %merge None
        OpBranchConditional %true %then %merge
        %then = OpLabel
        OpBranch %merge
        %merge = OpLabel
        OpReturn]],
      { debug = [[%text = OpString "</script><img src=x id=planted><!-- @DATA@ %1"]] }
    )
    local page = support.path "page.html"
    local input = fixtures.input(m:binary(), "<b id=planted>.spv")
    fixtures.run { "--strip-debug", "--eliminate-dead-branches", input, "--report=" .. page }
    local open_all = '<script>for (const d of document.querySelectorAll("details")) d.open = true</script>'
    support.write(page, support.read(page) .. open_all)
    local dom = support.shell(table.concat({
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking",
      '--disable-component-update --disable-sync $([ "$(id -u)" = 0 ] && echo --no-sandbox)',
      support.quote { "--user-data-dir=" .. support.folder(), "--virtual-time-budget=2000", "--dump-dom", page },
    }, " ")).out
    assert.matches("Before: 3 blocks", dom)
    assert.matches('class="removed">%-%%%w+ = OpString "&lt;/script&gt;&lt;img', dom)
    assert.not_matches('id="planted"', dom)
  end)
end)

describe("a diff", function()
  local function patched(lines, hunks)
    local result, at = {}, 1
    for _, line in ipairs(hunks) do
      local first, count = line:match "^@@ %-(%d+),(%d+)"
      if first then
        first = tonumber(first) + (count == "0" and 1 or 0)
        table.move(lines, at, first - 1, #result + 1, result)
        at = first
      elseif line:sub(1, 1) == "+" then
        result[#result + 1] = line:sub(2)
      else
        assert.equal(lines[at], line:sub(2))
        if line:sub(1, 1) == " " then result[#result + 1] = lines[at] end
        at = at + 1
      end
    end
    return table.move(lines, at, #lines, #result + 1, result)
  end

  it("is short, with two lines of context", function()
    local a, b = diff.lines "a\nb\nc\nd\ne\nf\ng\n", diff.lines "a\nb\nc\nX\ne\nf\ng\n"
    assert.same({ "@@ -2,5 +2,5 @@", " b", " c", "-d", "+X", " e", " f" }, diff.unified(a, b))
    assert.same({}, diff.unified(a, a))
  end)

  it("turns any one text into any other", function()
    math.randomseed(1)
    for _ = 1, 300 do
      local a, b = {}, {}
      for _ = 1, math.random(0, 40) do
        local line, fate = tostring(math.random(30)), math.random(8)
        if fate ~= 1 then a[#a + 1] = line end
        if fate ~= 2 then table.insert(b, fate == 3 and math.random(#b + 1) or #b + 1, line) end
      end
      assert.same(b, patched(a, diff.unified(a, b)))
    end
  end)
end)
