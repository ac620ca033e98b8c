/* Passes over functions' signatures and bodies as wholes. */
#pragma once

#include "passes/pass.h"
