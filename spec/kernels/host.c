/* Runs a program's kernel on fixed data, and prints both buffers. */
#include <stdio.h>

enum { LENGTH = 256, ITEMS = 16 };

void run(int *ints, float *floats);

static size_t item;

size_t current_item(void) { return item; }

int main(void) {
  static _Alignas(128) int ints[LENGTH];
  static _Alignas(128) float floats[LENGTH];
  unsigned state = 1;
  for (int i = 0; i < LENGTH; i++) {
    state = state * 1664525 + 1013904223;
    ints[i] = (int)(state >> 20) - 1000;
    floats[i] = (float)(state >> 8 & 1023) / 128 - 4;
  }
  for (item = 0; item < ITEMS; item++) run(ints, floats);
  for (int i = 0; i < LENGTH; i++) printf("%d: %d %a\n", i, ints[i], floats[i]);
}
