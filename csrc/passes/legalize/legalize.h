/* Passes that repair what front ends emit and drivers refuse. */
#pragma once

#include "passes/pass.h"
