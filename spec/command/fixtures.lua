-- What the command's specs share.
local assert = require "luassert"
local support = require "spec.support"

local fixtures = {}

--- A small module with a name on each id, an unused sum and a constant one.
fixtures.binary = support
  .shader(
    [[
    %unused = OpIMul %int %int_2 %int_5
       %sum = OpIAdd %int %int_2 %int_3
              OpStore %out %sum
              OpReturn]],
    {
      model = "Fragment",
      globals = "%out = OpVariable %ptr_Output_int Output",
      decorations = "OpDecorate %out Location 0",
    }
  )
  :binary()

function fixtures.input(content, name) return support.write(support.path(name or "in.spv"), content or fixtures.binary) end

function fixtures.script(source) return support.write(support.path "script.lua", source) end

--- Runs the command, which must succeed.
function fixtures.run(words, input)
  local result = support.spvopt(words, input)
  assert.equal(0, result.status, result.err)
  return result
end

--- Runs the command, which must fail with one short message that holds `piece`.
function fixtures.fails(piece, words, input)
  local result = support.spvopt(words, input)
  assert.equal(1, result.status, result.err)
  assert.matches("^error: [^\n]+\n[^\n]*\n?$", result.err)
  assert.matches(piece, result.err, 1, true)
  return result
end

--- The paths under a folder, sorted.
function fixtures.listing(folder)
  local line = ("cd %s && find . ! -type d | cut -c3- | LC_ALL=C sort"):format(support.quote { folder })
  return (support.shell(line).out:gsub("\n$", ""):gsub("\n", " "))
end

return fixtures
