/*
 * ZGC moves an object first and mends the references to it a whole cycle later. Until then a
 * reference's colour says that it may be stale, and a forwarding table says where the object went.
 */
#pragma once

#include "runtime/hotspot/layout.h"

struct jvm;

struct zgc_heap {
	u64 offset_mask; /* of an address; 0 if this JVM exports too little to follow moves */
	u64 good_colour; /* where the JVM keeps it */
	u64 forwarding_size;
	u64 young_table, old_table; /* the same one where there are no generations */
};

void zgc_heap_init(struct zgc_heap *heap, struct jvm *jvm);
/* The address that the object of a coloured reference has now. */
u64 zgc_object_address(const struct zgc_heap *heap, struct jvm *jvm, u64 reference);
