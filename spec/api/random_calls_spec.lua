-- Seeded random calls of the whole API, with sensible and senseless arguments. Each must work or raise at the script's
-- line, and whatever the verifier then accepts must survive passes, writing and reading. Run it under `make sanitize`;
-- SPVOPT_SEEDS=FIRST:LAST chooses other seeds.
local core = require "spvopt.core"
local fixtures = require "spec.api.fixtures"
local spv = require "spvopt"
local support = require "spec.support"

local FIRST, LAST = (os.getenv "SPVOPT_SEEDS" or "1:60"):match "(%d+):(%d+)"
local CALLS = 150

local SHADER = [[; Version: 1.4
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint Fragment %main "main" %color %buffer %texture
  OpExecutionMode %main OriginUpperLeft
  %file = OpString "a.frag"
  OpDecorate %color Location 0
  OpDecorate %words ArrayStride 4
  OpDecorate %block Block
  OpMemberDecorate %block 0 Offset 0
  OpDecorate %buffer Binding 0
  OpDecorate %texture Binding 1
  OpDecorate %n SpecId 0
  %void = OpTypeVoid
  %bool = OpTypeBool
  %int = OpTypeInt 32 1
  %float = OpTypeFloat 32
  %vec2 = OpTypeVector %float 2
  %vec4 = OpTypeVector %float 4
  %zero = OpConstant %int 0
  %half = OpConstant %float 0.5
  %middle = OpConstantComposite %vec2 %half %half
  %n = OpSpecConstant %int 3
  %words = OpTypeRuntimeArray %int
  %block = OpTypeStruct %words
  %image = OpTypeImage %float 2D 0 0 0 1 Unknown
  %sampled = OpTypeSampledImage %image
  %to_block = OpTypePointer StorageBuffer %block
  %to_word = OpTypePointer StorageBuffer %int
  %to_local = OpTypePointer Function %int
  %to_color = OpTypePointer Output %vec4
  %to_texture = OpTypePointer UniformConstant %sampled
  %buffer = OpVariable %to_block StorageBuffer
  %color = OpVariable %to_color Output
  %texture = OpVariable %to_texture UniformConstant
  %action = OpTypeFunction %void
  %getter = OpTypeFunction %int %to_local
  %main = OpFunction %void None %action
  %entry = OpLabel
  %local = OpVariable %to_local Function %zero
  OpLine %file 3 1
  %got = OpFunctionCall %int %get %local
  %word = OpAccessChain %to_word %buffer %zero %got
  OpSelectionMerge %done None
  OpSwitch %n %done 1 %case
  %case = OpLabel
  OpStore %word %n Aligned 4
  OpBranch %done
  %done = OpLabel
  %which = OpPhi %int %got %entry %n %case
  %t = OpLoad %sampled %texture
  %texel = OpImageSampleImplicitLod %vec4 %t %middle Bias %half
  OpStore %color %texel
  OpStore %word %which
  OpReturn
  OpFunctionEnd
  %get = OpFunction %int None %getter
  %p = OpFunctionParameter %to_local
  %body = OpLabel
  %value = OpLoad %int %p
  OpReturnValue %value
  OpFunctionEnd]]

local function graph_module()
  local m = spv.new { version = "1.6", memory = "Vulkan" }
  local tensor = m:type "tensor<i32, 2>"
  local graph = m:add_graph("g", m:type("graph<1, %1, %1>", tensor))
  local b, zero = m:builder { append = graph }, m:constant("u32", 0)
  b:OpGraphSetOutputARM(b:emit("TOSA.ABS", tensor, b:OpGraphInputARM(tensor, zero)), zero)
  local function variable() return m:add_variable { type = tensor, storage = "UniformConstant" } end
  m:add_entry_point("Graph", graph, "g", variable(), variable())
  return m
end

local STARTS = {
  function() return spv.parse(SHADER, { name_ids = true }) end,
  function() return support.func(fixtures.LOOPS) end,
  function() return support.kernel(fixtures.LOOPS) end,
  graph_module,
}

local function words(text) return fixtures.list(text:gmatch "%S+") end
local TYPES = words [[void bool i32 u32 u8 i64 f16 f32 vec2<f32> vec4<i32> mat2x2<f32> array<i32,3> array<f32>
  struct<i32,f32> ptr<Function,i32> ptr<Private,i32> ptr<Workgroup,%1> fn<void> fn<i32,i32> graph<0,%1> vec9<]]
local NAMES = words [[Function Private Input Output StorageBuffer Location Binding BuiltIn Position Block Offset
  LinkageAttributes Export Import NonUniform AlignmentId LocalSize LocalSizeId Vertex Kernel Graph Shader Int64 None
  Aligned Volatile|Aligned Workgroup Reduce 2D Unknown f get main IAdd OpLabel OpPhi GLSL.FMix OpI* Lod]]
local COMMON = words [[OpIAdd OpFMul OpLoad OpStore OpAccessChain OpPhi OpBranch OpBranchConditional OpSwitch OpSelect
  OpSelectionMerge OpLoopMerge OpReturn OpReturnValue OpFunctionCall OpVariable OpCompositeExtract OpCopyObject OpLabel
  OpTypeStruct OpTypeArray OpTypeVector OpTypeInt OpTypePointer OpConstant OpConstantComposite OpSpecConstantOp OpLine
  OpDecorate OpMemberDecorate OpUnreachable OpGraphSetOutputARM OpGraphInputARM OpSampledImage OpExecutionMode]]
local PASSES = words [[-O -Os --compact-ids --eliminate-dead-code-aggressive --merge-blocks --ssa-rewrite --strip-debug
  --inline-entry-points-exhaustive --loop-unroll --remove-duplicates --inst-bindless-check]]
local NUMBERS = { 0, 0, 1, 1, 2, 3, 4, 32, -1, 0.5, 65536, 1 << 32, math.maxinteger, math.mininteger, 0 / 0 }
local KEYS = words "before after start append type storage fn name initializer builtin set binding"
local EXPRESSIONS = { "IAdd(x, 1)", "FMul(x, y)", "Select(IEqual(x, y), x, 0)", "x", "Bitcast<u32>(x)", "IAdd(" }

local function sorted(list)
  table.sort(list)
  return list
end

local MEMBERS, OPCODES = {}, {}
for class, names in pairs(core.handle_classes()) do
  MEMBERS[class] = sorted(names)
end
for name in pairs(core.opcodes()) do
  OPCODES[#OPCODES + 1] = name
end
sorted(OPCODES)
local CLASSES = words "Instruction Type Block Function Graph EntryPoint Member Loop"
local MODULE_METHODS = words [[functions graphs entry_points instructions find find_all type constant zero undef
  add_variable add_function add_graph add_entry_point add_capability add_extension import builder ordinals verify]]

local function pick(list) return list[math.random(math.max(#list, 1))] end
local function chance(percent) return math.random(100) <= percent end

--- Makes one seed's calls. Returns how many worked, and whether the module was still valid at the end.
local function play(seed)
  math.randomseed(seed)
  local m, other = STARTS[seed % #STARTS + 1](), STARTS[1]()
  local handles, builders, iterators = fixtures.list(m:instructions()), {}, {}
  local foreign, depth, worked = fixtures.list(other:instructions()), 0, 0
  local careful = seed % 3 == 0 -- Such a run keeps to edits that tend to leave the module valid.
  local act

  local function handle(test)
    for _ = 1, test and 30 or 0 do
      local candidate = pick(handles)
      local ok, suits = pcall(test, candidate)
      if ok and suits then return candidate end
    end
    return pick(handles)
  end
  local function value()
    return handle(function(h) return h.type and not h.entry end)
  end
  local function of_kind(kind)
    return handle(function(h) return h.type.kind == kind and not h.entry end)
  end
  local function block()
    return handle(function(h) return h.op == "OpLabel" end)
  end
  local function code()
    return handle(function(h) return h.block and h.op ~= "OpLabel" end)
  end
  local function callback()
    for _ = 1, depth < 3 and math.random(0, 3) or 0 do
      act()
    end
    if chance(5) then error "thrown" end
    return chance(60) and of_kind "int" or nil
  end

  local ARGUMENTS = {
    value,
    value,
    value,
    block,
    handle,
    handle,
    function()
      return handle(function(h) return h.kind end)
    end,
    function() return pick(TYPES) end,
    function() return pick(NAMES) end,
    function() return pick(NAMES) end,
    function() return pick(NUMBERS) end,
    function() return pick(NUMBERS) end,
    function() return pick { true, false, "", "\0", {}, { 1, 2 }, io.stdout, m, other, pick(foreign), callback } end,
    function() return { [pick(KEYS)] = handle(), [pick(KEYS)] = pick(chance(50) and TYPES or NAMES) } end,
    function() return { [KEYS[math.random(4)]] = handle() } end,
    function() return nil end,
  }
  local function arguments(count)
    if count > 0 then return pick(ARGUMENTS)(), arguments(count - 1) end
  end

  local function keep(...)
    for _, result in ipairs { ... } do
      local pool = type(result) == "function" and iterators
        or type(result) == "userdata"
          and (tostring(result):find "^spvopt.Builder" and builders or result ~= m and handles)
      if pool then pool[#pool + 1] = result end
    end
  end
  local function builder()
    if #builders == 0 or chance(40) then builders[#builders + 1] = m:builder { [KEYS[math.random(2)]] = code() } end
    return chance(70) and builders[#builders] or pick(builders)
  end
  --- Tries arguments until some fit, as random ones seldom do.
  local function insist(method, self, first)
    for _ = 1, 20 do
      local results = { pcall(method, self, first(), arguments(math.random(0, 3))) }
      if results[1] then return table.unpack(results, 2) end
    end
    return method(self, arguments(math.random(0, 3)))
  end
  local function anything() return arguments(1) end

  local function use_member()
    local self, name = handle(), pick(MEMBERS[pick(CLASSES)])
    self = handle(function(h) return h[name] ~= nil end) or self
    local member = self[name]
    if type(member) ~= "function" then return member end
    if chance(50) then return (member(self)) end
    return insist(member, chance(95) and self or anything(), anything)
  end
  local function emit(names)
    local b, name = builder(), pick(names)
    return insist(b[name], b, core.opcodes()[name] and ARGUMENTS[math.random(7, 8)] or anything)
  end
  local function rewrite_by_rule()
    local function rewrite(b, v)
      builders[#builders + 1] = b
      callback()
      return chance(50) and b:OpISub(v.root.type, v.x, chance(80) and v.y or value()) or anything()
    end
    m:run(spv.rules { { "IAdd(x, y)", where = function() return callback() or true end, rewrite = rewrite } })
  end

  local CAREFUL = {
    function() return builder():if_else(m:constant("bool", true), callback, chance(50) and callback or nil) end,
    function() return builder():for_range(0, 3, callback) end,
    function() return builder():OpIAdd("i32", m:constant("i32", 1), m:constant("i32", 2)) end,
    function() return code().block.loop end,
    function()
      return handle(function(h) return h.entry end):clone()
    end,
    function() return m:import(other, "get") end,
    function() return m:run(pick(PASSES)) end,
    function() return pick(iterators)() end,
    function() return m:instructions() end,
    function() return block().loop.trip_count, block().idom end,
    function() return collectgarbage "step" end,
    function() return value():remove() end,
  }
  local RECKLESS = {
    use_member,
    use_member,
    use_member,
    use_member,
    function() return emit(COMMON) end,
    function() return emit(COMMON) end,
    function() return emit(OPCODES) end,
    function() return emit(MEMBERS.Builder) end,
    function() return builder():expr(pick(EXPRESSIONS), { x = value(), y = anything() }) end,
    function() return builder():guard(code(), of_kind "bool", callback) end,
    function() return insist(m[pick(MODULE_METHODS)], m, anything) end,
    function()
      return insist(function(h, ...) h[math.random(0, #h + 1)] = ... end, handle(), anything)
    end,
    function()
      return insist(function(h, ...) h[pick { "op", "type", "name" }] = ... end, handle(), anything)
    end,
    function() return value():replace(value()) end,
    function() return handle():replace_uses(handle()) end,
    function() return handle():remove() end,
    function() return code():move { [KEYS[math.random(2)]] = code() } end,
    function()
      return handle(function(h) return h.op == "OpVariable" end):retype(pick(TYPES), pick(TYPES))
    end,
    function() return table.unpack(handle()) end,
    function() return coroutine.wrap(callback)() end,
    function()
      setmetatable({}, { __gc = function() pcall(pick { m.close, handles[1].remove }, pick { m, handle() }) end })
    end,
    function() return chance(2) and pick({ m, other }):close() end,
    rewrite_by_rule,
  }

  function act()
    depth = depth + 1
    local ok, message = pcall(function() keep(pick((careful or chance(25)) and CAREFUL or RECKLESS)()) end)
    depth = depth - 1
    worked = worked + (ok and 1 or 0)
    assert(ok or tostring(message):find "%.lua:%d+:", message)
  end

  for _ = 1, CALLS do
    act()
  end
  local open, valid = pcall(m.verify, m)
  if open and valid then
    spv.parse(m:binary())
    m:run(pick { "-O", "-Os" })
    spv.parse(m:text())
  end
  return worked, open and valid
end

describe("random API calls", function()
  -- Looking for the nearest name, for thousands of wrong ones, would take most of the time.
  local suggest = require "spvopt.suggest"
  setup(function()
    package.loaded["spvopt.suggest"] = function() return "" end
  end)
  teardown(function() package.loaded["spvopt.suggest"] = suggest end)

  it("work or raise, and never corrupt the module", function()
    local worked, valid, seeds = 0, 0, 0
    for seed = tonumber(FIRST), tonumber(LAST) do
      if os.getenv "SPVOPT_SEEDS" then io.stderr:write(seed, " ") end
      local ok, calls, ended_valid = pcall(play, seed)
      assert(ok, ("seed %d: %s"):format(seed, calls))
      worked, valid, seeds = worked + calls, valid + (ended_valid and 1 or 0), seeds + 1
    end
    -- Otherwise the calls reach too little to show anything.
    assert.is_true(worked > seeds * CALLS / 4, worked)
    assert.is_true(seeds < 30 or valid > seeds / 10, valid)
  end)
end)
