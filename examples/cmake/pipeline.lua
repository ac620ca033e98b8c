local quality = require "quality"

local function bake(m)
  m:set_spec_const_default_value { [0] = quality.blur_radius }
  m:freeze_spec_const()
end

return { bake, "-O", "--strip-debug" }
