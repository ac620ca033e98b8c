-- spv.new: a module that holds only its memory model, and what that needs.
local catalog = require "spvopt.catalog"
local core = require "spvopt.core"

local DEFAULTS = { version = "1.0", addressing = "Logical", memory = "GLSL450" }

-- For each model, its capability, then the extension that it needs before SPIR-V 1.5.
local ADDRESSING = {
  Logical = {},
  Physical32 = { "Addresses" },
  Physical64 = { "Addresses" },
  PhysicalStorageBuffer64 = { "PhysicalStorageBufferAddresses", "SPV_KHR_physical_storage_buffer" },
}
local MEMORY = {
  Simple = { "Shader" },
  GLSL450 = { "Shader" },
  OpenCL = { "Kernel" },
  Vulkan = { "VulkanMemoryModel", "SPV_KHR_vulkan_memory_model" },
}

local M = {}

---@param settings? { version?: string, addressing?: string, memory?: string }
---@return spvopt.Module
function M.module(settings)
  settings = settings or {}
  if type(settings) ~= "table" then core.fail 'spv.new takes a table, such as { version = "1.3" }' end
  catalog.check_keys(settings, DEFAULTS, "setting")
  local addressing, memory = settings.addressing or DEFAULTS.addressing, settings.memory or DEFAULTS.memory
  local version = tostring(settings.version or memory == "Vulkan" and "1.3" or DEFAULTS.version)
  if not version:find "^1%.[0-6]$" then core.fail(("the version must be 1.0 to 1.6, not '%s'"):format(version)) end
  local capabilities, extensions = memory == "Vulkan" and "OpCapability Shader\n" or "", ""
  for _, needs in ipairs {
    MEMORY[memory] or catalog.unknown("memory model", memory, MEMORY),
    ADDRESSING[addressing] or catalog.unknown("addressing model", addressing, ADDRESSING),
  } do
    if needs[1] then capabilities = ("%sOpCapability %s\n"):format(capabilities, needs[1]) end
    if needs[2] and version < "1.5" then extensions = ('%sOpExtension "%s"\n'):format(extensions, needs[2]) end
  end
  local text = ("; Version: %s\n%s%sOpMemoryModel %s %s"):format(version, capabilities, extensions, addressing, memory)
  return core.functions.parse(text)
end

return M
