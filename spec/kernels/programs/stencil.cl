// Index arithmetic, nested loops, a private array with an initializer, and built-in functions.
static int clamp_index(int i, int size) { return i < 0 ? 0 : i >= size ? size - 1 : i; }

kernel void run(global int *ints, global float *floats) {
  const int width = 8;
  int x = get_global_id(0) % width, y = get_global_id(0) / width;
  float weights[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      sum += weights[dy + 1][dx + 1] * floats[clamp_index(y + dy, width) * width + clamp_index(x + dx, width)];
  floats[128 + get_global_id(0)] = fmax(sum / 16, sqrt(4.0f));
  ints[get_global_id(0)] = (int)sum;
}
