// Integer mixing with constant tables, narrow types, and a state that is passed by pointer.
constant uint primes[4] = {2654435761u, 2246822519u, 3266489917u, 668265263u};

typedef struct { uint lanes[4]; ulong length; } State;

static uint rotate_left(uint x, int by) { return x << by | x >> (32 - by); }

void absorb(State *state, uint word) {
  uint *lane = &state->lanes[state->length++ & 3];
  *lane = rotate_left(*lane + word * primes[1], 13) * primes[0];
}

static uint finish(const State *state) {
  uint h = (uint)state->length;
  for (int i = 0; i < 4; i++) h += rotate_left(state->lanes[i], 1 + 6 * i);
  h ^= h >> 15;
  return h * primes[2];
}

kernel void run(global int *ints, global float *floats) {
  size_t id = get_global_id(0);
  State state = {{1, 2, 3, 4}, 0};
  for (size_t i = 0; i <= id; i++) absorb(&state, ints[i]);
  uint h = finish(&state);
  uchar low = h;
  short signed_half = h >> 16;
  ushort crc = 0xFFFF ^ low;
  for (char bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xA001 : crc >> 1;
  ints[id + 128] = h + crc + signed_half;
}
