local spv = require "spvopt"
local support = require "spec.support"

local function load(name, flags)
  local path = "spec/legalize/hlsl/" .. name
  if name:find "%.spvasm$" then return spv.parse("; Version: 1.3\n" .. support.read(path)) end
  flags = "-D -Od -e main --auto-map-bindings --auto-map-locations --target-env vulkan1.1 " .. (flags or "")
  return support.glsl(support.read(path), name:match "%.(%a+)%.", flags)
end

describe("--legalize-hlsl", function()
  for name in support.shell("ls spec/legalize/hlsl").out:gmatch "%S+" do
    it("makes " .. name .. " valid for Vulkan, and keeps what it computes", function()
      local before = load(name)
      local m = before:clone()
      assert.is_true(m:run "--legalize-hlsl")
      assert.valid_with(m, { env = "vulkan1.1", lacks = "OpFunctionCall" })
      local same, difference = spv.compare(before, m)
      assert.is_not_false(same, difference)
    end)

    if name:find "%.hlsl$" then
      it("does so with debug information in " .. name, function()
        local m = load(name, "-gV")
        m:run "--legalize-hlsl"
        assert.valid_with(m, { env = "vulkan1.1", has = "DebugLocalVariable" })
      end)
    end
  end

  it("samples every fixed candidate of a choice outside the switch, where derivatives are defined", function()
    local source = [[Texture2D a, b; SamplerState s;
      float4 main(float2 uv : UV) : SV_Target { Texture2D t = a; if (uv.x > 0) t = b; return t.Sample(s, uv); }]]
    local m = support.glsl(source, "frag", "-D -Od -e main --auto-map-bindings --auto-map-locations")
    m:run "--legalize-hlsl"
    assert.valid_with(m, { env = "vulkan1.0", count = { OpImageSampleImplicitLod = 2 } })
    assert.is_nil(support.text(m):find "OpSwitch.*OpImageSample")
  end)

  it("keeps an unread input only under --preserve-interface", function()
    local source = "#version 450\nlayout(location = 1) in vec3 normal; void main() { vec3 unused = normal; }"
    local dropped, kept = support.glsl(source, "frag"), support.glsl(source, "frag")
    dropped:run "--legalize-hlsl"
    assert.valid_with(dropped, { lacks = "%normal" })
    kept:run "--preserve-interface --legalize-hlsl"
    assert.valid_with(kept, { has = { '"main" %normal', "%normal Location 1" } })
  end)
end)
