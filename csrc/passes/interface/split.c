/* Splitting a global variable into a variable per element: arrays and structs of resources by binding, and array and
 * matrix inputs and outputs by location.
 *
 * A variable is a tree of parts, made only as they are reached, since a descriptor array can be huge. One walk of its
 * uses runs twice: first to refuse what cannot be followed, then to rewrite.
 */
#include "passes/interface/indices.h"
#include "passes/interface/interface.h"
#include "passes/interface/variables.h"
#include "support/text.h"

typedef enum Splits { SPLITS_ARRAYS = 1, SPLITS_STRUCTS = 2, SPLITS_LOCATIONS = 4 } Splits;

/* The most variables that one may be split into where all of them are needed: an entry point can list no more. */
enum { MAX_PIECES = 65000 };

typedef struct Part {
  struct Part *parent;
  Inst *type;
  Inst *variable;       /* For a leaf, once it is needed. */
  uint32_t index, slot; /* In its parent; and its binding or location. */
  uint32_t serial;
  bool leaf;
} Part;

/* A pointer to a part that is no leaf, or a value loaded from one. */
typedef struct View {
  Inst *inst;
  Part *part;
  Inst *load;   /* The load that it came through, if it is a value. */
  Inst *vertex; /* The per-vertex index, once a chain has given it. */
} View;

typedef struct Split {
  Module *m;
  Arena *scratch;
  uint32_t splits;
  NodeMap *sizes;
  DynamicIndices dynamic;
  bool rewriting;
  Table parts;
  /* Of the variable at hand. */
  Inst *variable;
  Inst *vertices; /* Its per-vertex array type, or NULL. */
  InstVec pieces, users;
  VEC(View) views;
  VEC(Operand) operands;
} Split;

static uint32_t slot_decoration(const Split *s) {
  return s->splits & SPLITS_LOCATIONS ? DecorationLocation : DecorationBinding;
}

static uint64_t slots_of(Split *s, Inst *type) {
  return (s->splits & SPLITS_LOCATIONS ? location_count : binding_count)(s->m, s->sizes, type);
}

static bool is_split(const Split *s, Inst *type) {
  if (s->splits & SPLITS_LOCATIONS) return is_fixed_array(type) || type->op == OpTypeMatrix;
  if (s->splits & SPLITS_ARRAYS && is_fixed_array(type)) return true;
  while (is_fixed_array(type)) type = inst_arg(type, 0);
  return s->splits & SPLITS_STRUCTS && is_resource_struct(type);
}

static _Noreturn void refuse(Split *s, const char *reason, const char *detail) {
  fail(&s->m->errors, "%s cannot be split: %s%s", message_name(s->m, s->variable), reason, detail);
}

static Part *child_of(Split *s, Part *parent, uint32_t index) {
  uint64_t key = (uint64_t)parent->serial << 32 | index;
  Part *part = table_get(&s->parts, key);
  if (part) return part;
  Inst *type = type_member(parent->type, index);
  uint64_t slot = parent->slot;
  if (parent->type->op != OpTypeStruct) slot += index * slots_of(s, type);
  else
    for (uint32_t i = 0; i < index; i++) slot += slots_of(s, inst_arg(parent->type, i));
  part = NEW(s->scratch, Part, 1);
  *part = (Part){parent, type, NULL, index, (uint32_t)slot, s->parts.count + 1, !is_split(s, type)};
  table_put(s->scratch, &s->parts, key, part);
  return part;
}

/* Gives `piece` what the levels from the variable down to `part` say of it. Returns that part of the initializer. */
static Inst *inherit(Split *s, Inst *piece, const Part *part, Text *name) {
  if (!part->parent) return variable_initializer(s->variable);
  Inst *initializer = inherit(s, piece, part->parent, name);
  const Inst *outer = part->parent->type;
  const char *member = outer->op == OpTypeStruct ? inst_name(outer, part->index) : NULL;
  if (member) text_format(name, ".%s", member);
  else text_format(name, outer->op == OpTypeStruct ? ".%u" : "[%u]", part->index);
  for_each_note(note, outer)
    if (inst_is(note, TRAIT_DECORATION) && note_member(note) == part->index)
      decorate(s->m, piece, WHOLE, note_decoration(note), note->operands + 2, note->count - 2U);
  return initializer && !s->vertices ? constant_member(s->m, initializer, part->index) : initializer;
}

/* Transform feedback packs the elements tightly. */
static void move_capture_offset(Split *s, Inst *piece, const Part *part) {
  uint32_t first = decoration_word(s->variable, WHOLE, DecorationLocation, 0);
  uint64_t before = (part->slot - first) / slots_of(s, part->type);
  uint64_t bytes = before * type_lanes(part->type) * type_width(part->type) / 8;
  decorate(s->m, piece, WHOLE, DecorationOffset,
           OPERANDS(WORD(decoration_word(piece, WHOLE, DecorationOffset, 0) + bytes)));
}

static Inst *piece_for(Split *s, Part *part) {
  if (part->variable) return part->variable;
  Module *m = s->m;
  Inst *content = s->vertices ? array_like(m, s->vertices, part->type) : part->type;
  Inst *piece = part->variable = add_global_variable(m, variable_storage(s->variable), content);
  copy_decorations(m, piece, s->variable);
  const char *old_name = inst_name(s->variable, WHOLE);
  Text name = {.arena = s->scratch};
  text_add(&name, old_name ? old_name : "");
  Inst *initializer = inherit(s, piece, part, &name);
  if (initializer) inst_add_operand(m, piece, ID(s->vertices ? make_null(m, content) : initializer));
  if (old_name) inst_set_name(m, piece, WHOLE, text_string(&name));
  decorate(m, piece, WHOLE, slot_decoration(s), OPERANDS(WORD(part->slot)));
  if (s->splits & SPLITS_LOCATIONS && has_decoration(piece, DecorationOffset)) move_capture_offset(s, piece, part);
  vec_push(s->scratch, &s->pieces, piece);
  return piece;
}

static void make_all_pieces(Split *s, Part *part) {
  if (part->leaf) piece_for(s, part);
  else
    for (uint32_t i = 0; i < type_member_count(part->type); i++) make_all_pieces(s, child_of(s, part, i));
}

static void check_piece_count(Split *s, View view) {
  uint64_t vertices = s->vertices && !view.vertex ? type_member_count(s->vertices) : 1;
  if (!vertices) refuse(s, "it is accessed whole, and the number of vertices is not known", "");
  if (vertices > MAX_PIECES || vertices * slots_of(s, view.part->type) > MAX_PIECES)
    refuse(s, "all of its elements are needed, and they are too many", "");
}

/* The view one level down, where the per-vertex array is the first level. */
static View step_into(Split *s, View view, uint32_t i) {
  if (s->vertices && !view.vertex) view.vertex = make_u32(s->m, i);
  else view.part = child_of(s, view.part, i);
  return view;
}

static Inst *view_type(const Split *s, View view) {
  return s->vertices && !view.vertex ? s->vertices : view.part->type;
}

static Inst *leaf_pointer(Split *s, Builder *b, View view) {
  Inst *piece = piece_for(s, view.part);
  if (!view.vertex) return piece;
  return EMIT(b, OpAccessChain, type_pointer(s->m, variable_storage(piece), view.part->type), ID(piece),
              ID(view.vertex));
}

static Inst *load_view(Split *s, Builder *b, View view) {
  Inst *type = view_type(s, view);
  if (view.part->leaf) {
    Inst *load = emit_load(b, leaf_pointer(s, b, view));
    inst_add_operands(s->m, load, view.load->operands + 1, view.load->count - 1U);
    copy_value_decorations(s->m, load, view.load);
    return load;
  }
  uint32_t count = (uint32_t)type_member_count(type);
  Inst **members = NEW(s->scratch, Inst *, count);
  for (uint32_t i = 0; i < count; i++) members[i] = load_view(s, b, step_into(s, view, i));
  return emit_ids(b, OpCompositeConstruct, type, members, count);
}

static void store_view(Split *s, Builder *b, View view, Inst *value) {
  if (view.part->leaf) {
    Inst *store = emit_store(b, leaf_pointer(s, b, view), value);
    inst_add_operands(s->m, store, view.inst->operands + 2, view.inst->count - 2U);
    return;
  }
  for (uint32_t i = 0; i < type_member_count(view_type(s, view)); i++)
    store_view(s, b, step_into(s, view, i), emit_extract(b, value, i));
}

/* Makes `view.inst`, whose indices from `rest` on are still to apply, start from `base`. */
static void rebase(Split *s, View view, Inst *base, Inst *first_index, uint32_t rest) {
  Inst *inst = view.inst;
  s->operands.count = 0;
  vec_push(s->scratch, &s->operands, ID(base));
  if (first_index) vec_push(s->scratch, &s->operands, ID(first_index));
  for (uint32_t i = rest; i < inst->count; i++) vec_push(s->scratch, &s->operands, inst->operands[i]);
  if (s->operands.count > 1) inst_rewrite(s->m, inst, inst_op(inst), s->operands.items, s->operands.count);
  else if (inst->type == base->type) inst_replace(s->m, inst, base);
  else inst_rewrite(s->m, inst, OpAccessChain, s->operands.items, 1); /* It has a twin of the pointer type. */
}

static uint32_t chain_index(Split *s, View view, uint32_t position) {
  uint64_t index = 0;
  if (!constant_bits(inst_arg(view.inst, position), &index)) {
    if (!(s->splits & SPLITS_LOCATIONS))
      refuse(s, "an index is not constant; run --replace-desc-array-access-using-var-index first", "");
    note_dynamic_index(&s->dynamic, view.inst, position);
  }
  if (index >= type_member_count(view.part->type)) refuse(s, "an index is out of range", "");
  return (uint32_t)index;
}

static void follow_chain(Split *s, View view) {
  uint32_t i = 1;
  if (s->vertices && !view.vertex && i < view.inst->count) view.vertex = inst_arg(view.inst, i++);
  for (; i < view.inst->count && !view.part->leaf; i++) view.part = child_of(s, view.part, chain_index(s, view, i));
  if (!view.part->leaf) vec_push(s->scratch, &s->views, view);
  else if (s->rewriting) rebase(s, view, piece_for(s, view.part), view.vertex, i);
}

/* The piece is loaded where the whole was, since memory may have changed by the time of the extract. */
static void follow_extract(Split *s, View view) {
  uint32_t i = 1;
  for (; i < view.inst->count && !view.part->leaf; i++) {
    if (s->rewriting || !s->vertices || view.vertex) view = step_into(s, view, inst_word(view.inst, i));
    else view.vertex = view.inst; /* Any will do for checking, which must make no constant. */
  }
  if (!view.part->leaf) {
    vec_push(s->scratch, &s->views, view);
  } else if (s->rewriting) {
    Builder b = builder_before(s->m, view.load);
    rebase(s, view, load_view(s, &b, view), NULL, i);
  }
}

static void follow_pointer_use(Split *s, View view, const Inst *pointer) {
  Inst *user = view.inst;
  if (is_plain_chain(user) || user->op == OpCopyObject) {
    follow_chain(s, view);
  } else if (user->op == OpLoad) {
    view.load = user;
    vec_push(s->scratch, &s->views, view);
  } else if (user->op == OpStore && inst_arg(user, 1) != pointer) {
    check_piece_count(s, view);
    if (!s->rewriting) return;
    Builder b = builder_before(s->m, user);
    store_view(s, &b, view, inst_arg(user, 1));
    inst_remove(s->m, user);
  } else if (!inst_is(user, TRAIT_NOTE)) {
    refuse(s, user->op == OpFunctionCall ? "inline first, since it is passed whole to " : "it is used whole by ",
           op_name(inst_op(user)));
  }
}

static void follow_view(Split *s, View view) {
  bool needed_whole = false;
  s->users.count = 0;
  for_each_use(use, view.inst) vec_push(s->scratch, &s->users, use->user);
  for (uint32_t i = s->users.count; i-- > 0;) {
    View next = view;
    next.inst = s->users.items[i];
    if (!view.load) follow_pointer_use(s, next, view.inst);
    else if (next.inst->op == OpCompositeExtract) follow_extract(s, next);
    else needed_whole = true;
  }
  if (!needed_whole) return;
  check_piece_count(s, view);
  if (!s->rewriting) return;
  Builder b = builder_before(s->m, view.load);
  inst_replace_uses(s->m, view.inst, load_view(s, &b, view));
}

/* The per-vertex array type of an input or output, on which all of its entry points must agree. */
static Inst *per_vertex_array(Split *s) {
  int seen = 0;
  for_each_mention(mention, s->variable)
    if (mention->user->op == OpEntryPoint) seen |= 1 << is_per_vertex(s->variable, entry_model(mention->user));
  if (seen == 3) refuse(s, "it has a per-vertex level for one entry point and not for another", "");
  return seen == 2 ? variable_content(s->variable) : NULL;
}

/* NULL if the variable stays as it is. */
static Part *root_part(Split *s) {
  Inst *variable = s->variable;
  bool by_location = s->splits & SPLITS_LOCATIONS;
  bool passes_stages =
      variable_storage(variable) == StorageClassInput || variable_storage(variable) == StorageClassOutput;
  if (by_location ? !passes_stages || !has_decoration(variable, DecorationLocation) : !is_descriptor(variable))
    return NULL;
  s->vertices = by_location ? per_vertex_array(s) : NULL;
  Inst *type = s->vertices ? inst_arg(s->vertices, 0) : variable_content(variable);
  if (!is_split(s, type)) return NULL;

  uint32_t slot = decoration_word(variable, WHOLE, slot_decoration(s), 0);
  if (slot + slots_of(s, type) > UINT32_MAX) refuse(s, "its elements would be numbered past 32 bits", "");
  if (by_location && !slots_of(s, type)) refuse(s, "a length is a specialization constant", "");
  const Inst *initializer = variable_initializer(variable);
  if (initializer && (s->vertices ? initializer->op != OpConstantNull : !is_constant(initializer)))
    refuse(s, "it is initialized by ", op_name(inst_op(initializer)));
  if (by_location && has_decoration(variable, DecorationOffset) && innermost_element(type)->op == OpTypeStruct)
    refuse(s, "transform feedback captures its structs", "");
  Part *root = NEW(s->scratch, Part, 1);
  *root = (Part){.type = type, .slot = slot, .serial = s->parts.count + 1};
  table_put(s->scratch, &s->parts, root->serial, root);
  return root;
}

/* Returns whether `variable` is one to split. */
static bool walk_variable(Split *s, Inst *variable) {
  s->variable = variable;
  Part *root = root_part(s);
  if (!root) return false;
  s->pieces.count = s->views.count = 0;
  vec_push(s->scratch, &s->views, (View){variable, root});
  if (s->splits & SPLITS_LOCATIONS || is_preserved(s->m, variable)) {
    check_piece_count(s, (View){variable, root, .vertex = variable});
    if (s->rewriting) make_all_pieces(s, root);
  }
  for (uint32_t i = 0; i < s->views.count; i++) follow_view(s, s->views.items[i]);
  if (!s->rewriting) return true;
  for (uint32_t i = s->views.count; i-- > 1;) inst_remove(s->m, s->views.items[i].inst);
  list_like(s->m, variable, s->pieces.items, s->pieces.count);
  retire_variable(s->m, variable);
  return true;
}

static void split_variables(Module *m, uint32_t splits) {
  Arena *scratch = scratch_open(m);
  Split s = {m, scratch, splits, map_new(scratch), {m, scratch, map_new(scratch)}};
  InstVec variables = {0};
  for_each_global(variable, m)
    if (variable->op == OpVariable && walk_variable(&s, variable)) vec_push(scratch, &variables, variable);
  expand_dynamic_indices(&s.dynamic);
  s.rewriting = true;
  for (uint32_t i = 0; i < variables.count; i++) walk_variable(&s, variables.items[i]);
  scratch_close(scratch);
}

void split_stage_variables(Module *m, PassCall *call) {
  (void)call;
  split_variables(m, SPLITS_LOCATIONS);
}

void split_descriptors(Module *m, PassCall *call) {
  (void)call;
  split_variables(m, SPLITS_ARRAYS | SPLITS_STRUCTS);
}

void split_descriptor_arrays(Module *m, PassCall *call) {
  (void)call;
  split_variables(m, SPLITS_ARRAYS);
}

void split_descriptor_structs(Module *m, PassCall *call) {
  (void)call;
  split_variables(m, SPLITS_STRUCTS);
}
