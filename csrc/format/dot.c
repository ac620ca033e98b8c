#include "format/dot.h"

#include "format/text.h"

/* The length of the UTF-8 sequence at `at`, or 0 if there is none. */
static size_t sequence_length(const unsigned char *at, size_t left) {
  size_t length = *at < 0x80 ? 1 : *at < 0xC2 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : *at < 0xF5 ? 4 : 0;
  for (size_t i = 1; i < length; i++)
    if (i >= left || (at[i] & 0xC0) != 0x80) return 0;
  return length;
}

/* In a label Graphviz interprets backslashes and entities. */
static void add_escaped(Text *out, const Text *raw) {
  for (size_t i = 0; i < raw->length;) {
    const unsigned char *at = (const unsigned char *)raw->chars + i;
    size_t length = sequence_length(at, raw->length - i);
    if (*at == '"' || *at == '\\') text_add_char(out, '\\');
    if (*at == '&') text_add(out, "&amp;");
    else if (*at == '\n') text_add(out, "\\l");
    else if (!length || *at < ' ') text_add_char(out, '?');
    else text_append(out, raw->chars + i, length);
    i += MAX(length, 1);
  }
}

static void add_line(Module *m, Text *out, Text *line, Inst *inst) {
  line->length = 0;
  describe_inst(m, line, inst);
  add_escaped(out, line);
  text_add(out, "\\l");
}

static void add_edges(Text *out, const NodeMap *numbers, const Block *block, const Inst *inst) {
  for (uint32_t i = 0; inst && i < inst->count; i++) {
    const Inst *target = inst_arg(inst, i);
    if (!target || !map_number(numbers, target)) continue;
    const char *style = "";
    if (inst_is(inst, TRAIT_MERGE)) style = i ? " [style=dotted]" : " [style=dashed]";
    if (inst->op == OpBranchConditional) style = i == 1 ? " [label=\"true\"]" : " [label=\"false\"]";
    text_format(out, "  b%u -> b%u%s;\n", (unsigned)map_number(numbers, &block->inst),
                (unsigned)map_number(numbers, target), style);
  }
}

void write_dot(Module *m, Text *out, Function *fn) {
  Arena *scratch = scratch_open(m);
  NodeMap *numbers = map_new(scratch);
  Text line = {.arena = scratch};
  uintptr_t count = 0;
  for_each_block(block, fn) map_put_number(numbers, &block->inst, ++count);
  text_add(out, "digraph {\n  node [shape=box, fontname=monospace];\n  labelloc=t;\n  label=\"");
  add_line(m, out, &line, &fn->inst);
  text_add(out, "\";\n");
  for_each_block(block, fn) {
    text_format(out, "  b%u [label=\"", (unsigned)map_number(numbers, &block->inst));
    add_line(m, out, &line, &block->inst);
    for_each_inst(inst, block) add_line(m, out, &line, inst);
    text_add(out, "\"];\n");
    add_edges(out, numbers, block, block_terminator(block));
    add_edges(out, numbers, block, block_merge(block));
  }
  text_add(out, "}\n");
  scratch_close(scratch);
}
