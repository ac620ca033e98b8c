/* Outlining: code that is repeated becomes a function. Each round takes repeats greedily, the most gainful first; the
 * next finds what the new functions share, and the repeats that the calls now form. */
#include "passes/calls/calls.h"
#include "passes/calls/extract.h"
#include "support/bits.h"

enum { MAX_ROUNDS = 4 };
/* A call has a price at run time, so it must save this many instructions. */
enum { MIN_GAIN = 2 };
/* Another round follows only one that saved this share of the code. */
enum { WORTHWHILE_SHARE = 16 };

static bool comes_first(const Repeat *a, const Repeat *b) {
  if (a->gain != b->gain) return a->gain > b->gain;
  return a->starts[0] != b->starts[0] ? a->starts[0] < b->starts[0] : a->length > b->length;
}

static void sift_down(RepeatVec *heap, uint32_t at) {
  for (uint32_t child; (child = 2 * at + 1) < heap->count; at = child) {
    child += child + 1 < heap->count && comes_first(&heap->items[child + 1], &heap->items[child]);
    if (!comes_first(&heap->items[child], &heap->items[at])) return;
    Repeat parent = heap->items[at];
    heap->items[at] = heap->items[child];
    heap->items[child] = parent;
  }
}

static void drop_taken_copies(Repeat *repeat, const uint64_t *taken) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < repeat->count; i++) {
    uint32_t at = repeat->starts[i], end = at + repeat->length;
    while (at < end && !bitset_has(taken, at)) at++;
    if (at == end) repeat->starts[kept++] = repeat->starts[i];
  }
  repeat->count = kept;
}

/* Returns the instructions saved. A repeat whose gain has fallen goes back to wait for its turn. */
static int64_t take_repeats(const Sequence *sequence, RepeatVec *heap) {
  Arena *scratch = sequence->scratch;
  Outline outline = {sequence, map_new(scratch), map_new(scratch)};
  uint64_t *taken = bitset_new(scratch, sequence->tokens.count);
  int64_t saved = 0;
  for (uint32_t i = heap->count / 2; i--;) sift_down(heap, i);
  for (; heap->count; sift_down(heap, 0)) {
    Repeat *repeat = heap->items;
    drop_taken_copies(repeat, taken);
    int64_t expected = repeat->gain;
    repeat->gain = repeat->count > 1 ? plan_outline(&outline, repeat) : 0;
    if (repeat->gain >= MIN_GAIN && repeat->gain < expected - expected / 8) continue;
    if (repeat->gain >= MIN_GAIN) {
      apply_outline(&outline);
      saved += repeat->gain;
      for (uint32_t i = 0; i < repeat->count; i++)
        for (uint32_t j = 0; j < repeat->length; j++) bitset_add(taken, repeat->starts[i] + j);
    }
    *repeat = vec_pop(heap);
  }
  return saved;
}

static bool run_round(Module *m) {
  Arena *scratch = scratch_open(m);
  Sequence sequence;
  RepeatVec repeats = {0};
  read_sequence(&sequence, m, scratch);
  find_repeats(&sequence, &repeats);
  int64_t saved = repeats.count ? take_repeats(&sequence, &repeats) : 0;
  scratch_close(scratch);
  return saved * WORTHWHILE_SHARE > sequence.tokens.count;
}

void outline_repeats(Module *m, PassCall *call) {
  (void)call;
  for (uint32_t round = 0; round < MAX_ROUNDS && run_round(m); round++) continue;
}
