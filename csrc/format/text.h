/* Assembly text, as spirv-as reads it and spirv-dis prints it. Everything here fails through the module. */
#pragma once

#include "analysis/verify.h"
#include "support/text.h"

typedef struct AssembleOptions {
  uint32_t version; /* For text without a `; Version:` line. 0 means the newest. */
  bool name_ids;    /* Gives each symbolic id, such as %sum, an OpName if it has none. */
} AssembleOptions;

/* Fills the empty module `m`, as read_binary does. Numeric ids are kept. A message starts "line 3, column 14: ". */
void assemble_text(Module *m, const char *source, size_t size, AssembleOptions options);

typedef struct DisassembleOptions {
  bool raw_ids; /* %12, where the default is a friendly name such as %v4float. */
  bool no_header, no_indent;
} DisassembleOptions;

/* Appends the assembly of `m`, which must be valid. */
void disassemble_module(Module *m, Text *out, DisassembleOptions options);
/* Appends one instruction, with no indent or newline. It may be invalid or removed. Ids get friendly names, which
 * need not be unique here; what has neither name nor id is given an id. */
void describe_inst(Module *m, Text *out, Inst *inst);
/* Appends `%name`, as describe_inst would spell it. */
void describe_id(Module *m, Text *out, Inst *inst);
/* Appends the verifier's reason, with the instruction and function that it concerns. */
void describe_fault(Module *m, Text *out, const Fault *fault);
