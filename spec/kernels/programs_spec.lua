-- OpenCL C goes through Clang and the LLVM translator to SPIR-V, and back through the translator to run on this machine.
local spv = require "spvopt"
local support = require "spec.support"

local FOLDER = "spec/kernels/"
local CLANG = "clang-14 -w -target spir64 -emit-llvm -c "
local BUILDS = { "-O0 -cl-std=CL1.2", "-O1 -Xclang -disable-llvm-passes -cl-std=CL2.0" }

local function run(format, ...)
  local result = support.shell(format:format(...))
  assert(result.status == 0, result.err)
  return result.out
end

local runtime, host

local function output_of(m)
  if not runtime then
    runtime, host = support.path "runtime.bc", support.path "host.o"
    run(CLANG .. "-O0 -cl-std=CL2.0 %sruntime.cl -o '%s'", FOLDER, runtime)
    run("clang-14 -c %shost.c -o '%s'", FOLDER, host)
  end
  local module, program = support.write(support.path "kernel.spv", m:binary()), support.path "program"
  run("llvm-spirv-14 -r '%s' -o '%s.bc'", module, program)
  local ir = run("llvm-link-14 -S '%s.bc' '%s'", program, runtime)
  support.write(program .. ".ll", (ir:gsub("spir_%l+ ", ""):gsub("\ntarget [^\n]*", "")))
  run("clang-14 -w '%s.ll' '%s' -lm -o '%s'", program, host, program)
  return run("'%s'", program)
end

local function compile(name, flags)
  support.need("clang-14", "llvm-spirv-14", "llvm-link-14")
  local path = support.path "kernel"
  run(CLANG .. "%s %sprograms/%s -o '%s.bc'", flags, FOLDER, name, path)
  -- From 1.4 this translator leaves constant tables off the entry point's list.
  run("llvm-spirv-14 --spirv-max-version=1.2 '%s.bc' -o '%s.spv'", path, path)
  return spv.load(path .. ".spv")
end

describe("an unoptimized kernel", function()
  for name in support.shell("ls " .. FOLDER .. "programs").out:gmatch "%S+" do
    for i, flags in ipairs(BUILDS) do
      local preset = i == 1 and "-O" or "-Os"
      it(("computes the same after %s: %s %s"):format(preset, name, flags), function()
        local m = compile(name, flags)
        local expected = output_of(m)
        assert.is_true(m:run(preset))
        assert.valid_with(m, { lacks = "DontInline" })
        assert.equal(expected, output_of(m))
      end)
    end
  end
end)
