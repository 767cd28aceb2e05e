/* Java stacks, read from outside a running HotSpot JVM. docs/java.md says how. */
#pragma once

#include "runtime/runtimes.h"

/* Its steppers must be asked before those that use perf maps. */
struct runtime *hotspot_runtime_create(const struct runtime_context *context);
