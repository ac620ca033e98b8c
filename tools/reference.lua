-- Writes what is made from the tables of flags and passes. Each parameter names a file to write:
--
--     spvopt tools/reference.lua -D passes=FILE -D command=FILE -D man=FILE -D completion=FILE
local core = require "spvopt.core"
local manual = require "spvopt.cli.manual"
local spv = require "spvopt"
local steps = require "spvopt.steps"

local MARK = "<!-- What follows is written by tools/reference.lua. -->\n"

-- A method's arguments, by the form of its row.
local ARGUMENTS = {
  limit = "[n]",
  count = "n",
  fraction = "[t]",
  number_pair = "a, b",
  bindings = "{ { set = 0, binding = 1 } }",
  spec_values = "{ [0] = 4 }",
  live_set = '{ 0, "PointSize" }',
  packing = "name, rule",
  add_or_remove = '"add"',
  settings = "[settings]",
}

local function cell(text) return (text:gsub("|", "\\|")) end

---The page at `path` up to the mark, which people write.
local function preface(path)
  local file <close> = assert(io.open(path))
  local text = file:read "a"
  return text:sub(1, assert(text:find(MARK, 1, true), "the page lacks its mark") - 1) .. MARK
end

local writers = {}

function writers.passes(out, path)
  out(preface(path), "\n| Flag | Method's arguments | What it does |\n| --- | --- | --- |\n")
  for _, pass in ipairs(spv.passes) do
    local arguments = ARGUMENTS[assert(steps.row(pass.name)).form]
    out("| `--", pass.name, cell(pass.usage), "` | ", arguments and "`" .. arguments .. "`" or "", " | ")
    out(cell(pass.summary), " |\n")
  end
end

function writers.command(out, path)
  out(preface(path))
  for _, group in ipairs(manual.groups) do
    out("\n### ", group.title, "\n\n| Option | Meaning |\n| --- | --- |\n")
    for _, flag in ipairs(group) do
      out("| `", flag[1]:gsub(", ", "`, `"), "` | ", cell(flag[2]), " |\n")
    end
  end
end

local function roff(text) return (text:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("^[.']", "\\&%0")) end

function writers.man(out)
  local function entry(flag, meaning) out(".TP\n\\fB", roff(flag), "\\fR\n", roff(meaning), "\n") end
  out('.TH SPVOPT 1 "" "spvopt ', spv.version, '"\n.SH NAME\nspvopt \\- optimize and rewrite SPIR\\-V\n')
  out(".SH SYNOPSIS\n", roff(manual.usage), "\n.SH DESCRIPTION\n", roff(manual.about), "\n.PP\n")
  out "A script is a Lua program, and runs with all of your rights.\n.SH OPTIONS\n"
  for _, group in ipairs(manual.groups) do
    out(".SS ", group.title, "\n")
    for _, flag in ipairs(group) do
      entry(flag[1], flag[2])
    end
  end
  out ".SH PASSES\n"
  for _, pass in ipairs(spv.passes) do
    entry("--" .. pass.name .. pass.usage, pass.summary)
  end
  out ".SH EXIT STATUS\n0, or 1 for any failure. The output is replaced only on success.\n"
  out ".SH SEE ALSO\n\\fBspirv\\-val\\fR(1)\n"
end

function writers.completion(out)
  local flags, names = {}, {}
  for _, group in ipairs(manual.groups) do
    for _, flag in ipairs(group) do
      for spelling in (" " .. flag[1]):gmatch " (%-[%w-]+=?)" do
        flags[#flags + 1] = spelling
      end
    end
  end
  for i, pass in ipairs(spv.passes) do
    flags[#flags + 1], names[i] = "--" .. pass.name .. pass.usage:match "^=?", pass.name
  end
  out(([[
# Completion of spvopt for bash, and for zsh after bashcompinit. Where it offers nothing, the shell offers files.
_spvopt() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_LINE:0:COMP_POINT} words=
  case ${before##* } in
    --without=*) words='%s' word=${word#=} ;;
    -*=*) ;;
    -*) words='%s' ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  case ${COMPREPLY[*]} in *=) compopt -o nospace 2>/dev/null || true ;; esac
}
complete -o default -F _spvopt spvopt
]]):format(table.concat(names, " "), table.concat(flags, " ")))
end

for kind, path in pairs((...)) do
  local parts = {}
  writers[kind](function(...) parts[#parts + 1] = table.concat { ... } end, path)
  core.write_file(path, table.concat(parts))
end
