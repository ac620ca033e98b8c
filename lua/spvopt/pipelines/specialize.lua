-- --specialize: fixes the specialization constants at their defaults, and drops what that makes dead.
-- One round without inlining or loop work, for engines that specialize a module often at run time.
return {
  "--freeze-spec-const --fold-spec-const-op-composite",
  "--eliminate-dead-branches --merge-blocks --simplify --eliminate-dead-code --merge-blocks",
  "--eliminate-dead-globals",
}
