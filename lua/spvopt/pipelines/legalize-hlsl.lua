-- --legalize-hlsl: HLSL front ends keep resources and pointers in locals, structs and parameters. Vulkan allows none of
-- that, so each use must be traced back to the variable that it means.
local spv = require "spvopt"

-- Each of these can uncover work for the others: a folded branch or an unrolled loop makes an index constant.
local trace = spv.fixpoint({
  -- Pointers must have their true storage class before anything reasons about memory.
  "--fix-storage-class --private-to-local --unpin-locals --copy-propagate-arrays --promote-locals --fix-storage-class",
  "--simplify --ccp --loop-unroll --eliminate-dead-branches --vector-dce --eliminate-dead-inserts --eliminate-dead-code",
}, { rounds = 24 })

return {
  "--unify-const --eliminate-dead-functions --wrap-opkill --inline-entry-points-exhaustive --eliminate-dead-functions",
  spv.fixpoint({ trace, "--resolve-resources" }, { rounds = 12 }),
  "--legalize-multidim-array --interpolate-fixup --reduce-load-size --merge-blocks --eliminate-dead-code-aggressive",
  "--remove-unused-interface-variables --dedupe-interlock-invocation --fix-opextinst-opcodes",
}
