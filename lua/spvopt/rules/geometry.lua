-- Exact rewrites of vector and matrix arithmetic.
local variants = require "spvopt.rules.variants"

return {
  {
    name = "multiply-by-splat",
    "FMul(v, CompositeConstruct(s:scalar, s)) => VectorTimesScalar(v, s)",
    "FMul(v, CompositeConstruct(s:scalar, s, s)) => VectorTimesScalar(v, s)",
    "FMul(v, CompositeConstruct(s:scalar, s, s, s)) => VectorTimesScalar(v, s)",
  },
  {
    name = "scale",
    "VectorTimesScalar(v, 1) => v",
    "VectorTimesScalar(v, -1) => FNegate(v)",
    "VectorTimesScalar(1, s) => s",
    "VectorTimesScalar(FNegate(v), FNegate(s)) => VectorTimesScalar(v, s)",
    "VectorTimesScalar(FNegate(v), #c) => VectorTimesScalar(v, -c)",
    "VectorTimesScalar(#c, FNegate(s)) => VectorTimesScalar(-c, s)",
    "FNegate(VectorTimesScalar(v, #c)) => VectorTimesScalar(v, -c)",
    "FNegate(VectorTimesScalar(#c, s)) => VectorTimesScalar(-c, s)",
    "FAdd(w, m@VectorTimesScalar(n@FNegate(v), s)) if single_use(m) and single_use(n) => FSub(w, VectorTimesScalar(v, s))",
    "FAdd(w, m@VectorTimesScalar(v, n@FNegate(s))) if single_use(m) and single_use(n) => FSub(w, VectorTimesScalar(v, s))",
    "MatrixTimesScalar(m, 1) => m",
  },
  {
    name = "transposition",
    "Transpose(Transpose(m)) => m",
    "MatrixTimesVector(Transpose(m), v) => VectorTimesMatrix(v, m)",
    "VectorTimesMatrix(v, Transpose(m)) => MatrixTimesVector(m, v)",
    "Transpose(r@OuterProduct(v, w)) if single_use(r) => OuterProduct(w, v)",
    "MatrixTimesMatrix(a@Transpose(m), b@Transpose(n)) if single_use(a) and single_use(b)"
      .. " => Transpose(MatrixTimesMatrix(n, m))",
  },
  { name = "negated-dot", "Dot(FNegate(v), FNegate(w)) => Dot(v, w)", "Dot(FNegate(v), #c) => Dot(v, -c)" },
  variants("length distance; GLSL.Length GLSL.Distance; OpenCL.length OpenCL.distance", {
    name = "distance",
    "$length(d@FSub(v, w)) if single_use(d) => $distance(v, w)",
    "$length(FNegate(v)) => $length(v)",
    "$distance(v, 0) => $length(v)",
    "$distance(0, v) => $length(v)",
  }),
  {
    name = "length",
    "GLSL.Sqrt(d@Dot(v, v)) if single_use(d) => GLSL.Length(v)",
    "GLSL.Length(GLSL.FAbs(v)) => GLSL.Length(v)",
  },
}
