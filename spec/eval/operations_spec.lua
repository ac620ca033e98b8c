-- Values worked out from the specifications. Each row is run in the interpreter, and then folded on constants.
local support = require "spec.support"

local NAN, INF, U = 0 / 0, math.huge, "undefined"
local TRAPS = {}
local MIN32, MAX32, MIN64, MAX64 = -0x80000000, 0x7FFFFFFF, math.mininteger, math.maxinteger
local PAIRS = {
  uu = "%uint %uint",
  ii = "%int %int",
  ULUL = "%ulong %ulong",
  ll = "%long %long",
  ff = "%float %float",
  fi = "%float %int",
}

--- Text that tells -0.0 from 0.0, and no NaN from another.
local function show(value)
  if type(value) ~= "table" then
    return value ~= value and "nan" or math.type(value) == "float" and ("%a"):format(value) or tostring(value)
  end
  local parts = {}
  for i, part in ipairs(value) do
    parts[i] = show(part)
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function single(number) return (("f"):unpack(("f"):pack(number))) end

--- `signature` is "RESULT OPCODE OPERAND...", where a number is a literal operand.
local function build(signature, row)
  local result, op, rest = signature:match "^(%S+) (%S+) (.*)$"
  local params = {}
  local operands = rest:gsub("%a%w*", function(type)
    params[#params + 1] = ("%%p%d:%%%s"):format(#params + 1, type)
    return "%p" .. #params
  end)
  local set, name = op:match "^(%a+)%.(.*)$"
  op = set and ("OpExtInst %%%s %%%s %s"):format(result, set:lower(), name) or ("Op%s %%%s"):format(op, result)
  return (row.kernel and support.kernel or support.func)(("%%r = %s %s \n OpReturnValue %%r"):format(op, operands), {
    params = table.concat(params, " "),
    returns = "%" .. result,
    globals = PAIRS[result] and ("%%%s = OpTypeStruct %s"):format(result, PAIRS[result]),
    decorations = row.decorated and "OpDecorate %r " .. row.decorated,
    version = "1.4",
  })
end

local function fold(m, arguments)
  local i = 0
  for parameter in m:functions()():parameters() do
    i = i + 1
    parameter:replace_uses(m:constant(parameter.type, arguments[i]))
  end
  m:ccp()
  return m:instructions "OpReturnValue"()[1].value
end

--- A row is { signature, arguments, result }. With `disputed`, devices may give another result, so it is not folded.
local function check(rows, kernel)
  for _, row in ipairs(rows) do
    local signature, arguments, expected = table.unpack(row)
    row.kernel = kernel
    it(("%s on %s %s"):format(signature, show(arguments), row.decorated or ""), function()
      local m = build(signature, row)
      if expected == TRAPS then
        support.raises("undefined behaviour", m.execute, m, { arguments = arguments })
      else
        assert.equal(show(expected), show(m:execute({ arguments = arguments }).result))
      end
      if row.folds then expected = row.folds end
      local stays = expected == TRAPS or row.disputed or show(expected):find(U)
      assert.equal(stays and "nil" or show(expected), show(fold(m, arguments)))
    end)
  end
end

describe(
  "integer instructions",
  function()
    check {
      { "char IAdd char char", { 127, 1 }, -128 },
      { "ushort IMul ushort ushort", { 300, 300 }, 24464 },
      { "int SNegate int", { MIN32 }, MIN32 },
      { "int IAdd int int", { MAX32, 1 }, U, decorated = "NoSignedWrap", folds = MIN32 },
      { "int IMul int int", { -65536, 32768 }, MIN32, decorated = "NoSignedWrap" },
      { "uint ISub uint uint", { 0, 1 }, U, decorated = "NoUnsignedWrap", folds = 0xFFFFFFFF },
      { "int SDiv int int", { -7, 2 }, -3 },
      { "int SRem int int", { -7, 2 }, -1 },
      { "int SMod int int", { -7, 2 }, 1 },
      { "int SMod int int", { 7, -2 }, -1 },
      { "ulong UDiv ulong ulong", { -1, 2 }, MAX64 },
      { "uint UMod uint uint", { 1, 0 }, TRAPS },
      { "long SDiv long long", { MIN64, -1 }, TRAPS },
      { "char SRem char char", { -128, -1 }, TRAPS },
      { "short ShiftRightArithmetic short uint", { -32768, 15 }, -1 },
      { "short ShiftRightLogical short uchar", { -32768, 15 }, 1 },
      { "v2uint ShiftLeftLogical v2uint v2uint", { { 1, 1 }, { 31, 32 } }, { 0x80000000, U } },
      { "uu IAddCarry uint uint", { 0xFFFFFFFF, 2 }, { 1, 1 } },
      { "uu ISubBorrow uint uint", { 1, 2 }, { 0xFFFFFFFF, 1 } },
      { "ii SMulExtended int int", { -2, 3 }, { -6, -1 } },
      { "ULUL UMulExtended ulong ulong", { -1, -1 }, { 1, -2 } },
      { "ll SMulExtended long long", { MIN64, MIN64 }, { 0, 1 << 62 } },
      { "uint BitFieldInsert uint uint uint uint", { 0xFFFF, 0x12, 4, 8 }, 0xF12F },
      { "int BitFieldSExtract int uint uint", { 0x80, 4, 4 }, -8 },
      { "uint BitFieldUExtract uint uint uint", { 5, 32, 0 }, 0 },
      { "uint BitFieldUExtract uint uint uint", { 5, 1, 32 }, U },
      { "uint BitReverse uint", { 6 }, 0x60000000 },
      { "uint BitCount ulong", { -1 }, 64 },
      { "bool SLessThan uint uint", { 0xFFFFFFFF, 0 }, true },
      { "bool ULessThan int int", { -1, 0 }, false },
      { "v4int GLSL.FindSMsb v4int", { { 0, -1, -2, 5 } }, { -1, -1, 0, 2 } },
      { "v2int GLSL.FindILsb v2int", { { 0, 24 } }, { -1, 3 } },
      { "int GLSL.SAbs int", { MIN32 }, MIN32 },
      { "int GLSL.SClamp int int int", { -9, -3, 4 }, -3 },
      { "int GLSL.SClamp int int int", { 0, 4, -3 }, U },
      { "int SDot v4char v4char", { { -1, 2, 3, 4 }, { 5, 6, 7, -8 } }, -4 },
      { "int SUDot v2char v2uchar", { { -1, 1 }, { 255, 1 } }, -254 },
      { "int SDotAccSat v2char v2char int", { { 1, 1 }, { 1, 1 }, MAX32 - 1 }, MAX32 },
    }
  end
)

describe("float instructions", function()
  check {
    { "float FAdd float float", { 1, 0x1p-24 }, 1.0 },
    { "float FAdd float float", { 1 + 0x1p-23, 0x1p-24 }, 1 + 0x1p-22 },
    { "half FAdd half half", { 2048, 3 }, 2052.0 },
    { "half FMul half half", { 0x1p-14, 0x1p-10 }, 0x1p-24 },
    { "half FMul half half", { 256, 256 }, INF },
    { "double FDiv double double", { 1, 3 }, 1 / 3 },
    { "float FSub float float", { INF, INF }, NAN },
    { "float FNegate float", { 0.0 }, -0.0 },
    { "float FMod float float", { -7, 2 }, 1.0 },
    { "float FRem float float", { -7, 2 }, -1.0 },
    { "float FMod float float", { 1, 0 }, U },
    -- The formula x - y * floor(x / y) rounds the quotient up to 10, where the exact remainder is almost 0.1.
    { "float FMod float float", { 1, single(0.1) }, 0.0, disputed = true },
    { "float FmaKHR float float float", { 1 + 0x1p-12, 1 + 0x1p-12, -1 }, 0x1p-11 + 0x1p-24 },
    { "float GLSL.Fma float float float", { 1 + 0x1p-12, 1 + 0x1p-12, -1 }, 0x1p-11, disputed = true },
    { "float GLSL.Fma float float float", { 2, 3, 4 }, 10.0 },
    { "float GLSL.FMix float float float", { 1e30, 1, 1 }, 1.0 },
    { "float GLSL.FMin float float", { NAN, 1 }, U },
    { "float GLSL.NMin float float", { NAN, 1 }, 1.0 },
    { "float GLSL.FMax float float", { -0.0, 0.0 }, 0.0, disputed = true },
    { "v2float GLSL.RoundEven v2float", { { 2.5, -0.5 } }, { 2.0, -0.0 } },
    { "float GLSL.Round float", { 2.5 }, 2.0, disputed = true },
    { "float GLSL.Fract float", { -0.25 }, 0.75 },
    { "float GLSL.SmoothStep float float float", { 0, 4, 1 }, 0.15625 },
    { "float GLSL.Sin float", { 1 }, single(0.8414709848078965) },
    { "float GLSL.Pow float float", { -2, 2 }, U },
    { "v2float GLSL.Sqrt v2float", { { 2, -1 } }, { single(2 ^ 0.5), U } },
    { "float GLSL.Ldexp float int", { 3, -2 }, 0.75 },
    { "ff GLSL.ModfStruct float", { -2.5 }, { -0.5, -2.0 } },
    { "fi GLSL.FrexpStruct float", { 12 }, { 0.75, 4 } },
    { "v2bool FOrdNotEqual v2float v2float", { { NAN, 1 }, { 1, 2 } }, { false, true } },
    { "v2bool FUnordLessThan v2float v2float", { { NAN, -0.0 }, { 1, 0 } }, { true, false } },
  }
end)

describe("conversions", function()
  check {
    { "int ConvertFToS float", { -2.9 }, -2 },
    { "uint ConvertFToU float", { -0.5 }, 0 },
    { "int ConvertFToS float", { 0x1p31 }, TRAPS },
    { "uint ConvertFToU float", { NAN }, TRAPS },
    -- Through a double, this would round twice and come out lower.
    { "float ConvertUToF ulong", { (1 << 60) + (1 << 36) + 1 }, 0x1p60 + 0x1p37 },
    { "half FConvert double", { 1 + 0x1p-11 + 0x1p-40 }, 1 + 0x1p-10 },
    { "half FConvert float", { 65520 }, INF },
    { "long SConvert uchar", { 200 }, -56 },
    { "v2float QuantizeToF16 v2float", { { 0x1p-15, -1e9 } }, { 0.0, -INF } },
    { "v2ushort Bitcast uint", { 0x12345678 }, { 0x5678, 0x1234 } },
    { "double Bitcast v2uint", { { 0, 0x3FF00000 } }, 1.0 },
    { "uint GLSL.PackUnorm4x8 v4float", { { 0, 1, 2, 0.2 } }, 0x33FFFF00 },
    { "uint GLSL.PackSnorm2x16 v2float", { { -1, 1 } }, 0x7FFF8001 },
    { "uint GLSL.PackHalf2x16 v2float", { { 1, -2 } }, 0xC0003C00 },
    { "v4float GLSL.UnpackSnorm4x8 uint", { 0x807F0081 }, { -1.0, 0.0, 1.0, -1.0 } },
  }
  check({
    { "half FConvert float", { 1e9 }, 65504.0, decorated = "FPRoundingMode RTZ" },
    { "half FConvert float", { 1e-9 }, 0x1p-24, decorated = "FPRoundingMode RTP" },
    { "float FConvert double", { -1 - 0x1p-40 }, -1 - 0x1p-23, decorated = "FPRoundingMode RTN" },
    { "double ConvertUToF ulong", { -1 }, 0x1p64 - 2048, decorated = "FPRoundingMode RTZ" },
    { "uint ConvertFToU float", { 2.5 }, 3, decorated = "FPRoundingMode RTP" },
    { "v4uchar ConvertFToS v4float", { { 300, -300, NAN, 5 } }, { 127, 128, 0, 5 }, decorated = "SaturatedConversion" },
    { "uchar UConvert uint", { 256 }, 255, decorated = "SaturatedConversion" },
    { "uchar SatConvertSToU uint", { 0xFFFFFFFF }, 0 },
  }, true)
end)

describe("vectors and matrices", function()
  local M, I = { { 1, 2 }, { 3, 4 } }, { 0, 1, 0 }
  check {
    { "float Dot v3float v3float", { { 1, 2, 3 }, { 4, 5, 6 } }, 32.0 },
    { "float Dot v2float v2float", { { -1, 0 }, { 0, -1 } }, -0.0 },
    { "float Dot v3float v3float", { { 1e9, -1e9, 1 }, { 1, 1, 1 } }, 1.0, disputed = true },
    { "float Dot v2float v2float", { { -1, 1 + 0x1p-12 }, { 1, 1 + 0x1p-12 } }, 0x1p-11, disputed = true },
    { "v2float MatrixTimesVector mat2v2float v2float", { M, { 5, 6 } }, { 23.0, 34.0 } },
    { "v2float VectorTimesMatrix v2float mat2v2float", { { 5, 6 }, M }, { 17.0, 39.0 } },
    { "mat2v2float MatrixTimesMatrix mat2v2float mat2v2float", { M, M }, { { 7.0, 10.0 }, { 15.0, 22.0 } } },
    {
      "mat2v3float OuterProduct v3float v2float",
      { { 1, 2, 3 }, { 1, 10 } },
      { { 1.0, 2.0, 3.0 }, { 10.0, 20.0, 30.0 } },
    },
    {
      "mat3v2float Transpose mat2v3float",
      { { { 1, 2, 3 }, { 4, 5, 6 } } },
      { { 1.0, 4.0 }, { 2.0, 5.0 }, { 3.0, 6.0 } },
    },
    { "float GLSL.Determinant mat3v3float", { { { 2, 0, 1 }, { 1, 3, 2 }, { 1, 1, 4 } } }, 18.0 },
    { "mat2v2float GLSL.MatrixInverse mat2v2float", { M }, { { -2.0, 1.0 }, { 1.5, -0.5 } } },
    { "v3float GLSL.Cross v3float v3float", { { 1, 2, 3 }, { 4, 5, 6 } }, { -3.0, 6.0, -3.0 } },
    { "float GLSL.Distance v2float v2float", { { 4, 5 }, { 1, 1 } }, 5.0 },
    { "v3float GLSL.Reflect v3float v3float", { { 1, -1, 2 }, I }, { 1.0, 1.0, 2.0 } },
    { "v3float GLSL.Refract v3float v3float float", { { 1, 0, 0 }, I, 2 }, { 0.0, 0.0, 0.0 } },
    { "v3int VectorShuffle v2int v2int 3 0 2", { { 1, 2 }, { 3, 4 } }, { 4, 1, 3 } },
    { "mat2v2float CompositeInsert float mat2v2float 1 0", { 9, M }, { { 1.0, 2.0 }, { 9.0, 4.0 } } },
    { "v3int CompositeConstruct v2int int", { { 1, 2 }, 3 }, { 1, 2, 3 } },
    { "v2int VectorInsertDynamic v2int int int", { { 1, 2 }, 7, 1 }, { 1, 7 } },
    { "int VectorExtractDynamic v2int int", { { 1, 2 }, 2 }, TRAPS },
    { "v2int Select v2bool v2int v2int", { { true, false }, { 1, 2 }, { 3, 4 } }, { 1, 4 } },
    { "bool All v2bool", { { true, false } }, false },
  }
end)

describe(
  "OpenCL.std",
  function()
    check({
      { "float FMod float float", { 1, single(0.1) }, 1 - 9 * single(0.1) },
      { "uchar OpenCL.s_add_sat uchar uchar", { 100, 100 }, 127 },
      { "uchar OpenCL.s_sub_sat uchar uchar", { 156, 100 }, 128 },
      { "ulong OpenCL.u_mad_sat ulong ulong ulong", { 1 << 32, 1 << 32, 0 }, -1 },
      { "ulong OpenCL.s_mad_sat ulong ulong ulong", { 1 << 62, 2, -5 }, MAX64 - 4 },
      { "uchar OpenCL.s_hadd uchar uchar", { 255, 0 }, 255 },
      { "uint OpenCL.u_rhadd uint uint", { 0xFFFFFFFF, 0xFFFFFFFE }, 0xFFFFFFFF },
      { "uchar OpenCL.s_abs_diff uchar uchar", { 128, 127 }, 255 },
      { "ushort OpenCL.rotate ushort ushort", { 0x8001, 17 }, 3 },
      { "v2uchar OpenCL.clz v2uchar", { { 0, 3 } }, { 8, 6 } },
      { "ushort OpenCL.u_upsample uchar uchar", { 1, 2 }, 258 },
      { "uint OpenCL.u_mul24 uint uint", { 1 << 24, 1 }, 1 << 24, disputed = true },
      { "v2uint OpenCL.select v2uint v2uint v2uint", { { 1, 2 }, { 3, 4 }, { 1, 0x80000000 } }, { 1, 4 } },
      { "uint OpenCL.select uint uint uint", { 1, 3, 1 }, 3 },
      { "v2uint OpenCL.shuffle2 v2uint v2uint v2uint", { { 1, 2 }, { 3, 4 }, { 7, 0 } }, { 4, 1 } },
      { "float OpenCL.round float", { -2.5 }, -3.0 },
      { "float OpenCL.pow float float", { -2, 3 }, -8.0 },
      { "float OpenCL.powr float float", { -2, 3 }, NAN },
      { "double OpenCL.rootn double uint", { -27, 3 }, -3.0 },
      { "v2double OpenCL.sinpi v2double", { { -3, 0.5 } }, { -0.0, 1.0 } },
      { "double OpenCL.cospi double", { 1.5 }, 0.0 },
      { "float OpenCL.lgamma float", { 200 }, single(857.9336698258574) },
      { "half OpenCL.nextafter half half", { 1, 0 }, 1 - 0x1p-11 },
      { "float OpenCL.remainder float float", { 5, 2 }, 1.0 },
      { "float OpenCL.maxmag float float", { -3, 2 }, -3.0 },
      { "float OpenCL.length v2float", { { 0x3p100, 0x4p100 } }, 0x5p100 },
      { "v2float OpenCL.normalize v2float", { { 0, 0 } }, { 0.0, 0.0 } },
    }, true)
  end
)
