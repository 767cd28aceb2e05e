/* A JVM's code is then named only by a perf map, and walked only by frame pointers. */
#include <stddef.h>

#include "variant/replace.h"

REPLACE_BY_NULL(hotspot_runtime_create);
