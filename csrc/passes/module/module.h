/* Passes over declarations, ids and debug information. */
#pragma once

#include "passes/pass.h"
