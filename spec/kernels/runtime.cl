// Enough of OpenCL to run the programs on the host: 16 work-groups of one work-item, in turn.
#define BUILTIN __attribute__((overloadable))

size_t current_item(void);

BUILTIN size_t get_global_id(uint axis) { return axis ? 0 : current_item(); }
BUILTIN size_t get_global_size(uint axis) { return axis ? 1 : 16; }
BUILTIN size_t get_local_id(uint axis) { return 0; }
BUILTIN size_t get_local_size(uint axis) { return 1; }
BUILTIN void barrier(uint flags) {}
BUILTIN int atomic_add(volatile global int *p, int by) { return (*p += by) - by; }

BUILTIN uint abs(int a) { return a < 0 ? -a : a; }
BUILTIN float fabs(float x) { return __builtin_fabsf(x); }
BUILTIN float fmax(float a, float b) { return __builtin_fmaxf(a, b); }
BUILTIN float sqrt(float x) { return __builtin_sqrtf(x); }
BUILTIN float exp(float x) { return __builtin_exp(x); }
BUILTIN float log(float x) { return __builtin_log(x); }
BUILTIN float fract(float x, private float *whole) { return x - (*whole = __builtin_floorf(x)); }
BUILTIN float fract(float x, generic float *whole) { return x - (*whole = __builtin_floorf(x)); }

#pragma OPENCL FP_CONTRACT OFF
#define MAD(T) BUILTIN T mad(T a, T b, T c) { return a * b + c; }
MAD(float) MAD(float2) MAD(float3) MAD(float4)

// The optimizer may bring these in.
#define INTEGER_FUNCTIONS(T, UNSIGNED) \
  BUILTIN T max(T a, T b) { return a > b ? a : b; } \
  BUILTIN T min(T a, T b) { return a < b ? a : b; } \
  BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); } \
  BUILTIN T rotate(T x, T by) { return (UNSIGNED)x << by | (UNSIGNED)x >> -by; }
INTEGER_FUNCTIONS(int, uint) INTEGER_FUNCTIONS(uint, uint) INTEGER_FUNCTIONS(long, ulong) INTEGER_FUNCTIONS(ulong, ulong)
