/* Names and decorations. Each is a node on its target's list of notes, with the operands that follow the target:
 * OpDecorate has (decoration, parameters...) and OpMemberDecorate has (member, decoration, parameters...).
 */
#pragma once

#include "ir/module.h"

/* As `member`: the target itself. */
#define WHOLE UINT32_MAX

static inline bool note_is_on_member(const Inst *note) {
  return note->op == OpMemberName || note->op == OpMemberDecorate || note->op == OpMemberDecorateString ||
         note->op == OpMemberDecorateIdEXT;
}
static inline uint32_t note_member(const Inst *note) { return note_is_on_member(note) ? inst_word(note, 0) : WHOLE; }
/* Which decoration it is; UINT32_MAX for a note that is none. */
static inline uint32_t note_decoration(const Inst *note) {
  return inst_is(note, TRAIT_DECORATION) ? inst_word(note, note_is_on_member(note)) : UINT32_MAX;
}
/* The index of a decoration's first parameter. */
static inline uint32_t note_parameters(const Inst *note) { return note_is_on_member(note) ? 2 : 1; }

/* The first such note, or NULL. */
Inst *find_decoration(const Inst *target, uint32_t member, uint32_t decoration);
static inline bool has_decoration(const Inst *target, uint32_t decoration) {
  return (target->flags & INST_DECORATED) && find_decoration(target, WHOLE, decoration);
}
/* The decoration's first parameter, or `absent`. */
uint32_t decoration_word(const Inst *target, uint32_t member, uint32_t decoration, uint32_t absent);

/* Whether a parameter has this FuncParamAttr. */
bool has_attribute(const Inst *parameter, uint32_t attribute);
/* Replaces an earlier one, unless the decoration may repeat, and picks the opcode that suits the parameters. */
void decorate(Module *m, Inst *target, uint32_t member, uint32_t decoration, const Operand *parameters, uint32_t count);
void undecorate(Module *m, Inst *target, uint32_t member, uint32_t decoration);

/* NULL where there is none, and to remove one. */
const char *inst_name(const Inst *target, uint32_t member);
void inst_set_name(Module *m, Inst *target, uint32_t member, const char *name);

/* Adds copies of all of `from`'s notes, or of its decorations alone. */
void copy_notes(Module *m, Inst *to, const Inst *from);
void copy_decorations(Module *m, Inst *to, const Inst *from);
/* For a value that computes part of `from`: copies NonUniform, RelaxedPrecision and the float controls. */
void copy_value_decorations(Module *m, Inst *to, const Inst *from);
bool decorations_equal(const Inst *a, const Inst *b);
/* The same for equal decorations in any order. */
uint64_t decorations_hash(const Inst *inst);

/* Whether one of two otherwise equal instructions can stand for both, and what `survivor` keeps when it does. */
bool can_merge_decorations(const Inst *a, const Inst *b);
void merge_decorations(Module *m, Inst *survivor, const Inst *other);

/* Brings the flags that mirror decorations up to date; edit.c calls it. */
void note_added(Inst *note);
void notes_changed(Inst *target);
