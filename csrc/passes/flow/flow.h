/* Passes over branches, blocks and calls. */
#pragma once

#include "passes/pass.h"
