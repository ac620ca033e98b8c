// Switches, gotos, an irreducible loop, early returns and short circuits.
enum { PUSH, ADD, MULTIPLY, NEGATE, STOP };

static bool is_prime(uint n) {
  if (n < 2) return false;
  for (uint d = 2; d * d <= n; d++)
    if (n % d == 0) return false;
  return true;
}

static uint interpret(global const int *code, int length) {
  uint stack[8] = {0};
  int top = 0;
  for (int at = 0; at < length; at++) {
    switch ((uint)code[at] % 5) {
    case PUSH: if (top < 7) stack[++top] = code[at]; break;
    case ADD: if (top > 0) { stack[top - 1] += stack[top]; top--; } break;
    case MULTIPLY: stack[top] *= 3; // and on
    case NEGATE: stack[top] = 1 - stack[top]; continue;
    default: if (at > 4 && top > 0 || at > 12) goto done;
    }
  }
done:
  return stack[top];
}

kernel void run(global int *ints, global float *floats) {
  size_t id = get_global_id(0);
  uint n = ints[id] & 255, steps = 0;
  if (n & 1) goto odd;
even:
  if (n < 2 || steps > 40) goto out;
  n /= 2;
  steps++;
  if (!(n & 1)) goto even;
odd:
  n = 3 * n + 1;
  steps++;
  goto even;
out:
  ints[id + 128] = steps + (is_prime(n + id) && !is_prime(steps) ? 1000 : 0);
  ints[id + 192] = interpret(ints + id, 16);
}
