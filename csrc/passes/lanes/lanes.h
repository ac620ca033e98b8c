/* Passes over the lanes of vectors. */
#pragma once

#include "passes/pass.h"
