#include <string.h>

#include "ir/ir.h"

enum { MIRRORED = INST_DECORATED | INST_NON_UNIFORM | INST_RELAXED | INST_NO_CONTRACTION | INST_OPAQUE };

void note_added(Inst *note) {
  if (!inst_is(note, TRAIT_DECORATION) || note->count < note_parameters(note)) return;
  uint32_t decoration = note_decoration(note);
  uint16_t flags = INST_DECORATED;
  if (decoration == DecorationRelaxedPrecision) flags |= note_is_on_member(note) ? 0 : INST_RELAXED;
  else if (decoration == DecorationNonUniform) flags |= note_is_on_member(note) ? 0 : INST_NON_UNIFORM;
  else if (decoration == DecorationNoContraction) flags |= INST_NO_CONTRACTION;
  else if (decoration > DecorationAlignment && !enumerant_from_value(KindDecoration, decoration)) flags |= INST_OPAQUE;
  note->parent->flags |= flags;
}

void notes_changed(Inst *target) {
  target->flags &= ~MIRRORED;
  for_each_note(note, target) note_added(note);
}

static bool note_matches(const Inst *note, uint32_t member, uint32_t decoration) {
  return note_decoration(note) == decoration && note_member(note) == member;
}

Inst *find_decoration(const Inst *target, uint32_t member, uint32_t decoration) {
  for (Inst *note = first_note(target); note; note = note->next)
    if (note_matches(note, member, decoration)) return note;
  return NULL;
}

uint32_t decoration_word(const Inst *target, uint32_t member, uint32_t decoration, uint32_t absent) {
  const Inst *note = find_decoration(target, member, decoration);
  return note && note->count > note_parameters(note) ? inst_word(note, note_parameters(note)) : absent;
}

static bool may_repeat(uint32_t decoration) {
  return decoration == DecorationFuncParamAttr || decoration == DecorationUserSemantic ||
         decoration == DecorationCacheControlLoadINTEL || decoration == DecorationCacheControlStoreINTEL;
}

static Opcode decoration_op(uint32_t member, const Operand *parameters, uint32_t count) {
  bool strings = count > 0;
  for (uint32_t i = 0; i < count; i++) {
    if (parameters[i].def) return member == WHOLE ? OpDecorateId : OpMemberDecorateIdEXT;
    strings &= parameters[i].form == LITERAL_TEXT;
  }
  if (strings) return member == WHOLE ? OpDecorateString : OpMemberDecorateString;
  return member == WHOLE ? OpDecorate : OpMemberDecorate;
}

void decorate(Module *m, Inst *target, uint32_t member, uint32_t decoration, const Operand *parameters,
              uint32_t count) {
  Inst *outdated = NULL;
  for_each_note(note, target) {
    if (!note_matches(note, member, decoration)) continue;
    uint32_t first = note_parameters(note);
    if (note->count - first == count && operands_equal(note->operands + first, parameters, count)) return;
    if (!may_repeat(decoration)) outdated = note;
  }
  Inst *note = inst_alloc(m, decoration_op(member, parameters, count), NULL, count + 1 + (member != WHOLE));
  if (member != WHOLE) inst_add_operand(m, note, WORD(member));
  inst_add_operand(m, note, WORD(decoration));
  inst_add_operands(m, note, parameters, count);
  if (!outdated) {
    inst_append(m, note, target);
    return;
  }
  inst_insert_after(m, note, outdated);
  inst_remove(m, outdated);
}

void undecorate(Module *m, Inst *target, uint32_t member, uint32_t decoration) {
  if (!(target->flags & INST_DECORATED)) return;
  for_each_note(note, target)
    if (note_matches(note, member, decoration)) inst_remove(m, note);
}

static bool is_name_of(const Inst *note, uint32_t member) {
  return (note->op == OpName || note->op == OpMemberName) && note_member(note) == member;
}

const char *inst_name(const Inst *target, uint32_t member) {
  for_each_note(note, target)
    if (is_name_of(note, member)) return inst_text(note, note->count - 1U);
  return NULL;
}

void inst_set_name(Module *m, Inst *target, uint32_t member, const char *name) {
  const char *old = inst_name(target, member);
  if (old && name && strcmp(old, name) == 0) return;
  for_each_note(note, target)
    if (is_name_of(note, member)) inst_remove(m, note);
  if (!name) return;
  inst_append(m,
              member == WHOLE ? inst_create(m, OpName, NULL, OPERANDS(TEXT(name)))
                              : inst_create(m, OpMemberName, NULL, OPERANDS(WORD(member), TEXT(name))),
              target);
}

static bool notes_equal(const Inst *a, const Inst *b) {
  return a->op == b->op && a->count == b->count && operands_equal(a->operands, b->operands, a->count);
}

static bool has_equal_note(const Inst *target, const Inst *wanted) {
  for_each_note(note, target)
    if (notes_equal(note, wanted)) return true;
  return false;
}

static bool any_note(const Inst *note) { return note != NULL; }
static bool is_decoration(const Inst *note) { return inst_is(note, TRAIT_DECORATION); }

static bool describes_value(const Inst *note) {
  switch (note_is_on_member(note) ? UINT32_MAX : note_decoration(note)) {
  case DecorationNonUniform:
  case DecorationRelaxedPrecision:
  case DecorationNoContraction:
  case DecorationFPFastMathMode: return true;
  default: return false;
  }
}

static void copy_chosen(Module *m, Inst *to, const Inst *from, bool (*choose)(const Inst *note)) {
  if (to == from) return;
  bool was_bare = !(to->flags & INST_DECORATED);
  for_each_note(note, from) {
    if (!choose(note)) continue;
    if (was_bare || !is_decoration(note)) {
      inst_append(m, inst_create(m, inst_op(note), NULL, note->operands, note->count), to);
    } else {
      uint32_t first = note_parameters(note);
      decorate(m, to, note_member(note), note_decoration(note), note->operands + first, note->count - first);
    }
  }
}

void copy_notes(Module *m, Inst *to, const Inst *from) { copy_chosen(m, to, from, any_note); }
void copy_decorations(Module *m, Inst *to, const Inst *from) { copy_chosen(m, to, from, is_decoration); }

void copy_value_decorations(Module *m, Inst *to, const Inst *from) {
  to->flags |= from->flags & INST_FEEDS_INVARIANT;
  if (from->flags & INST_DECORATED) copy_chosen(m, to, from, describes_value);
}

/* Whether `b` has each of `a`'s notes that `matters`. Twins usually list theirs in one order, so that is tried first.
 */
static bool notes_covered(const Inst *a, const Inst *b, bool (*matters)(const Inst *note)) {
  const Inst *guess = first_note(b);
  for_each_note(note, a) {
    if (!matters(note)) continue;
    while (guess && !matters(guess)) guess = guess->next;
    if (!(guess && notes_equal(note, guess)) && !has_equal_note(b, note)) return false;
    if (guess) guess = guess->next;
  }
  return true;
}

bool decorations_equal(const Inst *a, const Inst *b) {
  return notes_covered(a, b, is_decoration) && notes_covered(b, a, is_decoration);
}

static bool must_agree(const Inst *note) {
  uint32_t decoration = note_decoration(note);
  return is_decoration(note) && !describes_value(note) && decoration != DecorationNoSignedWrap &&
         decoration != DecorationNoUnsignedWrap;
}

bool can_merge_decorations(const Inst *a, const Inst *b) {
  uint32_t either = a->flags | b->flags;
  if (!(either & INST_DECORATED)) return true;
  if (either & INST_OPAQUE) return false;
  /* No mode means the module's default freedoms, which a mask cannot be intersected with here. */
  if (has_decoration(a, DecorationFPFastMathMode) != has_decoration(b, DecorationFPFastMathMode)) return false;
  return notes_covered(a, b, must_agree) && notes_covered(b, a, must_agree);
}

void merge_decorations(Module *m, Inst *survivor, const Inst *other) {
  survivor->flags |= other->flags & INST_FEEDS_INVARIANT;
  if (!((survivor->flags | other->flags) & INST_DECORATED)) return;
  if (other->flags & INST_NON_UNIFORM) decorate(m, survivor, WHOLE, DecorationNonUniform, NULL, 0);
  if (other->flags & INST_NO_CONTRACTION) decorate(m, survivor, WHOLE, DecorationNoContraction, NULL, 0);
  static const uint32_t freedoms[] = {DecorationRelaxedPrecision, DecorationNoSignedWrap, DecorationNoUnsignedWrap};
  for (size_t i = 0; i < COUNT_OF(freedoms); i++)
    if (!has_decoration(other, freedoms[i])) undecorate(m, survivor, WHOLE, freedoms[i]);
  if (!has_decoration(survivor, DecorationFPFastMathMode)) return;
  uint32_t mode = decoration_word(survivor, WHOLE, DecorationFPFastMathMode, 0) &
                  decoration_word(other, WHOLE, DecorationFPFastMathMode, 0);
  decorate(m, survivor, WHOLE, DecorationFPFastMathMode, OPERANDS(WORD(mode)));
}

uint64_t decorations_hash(const Inst *inst) {
  uint64_t hash = 0;
  if (!(inst->flags & INST_DECORATED)) return hash;
  for_each_note(note, inst)
    if (inst_is(note, TRAIT_DECORATION)) hash += operands_hash(1, note->operands, note->count);
  return hash;
}

bool has_attribute(const Inst *parameter, uint32_t attribute) {
  for_each_note(note, parameter)
    if (note_decoration(note) == DecorationFuncParamAttr && inst_word(note, 1) == attribute) return true;
  return false;
}
