/* Temporary: checks nothing, and gives way to the real verifier once that is linked. */
#include "analysis/verify.h"

__attribute__((weak)) bool verify_module(Module *m, Fault *fault) {
  (void)m;
  (void)fault;
  return true;
}
