/* From the address of a Method to its name, file and lines. */
#pragma once

#include "runtime/hotspot/lifetime.h"

struct jvm;

#define NO_BYTECODE UINT32_MAX
#define MOST_WITNESSES 8

struct method {
	struct lifetime lifetime;
	struct method *earlier; /* at the same address */
	char *name, *file;
	u64 bytecodes; /* their address */
	u32 bytecode_count; /* 0 for a native method */
	u64 pool_cache; /* every interpreted frame of the method holds this pointer */
	u8 *lines; /* as the JVM compresses them */
	u32 lines_size;
	struct id_map frames;

	/* The memory that the name was read through, and a copy: while they agree, it holds. */
	struct remote_span witnesses[MOST_WITNESSES];
	u8 *testimony;
	u32 witness_count, testimony_size;
};

struct method_cache {
	struct pointer_map by_address;
	size_t size;
	u64 trimmed_at;
};

void method_cache_deinit(struct method_cache *cache);
/* Forgets some that were not used lately. No other call frees a method. */
void method_cache_trim(struct method_cache *cache, u64 time);
/* After image_retire_definitions(). */
void method_cache_keep_frames(const struct method_cache *cache, struct image *image);

/* The method that was at this address at that time; NULL if that is not known. */
struct method *method_at(struct jvm *jvm, u64 address, u64 time);
/* The newest that is known to have been there at that time or later, or NULL. */
struct method *method_since(struct jvm *jvm, u64 address, u64 time);
/* The frame for a bytecode index, which may be NO_BYTECODE. */
u32 method_frame(struct jvm *jvm, struct method *method, u32 index, bool is_inlined);

/* The text of an entry of a constant pool, to be freed; NULL if it cannot be read. */
char *pool_text(struct jvm *jvm, u64 pool, u32 index);
