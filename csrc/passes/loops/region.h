/* What the passes that copy loops share: the rounds in which they work, and a loop put into a shape that can be copied.
 *
 * A round plans from one snapshot of the analysis and changes only loops that do not hold each other, inner ones first.
 * So the number of rounds follows the depth of nesting, and not the number of loops.
 */
#pragma once

#include "analysis/induction.h"
#include "passes/pass.h"

/* No loop is copied into more instructions than the first; and once the module would pass the second, than the third.
 */
enum { MAX_LOOP_GROWTH = 1 << 18, LARGE_MODULE = 1 << 20, SMALL_GROWTH = 1 << 10 };

typedef struct Region {
  Module *module;
  Function *fn;
  Arena *scratch;
  NodeMap *copies; /* Empty at first, and the transform's to use. */

  const Loop *loop;
  Block *header, *latch;
  bool declined;     /* It was offered in an earlier round, and nothing within it has changed. */
  uint32_t headroom; /* How many constructs may be put around any block of the function. */
  BlockVec blocks;   /* In reverse postorder, with the continue construct last. */

  /* From survey_loop. */
  uint32_t size;          /* In instructions and labels, debug information aside. */
  uint32_t exit_count;    /* Of edges. */
  uint32_t body_count;    /* The blocks before the continue construct. */
  Block *continue_target; /* NULL in a kernel, and if it is the header. */
  Block *exit;            /* NULL if a kernel's loop has several, or none. */
  bool continues;         /* The body does not simply run into the continue target. */
  bool leaves_switch;     /* A break or continue stands in a switch. */

  /* From open_loop. */
  Block *preheader;

  /* Private. */
  NodeMap *marks, *offered;
  struct Nest *nests;
  InstVec variables;
  bool may_edit, wants_cleanup;
} Region;

typedef struct LoopTransform {
  /* Judges one loop, and returns whether it changed it. It edits nothing before open_loop. */
  bool (*apply)(Region *region, void *context);
  void *context;
  Work cleanup; /* For simplify_flow, after each round that changed something. */
} LoopTransform;

/* Offers each reachable loop with one back edge to `transform`, in rounds, until it takes none. */
void transform_loops(Module *m, Function *fn, const LoopTransform *transform);

/* Whether this round has changed `loop`, or one within it. Loops are offered last to first. */
bool has_changed(const Region *region, const Loop *loop);
/* For a transform that edits without open_loop. If it says no, give up: the loop will be offered again. */
bool begin_editing(Region *region);

/* Fills in the facts above, at the cost of a walk of the loop. False if the loop cannot be copied. */
bool survey_loop(Region *region);
/* Whether that many more instructions stay within the limits above and the module's limit on ids. */
bool has_room(const Region *region, uint64_t growth);

/* Gives a surveyed loop a preheader that only branches to it and an exit that only it branches to, and passes every
 * value that is used outside through a phi there (or, with several exits, through a variable). With `close_body`, the
 * same goes for values that the body hands to the continue construct. False, with nothing changed, if it cannot. */
bool open_loop(Region *region, bool close_body);

/* The block that alone enters `loop` and does nothing else in its branch, or NULL; and the same, made if need be. */
Block *find_preheader(const Loop *loop);
Block *require_preheader(Module *m, const Loop *loop, Arena *scratch);

/* The LoopControl mask; 0 without an OpLoopMerge. */
uint32_t loop_control(const Loop *loop);
/* Whether `block` ends in a choice that a condition makes: OpBranchConditional or OpSwitch. */
static inline bool ends_in_choice(const Block *block) { return successor_count(block) > 1; }
/* Replaces the merge instruction and terminator of `block`, and leaves phis alone. */
Builder clear_terminator(Module *m, Block *block);
/* A value of `type` for a phi's input that nothing reads. */
Inst *make_filler(Module *m, Inst *type);
/* Makes the choice that ends `block` constant: a condition becomes `truth`, and a selector 0. */
void fix_choice(Module *m, Block *block, bool truth);
/* A phi at the end of those in `block`, for values like `value`. */
Inst *add_phi_like(Module *m, Block *block, const Inst *value, uint32_t inputs);
/* A new block with a phi, as yet without inputs, for each of `like`, and no terminator. */
Block *add_block_like(Module *m, Block *like, Block *after);

/* A copy of an opened loop, which nothing enters yet. */
typedef struct LoopCopy {
  Block *preheader, *header, *latch;
  Block *exit; /* Its phis are in the order of the original's, and it has no terminator. NULL as in Region. */
} LoopCopy;

/* Afterwards region->copies maps the loop's blocks and values, and the exit's phis, to the copy's. */
LoopCopy copy_loop(Region *region);
/* Ends the copy's exit in a branch to `to`, whose first phis take those of that exit. */
void join_exit(Module *m, Block *exit, Block *to);
/* Makes the preheader enter `copy`, and gives the loop a new one, which nothing enters yet. */
void enter_copy_first(Region *region, const LoopCopy *copy);
/* Gives the loop a new exit, which branches to the old one, and returns the old one. */
Block *push_exit(Region *region);
