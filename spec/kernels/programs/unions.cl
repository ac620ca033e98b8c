// Memory that is read as another type than it was written.
typedef union { float f; uint u; uchar bytes[4]; ushort halves[2]; } Word;

static uint bits_of(float f) { return *(uint *)&f; }

static float rough_inverse_root(float x) {
  Word w;
  w.f = x;
  w.u = 0x5f3759df - (w.u >> 1);
  return w.f * (1.5f - 0.5f * x * w.f * w.f);
}

kernel void run(global int *ints, global float *floats) {
  size_t id = get_global_id(0);
  Word w = {.u = ints[id]};
  uchar first = w.bytes[0];
  w.bytes[0] = w.bytes[3];
  w.bytes[3] = first;
  ints[id + 64] = w.u + w.halves[1];
  ints[id + 128] = bits_of(floats[id]) ^ as_uint(floats[id + 1]);
  floats[id + 64] = rough_inverse_root(fabs(floats[id]) + 1);
  long wide = (long)ints[id] * ints[id + 1];
  ints[id + 192] = ((int *)&wide)[1];
}
