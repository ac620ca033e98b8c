/* Scalar replacement of values: aggregates that pass through phis and selects only to be taken apart.
 *
 * A web is a connected set of such phis, selects and inserts. If only members enter and leave it, each member that is
 * read gets a web of its own, where constants and unchanged members are plain to see.
 */
#include "passes/values/fold.h"

enum { LARGEST_WEB = 64, WIDEST_WEB = 16, MOST_ADDED = 2 };

typedef struct Web {
  Module *m;
  Inst *type;
  uint32_t count, width;
  Inst *nodes[LARGEST_WEB];
  uint32_t read[LARGEST_WEB]; /* The members that are needed of each node. */
  uint32_t freed;             /* Instructions that splitting removes. */
} Web;

static bool is_node(const Inst *inst) {
  return !(inst->flags & INST_OPAQUE) && (inst->op == OpPhi || (inst->op == OpCompositeInsert && inst->count == 3) ||
                                          (inst->op == OpSelect && inst_arg(inst, 0)->type->op == OpTypeBool));
}

/* Whether operand `i` is a whole value that the node passes on. */
static bool carries(const Inst *node, uint32_t i) {
  return node->op == OpPhi ? i % 2 == 0 : node->op == OpSelect ? i > 0 : i == 1;
}

static uint32_t place_of(const Web *web, const Inst *inst) {
  uint32_t at = 0;
  while (at < web->count && web->nodes[at] != inst) at++;
  return at;
}

static bool join(Web *web, Inst *node) {
  if (place_of(web, node) < web->count) return true;
  if (web->count == LARGEST_WEB || node->type != web->type) return false;
  web->read[web->count] = 0;
  web->nodes[web->count++] = node;
  web->freed++;
  return true;
}

static bool gather_users(Web *web, uint32_t at) {
  for_each_use(use, web->nodes[at]) {
    Inst *user = use->user;
    if (user->op == OpCompositeExtract && user->count > 1) {
      web->read[at] |= 1U << inst_word(user, 1);
      web->freed += user->count == 2;
    } else if (!is_node(user) || !carries(user, operand_index(use)) || !join(web, user)) {
      return false;
    }
  }
  return true;
}

static bool gather_inputs(Web *web, const Inst *node) {
  for (uint32_t i = 0; i < node->count; i++) {
    Inst *input = inst_arg(node, i);
    if (!carries(node, i) || is_constant(input) || is_undef(input)) continue;
    if (input->op == OpCompositeConstruct && input->count == web->width) web->freed += has_one_use(input);
    else if (!is_node(input) || !join(web, input)) return false;
  }
  return true;
}

/* Returns how many phis and selects the members will need. */
static uint32_t spread_reads(Web *web) {
  uint32_t needed = 0;
  for (bool grew = true; grew;) {
    grew = false;
    needed = 0;
    for (uint32_t at = 0; at < web->count; at++) {
      const Inst *node = web->nodes[at];
      uint32_t read = web->read[at];
      if (node->op == OpCompositeInsert) read &= ~(1U << inst_word(node, 2));
      else needed += (uint32_t)__builtin_popcount(read);
      for (uint32_t i = 0; i < node->count; i++) {
        uint32_t input = carries(node, i) ? place_of(web, inst_arg(node, i)) : web->count;
        if (input == web->count || !(read & ~web->read[input])) continue;
        web->read[input] |= read;
        grew = true;
      }
    }
  }
  return needed;
}

static Inst *member_of(const Web *web, Inst *const *pieces, Inst *value, uint32_t member) {
  for (; value->op == OpCompositeInsert; value = inst_arg(value, 1))
    if (inst_word(value, 2) == member) return inst_arg(value, 0);
  if (value->op == OpCompositeConstruct) return inst_arg(value, member);
  return is_node(value) ? pieces[place_of(web, value)] : constant_member(web->m, value, member);
}

static void split_member(const Web *web, uint32_t member) {
  Module *m = web->m;
  Inst *pieces[LARGEST_WEB] = {0};
  for (uint32_t at = 0; at < web->count; at++) {
    Inst *node = web->nodes[at];
    if (node->op == OpCompositeInsert || !(web->read[at] >> member & 1)) continue;
    pieces[at] = inst_create(m, inst_op(node), type_member(web->type, member), node->operands, node->count);
    pieces[at]->position = node->position;
    inst_insert_before(m, pieces[at], node);
    copy_value_decorations(m, pieces[at], node);
  }
  for (uint32_t at = 0; at < web->count; at++)
    for (uint32_t i = 0; pieces[at] && i < pieces[at]->count; i++)
      if (carries(pieces[at], i))
        inst_set_arg(m, pieces[at], i, member_of(web, pieces, inst_arg(pieces[at], i), member));
  for (uint32_t at = 0; at < web->count; at++) {
    for_each_use(use, web->nodes[at]) {
      Inst *extract = use->user;
      if (extract->op != OpCompositeExtract || inst_word(extract, 1) != member) continue;
      Inst *value = member_of(web, pieces, web->nodes[at], member);
      inst_set_arg(m, extract, 0, value);
      inst_remove_operands(m, extract, 1, 1);
      if (extract->count == 1) inst_rewrite(m, extract, OpCopyObject, extract->operands, 1);
    }
  }
}

static bool members_allow(const Web *web) {
  for (uint32_t i = 0; i < web->width; i++) {
    const Inst *member = type_member(web->type, i);
    /* Before 1.4 a select of vectors needs a condition of vectors. */
    if (member->op == OpTypeVector && web->m->version < SPIRV_VERSION(1, 4))
      for (uint32_t at = 0; at < web->count; at++)
        if (web->nodes[at]->op == OpSelect) return false;
  }
  return type_allows(web->m, web->type, ROLE_CONSTANT);
}

static void try_web(Module *m, Inst *start, NodeMap *seen) {
  Web web;
  web.m = m;
  web.type = start->type;
  web.width = (uint32_t)type_member_count(start->type);
  web.count = web.freed = 0;
  bool closed = join(&web, start);
  for (uint32_t at = 0; closed && at < web.count; at++)
    closed = gather_users(&web, at) && gather_inputs(&web, web.nodes[at]);
  for (uint32_t at = 0; at < web.count; at++) map_add(seen, web.nodes[at]);
  /* Members that never change cost less than they seem to, but a vector's lanes are better left together. */
  uint32_t allowance = start->type->op == OpTypeVector ? 0 : MOST_ADDED + 1;
  if (!closed || spread_reads(&web) >= web.freed + allowance || !members_allow(&web)) return;
  for (uint32_t member = 0; member < web.width; member++) split_member(&web, member);
  for (uint32_t at = 0; at < web.count; at++) inst_remove(m, web.nodes[at]);
}

void split_webs(Module *m, Function *fn) {
  Arena *scratch = NULL;
  NodeMap *seen = NULL;
  for_each_block(block, fn) {
    for_each_phi(phi, block) {
      uint64_t width = type_member_count(phi->type);
      if (!width || width > WIDEST_WEB || !phi->uses) continue;
      if (phi->uses->user->op != OpCompositeExtract && !is_node(phi->uses->user)) continue;
      if (!scratch) seen = map_new(scratch = scratch_open(m));
      if (!map_number(seen, phi) && is_node(phi)) try_web(m, phi, seen);
    }
  }
  if (scratch) scratch_close(scratch);
}
