/* Passes over inputs, outputs and descriptors. */
#pragma once

#include "passes/pass.h"
