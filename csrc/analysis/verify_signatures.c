/* The types of results and operands, as a table.
 *
 * A signature has a letter for the result and one for each id operand, and its last letter serves all that remain.
 * An instruction with no signature is only held to having a type.
 */
#include "analysis/verifier.h"

typedef enum Relation {
  ANY_SHAPE,
  LANES_OF_RESULT,
  SIZE_OF_RESULT,
  TYPE_OF_RESULT,
  SIZE_OF_FIRST,
  TYPE_OF_FIRST,
  LANE_OF_RESULT,
  MADE_OF_RESULT,
  UNSIGNED,
  FIXED,
  IMAGE,
  SAMPLED_IMAGE,
} Relation;

typedef struct Letter {
  uint8_t allowed, relation;
  Shape size_mask, size;
  char meaning[56];
} Letter;

#define SHAPE_LANE (SHAPE_BOOL | SHAPE_NUMBER)
/* 0 is any number of lanes, or any width. */
#define SIZE(lanes, width) ((lanes) ? 0xFF00 : 0) | ((width) ? 0xFF0000 : 0), (lanes) << 8 | (width) << 16
#define LETTER(c) [(c) - '.']

/* Beside these, '*' is anything, 'T' a type, and '-' no result. */
static const Letter letters[] = {
    LETTER('.') = {SHAPE_VALUE, ANY_SHAPE, SIZE(0, 0), "a value"},
    LETTER('=') = {SHAPE_VALUE, TYPE_OF_RESULT, SIZE(0, 0), "of the result's type"},
    LETTER('a') = {SHAPE_VALUE, TYPE_OF_FIRST, SIZE(0, 0), "of the first operand's type"},
    LETTER('c') = {SHAPE_VALUE, LANE_OF_RESULT, SIZE(0, 0), "of the result's component type"},
    LETTER('C') = {SHAPE_VALUE, MADE_OF_RESULT, SIZE(0, 0), "made of components of the result's type"},
    LETTER('b') = {SHAPE_BOOL, LANES_OF_RESULT, SIZE(0, 0), "boolean"},
    LETTER('i') = {SHAPE_INT, LANES_OF_RESULT, SIZE(0, 0), "integer"},
    LETTER('f') = {SHAPE_FLOAT, LANES_OF_RESULT, SIZE(0, 0), "floating-point"},
    LETTER('n') = {SHAPE_NUMBER, LANES_OF_RESULT, SIZE(0, 0), "numeric"},
    LETTER('u') = {SHAPE_INT, UNSIGNED, SIZE(0, 0), "an unsigned integer or vector"},
    LETTER('w') = {SHAPE_INT, SIZE_OF_RESULT, SIZE(0, 0), "integer, with the result's width and components"},
    LETTER('W') = {SHAPE_INT, SIZE_OF_FIRST, SIZE(0, 0), "integer, with the first's width and components"},
    LETTER('l') = {SHAPE_LANE, ANY_SHAPE, SIZE(0, 0), "a scalar or vector"},
    LETTER('j') = {SHAPE_INT, ANY_SHAPE, SIZE(0, 0), "integer"},
    LETTER('v') = {SHAPE_FLOAT, ANY_SHAPE, SIZE(0, 0), "floating-point"},
    LETTER('m') = {SHAPE_NUMBER, ANY_SHAPE, SIZE(0, 0), "numeric"},
    LETTER('B') = {SHAPE_BOOL, ANY_SHAPE, SIZE(1, 0), "a boolean scalar"},
    LETTER('I') = {SHAPE_INT, ANY_SHAPE, SIZE(1, 0), "an integer scalar"},
    LETTER('F') = {SHAPE_FLOAT, ANY_SHAPE, SIZE(1, 0), "a floating-point scalar"},
    LETTER('N') = {SHAPE_NUMBER, ANY_SHAPE, SIZE(1, 0), "a numeric scalar"},
    LETTER('K') = {SHAPE_INT, FIXED, SIZE(1, 0), "an integer constant"},
    LETTER('U') = {SHAPE_INT, ANY_SHAPE, SIZE(1, 32), "a 32-bit integer"},
    LETTER('P') = {SHAPE_INT, ANY_SHAPE, SIZE(2, 32), "a vector of two 32-bit integers"},
    LETTER('Q') = {SHAPE_INT, ANY_SHAPE, SIZE(4, 32), "a vector of four 32-bit integers"},
    LETTER('D') = {SHAPE_FLOAT, ANY_SHAPE, SIZE(1, 64), "a 64-bit float"},
    LETTER('2') = {SHAPE_FLOAT, ANY_SHAPE, SIZE(2, 32), "a vector of two 32-bit floats"},
    LETTER('3') = {SHAPE_FLOAT, ANY_SHAPE, SIZE(3, 0), "a vector of three floats"},
    LETTER('4') = {SHAPE_FLOAT, ANY_SHAPE, SIZE(4, 32), "a vector of four 32-bit floats"},
    LETTER('p') = {SHAPE_POINTER, ANY_SHAPE, SIZE(0, 0), "a pointer"},
    LETTER('M') = {SHAPE_OTHER, IMAGE, SIZE(0, 0), "an image"},
    LETTER('S') = {SHAPE_OTHER, SAMPLED_IMAGE, SIZE(0, 0), "a sampled image"},
};

/* clang-format off */
static const char signatures[OPCODE_COUNT][8] = {
  /* Arithmetic. */
  [OpFNegate] = "f=", [OpFAdd] = "f=", [OpFSub] = "f=", [OpFMul] = "f=", [OpFDiv] = "f=", [OpFRem] = "f=",
  [OpFMod] = "f=", [OpFmaKHR] = "f=", [OpQuantizeToF16] = "f=", [OpDPdx] = "f=", [OpDPdy] = "f=", [OpFwidth] = "f=",
  [OpDPdxFine] = "f=", [OpDPdyFine] = "f=", [OpFwidthFine] = "f=", [OpDPdxCoarse] = "f=", [OpDPdyCoarse] = "f=",
  [OpFwidthCoarse] = "f=", [OpSNegate] = "iw", [OpIAdd] = "iw", [OpISub] = "iw", [OpIMul] = "iw", [OpSDiv] = "iw",
  [OpSRem] = "iw", [OpSMod] = "iw", [OpBitwiseOr] = "iw", [OpBitwiseXor] = "iw", [OpBitwiseAnd] = "iw", [OpNot] = "iw",
  [OpUDiv] = "u=", [OpUMod] = "u=", [OpShiftRightLogical] = "iwi", [OpShiftRightArithmetic] = "iwi",
  [OpShiftLeftLogical] = "iwi", [OpBitFieldInsert] = "i==I", [OpBitFieldSExtract] = "i=I", [OpBitFieldUExtract] = "i=I",
  [OpBitReverse] = "i=", [OpBitCount] = "ii", [OpVectorTimesScalar] = "f=c", [OpDot] = "FCa",
  /* Comparisons and logic. */
  [OpIEqual] = "biW", [OpINotEqual] = "biW", [OpUGreaterThan] = "biW", [OpSGreaterThan] = "biW",
  [OpUGreaterThanEqual] = "biW", [OpSGreaterThanEqual] = "biW", [OpULessThan] = "biW", [OpSLessThan] = "biW",
  [OpULessThanEqual] = "biW", [OpSLessThanEqual] = "biW", [OpFOrdEqual] = "bfa", [OpFUnordEqual] = "bfa",
  [OpFOrdNotEqual] = "bfa", [OpFUnordNotEqual] = "bfa", [OpFOrdLessThan] = "bfa", [OpFUnordLessThan] = "bfa",
  [OpFOrdGreaterThan] = "bfa", [OpFUnordGreaterThan] = "bfa", [OpFOrdLessThanEqual] = "bfa",
  [OpFUnordLessThanEqual] = "bfa", [OpFOrdGreaterThanEqual] = "bfa", [OpFUnordGreaterThanEqual] = "bfa",
  [OpLessOrGreater] = "bfa", [OpOrdered] = "bfa", [OpUnordered] = "bfa", [OpIsNan] = "bf", [OpIsInf] = "bf",
  [OpIsFinite] = "bf", [OpIsNormal] = "bf", [OpSignBitSet] = "bf", [OpLogicalEqual] = "b=", [OpLogicalNotEqual] = "b=",
  [OpLogicalOr] = "b=", [OpLogicalAnd] = "b=", [OpLogicalNot] = "b=", [OpAny] = "BC", [OpAll] = "BC",
  [OpPtrEqual] = "Bp", [OpPtrNotEqual] = "Bp", [OpPtrDiff] = "Ip",
  /* Conversions. */
  [OpConvertFToU] = "uf", [OpConvertFToS] = "if", [OpConvertSToF] = "fi", [OpConvertUToF] = "fi", [OpUConvert] = "ui",
  [OpSConvert] = "ii", [OpSatConvertSToU] = "ii", [OpSatConvertUToS] = "ii", [OpFConvert] = "ff",
  [OpConvertPtrToU] = "j.", [OpConvertUToPtr] = ".j", [OpPtrCastToGeneric] = "pp", [OpGenericCastToPtr] = "pp",
  [OpGenericCastToPtrExplicit] = "pp", [OpCopyObject] = ".=", [OpFreezeKHR] = ".=", [OpExpectKHR] = ".=",
  /* Checked further by verify_operation. */
  [OpBitcast] = "..", [OpCopyLogical] = "..", [OpSelect] = "..", [OpVectorShuffle] = "..",
  [OpCompositeConstruct] = "..", [OpCompositeConstructReplicateEXT] = "..", [OpCompositeExtract] = "..",
  [OpTranspose] = "..", [OpVectorTimesMatrix] = "..", [OpMatrixTimesVector] = "..", [OpMatrixTimesMatrix] = "..",
  [OpOuterProduct] = "..", [OpIAddCarry] = "..", [OpISubBorrow] = "..", [OpUMulExtended] = "..",
  [OpSMulExtended] = "..", [OpConstantComposite] = "..", [OpSpecConstantComposite] = "..",
  [OpConstantCompositeReplicateEXT] = "..", [OpSpecConstantCompositeReplicateEXT] = "..", [OpCompositeInsert] = "..=",
  [OpMatrixTimesScalar] = ".=.", [OpVectorExtractDynamic] = ".CI", [OpVectorInsertDynamic] = ".=cI",
  [OpVariable] = "p.", [OpUntypedVariableKHR] = "pT.", [OpLoad] = ".pK", [OpStore] = "-p.K", [OpCopyMemory] = "-ppK",
  [OpCopyMemorySized] = "-ppIK", [OpAccessChain] = "ppI", [OpInBoundsAccessChain] = "ppI", [OpPtrAccessChain] = "ppI",
  [OpInBoundsPtrAccessChain] = "ppI", [OpUntypedAccessChainKHR] = "pTpI", [OpUntypedInBoundsAccessChainKHR] = "pTpI",
  [OpUntypedPtrAccessChainKHR] = "pTpI", [OpUntypedInBoundsPtrAccessChainKHR] = "pTpI", [OpArrayLength] = "Ip",
  [OpUntypedArrayLengthKHR] = "ITp", [OpFunctionCall] = "**.", [OpReturnValue] = "-.", [OpBranchConditional] = "-B*",
  [OpSwitch] = "-I*", [OpPhi] = ".*",
  /* Constants. */
  [OpConstantTrue] = "B", [OpConstantFalse] = "B", [OpSpecConstantTrue] = "B", [OpSpecConstantFalse] = "B",
  [OpConstant] = "N", [OpSpecConstant] = "N", [OpConstantNull] = ".", [OpPoisonKHR] = ".", [OpGraphConstantARM] = ".",
  /* Memory and synchronization. */
  [OpLifetimeStart] = "-p", [OpLifetimeStop] = "-p", [OpControlBarrier] = "-K", [OpMemoryBarrier] = "-K",
  [OpAssumeTrueKHR] = "-B", [OpAtomicLoad] = "npKK", [OpAtomicStore] = "-pKK.", [OpAtomicExchange] = "npKK=",
  [OpAtomicCompareExchange] = "IpKKK=", [OpAtomicCompareExchangeWeak] = "IpKKK=", [OpAtomicIIncrement] = "IpKK=",
  [OpAtomicIDecrement] = "IpKK=", [OpAtomicIAdd] = "IpKK=", [OpAtomicISub] = "IpKK=", [OpAtomicSMin] = "IpKK=",
  [OpAtomicUMin] = "IpKK=", [OpAtomicSMax] = "IpKK=", [OpAtomicUMax] = "IpKK=", [OpAtomicAnd] = "IpKK=",
  [OpAtomicOr] = "IpKK=", [OpAtomicXor] = "IpKK=", [OpAtomicFAddEXT] = "fpKK=", [OpAtomicFMinEXT] = "fpKK=",
  [OpAtomicFMaxEXT] = "fpKK=", [OpAtomicFlagTestAndSet] = "BpKK", [OpAtomicFlagClear] = "-pKK",
  /* Images. */
  [OpSampledImage] = "SM.", [OpImage] = "MS", [OpImageTexelPointer] = "ppjI", [OpImageSampleImplicitLod] = "nSm.",
  [OpImageSampleExplicitLod] = "nSm.", [OpImageSampleProjImplicitLod] = "nSm.", [OpImageSampleProjExplicitLod] = "nSm.",
  [OpImageSampleDrefImplicitLod] = "nSmF.", [OpImageSampleDrefExplicitLod] = "nSmF.",
  [OpImageSampleProjDrefImplicitLod] = "nSmF.", [OpImageSampleProjDrefExplicitLod] = "nSmF.",
  [OpImageDrefGather] = "nSmF.", [OpImageGather] = "nSmI.", [OpImageFetch] = "nMm.", [OpImageRead] = "nMm.",
  [OpImageWrite] = "-Mmm.", [OpImageQuerySizeLod] = "iMI", [OpImageQuerySize] = "iM", [OpImageQueryLevels] = "iM",
  [OpImageQuerySamples] = "iM", [OpImageQueryFormat] = "iM", [OpImageQueryOrder] = "iM", [OpImageQueryLod] = "fSm",
  [OpImageSparseSampleImplicitLod] = ".Sm.", [OpImageSparseSampleExplicitLod] = ".Sm.",
  [OpImageSparseSampleDrefImplicitLod] = ".Sm.", [OpImageSparseSampleDrefExplicitLod] = ".Sm.",
  [OpImageSparseSampleProjImplicitLod] = ".Sm.", [OpImageSparseSampleProjExplicitLod] = ".Sm.",
  [OpImageSparseSampleProjDrefImplicitLod] = ".Sm.", [OpImageSparseSampleProjDrefExplicitLod] = ".Sm.",
  [OpImageSparseGather] = ".Sm.", [OpImageSparseDrefGather] = ".Sm.", [OpImageSparseFetch] = ".Mm.",
  [OpImageSparseRead] = ".Mm.", [OpImageSparseTexelsResident] = "BI",
  /* Groups. */
  [OpGroupNonUniformElect] = "BKB", [OpGroupNonUniformAll] = "BKB", [OpGroupNonUniformAny] = "BKB",
  [OpGroupAll] = "BKB", [OpGroupAny] = "BKB", [OpGroupNonUniformAllEqual] = "BKl", [OpGroupNonUniformBallot] = "QKB",
  [OpGroupNonUniformInverseBallot] = "BKQI", [OpGroupNonUniformBallotBitExtract] = "BKQI",
  [OpGroupNonUniformBallotFindLSB] = "IKQ", [OpGroupNonUniformBallotFindMSB] = "IKQ",
  [OpGroupNonUniformBallotBitCount] = "IKQ", [OpGroupBroadcast] = "lK=j", [OpGroupNonUniformBroadcast] = "lK=j",
  [OpGroupNonUniformBroadcastFirst] = "lK=j", [OpGroupNonUniformShuffle] = "lK=j",
  [OpGroupNonUniformShuffleXor] = "lK=j", [OpGroupNonUniformShuffleUp] = "lK=j",
  [OpGroupNonUniformShuffleDown] = "lK=j", [OpGroupNonUniformQuadBroadcast] = "lK=j",
  [OpGroupNonUniformQuadSwap] = "lK=j", [OpGroupNonUniformRotateKHR] = "lK=j", [OpGroupIAdd] = "iK=j",
  [OpGroupUMin] = "iK=j", [OpGroupSMin] = "iK=j", [OpGroupUMax] = "iK=j", [OpGroupSMax] = "iK=j",
  [OpGroupNonUniformIAdd] = "iK=j", [OpGroupNonUniformIMul] = "iK=j", [OpGroupNonUniformSMin] = "iK=j",
  [OpGroupNonUniformUMin] = "iK=j", [OpGroupNonUniformSMax] = "iK=j", [OpGroupNonUniformUMax] = "iK=j",
  [OpGroupNonUniformBitwiseAnd] = "iK=j", [OpGroupNonUniformBitwiseOr] = "iK=j", [OpGroupNonUniformBitwiseXor] = "iK=j",
  [OpGroupFAdd] = "fK=j", [OpGroupFMin] = "fK=j", [OpGroupFMax] = "fK=j", [OpGroupNonUniformFAdd] = "fK=j",
  [OpGroupNonUniformFMul] = "fK=j", [OpGroupNonUniformFMin] = "fK=j", [OpGroupNonUniformFMax] = "fK=j",
  [OpGroupNonUniformLogicalAnd] = "bK=j", [OpGroupNonUniformLogicalOr] = "bK=j", [OpGroupNonUniformLogicalXor] = "bK=j",
  [OpSDot] = "Ijj", [OpUDot] = "Ijj", [OpSUDot] = "Ijj", [OpSDotAccSat] = "Ijj=", [OpUDotAccSat] = "Ijj=",
  [OpSUDotAccSat] = "Ijj=",
  [OpGroupIMulKHR] = "iK=", [OpGroupFMulKHR] = "fK=", [OpGroupBitwiseAndKHR] = "iK=", [OpGroupBitwiseOrKHR] = "iK=",
  [OpGroupBitwiseXorKHR] = "iK=", [OpGroupLogicalAndKHR] = "bK=", [OpGroupLogicalOrKHR] = "bK=",
  [OpGroupLogicalXorKHR] = "bK=", [OpGroupNonUniformQuadAllKHR] = "BB", [OpGroupNonUniformQuadAnyKHR] = "BB",
  [OpSubgroupAllKHR] = "BB", [OpSubgroupAnyKHR] = "BB", [OpSubgroupAllEqualKHR] = "Bl", [OpSubgroupBallotKHR] = "QB",
  [OpSubgroupFirstInvocationKHR] = "l=", [OpSubgroupReadInvocationKHR] = "l=I", [OpSubgroupShuffleINTEL] = ".=I",
  [OpSubgroupShuffleXorINTEL] = ".=I", [OpGroupAsyncCopy] = ".KppII.",
  /* The other instructions whose operands a pass or the interpreter reads. */
  [OpRawAccessChainNV] = "ppI", [OpCooperativeMatrixLoadKHR] = "mpII.",
  [OpCooperativeMatrixStoreKHR] = "-pmII.", [OpCooperativeMatrixLoadNV] = "mpIB.",
  [OpCooperativeMatrixStoreNV] = "-pmIB.", [OpCooperativeMatrixMulAddKHR] = "mm", [OpCooperativeMatrixLengthKHR] = "IT",
  [OpCooperativeMatrixLengthNV] = "IT", [OpEmitStreamVertex] = "-I", [OpEndStreamPrimitive] = "-I",
  [OpSetMeshOutputsEXT] = "-I", [OpEmitMeshTasksEXT] = "-IIIp", [OpTraceRayKHR] = "-.", [OpExecuteCallableKHR] = "-Ip",
  [OpReportIntersectionKHR] = "BFI", [OpRayQueryInitializeKHR] = "-p.", [OpReadClockKHR] = "jK",
  [OpIsHelperInvocationEXT] = "B", [OpConvertUToAccelerationStructureKHR] = ".j",
  /* Graphs. */
  [OpGraphInputARM] = ".I", [OpGraphSetOutputARM] = "-.I",
  /* GLSL.std.450, but for what is lane-wise on floats. */
  [GLSL_SAbs] = "iw", [GLSL_SSign] = "iw", [GLSL_UMin] = "iw", [GLSL_SMin] = "iw", [GLSL_UMax] = "iw",
  [GLSL_SMax] = "iw", [GLSL_UClamp] = "iw", [GLSL_SClamp] = "iw", [GLSL_IMix] = "iw", [GLSL_FindILsb] = "iw",
  [GLSL_FindSMsb] = "iw", [GLSL_FindUMsb] = "iw", [GLSL_Ldexp] = "f=i", [GLSL_Modf] = "f=p", [GLSL_Frexp] = "f=p",
  [GLSL_ModfStruct] = ".v", [GLSL_FrexpStruct] = ".v", [GLSL_Determinant] = "F.", [GLSL_MatrixInverse] = ".=",
  [GLSL_PackSnorm4x8] = "U4", [GLSL_PackUnorm4x8] = "U4", [GLSL_PackSnorm2x16] = "U2", [GLSL_PackUnorm2x16] = "U2",
  [GLSL_PackHalf2x16] = "U2", [GLSL_PackDouble2x32] = "DP", [GLSL_UnpackSnorm4x8] = "4U", [GLSL_UnpackUnorm4x8] = "4U",
  [GLSL_UnpackSnorm2x16] = "2U", [GLSL_UnpackUnorm2x16] = "2U", [GLSL_UnpackHalf2x16] = "2U",
  [GLSL_UnpackDouble2x32] = "PD", [GLSL_Length] = "FCa", [GLSL_Distance] = "FCa", [GLSL_Cross] = "3=",
  [GLSL_Normalize] = "f=", [GLSL_FaceForward] = "f=", [GLSL_Reflect] = "f=", [GLSL_Refract] = "f==F",
  [GLSL_InterpolateAtCentroid] = "f..", [GLSL_InterpolateAtSample] = "f..", [GLSL_InterpolateAtOffset] = "f..",
  /* OpenCL.std, but for what is lane-wise on one type. */
  [OpenCL_ldexp] = "f=i", [OpenCL_pown] = "f=i", [OpenCL_rootn] = "f=i", [OpenCL_ilogb] = "if", [OpenCL_nan] = "fi",
  [OpenCL_fract] = "f=p", [OpenCL_frexp] = "f=p", [OpenCL_lgamma_r] = "f=p", [OpenCL_modf] = "f=p",
  [OpenCL_sincos] = "f=p", [OpenCL_remquo] = "f==p", [OpenCL_cross] = "f=", [OpenCL_normalize] = "f=",
  [OpenCL_fast_normalize] = "f=", [OpenCL_length] = "FCa", [OpenCL_distance] = "FCa", [OpenCL_fast_length] = "FCa",
  [OpenCL_fast_distance] = "FCa", [OpenCL_u_upsample] = "iia", [OpenCL_s_upsample] = "iia", [OpenCL_bitselect] = "n=",
  [OpenCL_select] = "n==w", [OpenCL_shuffle] = "nmi", [OpenCL_shuffle2] = "nmai", [OpenCL_vloadn] = "nIp",
  [OpenCL_vload_half] = "nIp", [OpenCL_vload_halfn] = "nIp", [OpenCL_vloada_halfn] = "nIp", [OpenCL_vstoren] = "*mIp",
  [OpenCL_vstore_half] = "*mIp", [OpenCL_vstore_half_r] = "*mIp", [OpenCL_vstore_halfn] = "*mIp",
  [OpenCL_vstore_halfn_r] = "*mIp", [OpenCL_vstorea_halfn] = "*mIp", [OpenCL_vstorea_halfn_r] = "*mIp",
  [OpenCL_printf] = "Ip.", [OpenCL_prefetch] = "*pI",
  /* AMD's extensions, which a pass restates. */
  [OpGroupIAddNonUniformAMD] = "iK=", [OpGroupUMinNonUniformAMD] = "iK=", [OpGroupSMinNonUniformAMD] = "iK=",
  [OpGroupUMaxNonUniformAMD] = "iK=", [OpGroupSMaxNonUniformAMD] = "iK=", [OpGroupFAddNonUniformAMD] = "fK=",
  [OpGroupFMinNonUniformAMD] = "fK=", [OpGroupFMaxNonUniformAMD] = "fK=", [AMDBallot_MbcntAMD] = "Uj",
  [AMDBallot_SwizzleInvocationsAMD] = "l=Q", [AMDBallot_SwizzleInvocationsMaskedAMD] = "l=j",
  [AMDBallot_WriteInvocationAMD] = "l==U", [AMDGcn_CubeFaceCoordAMD] = "23", [AMDGcn_CubeFaceIndexAMD] = "F3",
  [AMDGcn_TimeAMD] = "I",
  [AMDMinMax_FMin3AMD] = "f=", [AMDMinMax_FMax3AMD] = "f=", [AMDMinMax_FMid3AMD] = "f=", [AMDMinMax_UMin3AMD] = "iw",
  [AMDMinMax_SMin3AMD] = "iw", [AMDMinMax_UMax3AMD] = "iw", [AMDMinMax_SMax3AMD] = "iw", [AMDMinMax_UMid3AMD] = "iw",
  [AMDMinMax_SMid3AMD] = "iw",
};
/* clang-format on */

static const char *signature_of(Opcode op) {
  if (signatures[op][0]) return signatures[op];
  const OpInfo *info = op_info(op);
  if (op_is(op, TRAIT_LANEWISE)) return info->set == SetOpenCL && op >= OpenCL_s_abs ? "i=" : "f=";
  if (info->set == SetTOSA) return "..";
  return op_is(op, TRAIT_HAS_TYPE) ? "**" : "-*";
}

static bool same_size(Shape a, Shape b) { return shape_lanes(a) == shape_lanes(b) && shape_width(a) == shape_width(b); }

static const Inst *lane_type(const Verifier *v, const Inst *type) {
  return shape_lanes(type_shape(v, type)) == 1 ? type : inst_arg(type, 0);
}

/* `value` is `inst` itself or an operand, and `shape` that of its type. */
static bool is_related(Verifier *v, const Inst *inst, const Inst *value, Shape shape, const Letter *letter) {
  switch ((Relation)letter->relation) {
  case ANY_SHAPE: return true;
  case LANES_OF_RESULT: return shape_lanes(shape) == shape_lanes(type_shape(v, inst->type));
  case SIZE_OF_RESULT: return same_size(shape, type_shape(v, inst->type));
  case SIZE_OF_FIRST: return same_size(shape, type_shape(v, inst_arg(inst, 0)->type));
  case TYPE_OF_RESULT: return value->type == inst->type;
  case TYPE_OF_FIRST: return value->type == inst_arg(inst, 0)->type;
  case LANE_OF_RESULT: return value->type == lane_type(v, inst->type);
  case MADE_OF_RESULT: return lane_type(v, value->type) == inst->type;
  case UNSIGNED: return !type_is_signed(value->type) || tolerate_illegal(v);
  case FIXED: return !value->parent || !v->module->structured || tolerate_illegal(v);
  case IMAGE: return value->type->op == OpTypeImage;
  case SAMPLED_IMAGE: return value->type->op == OpTypeSampledImage;
  }
  return false;
}

static inline bool fits(Verifier *v, const Inst *inst, const Inst *value, Shape shape, const Letter *letter) {
  if (!(shape & letter->allowed) || (shape & letter->size_mask) != letter->size) return false;
  /* Having the result's type settles the commonest relations. */
  return letter->relation == ANY_SHAPE || (letter->relation <= TYPE_OF_RESULT && value->type == inst->type) ||
         is_related(v, inst, value, shape, letter);
}

/* Passes remove imports, uncalled functions and calls without a result, and expect no such use of them. */
static void verify_loose_operand(Verifier *v, const Inst *inst, uint32_t i) {
  const Inst *def = inst_arg(inst, i);
  bool is_unknown = inst->op == OpExtInst || inst->op == OpExtInstWithForwardRefsKHR;
  REQUIRE(v, inst, def->op != OpExtInstImport || (is_unknown && i == 0), "operand %u cannot be an import", i + 1);
  if (is_unknown || inst_is(inst, TRAIT_DEBUG | TRAIT_NON_SEMANTIC)) return;
  if (is_function(def))
    REQUIRE(v, inst, inst_is(inst, TRAIT_GLOBAL) || op_info(inst_op(inst))->effects & EFFECT_OBSERVED,
            "operand %u cannot be a function", i + 1);
  else
    REQUIRE(v, inst, !def->type || def->type->op != OpTypeVoid || def->op == OpAsmINTEL, "operand %u has no value",
            i + 1);
}

static inline void verify_operand(Verifier *v, const Inst *inst, uint32_t i, char code) {
  const Inst *def = inst_arg(inst, i);
  if (code == '*') {
    if (def->op != OpLabel && def->op != OpConstant) verify_loose_operand(v, inst, i);
    return;
  }
  if (code == 'T') {
    REQUIRE(v, inst, type_shape(v, def) & SHAPE_VALUE, "operand %u must be a type", i + 1);
    return;
  }
  const Letter *letter = &letters[code - '.'];
  if (!is_function(def) && fits(v, inst, def, type_shape(v, def->type), letter)) return;
  if (code == '=') verify_operand_type(v, inst, i, inst->type);
  else
    reject(v, inst, "operand %u must be %s%s", i + 1, letter->meaning,
           letter->relation == LANES_OF_RESULT ? ", with as many components as the result" : "");
}

void verify_signature(Verifier *v, const Inst *inst) {
  const char *code = signature_of(inst_op(inst));
  if (inst->type) {
    Shape shape = type_shape(v, inst->type);
    REQUIRE(v, inst, shape & SHAPE_TYPE, "its result type is not a type of this module");
    if (*code != '*')
      REQUIRE(v, inst, fits(v, inst, inst, shape, &letters[*code - '.']), "the result must be %s",
              letters[*code - '.'].meaning);
  }
  for (uint32_t i = 0; i < inst->count; i++) {
    if (!inst_arg(inst, i)) continue;
    code += code[1] != 0;
    if (*code == '=' && inst_arg(inst, i)->type == inst->type && !is_function(inst_arg(inst, i))) continue;
    verify_operand(v, inst, i, *code);
  }
  verify_operation(v, inst);
}
