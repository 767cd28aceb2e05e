/* What the compiler recorded about a method's pcs: the methods inlined there, and their bytecodes.
 */
#pragma once

#include "runtime/hotspot/lifetime.h"

struct blob;
struct jvm;

/* A call's return address or a safepoint; with -XX:+DebugNonSafepoints, the end of any range. */
struct recorded_pc {
	u32 offset; /* from the start of the code */
	u32 scope; /* the innermost one's place in `stream` */
	u32 frames; /* their place in `frames`, counted from 1; 0 until they are needed */
};

struct scopes {
	VECTOR(struct recorded_pc) pcs; /* ascending */
	VECTOR(u8) stream;
	u64_vector metadata;
	u32_vector frames; /* runs that each end in 0 */
};

/* Copies the tables of the nmethod at `start`. Deinitialise it even if this fails. */
bool scopes_init(struct scopes *scopes, struct jvm *jvm, u64 start, struct bytes header);
void scopes_deinit(struct scopes *scopes);
size_t scopes_size(const struct scopes *scopes);

/* The first at or after the pc, or NULL. */
struct recorded_pc *recorded_pc_from(const struct blob *blob, u64 pc);
bool pc_is_recorded(const struct blob *blob, u64 pc);
/* Innermost first and ending in 0, until the next call. NULL if a method cannot be named. */
const u32 *frames_at(struct jvm *jvm, struct blob *blob, struct recorded_pc *recorded);
