/* Names generated code from perf maps and jitdumps, in any process that has such code. */
#pragma once

#include "runtime/runtimes.h"

struct runtime *jit_runtime_create(const struct runtime_context *context);
