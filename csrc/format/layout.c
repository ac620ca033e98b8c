#include "format/layout.h"

#include <string.h>

#include "analysis/flow.h"
#include "format/settle.h"
#include "ir/link.h"
#include "support/bits.h"

typedef enum GlobalState { GLOBAL_NEW, GLOBAL_OPEN, GLOBAL_DONE, GLOBAL_DECLARED = 4 } GlobalState;

typedef struct Planner {
  Module *m;
  Arena *scratch;
  Layout layout;
  InstVec body, names, decorations; /* The body is all from the globals on. */
  NodeMap *states;
  InstVec stack;
  Position position; /* What a reader would have in effect. */
  uint32_t marks_with_result;
  bool has_forward_refs;
} Planner;

/* An instruction that is written but is no node. */
static Inst *stand_in(Planner *p, Opcode op, Inst *type) {
  Inst *inst = NEW(p->scratch, Inst, 1);
  *inst = (Inst){.op = (uint16_t)op, .type = type, .operands = (Operand *)(inst + 1)};
  return inst;
}

static void gather_notes(Planner *p, const Inst *inst) {
  for_each_note(note, inst) {
    if (inst_is(note, TRAIT_DECORATION)) vec_push(p->scratch, &p->decorations, note);
    else if (note->op != OpTypeForwardPointer) vec_push(p->scratch, &p->names, note);
  }
}

static inline void add(Planner *p, InstVec *to, Inst *inst) {
  const OpInfo *info = op_info(inst_op(inst));
  vec_push(p->scratch, to, inst);
  if (info->set != SetCore && !p->layout.imports[info->set])
    p->layout.imports[info->set] = require_import(p->m, (InstSet)info->set);
  if (inst_is(inst, TRAIT_MARK)) {
    p->marks_with_result += info->set != SetCore;
    return;
  }
  if (inst_is(inst, TRAIT_HAS_RESULT)) inst_id(p->m, inst);
  if (inst->extras) gather_notes(p, inst);
}

static void update_mark(Planner *p, Inst **current, Inst *wanted, Opcode ending) {
  if (wanted && inst_removed(wanted)) wanted = NULL;
  Inst *old = *current;
  if (old == wanted) return;
  *current = wanted;
  if (!wanted) add(p, &p->body, stand_in(p, is_debug(old) ? debug_op_like(old, ending) : ending, old->type));
  else if (!old || old->count != wanted->count || !operands_equal(old->operands, wanted->operands, old->count))
    add(p, &p->body, wanted);
}

static void add_position(Planner *p, const Inst *inst, bool in_body) {
  Position wanted = position_of(p->m, inst->position);
  /* No non-semantic instruction may precede a phi or variable. */
  bool leads = inst->op == OpPhi || inst_is(inst, TRAIT_VARIABLE);
  if (in_body && !leads) {
    update_mark(p, &p->position.scope, wanted.scope, ShaderDebug_DebugNoScope);
    update_mark(p, &p->position.debug_line, wanted.debug_line, ShaderDebug_DebugNoLine);
  }
  update_mark(p, &p->position.line, wanted.line, OpNoLine);
}

static GlobalState state_of(const Planner *p, const Inst *inst) {
  return (GlobalState)(map_number(p->states, inst) & ~(uintptr_t)GLOBAL_DECLARED);
}

static void set_state(Planner *p, const Inst *inst, GlobalState state) {
  map_put_number(p->states, inst, (map_number(p->states, inst) & GLOBAL_DECLARED) | state);
}

static uint32_t forward_declarations(const Inst *pointer) {
  uint32_t count = 0;
  for_each_note(note, pointer) count += note->op == OpTypeForwardPointer;
  return count;
}

static void declare_forward(Planner *p, Inst *pointer, uint32_t times) {
  if (map_number(p->states, pointer) & GLOBAL_DECLARED) return;
  map_put_number(p->states, pointer, map_number(p->states, pointer) | GLOBAL_DECLARED);
  Inst *declaration = stand_in(p, OpTypeForwardPointer, NULL);
  declaration->parent = pointer;
  declaration->operands = pointer->operands;
  declaration->count = 1;
  while (times--) vec_push(p->scratch, &p->body, declaration);
}

static bool may_break_cycle(const Planner *p, const Inst *pointer) {
  const Inst *pointee = type_pointee(pointer);
  return pointee && pointee->op == OpTypeStruct && state_of(p, pointee) != GLOBAL_DONE &&
         type_is_physical_pointer(p->m, pointer);
}

static void await(Planner *p, const Inst *user, Inst *needed) {
  GlobalState state = state_of(p, needed);
  if (state == GLOBAL_DONE || needed->parent || inst_section(needed) != SECTION_GLOBALS) return;
  if (user->flags & INST_FORWARD_REFS && (is_debug(needed) || needed->op == OpExtInst)) return;
  if (inst_is(user, TRAIT_TYPE) && type_is_pointer(needed)) {
    uint32_t declarations = forward_declarations(needed);
    if (declarations || may_break_cycle(p, needed)) {
      declare_forward(p, needed, MAX(declarations, 1));
      return;
    }
  }
  if (state == GLOBAL_NEW) vec_push(p->scratch, &p->stack, needed);
}

static void find_forward_refs(Planner *p, const Inst *inst) {
  for_each_arg(arg, inst) {
    if (inst_section(arg) < SECTION_GLOBALS || state_of(p, arg) == GLOBAL_DONE) continue;
    map_add(p->layout.forward_refs, inst);
    p->has_forward_refs = true;
  }
}

static void add_global(Planner *p, Inst *inst) {
  if (type_is_pointer(inst) && first_note(inst) && forward_declarations(inst))
    declare_forward(p, inst, forward_declarations(inst));
  if (is_non_semantic(inst)) find_forward_refs(p, inst);
  if (inst->position || p->position.line) add_position(p, inst, false);
  add(p, &p->body, inst);
  set_state(p, inst, GLOBAL_DONE);
}

/* Adds `root` after all that it needs, so that globals keep their order wherever that is valid. */
static void add_with_operands(Planner *p, Inst *root) {
  vec_push(p->scratch, &p->stack, root);
  while (p->stack.count) {
    Inst *inst = vec_last(&p->stack);
    if (state_of(p, inst) != GLOBAL_NEW) {
      if (state_of(p, inst) == GLOBAL_OPEN) add_global(p, inst);
      p->stack.count--;
      continue;
    }
    set_state(p, inst, GLOBAL_OPEN);
    for_each_note(note, inst)
      for (uint32_t i = 0; note->op == OpDecorateId && i < note->count; i++)
        if (inst_arg(note, i)) await(p, note, inst_arg(note, i));
    for (uint32_t i = inst->count; i-- > 0;)
      if (inst_arg(inst, i)) await(p, inst, inst_arg(inst, i));
    if (inst->type) await(p, inst, inst->type);
  }
}

/* Dominance does not bind dead blocks, so one may use a value that the order of flow puts later. */
static bool dead_code_looks_ahead(const Flow *flow) {
  for (uint32_t i = 0; flow->preorder.count < flow->order.count && i < flow->order.count; i++) {
    if (is_reachable(flow->order.items[i])) continue;
    for_each_inst(inst, flow->order.items[i])
      for_each_arg(arg, inst)
        if (inst->op != OpPhi && !is_debug(inst) && inst_block(arg) && inst_block(arg)->flow->number > i) return true;
  }
  return false;
}

static void sort_blocks(Planner *p, Function *fn) {
  const Flow *flow = require_flow(p->m, fn);
  BlockVec last = {0};
  if (dead_code_looks_ahead(flow))
    for_each_block(block, fn)
      if (!is_reachable(block)) vec_push(p->scratch, &last, block);
  fn->blocks = (InstList){0};
  for (uint32_t i = 0; i < flow->order.count; i++)
    if (!last.count || is_reachable(flow->order.items[i]))
      list_insert(&fn->blocks, &flow->order.items[i]->inst, &fn->inst, NULL);
  for (uint32_t i = 0; i < last.count; i++) list_insert(&fn->blocks, &last.items[i]->inst, &fn->inst, NULL);
  fn->needs_ordering = false;
}

static void add_block_body(Planner *p, const Block *block) {
  bool has_positions = p->m->positions.count > 0;
  for (Inst *inst = block->body.first; inst; inst = inst->next) {
    /* Nothing may separate a merge instruction from its branch, so it takes the branch's position. */
    if (has_positions && !(inst->prev && inst_is(inst->prev, TRAIT_MERGE)))
      add_position(p, inst_is(inst, TRAIT_MERGE) && inst->next ? inst->next : inst, true);
    add(p, &p->body, inst);
  }
  p->position = (Position){0};
}

static void add_function_body(Planner *p, Function *fn) {
  if (fn->needs_ordering && entry_block(fn)) sort_blocks(p, fn);
  add_position(p, &fn->inst, false);
  add(p, &p->body, &fn->inst);
  set_state(p, &fn->inst, GLOBAL_DONE);
  for_each_parameter(parameter, fn) {
    add_position(p, parameter, false);
    add(p, &p->body, parameter);
  }
  for_each_block(block, fn) {
    if (fn->inst.op == OpFunction) add(p, &p->body, &block->inst);
    add_block_body(p, block);
  }
  if (fn->inst.op == OpFunction) add(p, &p->body, stand_in(p, OpFunctionEnd, NULL));
  p->position = (Position){0};
}

static void plan_body(Planner *p) {
  Module *m = p->m;
  for_each_global(inst, m)
    if (state_of(p, inst) == GLOBAL_NEW) add_with_operands(p, inst);
  for_each_function(fn, m)
    if (!entry_block(fn)) add_function_body(p, fn);
  for_each_function(fn, m)
    if (entry_block(fn) && fn->inst.op == OpFunction) add_function_body(p, fn);
  for_each_in_section(inst, m, SECTION_TRAILER) add_global(p, inst);
  for_each_entry_point(entry, m)
    if (entry->op == OpGraphEntryPointARM) add(p, &p->body, entry);
  for_each_function(fn, m)
    if (fn->inst.op == OpGraphARM) add_function_body(p, fn);
}

static void append_all(Planner *p, const InstVec *insts) {
  InstVec *all = &p->layout.insts;
  vec_reserve(p->scratch, all, (size_t)all->count + insts->count);
  if (insts->count) memcpy(all->items + all->count, insts->items, insts->count * sizeof(Inst *));
  all->count += insts->count;
}

/* Marks take the lowest free ids, so that writing does not raise the bound time after time. */
static void choose_mark_ids(Planner *p) {
  Layout *layout = &p->layout;
  uint32_t limit = layout->insts.count + 1;
  uint64_t *taken = bitset_new(p->scratch, limit);
  for (uint32_t i = 0; i < layout->insts.count; i++)
    if (layout->insts.items[i]->id < limit) bitset_add(taken, layout->insts.items[i]->id);
  for (uint32_t id = 1; layout->mark_ids.count < p->marks_with_result; id++)
    if (!bitset_has(taken, id)) vec_push(p->scratch, &layout->mark_ids, id);
  layout->bound = MAX(layout->bound, vec_last(&layout->mark_ids) + 1);
}

static Layout plan(Module *m, Arena *scratch) {
  settle_module(m);
  Planner p = {.m = m, .scratch = scratch, .states = map_new(scratch), .layout.forward_refs = map_new(scratch)};
  vec_reserve(scratch, &p.body, m->code_made - m->code_removed);
  plan_body(&p);
  if (p.has_forward_refs) add_extension(m, "SPV_KHR_relaxed_extended_instruction");
  for (int section = 0; section <= SECTION_SOURCES; section++)
    for_each_in_section(inst, m, section)
      if (inst->op != OpGraphEntryPointARM) add(&p, &p.layout.insts, inst);
  append_all(&p, &p.names);
  for_each_in_section(inst, m, SECTION_PROCESSES) add(&p, &p.layout.insts, inst);
  append_all(&p, &p.decorations);
  append_all(&p, &p.body);
  p.layout.bound = m->bound;
  if (p.marks_with_result) choose_mark_ids(&p);
  return p.layout;
}

Inst *layout_import(const Layout *layout, const Inst *inst) {
  Inst *twin = inst->extras ? inst->extras->import : NULL;
  return twin && !inst_removed(twin) ? twin : layout->imports[op_info(inst_op(inst))->set];
}

typedef struct Numbering {
  NodeMap *seen;
  uint32_t next;
  bool changed;
} Numbering;

static void mention(Numbering *n, Inst *inst) {
  if (!inst || !map_add(n->seen, inst)) return;
  n->changed |= inst->id != n->next;
  inst->id = n->next++;
}

void compact_ids(Module *m) {
  Arena *scratch = scratch_open(m);
  Layout layout = plan(m, scratch);
  Numbering n = {map_new(scratch), 1};
  for (uint32_t i = 0; i < layout.insts.count; i++) {
    Inst *inst = layout.insts.items[i];
    mention(&n, inst_is(inst, TRAIT_NOTE) ? inst->parent : inst->type);
    /* The gap left for a mark is the id that it gets when it is written. */
    if (inst_is(inst, TRAIT_MARK)) n.next += inst_is(inst, TRAIT_HAS_RESULT);
    else if (inst_is(inst, TRAIT_HAS_RESULT)) mention(&n, inst);
    if (op_info(inst_op(inst))->set != SetCore) mention(&n, layout_import(&layout, inst));
    for_each_arg(arg, inst) mention(&n, arg);
  }
  if (n.changed || m->bound != n.next) m->edits++;
  m->bound = n.next;
  scratch_close(scratch);
}

Layout layout_module(Module *m, Arena *scratch) {
  Layout layout = plan(m, scratch);
  if (layout.bound <= m->options.id_limit) return layout;
  compact_ids(m);
  if (m->bound > m->options.id_limit)
    fail(&m->errors, "the module needs %u ids, past the limit of %u (see --max-id-bound)", m->bound,
         m->options.id_limit);
  return plan(m, scratch);
}
