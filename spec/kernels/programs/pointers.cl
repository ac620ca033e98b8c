// Pointer arithmetic, pointers to locals, pointers to pointers, and aliasing.
static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
static void advance(global int **cursor, int by) { *cursor += by; }

int sum_range(const int *first, const int *last) {
  int sum = 0;
  while (first != last) sum += *first++;
  return sum;
}

kernel void run(global int *ints, global float *floats) {
  size_t id = get_global_id(0);
  global int *cursor = ints + 4 * id;
  int low = cursor[0], high = *(cursor + 1);
  if (low > high) swap(&low, &high);
  int *larger = high - low > 100 ? &high : &low;
  *larger += 1;
  int window[4];
  for (int i = 0; i < 4; i++) window[i] = cursor[i];
  advance(&cursor, 128);
  global int *same = ints + 128 + (ints[id] & 0 | 4 * id);
  cursor[0] = low;
  *same += high;
  cursor[1] = cursor[0] + sum_range(window + 1, window + 4);
  ((global char *)cursor)[5] = 7;
  cursor[2] = cursor[1];
}
