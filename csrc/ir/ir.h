/* The whole IR. Start with node.h and module.h. */
#pragma once

#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/clone.h"
#include "ir/constant.h"
#include "ir/debug.h"
#include "ir/edit.h"
#include "ir/feature.h"
#include "ir/module.h"
#include "ir/node.h"
#include "ir/note.h"
#include "ir/scratch.h"
#include "ir/type.h"
