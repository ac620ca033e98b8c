-- Selects. Most come from if-conversion, or from front ends that keep booleans in integers.
local variants = require "spvopt.rules.variants"

---@return spvopt.RuleTable
local function selects_as_shuffles()
  local family = { name = "select-as-shuffle" }
  for lanes = 2, 4 do
    for choice = 1, (1 << lanes) - 2 do
      local conditions, indices = {}, {}
      for lane = 0, lanes - 1 do
        local first = choice >> lane & 1 == 1
        conditions[lane + 1], indices[lane + 1] = tostring(first), first and lane or lanes + lane
      end
      family[#family + 1] = ("Select(ConstantComposite(%s), x, y) => VectorShuffle(x, y, %s)"):format(
        table.concat(conditions, ", "),
        table.concat(indices, ", ")
      )
    end
  end
  return family
end

return {
  {
    name = "trivial-select",
    "Select(c, x, x) => x",
    "Select(true, x, y) => x",
    "Select(false, x, y) => y",
    "Select(c, x, Undef()) => x",
    "Select(c, Undef(), y) => y",
    "Select(LogicalNot(c), x, y) => Select(c, y, x)",
  },
  {
    name = "select-by-one-bool",
    "Select(CompositeConstruct(c:scalar, c), x, y) => Select(c, x, y)",
    "Select(CompositeConstruct(c:scalar, c, c), x, y) => Select(c, x, y)",
    "Select(CompositeConstruct(c:scalar, c, c, c), x, y) => Select(c, x, y)",
  },
  {
    name = "select-as-logic",
    "Select(c, true, false) => c",
    "Select(c, false, true) => LogicalNot(c)",
    "Select(c, x:bool, false) => LogicalAnd(c, x)",
    "Select(c, true, x:bool) => LogicalOr(c, x)",
    "Select(c, x:bool, c) => LogicalAnd(c, x)",
    "Select(c, c, x:bool) => LogicalOr(c, x)",
    "Select(c, x, LogicalNot(x)) => LogicalEqual(c, x)",
    "Select(c, LogicalNot(x), x) => LogicalNotEqual(c, x)",
  },
  {
    name = "nested-select",
    "Select(c, Select(c, x, y), z) => Select(c, x, z)",
    "Select(c, x, Select(c, y, z)) => Select(c, x, z)",
    "Select(c, s@Select(d, x, y), y) if single_use(s) => Select(LogicalAnd(c, d), x, y)",
    "Select(c, x, s@Select(d, x, y)) if single_use(s) => Select(LogicalOr(c, d), x, y)",
  },
  {
    name = "select-of-equals",
    "Select(IEqual(x, y), x, y) => y",
    "Select(INotEqual(x, y), x, y) => x",
  },
  variants(
    [[op sign read
      IEqual == unsigned; INotEqual ~= unsigned
      ULessThan < unsigned; ULessThanEqual <= unsigned; UGreaterThan > unsigned; UGreaterThanEqual >= unsigned
      SLessThan < signed; SLessThanEqual <= signed; SGreaterThan > signed; SGreaterThanEqual >= signed]],
    {
      name = "compare-selected-constants",
      "$op(Select(c, #a, #b), #k) => Select(c, $read(a) $sign $read(k), $read(b) $sign $read(k))",
    }
  ),
  variants(
    [[op sign; FOrdEqual ==; FUnordNotEqual ~=
      FOrdLessThan <; FOrdLessThanEqual <=; FOrdGreaterThan >; FOrdGreaterThanEqual >=]],
    { name = "compare-selected-floats", "$op(Select(c, #a, #b), #k) => Select(c, a $sign k, b $sign k)" }
  ),
  variants(
    "op sign; FUnordLessThan >=; FUnordLessThanEqual >; FUnordGreaterThan <=; FUnordGreaterThanEqual <",
    { name = "compare-selected-floats", "$op(Select(c, #a, #b), #k) => Select(c, not (a $sign k), not (b $sign k))" }
  ),
  variants(
    [[op sign; FOrdLessThan <; FOrdLessThanEqual <=; FOrdGreaterThan >; FOrdGreaterThanEqual >=]],
    { name = "compare-selected-floats", "$op(#k, Select(c, #a, #b)) => Select(c, k $sign a, k $sign b)" }
  ),
  {
    name = "compare-selected-floats",
    "FOrdNotEqual(Select(c, #a, #b), #k) => Select(c, a < k or a > k, b < k or b > k)",
    "FUnordEqual(Select(c, #a, #b), #k) => Select(c, not (a < k or a > k), not (b < k or b > k))",
  },
  variants("op sign; LogicalEqual ==; LogicalNotEqual ~=; LogicalAnd and; LogicalOr or", {
    name = "logic-on-selected-constants",
    "$op(Select(c, #a, #b), #k) => Select(c, a $sign k, b $sign k)",
  }),
  selects_as_shuffles(),
  variants("op sign; IAdd +; ISub -; IMul *; BitwiseAnd &; BitwiseOr |; BitwiseXor ~; FAdd +; FSub -; FMul *", {
    name = "compute-on-selected-constants",
    "$op(Select(c, #a, #b), #k) => Select(c, a $sign k, b $sign k)",
  }),
  {
    name = "apply-to-selected-constants",
    "ISub(#k, Select(c, #a, #b)) => Select(c, k - a, k - b)",
    "FSub(#k, Select(c, #a, #b)) => Select(c, k - a, k - b)",
    "ShiftLeftLogical(Select(c, #a, #b), #n) if n < width(a) => Select(c, a << n, b << n)",
    "ShiftRightLogical(Select(c, #a, #b), #n) if n < width(a) => Select(c, unsigned(a) >> n, unsigned(b) >> n)",
    "ShiftRightArithmetic(Select(c, #a, #b), #n) if n < width(a) => Select(c, signed(a) >> n, signed(b) >> n)",
    "UDiv(Select(c, #a, #b), #k) => Select(c, unsigned(a) // k, unsigned(b) // k)",
    "UMod(Select(c, #a, #b), #k) => Select(c, unsigned(a) % k, unsigned(b) % k)",
    "SDiv(Select(c, #a, #b), #k) if signed(a) >= 0 and signed(b) >= 0 and k > 0 => Select(c, a // k, b // k)",
    "FDiv(Select(c, #a, #b), #k) => Select(c, a / k, b / k)",
    "SNegate(Select(c, #a, #b)) => Select(c, -a, -b)",
    "FNegate(Select(c, #a, #b)) => Select(c, -a, -b)",
    "Not(Select(c, #a, #b)) => Select(c, ~a, ~b)",
    "SConvert(Select(c, #a, #b)) => Select(c, signed(a), signed(b))",
    "UConvert(Select(c, #a, #b)) => Select(c, unsigned(a), unsigned(b))",
    "ConvertSToF(Select(c, #a, #b)) if abs(signed(a)) <= 2048 and abs(signed(b)) <= 2048"
      .. " => Select(c, signed(a), signed(b))",
    "ConvertUToF(Select(c, #a, #b)) if unsigned(a) <= 2048 and unsigned(b) <= 2048"
      .. " => Select(c, unsigned(a), unsigned(b))",
    "r@Bitcast(Select(c, #a:int, #b)):int if width(r) == width(a) => Select(c, unsigned(a), unsigned(b))",
  },
  variants("op join; BitwiseAnd LogicalAnd; BitwiseOr LogicalOr; BitwiseXor LogicalNotEqual", {
    name = "bits-of-booleans",
    "$op(Select(c, #k, 0), Select(d, k, 0)) => Select($join(c, d), k, 0)",
  }),
  {
    name = "select-as-mask",
    "IMul(x, Select(c, 1, 0)) => Select(c, x, 0)",
    "IMul(x, Select(c, 0, 1)) => Select(c, 0, x)",
    "BitwiseAnd(x, Select(c, -1, 0)) => Select(c, x, 0)",
    "BitwiseAnd(x, Select(c, 0, -1)) => Select(c, 0, x)",
    "BitwiseOr(Select(c, 0, x), Select(c, y, 0)) => Select(c, y, x)",
    "BitwiseXor(Select(c, 0, x), Select(c, y, 0)) => Select(c, y, x)",
    "IAdd(Select(c, 0, x), Select(c, y, 0)) => Select(c, y, x)",
    "IEqual(Select(c, 1, 0), Select(d, 1, 0)) => LogicalEqual(c, d)",
    "INotEqual(Select(c, 1, 0), Select(d, 1, 0)) => LogicalNotEqual(c, d)",
    "Select(INotEqual(r@BitwiseAnd(x, #k), 0), k, 0) if popcount(k) == 1 => r",
  },
  variants("op; SNegate FNegate Not", {
    name = "select-before-negating",
    "Select(c, a@$op(x), b@$op(y)) if single_use(a) and single_use(b) => $op(Select(c, x, y))",
  }),
  variants("op; IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor FAdd FSub FMul", {
    name = "select-the-operand",
    "Select(c, a@$op(x, y), b@$op(x, z)) if single_use(a) and single_use(b) and not constant(x)"
      .. " => $op(x, Select(c, y, z))",
  }),
  variants("op; ISub FSub FDiv", {
    name = "select-the-first-operand",
    "Select(c, a@$op(y, x), b@$op(z, x)) if single_use(a) and single_use(b) and not constant(y)"
      .. " => $op(Select(c, y, z), x)",
  }),
}
