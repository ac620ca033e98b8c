-- What each opcode does beyond computing its result; tools/grammar.lua compiles this into the opcode table.
-- Words are opcodes without "Op", where "*" stands for any run of characters. A later row overrides an earlier one.
-- An opcode that no row names has every effect.

---@class EffectRow
---@field effects string names from `Effect` in csrc/grammar/grammar.h
---@field cost integer rough issue slots; an integer addition costs 1
---@field [1] string opcodes

---@type EffectRow[]
local rows = {
  {
    effects = "",
    cost = 0,
    [[Nop Undef PoisonKHR Type* Constant* SpecConstant* GraphConstantARM String CopyObject CopyLogical FreezeKHR
      Bitcast CompositeExtract CompositeInsert CompositeConstruct CompositeConstructReplicateEXT VectorShuffle Image
      SizeOf CooperativeMatrixLength* ExpectKHR ArithmeticFenceEXT PtrCastToGeneric GenericCastToPtr* ConvertPtrToU
      ConvertUToPtr *AccessChain Untyped*AccessChainKHR RawAccessChainNV UntypedImageTexelPointerEXT]],
  },
  {
    effects = "",
    cost = 1,
    [[SNegate FNegate IAdd FAdd ISub FSub IMul FMul FmaKHR VectorTimesScalar IAddCarry ISubBorrow Shift* Bitwise* Not
      BitField* BitReverse BitCount Any All IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered
      Logical* Select IEqual INotEqual ?GreaterThan* ?LessThan* FOrd* FUnord* ConvertSToF ConvertUToF UConvert SConvert
      FConvert QuantizeToF16 SatConvert* ConvertFToBF16INTEL ConvertBF16ToFINTEL RoundFToTF32INTEL Transpose PtrEqual
      PtrNotEqual PtrDiff GenericPtrMemSemantics ImageSparseTexelsResident BitCastArrayQCOM UCount*ZerosINTEL Abs?SubINTEL
      ?AddSatINTEL ?SubSatINTEL ?Average*INTEL ?Mul32x16INTEL
      GLSL.Round* GLSL.Trunc GLSL.?Abs GLSL.?Sign GLSL.Floor GLSL.Ceil GLSL.Fract GLSL.Radians GLSL.Degrees GLSL.?Min
      GLSL.?Max GLSL.?Clamp GLSL.Step GLSL.Fma GLSL.Find* AMDMinMax.*]],
  },
  {
    effects = "",
    cost = 2,
    [[Dot ?MulExtended ?Dot SUDot *DotAccSat FDot*VALVE GLSL.?Mix GLSL.ModfStruct GLSL.FrexpStruct GLSL.Ldexp GLSL.Pack*
      GLSL.Unpack* GLSL.Cross GLSL.FaceForward GLSL.Reflect AMDGcn.CubeFace* CreateTensor*NV TensorLayout*NV TensorView*NV
      ConvertUToAccelerationStructureKHR ConvertUTo*NV Convert*ToUNV]],
  },
  {
    effects = "",
    cost = 4,
    [[FDiv FRem FMod MatrixTimesScalar VectorTimesMatrix MatrixTimesVector OuterProduct GLSL.Sin GLSL.Cos GLSL.Exp*
      GLSL.Log* GLSL.Sqrt GLSL.InverseSqrt GLSL.Length GLSL.Distance GLSL.Normalize GLSL.SmoothStep OpenCL.*]],
  },
  {
    effects = "",
    cost = 1,
    [[OpenCL.fabs OpenCL.fmin* OpenCL.fmax* OpenCL.fclamp OpenCL.floor OpenCL.ceil OpenCL.trunc OpenCL.rint OpenCL.fma
      OpenCL.mad OpenCL.copysign OpenCL.?_abs OpenCL.?_min OpenCL.?_max OpenCL.?_clamp OpenCL.select OpenCL.bitselect
      OpenCL.clz OpenCL.ctz OpenCL.popcount OpenCL.rotate]],
  },
  {
    effects = "",
    cost = 12,
    [[MatrixTimesMatrix GLSL.Tan GLSL.Asin GLSL.Acos GLSL.Atan* GLSL.Sinh GLSL.Cosh GLSL.Tanh GLSL.Asinh GLSL.Acosh
      GLSL.Pow GLSL.Determinant GLSL.MatrixInverse GLSL.Refract TOSA.* ARMMotion.*]],
  },
  { effects = "UNSAFE", cost = 1, "ConvertFToU ConvertFToS Vector*Dynamic ArrayLength UntypedArrayLengthKHR" },
  { effects = "UNSAFE", cost = 2, "ImageQuery* TensorQuerySizeARM" },
  { effects = "UNSAFE", cost = 8, "UDiv SDiv UMod SRem SMod GLSL.InterpolateAt* AMDVertex.*" },
  -- A sampled image cannot be written while it is bound, so sampling reads nothing that changes.
  {
    effects = "UNSAFE",
    cost = 16,
    "Image*ExplicitLod ImageFetch ImageSparseFetch Image*Gather Fragment*FetchAMD ImageBlockMatch*QCOM",
  },
  {
    effects = "UNSAFE CONVERGENT",
    cost = 16,
    [[Image*ImplicitLod ImageQueryLod ImageSampleWeightedQCOM ImageBoxFilterQCOM ImageSampleFootprintNV
      CooperativeMatrixMulAdd* CooperativeMatrixConvertNV CooperativeMatrixTransposeNV Composite*CoopMatQCOM]],
  },
  { effects = "CONVERGENT", cost = 2, "DPd* Fwidth*" },
  -- Their results depend on which invocations are active, which a demote can change.
  {
    effects = "UNSAFE CONVERGENT VARIES",
    cost = 4,
    [[GroupNonUniform* Subgroup*KHR SubgroupShuffle*INTEL Group*NonUniformAMD GroupAll GroupAny GroupBroadcast Group?Add
      Group?Min Group?Max Group?MulKHR GroupBitwise*KHR GroupLogical*KHR AMDBallot.*]],
  },
  { effects = "VARIES", cost = 1, "IsHelperInvocationEXT ReadClockKHR AMDGcn.TimeAMD" },
  { effects = "BOUND", cost = 0, "SampledImage" },
  -- It reads the handle, which before legalization may be in a local.
  { effects = "READS", cost = 0, "ImageTexelPointer" },
  { effects = "BOUND VARIES", cost = 0, "Phi Variable UntypedVariableKHR FunctionParameter GraphInputARM" },
  { effects = "UNSAFE READS", cost = 4, "Load OpenCL.vload* RayQueryGet* RayQueryIs* HitObjectGet* HitObjectIs*" },
  {
    effects = "UNSAFE READS",
    cost = 16,
    "ImageRead ImageSparseRead *AttachmentReadEXT TensorReadARM CooperativeVectorLoadNV CooperativeVectorMatrixMul*NV",
  },
  {
    effects = "UNSAFE READS CONVERGENT",
    cost = 16,
    "CooperativeMatrixLoadKHR CooperativeMatrixLoadNV Subgroup*BlockReadINTEL",
  },
  {
    effects = "UNSAFE WRITES",
    cost = 4,
    [[Store Lifetime* GLSL.Modf GLSL.Frexp OpenCL.fract OpenCL.frexp OpenCL.lgamma_r OpenCL.modf OpenCL.remquo
      OpenCL.sincos OpenCL.vstore*]],
  },
  { effects = "UNSAFE WRITES", cost = 16, "ImageWrite TensorWriteARM CooperativeVectorStoreNV" },
  { effects = "UNSAFE WRITES CONVERGENT", cost = 16, "CooperativeMatrixStoreKHR CooperativeMatrixStoreNV" },
  {
    effects = "UNSAFE READS WRITES",
    cost = 8,
    [[CopyMemory* RayQueryInitializeKHR RayQueryTerminateKHR RayQueryGenerateIntersectionKHR RayQueryProceedKHR
      RayQueryConfirmIntersectionKHR HitObjectGetAttributes*]],
  },
  { effects = "UNSAFE READS WRITES ORDERS VARIES", cost = 16, "Atomic* MemoryBarrier" },
  { effects = "UNSAFE READS WRITES ORDERS CONVERGENT", cost = 16, "ControlBarrier" },
  {
    effects = "UNSAFE OBSERVED",
    cost = 1,
    "AssumeTrueKHR OpenCL.prefetch DebugPrintf.* DebugBreak.* GraphSetOutputARM",
  },
  { effects = "UNSAFE READS OBSERVED", cost = 16, "OpenCL.printf" },
  { effects = "BOUND OBSERVED", cost = 1, "Branch* Switch Return* Unreachable GraphEndARM" },
  {
    effects = "BOUND OBSERVED",
    cost = 0,
    "LoopMerge SelectionMerge LoopControlINTEL ClspvReflection.* VkspReflection.*",
  },
  { effects = "BOUND", cost = 0, "ShaderDebug.* OpenCLDebug.* DebugInfo.*" },
}

-- Facts that the grammar does not state. The keys are names from `Trait` in csrc/grammar/grammar.h.
---@type table<string, string>
local traits = {
  CONSTANT = "ConstantTrue ConstantFalse Constant ConstantComposite ConstantNull ConstantCompositeReplicateEXT",
  SPEC_CONSTANT = "SpecConstant*",
  GLOBAL = "Type* Constant* SpecConstant* GraphConstantARM Asm*INTEL Alias*DeclINTEL",
  TYPE = "Type*",
  TERMINATOR = [[Branch BranchConditional Switch Kill Return ReturnValue Unreachable TerminateInvocation AbortKHR
    IgnoreIntersectionKHR TerminateRayKHR EmitMeshTasksEXT GraphEndARM]],
  MERGE = "LoopMerge SelectionMerge LoopControlINTEL",
  VARIABLE = "Variable UntypedVariableKHR",
  ACCESS_CHAIN = "AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain",
  ATOMIC = "Atomic*",
  DERIVATIVE = "DPd* Fwidth*",
  IMPLICIT_LOD = "Image*ImplicitLod ImageQueryLod",
  NOTE = "Name MemberName Decorate* MemberDecorate* TypeForwardPointer",
  DECORATION = "Decorate* MemberDecorate*",
  MARK = "Line NoLine *.DebugLine *.DebugNoLine *.DebugScope *.DebugNoScope",
  DEBUG = "ShaderDebug.* OpenCLDebug.* DebugInfo.*",
  COMMUTATIVE = [[IAdd FAdd IMul FMul Dot BitwiseOr BitwiseXor BitwiseAnd LogicalEqual LogicalNotEqual LogicalOr
    LogicalAnd IEqual INotEqual F*rdEqual F*rdNotEqual LessOrGreater Ordered Unordered IAddCarry ?MulExtended
    GLSL.UMin GLSL.UMax GLSL.SMin GLSL.SMax OpenCL.?_min OpenCL.?_max]],
  LANEWISE = [[SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod FmaKHR
    VectorTimesScalar Shift* BitwiseOr BitwiseXor BitwiseAnd Not BitField* BitReverse BitCount IsNan IsInf IsFinite
    IsNormal SignBitSet LessOrGreater Ordered Unordered Logical* Select IEqual INotEqual ?GreaterThan* ?LessThan* FOrd*
    FUnord* ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16 SatConvert*
    CopyObject FreezeKHR DPd* Fwidth* AMDMinMax.*
    GLSL.Round* GLSL.Trunc GLSL.?Abs GLSL.?Sign GLSL.Floor GLSL.Ceil GLSL.Fract GLSL.Radians GLSL.Degrees GLSL.Sin*
    GLSL.Cos* GLSL.Tan* GLSL.Asin* GLSL.Acos* GLSL.Atan* GLSL.Pow GLSL.Exp* GLSL.Log* GLSL.Sqrt GLSL.InverseSqrt
    GLSL.?Min GLSL.?Max GLSL.?Clamp GLSL.?Mix GLSL.Step GLSL.SmoothStep GLSL.Fma GLSL.Ldexp GLSL.Find*
    OpenCL.acos* OpenCL.asin* OpenCL.atan* OpenCL.cbrt OpenCL.ceil OpenCL.copysign OpenCL.cos* OpenCL.erf* OpenCL.exp*
    OpenCL.fabs OpenCL.fdim OpenCL.floor OpenCL.fma* OpenCL.fmin* OpenCL.fmod OpenCL.hypot OpenCL.ilogb OpenCL.ldexp
    OpenCL.lgamma OpenCL.log* OpenCL.mad OpenCL.m??mag OpenCL.nan OpenCL.nextafter OpenCL.pow* OpenCL.remainder
    OpenCL.rint OpenCL.rootn OpenCL.round OpenCL.rsqrt OpenCL.sin OpenCL.sinh OpenCL.sinpi OpenCL.sqrt OpenCL.tan*
    OpenCL.tgamma OpenCL.trunc OpenCL.half_* OpenCL.native_* OpenCL.?_* OpenCL.clz OpenCL.ctz OpenCL.rotate
    OpenCL.popcount OpenCL.fclamp OpenCL.degrees OpenCL.mix OpenCL.radians OpenCL.step OpenCL.smoothstep OpenCL.sign
    OpenCL.bitselect]],
}

-- Opcodes that a pattern above catches by accident.
---@type table<string, string>
local exceptions = { TYPE = "TypeForwardPointer TypeStructContinuedINTEL", GLOBAL = "AsmCallINTEL" }

return { rows = rows, traits = traits, exceptions = exceptions }
