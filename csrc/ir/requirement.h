/* What an instruction asks of its module: capabilities and extensions, by the grammar and by the rules beside it. */
#pragma once

#include "ir/module.h"

/* Any one of the capabilities will do, and any one of the extensions. Either list may be empty; that of extensions is
 * where the module's version has the item without one. */
typedef struct Need {
  const uint32_t *capabilities;
  const uint32_t *extensions; /* Offsets into grammar_names. */
  uint32_t capability_count, extension_count;
  uint32_t version; /* The least that has the item if no extension brings it; otherwise 0. */
} Need;

typedef void NeedVisitor(void *context, const Need *need);

/* Calls `visit` for each need of `inst`, which may be a note: of its opcode, its enumerants, its constant scopes and
 * semantics, and what the grammar leaves out (number widths, vector sizes, image shapes, 64-bit atomics). The needs of
 * OpCapability are its extensions alone. */
void visit_needs(const Module *m, const Inst *inst, NeedVisitor *visit, void *context);

/* Declares what `inst` needs and the module lacks. */
void declare_needs(Module *m, const Inst *inst);
/* add_capability, with the extension that it needs. */
void declare_capability(Module *m, uint32_t capability);
/* The version that `inst` needs if the module's is older and no extension makes up for that; otherwise 0. */
uint32_t unmet_version(const Module *m, const Inst *inst);
