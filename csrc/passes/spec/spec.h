/* Passes over specialization constants. */
#pragma once

#include "passes/pass.h"
