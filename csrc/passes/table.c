/* All the rows, by topic. */
#include "passes/pass.h"

#include "passes/calls/calls.h"
#include "passes/convert/convert.h"
#include "passes/dead/dead.h"
#include "passes/flow/flow.h"
#include "passes/interface/interface.h"
#include "passes/kernels/kernels.h"
#include "passes/lanes/lanes.h"
#include "passes/legalize/legalize.h"
#include "passes/loops/loops.h"
#include "passes/memory/memory.h"
#include "passes/module/module.h"
#include "passes/spec/spec.h"
#include "passes/values/values.h"

static void do_nothing(Module *m, PassCall *call) {
  (void)m;
  (void)call;
}

const Pass passes[] = {
    {"null", "Change nothing.", .on_module = do_nothing},
    {"propagate-line-info", "A retired name; the same as null.", .on_module = do_nothing},
    {"eliminate-redundant-line-info", "A retired name; the same as null.", .on_module = do_nothing},
#include "passes/calls/passes.def"
#include "passes/convert/passes.def"
#include "passes/dead/passes.def"
#include "passes/flow/passes.def"
#include "passes/interface/passes.def"
#include "passes/kernels/passes.def"
#include "passes/lanes/passes.def"
#include "passes/legalize/passes.def"
#include "passes/loops/passes.def"
#include "passes/memory/passes.def"
#include "passes/module/passes.def"
#include "passes/spec/passes.def"
#include "passes/values/passes.def"
};

const uint32_t pass_count = COUNT_OF(passes);
