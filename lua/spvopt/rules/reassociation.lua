-- Integer regrouping: constants move towards the root, where they meet.
local regroup = require "spvopt.rules.regroup"
local variants = require "spvopt.rules.variants"

local ASSOCIATIVE = "op sign; IAdd +; IMul *; BitwiseAnd &; BitwiseOr |; BitwiseXor ~"

return {
  variants(ASSOCIATIVE, { name = "gather-constants", "$op($op(x, #a), #b) => $op(x, a $sign b)" }),
  {
    name = "gather-differences",
    "IAdd(ISub(x, #a), #b) => IAdd(x, b - a)",
    "IAdd(ISub(#a, x), #b) => ISub(a + b, x)",
    "ISub(IAdd(x, #a), #b) => IAdd(x, a - b)",
    "ISub(#b, IAdd(x, #a)) => ISub(b - a, x)",
    "ISub(ISub(x, #a), #b) => ISub(x, a + b)",
    "ISub(ISub(#a, x), #b) => ISub(a - b, x)",
    "ISub(#b, ISub(x, #a)) => ISub(a + b, x)",
    "ISub(#b, ISub(#a, x)) => IAdd(x, b - a)",
  },
  variants(ASSOCIATIVE, {
    name = "gather-across-terms",
    "$op(p@$op(x, #a), q@$op(y, #b)) if single_use(p) and single_use(q) => $op($op(x, y), a $sign b)",
    "$op(p@$op(q@$op(x, #a), y), #b) if single_use(p) and single_use(q) => $op($op(x, y), a $sign b)",
  }),
  {
    name = "gather-across-differences",
    "IAdd(p@ISub(q@IAdd(x, #a), y), #b) if single_use(p) and single_use(q) => IAdd(ISub(x, y), a + b)",
    "IAdd(p@ISub(x, q@IAdd(y, #a)), #b) if single_use(p) and single_use(q) => IAdd(ISub(x, y), b - a)",
    "IAdd(p@IMul(q@IAdd(x, #a), #k), #b) if single_use(p) and single_use(q) => IAdd(IMul(x, k), a * k + b)",
    "IMul(p@IAdd(q@IMul(x, #a), #b), #k) if single_use(p) and single_use(q) => IAdd(IMul(x, a * k), b * k)",
  },
  variants("op inv plus minus one; IAdd ISub + - 0", regroup { name = "gather-two-sums" }),
  {
    name = "collect-multiples",
    "IAdd(IMul(x, #a), IMul(x, #b)) => IMul(x, a + b)",
    "ISub(IMul(x, #a), IMul(x, #b)) => IMul(x, a - b)",
    "IAdd(p@IMul(x, #a), x) if single_use(p) => IMul(x, a + 1)",
    "ISub(p@IMul(x, #a), x) if single_use(p) => IMul(x, a - 1)",
    "ISub(x, p@IMul(x, #a)) if single_use(p) => IMul(x, 1 - a)",
    "IAdd(p@IAdd(x, x), x) if single_use(p) => IMul(x, 3)",
    "IMul(IAdd(x, x), #a) => IMul(x, 2 * a)",
  },
  variants("op; IAdd ISub", {
    name = "integer-factor",
    "$op(p@IMul(x, y), q@IMul(x, z)) if single_use(p) and single_use(q) => IMul(x, $op(y, z))",
  }),
}
