-- The flags that set a module's options, on the command line or in a step.
local core = require "spvopt.core"

---@class spvopt.OptionFlag
---@field key? string The module's option; none for a flag that is only accepted.
---@field usage? string
---@field least? integer The argument is a number, and this is its lowest value.
---@field next_word? boolean

---@type table<string, spvopt.OptionFlag>
local flags = {
  ["--fast-math"] = { key = "fast_math" },
  ["--preserve-bindings"] = { key = "preserve_bindings" },
  ["--preserve-interface"] = { key = "preserve_interface" },
  ["--preserve-spec-constants"] = { key = "preserve_spec_constants" },
  ["--before-hlsl-legalization"] = { key = "before_legalization" },
  ["--skip-validation"] = { key = "skip_validation" },
  ["--validate-after-all"] = { key = "validate_after_all" },
  ["--target-env"] = { key = "target_env", usage = "=ENV" },
  ["--max-id-bound"] = { key = "id_limit", usage = "=N", least = 4194303 },
  ["--loop-peeling-threshold"] = { key = "peeling_threshold", usage = "=N", least = 1, next_word = true },
  ["--without"] = { key = "without", usage = "=NAME" },
  ["--relax-logical-pointer"] = {},
  ["--relax-struct-store"] = {},
  ["--relax-block-layout"] = {},
  ["--scalar-block-layout"] = {},
  ["--workgroup-scalar-block-layout"] = {},
  ["--skip-block-layout"] = {},
}

local M = { flags = flags }

---@param plan spvopt.Plan
---@param name string
---@param text string?
function M.apply(plan, name, text)
  local flag = flags[name]
  if not flag.usage then
    if text then core.fail(name .. " takes no argument") end
    if flag.key then plan.options[flag.key] = true end
  elseif flag.least then
    local number = text and text:find "^%d+$" and tonumber(text)
    if not number or number < flag.least or number > 0xFFFFFFFF then
      core.fail(("%s=N wants a decimal number from %d to %d"):format(name, flag.least, 0xFFFFFFFF))
    end
    plan.options[flag.key] = number
  elseif not text or text == "" then
    core.fail(("%s needs an argument: %s%s"):format(name, name, flag.usage))
  elseif flag.key == "without" then
    for item in text:gmatch "[^,]+" do
      plan.without[#plan.without + 1] = item
    end
  else
    plan.options[flag.key] = text
  end
end

return M
