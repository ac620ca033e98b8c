/* Passes that restate a module in other features. */
#pragma once

#include "passes/pass.h"
