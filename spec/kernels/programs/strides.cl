// Loops that stride by a size_t and may not be entered, unsigned indices, and values rebuilt from their own parts.
typedef struct { float x, y; } Pair;
typedef struct { Pair low, high; int count; } Range;

kernel void run(global int *ints, global float *floats) {
  int id = get_global_id(0);
  for (uint i = id * 5; i < 64; i += get_global_size(0)) ints[i] += id;
  for (int i = id; i < ints[200] % 40; i += get_global_size(0)) ints[128 + i] ^= i;

  global Range *ranges = (global Range *)floats;
  Range r = ranges[id];
  r.low.y += r.high.x;
  r.high.x = r.low.x * 2;
  ranges[id] = r;

  global float4 *colors = (global float4 *)floats + 32;
  float4 c = colors[id];
  float gray = c.x + c.y + c.z;
  colors[id] = (float4)(gray, gray, gray, c.w);
  colors[id + 16] = (float4)(gray, 1, gray, gray);
}
