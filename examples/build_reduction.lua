-- Builds an OpenCL kernel from nothing. Each work-group adds up its part of `input` in local memory:
--
--     kernel void reduce(global float *input, global float *sums)
--
--     spvopt examples/build_reduction.lua -D output=reduce.spv [-D size=64]
local spv = require "spvopt"
local params = ...
local size = math.tointeger(params.size or 64)
assert(size and size > 0 and size & (size - 1) == 0, "the size must be a power of two")
local steps = math.floor(math.log(size, 2))

local m <close> = spv.new { version = "1.2", addressing = "Physical64", memory = "OpenCL" }
local fn = m:add_function("reduce", "fn<void, ptr<CrossWorkgroup, f32>, ptr<CrossWorkgroup, f32>>")
m:add_entry_point("Kernel", fn, "reduce"):add_mode("LocalSize", size, 1, 1)
local parameters = fn:parameters()
local input, sums = parameters(), parameters()
local partial = m:add_variable { type = m:type("array<f32, %1>", size), storage = "Workgroup", name = "partial" }

local b = m:builder { append = fn:add_block() }
local function builtin(name)
  return b:extract(b:load(m:add_variable { type = "vec3<u64>", storage = "Input", builtin = name }), 0)
end
local function element(pointer, index) return b:OpInBoundsPtrAccessChain(pointer.type, pointer, index) end
local function barrier() b:OpControlBarrier("Workgroup", "Workgroup", "SequentiallyConsistent|WorkgroupMemory") end

local id = builtin "LocalInvocationId"
local own = b:access(partial, id)
b:store(own, b:load(element(input, builtin "GlobalInvocationId")))
barrier()
b:for_range(m:constant("u64", 0), steps, function(step)
  local half = b:OpShiftRightLogical("u64", m:constant("u64", size // 2), step)
  b:if_else(b:OpULessThan("bool", id, half), function()
    local other = b:load(b:access(partial, b:OpIAdd("u64", id, half)))
    b:store(own, b:OpFAdd("f32", b:load(own), other))
  end)
  barrier()
end)
b:if_else(
  b:expr("IEqual(id, 0)", { id = id }),
  function() b:store(element(sums, builtin "WorkgroupId"), b:load(own)) end
)
b:OpReturn()

m:save(params.output or error("name the file to write with -D output=FILE", 0))
