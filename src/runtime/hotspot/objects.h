/* Just enough of the Java heap to read a thread's name. */
#pragma once

#include "runtime/hotspot/zgc.h"

/* The places of Java fields in their objects, and how to find the objects. */
struct object_layout {
	u32 thread_name, thread_native, string_value, string_coder;
	struct zgc_heap zgc;
};

/* False until the JVM has loaded Thread and String. */
bool object_layout_init(struct object_layout *objects, struct jvm *jvm);
/* The name of a JavaThread as UTF-8, to be freed. NULL if it has none, or has just been moved. */
char *read_thread_name(struct jvm *jvm, const struct object_layout *objects, u64 thread);
