-- What the specs share: small modules, assertions, and running programs.
local assert = require "luassert"
local spv = require "spvopt"

local support = {}

support.command = (os.getenv "SPVOPT_BUILD" or "build") .. "/spvopt"

-- Files and programs.

function support.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

function support.write(path, content)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(content))
  return path
end

--- Words as a shell command line.
function support.quote(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
  end
  return table.concat(quoted, " ")
end

-- The sanitizer's runtime is preloaded for the interpreter alone.
local function popen(line) return assert(io.popen("unset LD_PRELOAD; " .. line)) end

local function output_of(line)
  local pipe <close> = popen(line)
  return pipe:read "l"
end

local Temporary = { __gc = function(self) output_of("rm -rf " .. support.quote(self)) end }
local root, serial = nil, 0

--- A path that nothing has yet, ending in `name`. All are removed when the specs end.
function support.path(name)
  root = root or setmetatable({ output_of "mktemp -d" }, Temporary)
  serial = serial + 1
  return ("%s/%d-%s"):format(root[1], serial, name or "file")
end

--- A new folder with these files in it, given as contents by relative path.
function support.folder(files)
  local folder = support.path "folder"
  output_of("mkdir " .. support.quote { folder })
  for name, content in pairs(files or {}) do
    local parent = name:match "^(.*)/"
    if parent then output_of("mkdir -p " .. support.quote { folder .. "/" .. parent }) end
    support.write(folder .. "/" .. name, content)
  end
  return folder
end

--- Runs a shell line, or a list of words. Returns { status, out, err }.
function support.shell(line, input)
  local err, stdin = support.path "err", input and support.write(support.path "in", input) or "/dev/null"
  line = type(line) == "table" and support.quote(line) or line
  local pipe = popen(("{ %s\n} <%s 2>%s"):format(line, support.quote { stdin }, support.quote { err }))
  local out = pipe:read "a"
  local _, how, code = pipe:close()
  return { status = how == "exit" and code or 128 + code, out = out, err = support.read(err) }
end

--- The same for what must succeed. Returns its standard output.
function support.succeed(line)
  local result = support.shell(line)
  assert.equal(0, result.status, result.out .. result.err)
  return result.out
end

--- Runs the command with a list of words, and optionally standard input. Returns { status, out, err }.
function support.spvopt(words, input) return support.shell({ support.command, table.unpack(words) }, input) end

local installed = {}

function support.has(program)
  if installed[program] == nil then installed[program] = support.shell("command -v " .. program).status == 0 end
  return installed[program]
end

-- Only the `pending` in a running spec's own environment ends it.
local running
require("busted").subscribe({ "test", "start" }, function(element)
  running = element
  return nil, true
end)

--- Ends the running spec as skipped. With SPVOPT_NO_SKIPS set, as in CI, it fails instead.
function support.skip(reason)
  if os.getenv "SPVOPT_NO_SKIPS" then error(reason, 0) end
  running.env.pending(reason)
end

--- Skips the running spec unless all these programs are installed.
function support.need(...)
  for _, program in ipairs { ... } do
    if not support.has(program) then support.skip(program .. " is not installed") end
  end
end

local VALIDATOR_YEAR, tools_year = 2026, nil

local function tools_are_recent()
  tools_year = tools_year or tonumber(support.shell("spirv-val --version").out:match "^SPIRV%-Tools v?(%d+)%.") or 0
  return tools_year >= VALIDATOR_YEAR
end

--- Skips the running spec unless SPIRV-Tools is installed, and as new as our grammar.
function support.need_recent_tools()
  if not tools_are_recent() then support.skip(("SPIRV-Tools %d or later is not installed"):format(VALIDATOR_YEAR)) end
end

-- Modules.

--- Assembles text in which each $name is filled from `vars`. Symbolic ids keep their names in m:text().
function support.module(text, vars, options)
  local settings = { name_ids = true }
  for key, value in pairs(options or {}) do
    settings[key] = value
  end
  return spv.parse(text:gsub("%$([%a_][%w_]*)", vars or {}), settings)
end

local SCALARS = {
  void = "OpTypeVoid",
  bool = "OpTypeBool",
  int = "OpTypeInt 32 1",
  uint = "OpTypeInt 32 0",
  long = "OpTypeInt 64 1",
  ulong = "OpTypeInt 64 0",
  short = "OpTypeInt 16 1",
  ushort = "OpTypeInt 16 0",
  char = "OpTypeInt 8 1",
  uchar = "OpTypeInt 8 0",
  half = "OpTypeFloat 16",
  float = "OpTypeFloat 32",
  double = "OpTypeFloat 64",
}
local CAPABILITIES = { ["Int 64"] = "Int64", ["Int 16"] = "Int16", ["Int 8"] = "Int8" }
CAPABILITIES["Float 16"], CAPABILITIES["Float 64"] = "Float16", "Float64"

--- The declaration that a conventional name stands for, as spirv-dis would name it.
local function declaration(name)
  if SCALARS[name] then return SCALARS[name] end
  if name == "true" or name == "false" then
    return ("OpConstant%s %%bool"):format(name == "true" and "True" or "False")
  end
  if name == "glsl" or name == "opencl" then return nil end
  local a, b = name:match "^_?ptr_(%u%a+)_(.+)$"
  if a then return ("OpTypePointer %s %%%s"):format(a, b) end
  a, b = name:match "^_?arr_(.+)_(u?int_%d+)$"
  if a then return ("OpTypeArray %%%s %%%s"):format(a, b) end
  a, b = name:match "^(null)_(.+)$"
  if a then return "OpConstantNull %" .. b end
  a, b = name:match "^(undef)_(.+)$"
  if a then return "OpUndef %" .. b end
  a, b = name:match "^v(%d+)(%l+)$"
  if SCALARS[b] then return ("OpTypeVector %%%s %s"):format(b, a) end
  a, b = name:match "^mat(%d)(v%d%l+)$"
  if a then return ("OpTypeMatrix %%%s %s"):format(b, a) end
  a, b = name:match "^(%l+)_(n?%d[%d_]*)$"
  if SCALARS[a] then return ("OpConstant %%%s %s"):format(a, (b:gsub("n", "-"):gsub("_", "."))) end
  local count, lane, value = name:match "^v(%d+)(%l+)_(n?%d[%d_]*)$"
  if not SCALARS[lane] then return nil end
  return ("OpConstantComposite %%v%s%s%s"):format(count, lane, (" %%%s_%s"):format(lane, value):rep(tonumber(count)))
end

--- `globals`, with a declaration of each conventional name that is used and not defined, before its first use.
local function with_declarations(globals, rest, kernel)
  local defined, lines = {}, {}
  for name in (globals .. "\n" .. rest):gmatch "%%([%w_]+)%s*=" do
    defined[name] = true
  end
  local function declare(text)
    for name in text:gmatch "%%([%w_]+)" do
      local line = not defined[name] and declaration(name)
      if line then
        defined[name] = true
        declare(line)
        lines[#lines + 1] = ("%%%s = %s"):format(name, kernel and line:gsub("^(OpTypeInt %d+) 1", "%1 0") or line)
      end
    end
  end
  for line in globals:gmatch "[^\n]+" do
    declare(line)
    lines[#lines + 1] = line
  end
  declare(rest)
  return table.concat(lines, "\n")
end

local function prefixed(format, words)
  return ((words or ""):gsub("%S+", function(word) return format:format(word) .. "\n" end))
end

local function wrap(body, parts, frame)
  local function part(name) return ((parts[name] or ""):gsub("%$([%a_][%w_]*)", parts)) end
  body = body:gsub("%$([%a_][%w_]*)", parts)
  if not body:find "^%s*%%[%w_]+%s*=%s*OpLabel" then body = "%entry = OpLabel\n" .. body end
  local code = ("%s\n%s\nOpFunctionEnd\n%s"):format(frame.opening, body, part "functions")
  local globals = frame.type .. "\n" .. part "globals"
  if part("globals"):find "%S" then globals = part "globals" .. "\n" .. frame.type end
  globals = with_declarations(globals, code .. part "modes" .. part "decorations", parts.kernel)
  local capabilities = parts.kernel and "Addresses Kernel " or "Shader "
  for shape in globals:gmatch "OpType(%a+ %d+)" do
    capabilities = capabilities .. (CAPABILITIES[shape] or "") .. " "
  end
  local seen = {}
  capabilities = (capabilities .. frame.capability .. " " .. part "capabilities"):gsub("%S+", function(name)
    local first = not seen[name]
    seen[name] = true
    return first and name or ""
  end)
  local text = {
    "; Version: " .. (parts.version or "1.3"),
    prefixed("OpCapability %s", capabilities),
    prefixed('OpExtension "%s"', parts.extensions),
    code:find "%%glsl%f[^%w_]" and '%glsl = OpExtInstImport "GLSL.std.450"' or "",
    code:find "%%opencl%f[^%w_]" and '%opencl = OpExtInstImport "OpenCL.std"' or "",
    part "imports",
    "OpMemoryModel " .. (parts.memory or parts.kernel and "Physical64 OpenCL" or "Logical GLSL450"),
    frame.entry,
    part "modes",
    part "debug",
    frame.linkage,
    part "decorations",
    globals,
    code,
  }
  return support.module(table.concat(text, "\n"), nil, parts.options)
end

--- A module that exports the function %f, with this body.
---
--- Conventional names are declared when used: %int %uint %float %half %long %bool, %v4float, %mat4v4float,
--- %ptr_Function_int, %arr_float_uint_4, %int_7, %int_n1, %float_0_5, %v4float_1, %true, %null_T, %undef_T, %glsl and
--- %opencl. The first label, %entry, may be left out. `parts` fills each $name, and may also hold:
---   params      "%x:%int %y:%int %again:%bool" unless given
---   returns     "%int" unless given
---   globals, decorations, functions, imports, modes, debug    more assembly for those sections
---   capabilities, extensions    names with spaces between them
---   version, memory, options    "1.3", "Logical GLSL450", and what spv.parse takes
---   kernel      true for an OpenCL module, where %int is unsigned, so that %uint cannot be used beside it
function support.func(body, parts)
  parts = parts or {}
  local returns, types, lines = parts.returns or "%int", "", ""
  for name, param_type in (parts.params or "%x:%int %y:%int %again:%bool"):gmatch "(%S+):(%S+)" do
    types, lines = types .. " " .. param_type, ("%s\n%s = OpFunctionParameter %s"):format(lines, name, param_type)
  end
  return wrap(body, parts, {
    capability = "Linkage",
    entry = "",
    linkage = 'OpDecorate %f LinkageAttributes "f" Export',
    type = ("%%f_type = OpTypeFunction %s%s"):format(returns, types),
    opening = ("%%f = OpFunction %s None %%f_type%s"):format(returns, lines),
  })
end

local MODES = { GLCompute = "LocalSize 1 1 1", Fragment = "OriginUpperLeft" }

--- As `func`, but the body is that of the entry point %main, of type %main_type. `parts.model` is "GLCompute" unless
--- given. The interface lists the variables in `parts.globals` that the version asks for.
function support.shader(body, parts)
  parts = parts or {}
  local model, interface = parts.model or parts.kernel and "Kernel" or "GLCompute", ""
  for name, storage in (parts.globals or ""):gmatch "(%%[%w_]+)%s*=%s*OpVariable%s+%S+%s+(%w+)" do
    local listed = storage == "Input" or storage == "Output" or (parts.version or "1.3") >= "1.4"
    if listed then interface = interface .. " " .. name end
  end
  local mode = MODES[model] and not (parts.modes or ""):find(MODES[model]:match "^%a+")
  return wrap(body, parts, {
    capability = "",
    entry = ('OpEntryPoint %s %%main "main" %s\n'):format(model, parts.interface or interface)
      .. (mode and "OpExecutionMode %main " .. MODES[model] or ""),
    linkage = "",
    type = "%main_type = OpTypeFunction %void",
    opening = "%main = OpFunction %void None %main_type",
  })
end

--- `func` with `kernel` set.
function support.kernel(body, parts)
  local copy = { kernel = true }
  for key, value in pairs(parts or {}) do
    copy[key] = value
  end
  return support.func(body, copy)
end

--- Compiles GLSL, or with "-D -e main" among the flags HLSL, for a stage: "comp" unless given, "vert", "frag", ...
function support.glsl(source, stage, flags)
  support.need "glslangValidator"
  local output = support.path "glsl.spv"
  local line = ("glslangValidator -V --stdin -S %s %s -o '%s'"):format(stage or "comp", flags or "", output)
  local result = support.shell(line, source)
  if result.status ~= 0 then
    if not tools_are_recent() then support.skip "this glslang is too old for the shader" end
    error(result.out .. result.err, 2)
  end
  return spv.load(output, { before_legalization = (flags or ""):find "%-D%f[^%w]" ~= nil })
end

-- Assertions.

--- The assembly of a module, with single spaces, and without the names and the header that would clutter a match.
function support.text(m)
  local text = m:text { no_header = true, no_indent = true }
  return (text:gsub('OpName (%%[%w_]+) "([%w_]+)"\n', function(id, name) return id == "%" .. name and "" or nil end))
end

local function occurrences(text, piece)
  piece = piece:gsub("%s+", " "):gsub("^ ", ""):gsub(" $", "")
  local pattern = (piece:find "^[%w_]" and "%f[%w_]" or "") .. piece:gsub("%p", "%%%0")
  return select(2, text:gsub("%s+", " "):gsub(pattern .. (piece:find "[%w_]$" and "%f[^%w_]" or ""), ""))
end

--- How often the module's assembly holds `piece`, as whole words.
function support.count(m, piece) return occurrences(support.text(m), piece) end

local function each(value) return ipairs(type(value) == "table" and value or { value }) end

local EXPECTATIONS = { has = true, lacks = true, count = true, env = true, flags = true }

--- A misspelt key or opcode would make an assertion that cannot fail.
local function check_spelling(m, expected)
  for key in pairs(expected) do
    if not EXPECTATIONS[key] then error(("unknown expectation '%s'"):format(key), 0) end
  end
  local function check_opcodes(piece)
    for op in piece:gmatch "%f[%w_%%]Op%u%w*" do
      m:instructions(op)
    end
  end
  for _, piece in each(expected.lacks) do
    check_opcodes(piece)
  end
  for piece in pairs(expected.count or {}) do
    check_opcodes(piece)
  end
end

local function check_valid(m, expected)
  assert(m:verify())
  check_spelling(m, expected)
  local text = support.text(m)
  local function expect(holds, format, ...)
    if not holds then error(format:format(...) .. " in:\n" .. text, 0) end
  end
  for _, piece in each(expected.has) do
    expect(occurrences(text, piece) > 0, "expected '%s'", piece)
  end
  for _, piece in each(expected.lacks) do
    expect(occurrences(text, piece) == 0, "expected no '%s'", piece)
  end
  for piece, count in pairs(expected.count or {}) do
    expect(occurrences(text, piece) == count, "expected %d of '%s', not %d,", count, piece, occurrences(text, piece))
  end
  support.need "spirv-val"
  local env = expected.env or "spv" .. m.version
  local result = support.shell(("spirv-val --target-env %s %s -"):format(env, expected.flags or ""), m:binary())
  if result.status ~= 0 and not tools_are_recent() then support.skip "this spirv-val is too old to judge the module" end
  expect(result.status == 0, "spirv-val: %s", result.err .. result.out)
  return true
end

-- assert.valid(m), and assert.valid_with(m, { has =, lacks =, count =, env =, flags = }): our verifier and spirv-val
-- accept the module. `has` and `lacks` are pieces of assembly, or lists of them, matched as whole words; `count` gives
-- a number for each piece; `env` and `flags` are for spirv-val.
for _, name in ipairs { "valid", "valid_with" } do
  assert:register("assertion", name, function(_, arguments) return check_valid(arguments[1], arguments[2] or {}) end)
end

--- Runs the flags in `steps`, and asserts that each leaves `m` valid and that it ends up computing what it did.
function support.survives(m, steps, seed)
  local before <close> = m:clone()
  local function expect(count, holds, why)
    assert(holds, ("seed %d, %s: %s"):format(seed, table.concat(steps, " ", 1, count), why))
  end
  for i, step in ipairs(steps) do
    m:run(step)
    expect(i, m:verify())
  end
  expect(#steps, spv.compare(before, m))
end

--- Asserts that `fn` raises a message that holds `piece`, and returns the message.
function support.raises(piece, fn, ...)
  local ok, message = pcall(fn, ...)
  if ok then error(("expected an error with '%s'"):format(piece), 2) end
  assert.matches(piece, tostring(message), 1, true)
  return message
end

return support
