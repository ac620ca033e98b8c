// Private arrays with run-time indices, and volatile variables.
static void insert(int *sorted, int count, int value) {
  int at = count;
  for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
  sorted[at] = value;
}

kernel void run(global int *ints, global float *floats) {
  size_t id = get_global_id(0);
  int sorted[9];
  uchar counts[4] = {0};
  volatile int seen = 0;
  for (int i = 0; i < 9; i++) {
    insert(sorted, i, ints[id + i]);
    counts[ints[id + i] & 3]++;
    seen++;
  }
  ints[128 + id] = sorted[4];
  ints[192 + id] = min(counts[0] + counts[3], seen) + abs(sorted[0] / 2);
}
