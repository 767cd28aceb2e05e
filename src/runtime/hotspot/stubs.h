/* The parts of the blobs that the JVM generates at its start: stubs, and the interpreter's. */
#pragma once

#include "runtime/hotspot/layout.h"

struct jvm;

enum part_role {
	PART_ORDINARY,
	PART_METHOD_ENTRY, /* the interpreter builds a frame here, or does without one */
	PART_RETURN, /* the interpreter takes a frame down here */
	PART_THAW, /* frames return here when their callers are in a virtual thread's heap chunk */
};

struct code_part {
	u64 start, end;
	enum part_role role;
	u32 frame; /* a stub's name */
	u64 frame_start; /* where a method entry begins the frame; 0 if it makes none */
};

typedef VECTOR(struct code_part) code_parts;

struct stub_index {
	code_parts stubs, codelets; /* sorted */
	bool has_searched;
	u64 stub_list; /* the address of the list's head */
	u64 newest_stub;
	u64 read_at;
};

void stub_index_deinit(struct stub_index *index);
/* NULL if it has no name of its own, as when libjvm.so is stripped. Lasts until the next call. */
const struct code_part *stub_at(struct jvm *jvm, u64 pc, u64 time);
/* NULL for the parts of the interpreter that run in a whole frame. */
const struct code_part *codelet_at(struct jvm *jvm, u64 pc);
