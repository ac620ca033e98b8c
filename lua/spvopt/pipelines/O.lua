-- -O: fast code. Shaders are inlined fully.
return {
  "--fold-spec-const-op-composite --unify-const --drop-blanket-hints --inline",
  require "spvopt.pipelines.round",
  "--vectorize --simplify --narrow-loads --narrow-indices --rotate-loops",
  "--respell-for-llvm --eliminate-dead-globals",
}
