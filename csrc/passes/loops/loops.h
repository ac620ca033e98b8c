/* Passes over loops. */
#pragma once

#include "passes/pass.h"
