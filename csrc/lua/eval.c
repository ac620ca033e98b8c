#include "lua/binding.h"

const Binding eval_binding = {0};
