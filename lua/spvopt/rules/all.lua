-- The built-in rules, in the order in which they are tried. The build compiles them; see tools/rules.lua.
--
-- No rule makes code worse: the matcher lets a built-in rule fire only if it emits no more instructions than die with
-- the one that it replaces, casts included. So a rule needs single_use only where a tie is not worth having.
--
-- They terminate, because each one lowers the first of these that it changes. Take a value's expression as a tree.
--   1. Its count of instructions.
--   2. Its opcodes, from the dearest down: divisions and library functions, multiplications, selects, then the rest.
--      A bit-field extraction counts as dearer than a mask or a shift.
--   3. The sum of the depths of its constant operands, negations, casts and complements, which all move to the root.
--      A constant also moves to the right of a comparison.
--   4. Its signed operations, which become unsigned ones.
--   5. The size of its shift counts.
-- A tree is finite because no pattern looks through a phi. Should this order be broken by mistake, the matcher's budget
-- turns the cycle into an error, and spec/rules/builtin_spec.lua looks for that on random programs.
local TOPICS = {
  "integers",
  "bits",
  "shifts",
  "comparisons",
  "logic",
  "selects",
  "conversions",
  "extremes",
  "floats",
  "geometry",
  "fast_math",
  "reassociation",
  "known_bits",
}

local all = {}
for _, topic in ipairs(TOPICS) do
  local rules = require("spvopt.rules." .. topic)
  table.move(rules, 1, #rules, #all + 1, all)
end
return all
