/* The code cache: from a pc to the blob of generated code that held it. */
#pragma once

#include "runtime/hotspot/scopes.h"

#define MOST_CODE_HEAPS 8

enum blob_kind {
	BLOB_METHOD, /* an nmethod: compiled Java, or the wrapper of a native method */
	BLOB_INTERPRETER,
	BLOB_ADAPTER, /* between the interpreter's way to pass arguments and the compilers' */
	BLOB_DEOPTIMISER, /* replaces the frames above its own */
	BLOB_STUB,
};

/* What tells a blob from the next one at its address. Compared as bytes. */
struct blob_identity {
	u64 name, size;
	u64 method, compile_id; /* 0 unless it is a method's */
};

struct blob {
	u64 start, end;
	struct blob_identity identity;
	struct lifetime lifetime;
	enum blob_kind kind;
	u32 own_frame; /* stands for the blob as a whole */
	u32 frame_size; /* in bytes, with the return address; 0 if it varies */
	u64 code;
	u64 frame_complete; /* the pc that follows the prologue, or 0 */
	struct id_map pc_facts; /* what the walker has found out about single pcs */

	/* A method's: */
	u64 call_stubs; /* where its body ends */
	u64 deopt_handlers[2]; /* a frame that is to be deoptimised returns to one of these, */
	u32 original_pc_offset; /* and keeps its real pc this far above its sp */
	struct scopes scopes;
};

struct code_heap {
	u64 start, end;
	u64 segment_map;
	u8 segment_shift;
};

typedef VECTOR(struct blob *) blob_list;

struct code_cache {
	struct code_heap heaps[MOST_CODE_HEAPS];
	size_t heap_count;
	blob_list current; /* sorted, and not overlapping */
	blob_list ended; /* kept a while, for samples that come late */
	size_t size; /* of sear's copies, roughly */
	u64 trimmed_at;
};

/* False while the JVM has not made its code cache. */
bool code_cache_init(struct jvm *jvm);
void code_cache_deinit(struct code_cache *cache);
/* Forgets some blobs that were not used lately. No other call frees a blob. */
void code_cache_trim(struct code_cache *cache, u64 time);
/* After image_retire_definitions(). */
void code_cache_keep_frames(const struct code_cache *cache, struct image *image);

static inline const struct code_heap *code_heap_of(const struct code_cache *cache, u64 pc)
{
	for (size_t i = 0; i < cache->heap_count; i++)
		if (pc >= cache->heaps[i].start && pc < cache->heaps[i].end)
			return &cache->heaps[i];
	return NULL;
}

/* The blob that held this pc at that time; NULL if that is not known. */
struct blob *blob_at(struct jvm *jvm, u64 pc, u64 time);
/* Whether the blob was still there at that time, looking again if need be. */
bool blob_lasted(struct jvm *jvm, struct blob *blob, u64 time);
