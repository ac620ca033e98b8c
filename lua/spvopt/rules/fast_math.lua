-- Inexact float rewrites. Each names the freedoms that it needs; `true` is all of them.
local regroup = require "spvopt.rules.regroup"
local variants = require "spvopt.rules.variants"

local ORDINARY = "NotNaN|NotInf|NSZ"
local REGROUP = "AllowReassoc|NSZ"

---@return spvopt.RuleTable
local function dots_with_an_axis()
  local family = { name = "dot-with-an-axis", inexact = ORDINARY }
  for lanes = 2, 4 do
    for lane = 0, lanes - 1 do
      local axis = ("0, "):rep(lane) .. "1" .. (", 0"):rep(lanes - lane - 1)
      family[#family + 1] = ("Dot(v, ConstantComposite(%s)) => CompositeExtract(v, %d)"):format(axis, lane)
    end
  end
  return family
end

return {
  dots_with_an_axis(),
  { name = "add-zero", inexact = "NSZ", "FAdd(x, 0) => x", "FSub(x, -0.0) => x", "FSub(0, x) => FNegate(x)" },
  {
    name = "negate-a-sum",
    inexact = "NSZ",
    "FNegate(FSub(x, y)) => FSub(y, x)",
    "FNegate(FAdd(x, #c)) => FSub(-c, x)",
  },
  {
    name = "multiply-by-zero",
    inexact = ORDINARY,
    "FMul(x, #c) if c == 0 => 0",
    "FDiv(#c, x) if c == 0 => 0",
    "FMod(0, x) => 0",
    "FRem(0, x) => 0",
    "VectorTimesScalar(v, 0) => 0",
    "VectorTimesScalar(0, s) => 0",
    "Dot(v, 0) => 0",
    "MatrixTimesVector(m, 0) => 0",
    "MatrixTimesVector(0, v) => 0",
    "VectorTimesMatrix(0, m) => 0",
    "VectorTimesMatrix(v, 0) => 0",
    "FMul(x, Select(c, 1, 0)) => Select(c, x, 0)",
    "FMul(x, Select(c, 0, 1)) => Select(c, 0, x)",
  },
  variants("fma; GLSL.Fma OpenCL.fma OpenCL.mad FmaKHR", {
    name = "multiply-add-with-zero",
    inexact = ORDINARY,
    "$fma(x, 0, z) => z",
    "$fma(0, y, z) => z",
    "$fma(x, y, 0) => FMul(x, y)",
  }),
  {
    name = "with-itself",
    inexact = "NotNaN|NotInf",
    "FSub(x, x) => 0",
    "FDiv(x, x) => 1",
    "FDiv(x, FNegate(x)) => -1",
    "FDiv(FNegate(x), x) => -1",
  },
  {
    name = "never-nan",
    inexact = "NotNaN",
    "IsNan(x) => false",
    "FOrdEqual(x, x) => true",
    "FUnordNotEqual(x, x) => false",
    "FOrdLessThanEqual(x, x) => true",
    "FOrdGreaterThanEqual(x, x) => true",
    "Select(FOrdLessThan(x, edge), 0, 1) => GLSL.Step(edge, x)",
    "Select(FOrdGreaterThanEqual(x, edge), 1, 0) => GLSL.Step(edge, x)",
  },
  variants("mix; GLSL.FMix OpenCL.mix", {
    name = "trivial-mix",
    inexact = true,
    "$mix(x, y, 0) => x",
    "$mix(x, y, 1) => y",
    "$mix(x, x, t) => x",
    "CompositeExtract($mix(x, y, #t), #i) if lane(t, i) == 0 => CompositeExtract(x, i)",
    "CompositeExtract($mix(x, y, #t), #i) if lane(t, i) == 1 => CompositeExtract(y, i)",
    "$mix(0, y, t) => FMul(y, t)",
    "$mix(x, y, Select(c, 1, 0)) => Select(c, y, x)",
    "FAdd(FMul(x, FSub(1, t)), FMul(y, t)) => $mix(x, y, t)",
    "FAdd(x, FMul(FSub(y, x), t)) => $mix(x, y, t)",
  }),
  variants("min max abs; GLSL.FMin GLSL.FMax GLSL.FAbs; OpenCL.fmin OpenCL.fmax OpenCL.fabs", {
    name = "select-as-float-extreme",
    inexact = "NotNaN|NSZ",
    "Select(FOrdLessThan(x, y), x, y) => $min(x, y)",
    "Select(FOrdLessThanEqual(x, y), x, y) => $min(x, y)",
    "Select(FOrdGreaterThan(x, y), y, x) => $min(x, y)",
    "Select(FOrdGreaterThanEqual(x, y), y, x) => $min(x, y)",
    "Select(FOrdLessThan(x, y), y, x) => $max(x, y)",
    "Select(FOrdLessThanEqual(x, y), y, x) => $max(x, y)",
    "Select(FOrdGreaterThan(x, y), x, y) => $max(x, y)",
    "Select(FOrdGreaterThanEqual(x, y), x, y) => $max(x, y)",
    "Select(FOrdLessThan(x, 0), FNegate(x), x) => $abs(x)",
    "Select(FOrdGreaterThanEqual(x, 0), x, FNegate(x)) => $abs(x)",
    "$max(x, FNegate(x)) => $abs(x)",
    "$max(r@$abs(x), 0) => r",
  }),
  variants(
    [[test mirror always never
      LessThan GreaterThan b<c a>=c; LessThanEqual GreaterThanEqual b<=c a>c
      GreaterThan LessThan a>c b<=c; GreaterThanEqual LessThanEqual a>=c b<c]],
    variants("kind; FOrd FUnord", {
      name = "compare-a-clamp",
      inexact = "NotNaN",
      "$kind$test(GLSL.FClamp(x, #a, #b), #c) if $always => true",
      "$kind$test(GLSL.FClamp(x, #a, #b), #c) if $never => false",
      "$kind$mirror(#c, GLSL.FClamp(x, #a, #b)) if $always => true",
      "$kind$mirror(#c, GLSL.FClamp(x, #a, #b)) if $never => false",
    })
  ),
  {
    name = "float-clamp-from-above",
    inexact = "NotNaN", -- Most devices give the upper bound for a NaN here, and the lower one in a clamp.
    "GLSL.FMax(GLSL.FMin(x, #b), #a) if a < b => GLSL.FClamp(x, a, b)",
    "GLSL.FMax(#a, GLSL.FMin(x, #b)) if a < b => GLSL.FClamp(x, a, b)",
    "GLSL.FMax(#a, GLSL.FMin(#b, x)) if a < b => GLSL.FClamp(x, a, b)",
  },
  { name = "reciprocal", inexact = "AllowRecip", "FDiv(x, #c) if normal(c) and normal(1 / c) => FMul(x, 1 / c)" },
  {
    name = "regroup-sums",
    inexact = REGROUP,
    "FAdd(FAdd(x, #a), #b) => FAdd(x, a + b)",
    "FAdd(FSub(x, #a), #b) => FAdd(x, b - a)",
    "FAdd(FSub(#a, x), #b) => FSub(a + b, x)",
    "FSub(FAdd(x, #a), #b) => FAdd(x, a - b)",
    "FSub(#b, FAdd(x, #a)) => FSub(b - a, x)",
    "FSub(FSub(x, #a), #b) => FSub(x, a + b)",
    "FSub(FSub(#a, x), #b) => FSub(a - b, x)",
    "FSub(#b, FSub(x, #a)) => FSub(a + b, x)",
    "FSub(#b, FSub(#a, x)) => FAdd(x, b - a)",
  },
  {
    name = "regroup-products",
    inexact = REGROUP,
    "FMul(FMul(x, #a), #b) if normal(a * b) => FMul(x, a * b)",
    "FMul(FDiv(#a, x), #b) if normal(a * b) => FDiv(a * b, x)",
    "FMul(VectorTimesScalar(v, #a), #b) if normal(a * b) => FMul(v, a * b)",
    "VectorTimesScalar(FMul(v, #a), #b) if normal(a * b) => FMul(v, a * b)",
    "VectorTimesScalar(VectorTimesScalar(v, #a), #b) if normal(a * b) => VectorTimesScalar(v, a * b)",
    "VectorTimesScalar(VectorTimesScalar(#a, s), #b) if normal(a * b) => VectorTimesScalar(a * b, s)",
    "VectorTimesScalar(#a, FMul(s, #b)) if normal(a * b) => VectorTimesScalar(a * b, s)",
    "FAdd(FMul(x, #a), x) => FMul(x, a + 1)",
    "FAdd(FMul(x, #a), FMul(x, #b)) => FMul(x, a + b)",
  },
  {
    name = "regroup-quotients",
    inexact = "AllowReassoc|AllowRecip|NSZ",
    "FDiv(#b, FMul(x, #a)) if normal(b / a) => FDiv(b / a, x)",
    "FDiv(#b, FDiv(#a, x)) if normal(b / a) => FMul(x, b / a)",
    "FMul(x, r@FDiv(1, y)) if single_use(r) => FDiv(x, y)",
  },
  variants("op inv plus minus one; FAdd FSub + - 0", regroup { name = "regroup-two-sums", inexact = REGROUP }),
  variants(
    "op inv plus minus one; FMul FDiv * / 1",
    regroup({ name = "regroup-two-products", inexact = "AllowReassoc|AllowRecip|NSZ" }, "normal(%s)")
  ),
  {
    name = "float-cancellation",
    inexact = true,
    "FAdd(FSub(x, y), y) => x",
    "FSub(FAdd(x, y), y) => x",
    "FSub(x, FSub(x, y)) => y",
    "FSub(x, FAdd(x, y)) => FNegate(y)",
    "FSub(FSub(x, y), x) => FNegate(y)",
    "FMul(FDiv(x, y), y) => x",
    "FDiv(FMul(x, y), y) => x",
  },
  variants("op; FAdd FSub", {
    name = "float-factor",
    inexact = REGROUP,
    "$op(a@FMul(x, y), b@FMul(x, z)) if single_use(a) and single_use(b) => FMul(x, $op(y, z))",
    "$op(a@FDiv(y, x), b@FDiv(z, x)) if single_use(a) and single_use(b) => FDiv($op(y, z), x)",
    "$op(a@VectorTimesScalar(v, s), b@VectorTimesScalar(w, s)) if single_use(a) and single_use(b)"
      .. " => VectorTimesScalar($op(v, w), s)",
    "$op(a@VectorTimesScalar(v, s), b@VectorTimesScalar(v, t)) if single_use(a) and single_use(b)"
      .. " => VectorTimesScalar(v, $op(s, t))",
  }),
  variants(
    [[pow sqrt rsqrt exp log base
      GLSL.Pow GLSL.Sqrt GLSL.InverseSqrt GLSL.Exp GLSL.Log GLSL.Exp2
      OpenCL.pow OpenCL.sqrt OpenCL.rsqrt OpenCL.exp OpenCL.log OpenCL.exp2]],
    {
      name = "powers-and-roots",
      inexact = true,
      "$pow(x, 0) => 1",
      "$pow(x, 1) => x",
      "$pow(x, 2) => FMul(x, x)",
      "$pow(x, 0.5) => $sqrt(x)",
      "$pow(x, -0.5) => $rsqrt(x)",
      "$pow(x, -1) => FDiv(1, x)",
      "$pow(2, x) => $base(x)",
      "FDiv(1, $sqrt(x)) => $rsqrt(x)",
      "FDiv(1, $rsqrt(x)) => $sqrt(x)",
      "FMul(r@$sqrt(x), r) => x",
      "$exp($log(x)) => x",
      "$log($exp(x)) => x",
      "FMul(a@$exp(x), b@$exp(y)) if single_use(a) and single_use(b) => $exp(FAdd(x, y))",
    }
  ),
  {
    name = "by-definition",
    inexact = true,
    "FSub(x, GLSL.Floor(x)) => GLSL.Fract(x)",
    "FMod(x, 1) => GLSL.Fract(x)",
    "GLSL.Length(x:scalar) => GLSL.FAbs(x)",
    "GLSL.Sqrt(FMul(x, x)) => GLSL.FAbs(x)",
    "FMul(r@GLSL.Length(v:vector), r) => Dot(v, v)",
    "GLSL.Normalize(n@GLSL.Normalize(v)) => n",
    "VectorTimesScalar(v, GLSL.InverseSqrt(Dot(v, v))) => GLSL.Normalize(v)",
    "VectorTimesScalar(v, FDiv(1, GLSL.Length(v))) => GLSL.Normalize(v)",
    "FDiv(v, CompositeConstruct(r@GLSL.Length(v), r, r)) => GLSL.Normalize(v)",
    "GLSL.Exp2(FMul(GLSL.Log2(x), y)) => GLSL.Pow(x, y)",
  },
}
