/* Encodes a layout as words. */
#include "format/binary.h"
#include "format/layout.h"

typedef struct Writer {
  Module *m;
  Arena *arena;
  Layout layout;
  uint32_t marks_written;
  WordVec words;
} Writer;

static uint32_t *write_text(Writer *w, uint32_t *out, const Operand *text, uint32_t operands_left) {
  size_t used = (size_t)(out - w->words.items);
  size_t count = text->bits / 4 + 1;
  vec_reserve(w->arena, &w->words, used + count + 2 * (size_t)operands_left);
  out = w->words.items + used;
  const unsigned char *chars = (const unsigned char *)text->text;
  for (size_t i = 0; i + 1 < count; i++, chars += 4)
    out[i] = chars[0] | (uint32_t)chars[1] << 8 | (uint32_t)chars[2] << 16 | (uint32_t)chars[3] << 24;
  out[count - 1] = 0;
  for (size_t i = 0; i < text->bits % 4; i++) out[count - 1] |= (uint32_t)chars[i] << (i * 8);
  return out + count;
}

static void write_instruction(Writer *w, const Inst *inst) {
  const OpInfo *info = op_info(inst_op(inst));
  vec_reserve(w->arena, &w->words, w->words.count + 5 + 2 * (size_t)inst->count);
  uint32_t *out = w->words.items + w->words.count + 1;
  uint32_t number = info->number;
  if (inst_is(inst, TRAIT_HAS_TYPE)) *out++ = inst->type->id;
  if (inst_is(inst, TRAIT_HAS_RESULT))
    *out++ = inst_is(inst, TRAIT_MARK) ? w->layout.mark_ids.items[w->marks_written++] : inst->id;
  if (inst_is(inst, TRAIT_NOTE)) *out++ = inst->parent->id;
  if (info->set != SetCore) {
    *out++ = layout_import(&w->layout, inst)->id;
    *out++ = info->number;
  }
  if (info->set != SetCore || inst->op == OpExtInst) {
    bool forward = !inst->parent && inst->flags & INST_LINKED && map_number(w->layout.forward_refs, inst);
    number = op_info(forward ? OpExtInstWithForwardRefsKHR : OpExtInst)->number;
  }
  for (uint32_t i = 0; i < inst->count; i++) {
    const Operand *operand = &inst->operands[i];
    if (operand->def) {
      *out++ = operand->def->id;
    } else if (operand->form == LITERAL_TEXT) {
      out = write_text(w, out, operand, inst->count - i);
    } else {
      *out++ = (uint32_t)operand->bits;
      if (operand->form == LITERAL_WIDE) *out++ = (uint32_t)(operand->bits >> 32);
    }
  }
  size_t length = (size_t)(out - w->words.items) - w->words.count;
  if (length > MAX_INST_WORDS)
    fail(&w->m->errors, "%s has %zu words, past the limit of %d", op_name(inst_op(inst)), length, MAX_INST_WORDS);
  w->words.items[w->words.count] = (uint32_t)length << 16 | number;
  w->words.count += (uint32_t)length;
}

WordVec write_binary(Module *m, Arena *arena) {
  Arena *scratch = scratch_open(m);
  Writer w = {m, arena, layout_module(m, scratch)};
  vec_reserve(arena, &w.words, HEADER_WORDS + 5 * (size_t)w.layout.insts.count);
  const uint32_t header[HEADER_WORDS] = {SPIRV_MAGIC, m->version, m->generator, w.layout.bound, m->schema};
  for (int i = 0; i < HEADER_WORDS; i++) w.words.items[w.words.count++] = header[i];
  for (uint32_t i = 0; i < w.layout.insts.count; i++) {
    prefetch_node(w.layout.insts.items[MIN(i + 16, w.layout.insts.count - 1)]);
    write_instruction(&w, w.layout.insts.items[i]);
  }
  scratch_close(scratch);
  return w.words;
}
