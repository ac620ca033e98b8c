local spv = require "spvopt"

local cheaper = spv.rules { { "GLSL.Pow(x, 2) => FMul(x, x)", inexact = true } }

local function move_sets(m)
  for var in m:instructions "OpVariable" do
    local set = var:decoration "DescriptorSet"
    if set then var:decorate("DescriptorSet", set + 1) end
  end
end

return { spv.fixpoint { "-O", cheaper }, move_sets, "--strip-debug" }
