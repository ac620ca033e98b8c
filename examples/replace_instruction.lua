-- Works around a driver that mishandles two instructions: one by a rule, and one by a function from a library.
--
--     spvopt examples/replace_instruction.lua [-D library=FILE] in.spv -o out.spv
local spv = require "spvopt"
local params = ...
local folder = debug.getinfo(1, "S").source:match "^@(.-)[^/]*$"

local spell_out_mix = spv.rules {
  { "GLSL.FMix(x, y, t) => FAdd(FMul(x, FSub(1, t)), FMul(y, t))", name = "spell-out-mix" },
}

local function call_safe_tanh(m)
  local safe_tanh
  for inst in m:instructions "GLSL.Tanh" do
    if inst.type.width == 32 then
      safe_tanh = safe_tanh or m:import(spv.load(params.library or folder .. "safe_math.spvasm"), "safe_tanh")
      local b, lanes = m:builder { before = inst }, {}
      for i = 1, inst.type.count or 1 do
        lanes[i] = b:call(safe_tanh, inst.type.count and b:extract(inst[1], i - 1) or inst[1])
      end
      inst:replace(inst.type.count and b:OpCompositeConstruct(inst.type, table.unpack(lanes)) or lanes[1])
    end
  end
end

return { spell_out_mix, call_safe_tanh }
