// Local memory, barriers and atomics.
#define TILE 4

kernel void run(global int *ints, global float *floats) {
  local float tile[TILE][TILE];
  const size_t row = get_global_id(0) / TILE, column = get_global_id(0) % TILE, lane = get_local_id(0);
  global const float *a = floats, *b = floats + 64;
  float sum = 0;
  for (int block = 0; block < 2; block++) {
    for (size_t i = lane; i < TILE * TILE; i += get_local_size(0)) tile[i / TILE][i % TILE] = b[block * 16 + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum = mad(a[row * 8 + block * TILE + k], tile[k][column], sum);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  floats[128 + row * TILE + column] = sum;
  if (sum > 0 && get_global_id(0) < get_global_size(0)) atomic_add(&ints[255], 1);
}
