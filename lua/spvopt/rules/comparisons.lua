-- Comparisons of integers and floats.
local variants = require "spvopt.rules.variants"

local EQUALITY = "op yes no; IEqual true false; INotEqual false true"

local INTEGER_TESTS = [[op mirror inverse itself
  ULessThan UGreaterThan UGreaterThanEqual false; ULessThanEqual UGreaterThanEqual UGreaterThan true
  UGreaterThan ULessThan ULessThanEqual false; UGreaterThanEqual ULessThanEqual ULessThan true
  SLessThan SGreaterThan SGreaterThanEqual false; SLessThanEqual SGreaterThanEqual SGreaterThan true
  SGreaterThan SLessThan SLessThanEqual false; SGreaterThanEqual SLessThanEqual SLessThan true]]

local FLOAT_TESTS = [[op mirror inverse
  Equal Equal NotEqual; NotEqual NotEqual Equal
  LessThan GreaterThan GreaterThanEqual; LessThanEqual GreaterThanEqual GreaterThan
  GreaterThan LessThan LessThanEqual; GreaterThanEqual LessThanEqual LessThan]]

return {
  variants(INTEGER_TESTS, { name = "compare-with-itself", "$op(x, x) => $itself" }),
  variants(EQUALITY, { name = "equal-to-itself", "$op(x, x) => $yes" }),
  variants(INTEGER_TESTS, { name = "constant-on-the-right", "$op(#c, x) if not constant(x) => $mirror(x, c)" }),
  variants(INTEGER_TESTS .. "; IEqual - INotEqual -; INotEqual - IEqual -", {
    name = "invert-comparison",
    "LogicalNot(c@$op(x, y)) if single_use(c) => $inverse(x, y)",
  }),
  variants(EQUALITY, {
    name = "solve-equality",
    "$op(IAdd(x, #a), #b) => $op(x, b - a)",
    "$op(ISub(x, #a), #b) => $op(x, b + a)",
    "$op(ISub(#a, x), #b) => $op(x, a - b)",
    "$op(BitwiseXor(x, #a), #b) => $op(x, a ~ b)",
    "$op(Not(x), #c) => $op(x, ~c)",
    "$op(SNegate(x), #c) => $op(x, -c)",
    "$op(ISub(x, y), 0) => $op(x, y)",
    "$op(BitwiseXor(x, y), 0) => $op(x, y)",
    "$op(IMul(x, #c), 0) if c & 1 == 1 => $op(x, 0)",
    "$op(GLSL.SAbs(x), 0) => $op(x, 0)",
    "$op(BitCount(x), 0) => $op(x, 0)",
  }),
  variants(EQUALITY, {
    name = "cancel-in-equality",
    "$op(IAdd(x, y), x) => $op(y, 0)",
    "$op(ISub(x, y), x) => $op(y, 0)",
    "$op(BitwiseXor(x, y), x) => $op(y, 0)",
    "$op(IAdd(x, y), IAdd(x, z)) => $op(y, z)",
    "$op(BitwiseXor(x, y), BitwiseXor(x, z)) => $op(y, z)",
    "$op(Not(x), Not(y)) => $op(x, y)",
    "$op(SNegate(x), SNegate(y)) => $op(x, y)",
  }),
  variants(EQUALITY, {
    name = "test-bits-in-place",
    "$op(r@SRem(x, #c), 0) if pow2(c) and single_use(r) => $op(BitwiseAnd(x, c - 1), 0)",
    "$op(r@SMod(x, #c), 0) if pow2(c) and single_use(r) => $op(BitwiseAnd(x, c - 1), 0)",
    "$op(r@BitwiseAnd(ShiftRightLogical(x, #n), #m), 0) if n < width(x) and single_use(r)"
      .. " => $op(BitwiseAnd(x, m << n), 0)",
  }),
  {
    name = "equality-as-range",
    "IEqual(ShiftRightLogical(x, #n), 0) if n < width(x) => ULessThan(x, 1 << n)",
    "INotEqual(ShiftRightLogical(x, #n), 0) if n < width(x) => UGreaterThanEqual(x, 1 << n)",
    "IEqual(UDiv(x, y), 0) => ULessThan(x, y)",
    "INotEqual(UDiv(x, y), 0) => UGreaterThanEqual(x, y)",
    "IEqual(BitwiseAnd(x, #m), 0) if pow2(unsigned(-m)) => ULessThan(x, -m)",
    "INotEqual(BitwiseAnd(x, #m), 0) if pow2(unsigned(-m)) => UGreaterThanEqual(x, -m)",
  },
  variants(INTEGER_TESTS, { name = "compare-complements", "$op(Not(x), Not(y)) => $mirror(x, y)" }),
  variants(FLOAT_TESTS, {
    name = "invert-float-comparison",
    "LogicalNot(c@FOrd$op(x, y)) if single_use(c) => FUnord$inverse(x, y)",
    "LogicalNot(c@FUnord$op(x, y)) if single_use(c) => FOrd$inverse(x, y)",
  }),
  variants(FLOAT_TESTS, {
    name = "compare-negations",
    "FOrd$op(FNegate(x), FNegate(y)) => FOrd$mirror(x, y)",
    "FOrd$op(FNegate(x), #c) => FOrd$mirror(x, -c)",
    "FUnord$op(FNegate(x), FNegate(y)) => FUnord$mirror(x, y)",
    "FUnord$op(FNegate(x), #c) => FUnord$mirror(x, -c)",
  }),
  {
    name = "compare-float-with-itself",
    "FOrdLessThan(x, x) => false",
    "FOrdGreaterThan(x, x) => false",
    "FOrdNotEqual(x, x) => false",
    "FUnordEqual(x, x) => true",
    "FUnordLessThanEqual(x, x) => true",
    "FUnordGreaterThanEqual(x, x) => true",
  },
  variants("op; FOrdEqual FOrdNotEqual FUnordEqual FUnordNotEqual", {
    name = "magnitude-is-zero",
    "$op(GLSL.FAbs(x), 0) => $op(x, 0)",
    "$op(OpenCL.fabs(x), 0) => $op(x, 0)",
  }),
  {
    name = "magnitude-is-positive",
    "FOrdGreaterThan(GLSL.FAbs(x), 0) => FOrdNotEqual(x, 0)",
    "FOrdLessThanEqual(GLSL.FAbs(x), 0) => FOrdEqual(x, 0)",
    "FOrdLessThan(GLSL.FAbs(x), #c) if c <= 0 => false",
    "FOrdEqual(GLSL.FAbs(x), inf) => IsInf(x)",
  },
  variants("test; IsNan IsInf", {
    name = "class-ignores-sign",
    "$test(FNegate(x)) => $test(x)",
    "$test(GLSL.FAbs(x)) => $test(x)",
  }),
}
