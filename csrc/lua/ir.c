#include "lua/binding.h"

const Binding ir_binding = {0};
