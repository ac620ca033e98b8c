-- Booleans, and pairs of comparisons that one can stand for.
local variants = require "spvopt.rules.variants"

local DUALS = "op dual keeps absorbs; LogicalAnd LogicalOr true false; LogicalOr LogicalAnd false true"
local EQUALITY = "op other yes no; LogicalEqual LogicalNotEqual true false; LogicalNotEqual LogicalEqual false true"

return {
  { name = "double-negation", "LogicalNot(LogicalNot(x)) => x" },
  variants(DUALS, {
    name = "logical-identity",
    "$op(x, $keeps) => x",
    "$op(x, $absorbs) => $absorbs",
    "$op(x, x) => x",
    "$op(x, LogicalNot(x)) => $absorbs",
  }),
  variants(DUALS, {
    name = "logical-absorption",
    "$op(x, $dual(x, y)) => x",
    "$op(x, r@$op(x, y)) => r",
    "$op(x, $dual(LogicalNot(x), y)) => $op(x, y)",
    "$op(n@LogicalNot(x), $dual(x, y)) => $op(n, y)",
    "$op(LogicalNot(x), $op(x, y)) => $absorbs",
    "$op(x, $op(LogicalNot(x), y)) => $absorbs",
    "$op($dual(x, y), $dual(x, LogicalNot(y))) => x",
  }),
  variants(DUALS, {
    name = "logical-de-morgan",
    "$op(a@LogicalNot(x), b@LogicalNot(y)) if single_use(a) and single_use(b) => LogicalNot($dual(x, y))",
    "LogicalNot(r@$op(LogicalNot(x), y)) if single_use(r) => $dual(x, LogicalNot(y))",
  }),
  variants(DUALS, {
    name = "logical-factor",
    "$op(a@$dual(x, y), b@$dual(x, z)) if single_use(a) and single_use(b) => $dual(x, $op(y, z))",
  }),
  variants(EQUALITY, {
    name = "logical-equality",
    "$op(x, $yes) => x",
    "$op(x, $no) => LogicalNot(x)",
    "$op(x, x) => $yes",
    "$op(LogicalNot(x), y) => $other(x, y)",
    "$op(x, $op(x, y)) => y",
    "LogicalNot($op(x, y)) => $other(x, y)",
  }),
  {
    name = "logical-exclusive-or",
    "LogicalOr(LogicalAnd(x, LogicalNot(y)), LogicalAnd(LogicalNot(x), y)) => LogicalNotEqual(x, y)",
    "LogicalAnd(LogicalOr(x, y), LogicalNot(LogicalAnd(x, y))) => LogicalNotEqual(x, y)",
  },
  variants("op dual join; Any All LogicalOr; All Any LogicalAnd", {
    name = "any-and-all",
    "$op(CompositeConstruct(x:scalar, x)) => x",
    "$op(CompositeConstruct(x:scalar, x, x)) => x",
    "$op(CompositeConstruct(x:scalar, x, x, x)) => x",
    "$op(CompositeConstruct(x:scalar, y:scalar)) => $join(x, y)",
    "LogicalNot($op(LogicalNot(x))) => $dual(x)",
    "$join(CompositeExtract(v:vec2, 0), CompositeExtract(v, 1)) => $op(v)",
    "$join($join(CompositeExtract(v:vec3, 0), CompositeExtract(v, 1)), CompositeExtract(v, 2)) => $op(v)",
    "$join($join($join(CompositeExtract(v:vec4, 0), CompositeExtract(v, 1)), CompositeExtract(v, 2)),"
      .. " CompositeExtract(v, 3)) => $op(v)",
  }),
  variants("s; U S", {
    name = "join-comparisons",
    "LogicalOr($sLessThan(x, y), IEqual(x, y)) => $sLessThanEqual(x, y)",
    "LogicalOr($sGreaterThan(x, y), IEqual(x, y)) => $sGreaterThanEqual(x, y)",
    "LogicalOr($sLessThan(x, y), $sGreaterThan(x, y)) => INotEqual(x, y)",
    "LogicalAnd($sLessThanEqual(x, y), $sGreaterThanEqual(x, y)) => IEqual(x, y)",
    "LogicalAnd($sLessThanEqual(x, y), INotEqual(x, y)) => $sLessThan(x, y)",
    "LogicalAnd($sGreaterThanEqual(x, y), INotEqual(x, y)) => $sGreaterThan(x, y)",
    "LogicalAnd($sLessThan(x, y), $sGreaterThanEqual(x, y)) => false",
    "LogicalOr($sLessThan(x, y), $sGreaterThanEqual(x, y)) => true",
  }),
  variants("op strict loose; ULessThan min max; SLessThan min max; UGreaterThan max min; SGreaterThan max min", {
    name = "two-bounds-on-one-side",
    "LogicalAnd($op(x, #a), $op(x, #b)) => $op(x, $strict(a, b))",
    "LogicalOr($op(x, #a), $op(x, #b)) => $op(x, $loose(a, b))",
  }),
  {
    name = "range-check",
    "LogicalAnd(SGreaterThanEqual(x, 0), SLessThan(x, #n)) if n >= 0 => ULessThan(x, n)",
    "LogicalAnd(SGreaterThanEqual(x, 0), SLessThanEqual(x, #n)) if n >= 0 => ULessThanEqual(x, n)",
    "LogicalOr(SLessThan(x, 0), SGreaterThanEqual(x, #n)) if n >= 0 => UGreaterThanEqual(x, n)",
    "LogicalOr(SLessThan(x, 0), SGreaterThan(x, #n)) if n >= 0 => UGreaterThan(x, n)",
    "LogicalOr(IEqual(x, 0), IEqual(x, 1)) => ULessThan(x, 2)",
    "LogicalAnd(INotEqual(x, 0), INotEqual(x, 1)) => UGreaterThan(x, 1)",
    "LogicalOr(ULessThan(x, #a), IEqual(x, a)) => ULessThanEqual(x, a)",
  },
  variants("s; U S", {
    name = "interval",
    "LogicalAnd(p@$sGreaterThanEqual(x, #a), q@$sLessThan(x, #b)) if a < b and single_use(p) and single_use(q)"
      .. " => ULessThan(ISub(x, a), b - a)",
    "LogicalAnd(p@$sGreaterThanEqual(x, #a), q@$sLessThanEqual(x, #b)) if a < b and single_use(p) and single_use(q)"
      .. " => ULessThanEqual(ISub(x, a), b - a)",
  }),
  {
    name = "two-equalities",
    "LogicalAnd(IEqual(x, #a), IEqual(x, #b)) if a ~= b => false",
    "LogicalOr(INotEqual(x, #a), INotEqual(x, #b)) if a ~= b => true",
    "LogicalAnd(e@IEqual(x, #a), INotEqual(x, #b)) if a ~= b => e",
    "LogicalOr(IEqual(x, #a), n@INotEqual(x, #b)) if a ~= b => n",
    "LogicalAnd(IEqual(x, y), INotEqual(x, y)) => false",
    "LogicalOr(IEqual(x, y), INotEqual(x, y)) => true",
  },
  {
    name = "join-float-comparisons",
    "LogicalOr(FOrdLessThan(x, y), FOrdEqual(x, y)) => FOrdLessThanEqual(x, y)",
    "LogicalOr(FOrdGreaterThan(x, y), FOrdEqual(x, y)) => FOrdGreaterThanEqual(x, y)",
    "LogicalOr(FOrdLessThan(x, y), FOrdGreaterThan(x, y)) => FOrdNotEqual(x, y)",
    "LogicalAnd(FOrdLessThanEqual(x, y), FOrdGreaterThanEqual(x, y)) => FOrdEqual(x, y)",
    "LogicalAnd(FOrdLessThan(x, y), FOrdGreaterThanEqual(x, y)) => false",
    "LogicalAnd(FOrdGreaterThan(x, y), FOrdLessThanEqual(x, y)) => false",
  },
  variants("op join; Any LogicalOr; All LogicalAnd", {
    name = "reduce-once",
    "$join(a@$op(v), b@$op(w)) if single_use(a) and single_use(b) and lanes(v) == lanes(w) => $op($join(v, w))",
  }),
  variants("abs; GLSL.FAbs OpenCL.fabs", {
    name = "symmetric-interval",
    "LogicalAnd(p@FOrdGreaterThan(x, #a), q@FOrdLessThan(x, #b)) if a == -b and single_use(p) and single_use(q)"
      .. " => FOrdLessThan($abs(x), b)",
    "LogicalAnd(p@FOrdGreaterThanEqual(x, #a), q@FOrdLessThanEqual(x, #b)) if a == -b and single_use(p)"
      .. " and single_use(q) => FOrdLessThanEqual($abs(x), b)",
    "LogicalOr(p@FOrdLessThan(x, #a), q@FOrdGreaterThan(x, #b)) if a == -b and single_use(p) and single_use(q)"
      .. " => FOrdGreaterThan($abs(x), b)",
  }),
}
