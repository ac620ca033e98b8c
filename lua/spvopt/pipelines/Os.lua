-- -Os: small code. Calls stay unless inlining them shrinks the module, and repeated code becomes calls.
local core = require "spvopt.core"
local round = require "spvopt.pipelines.round"
local spv = require "spvopt"
local steps = require "spvopt.steps"

-- In a large module, a round is repeated only for what it may have opened up between functions.
local function pays(left, by_calls, by_round)
  return by_calls + by_round >= left * 0.02 and (left < 1500 or by_calls >= left * 0.02)
end

local thorough = steps.compile({
  "--fold-spec-const-op-composite --unify-const --drop-blanket-hints --eliminate-dead-functions",
  -- Tidy functions show which arguments and results matter, and which are now small enough to inline. The inliner comes
  -- last, so that it sees what a call really costs.
  spv.fixpoint({ "--pass-by-value --trim-signatures --merge-functions --inline", round }, { rounds = 4, gain = pays }),
  "--vector-dce --vectorize --simplify --eliminate-dead-code",
  -- Last, as a value that has become a parameter is closed to the other passes.
  "--narrow-indices --rotate-loops --outline --respell-for-llvm",
  "--eliminate-dead-globals --eliminate-dead-members --eliminate-dead-globals",
}, true)

local ONLY_REMOVE =
  "--unify-const --trim-signatures --redundancy-elimination --merge-blocks --eliminate-dead-code-aggressive"

-- In a module with this little code, a new type or constant can outweigh all that it saves.
local LITTLE_CODE = 200

---@param m spvopt.Module
---@return boolean
local function would_grow(m)
  local _, instructions = core.code_counts(m)
  if instructions > LITTLE_CODE then return false end
  local trial <close> = m:clone()
  trial:run "--strip-debug --strip-nonsemantic"
  local before = #trial:binary()
  trial:run(thorough)
  return #trial:binary() > before
end

---@param m spvopt.Module
return function(m) m:run(would_grow(m) and ONLY_REMOVE or thorough) end
