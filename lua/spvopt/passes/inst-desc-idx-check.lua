-- An older name.
return require "spvopt.passes.inst-bindless-check"
