/* The Java names of threads, of which the kernel knows at most 15 bytes. */
#pragma once

#include "runtime/hotspot/objects.h"

struct known_thread {
	char *name, *earlier_name; /* NULL if unknown */
	u64 named_since;
	u64 read_at, next_read;
	u64 renamed_at; /* as the kernel told */
	int own_tid; /* in the JVM's pid namespace */
};

DEFINE_HASH_MAP(known_thread_map, u64, struct known_thread, hash_u64, equal_u64);

struct thread_index {
	struct object_layout objects;
	bool knows_objects;
	struct known_thread_map by_tid;
	struct u64_map addresses; /* of each JavaThread, by the JVM's own id */
	u64 listed_at, next_listing, trimmed_at;
};

void thread_index_deinit(struct thread_index *index);
/* The kernel says that the thread took a new name, or that a new thread has this id. */
void thread_index_forget(struct thread_index *index, int tid, u64 time);
/* NULL for a thread that Java does not know. The name lasts until the next call. */
const char *java_thread_name(struct jvm *jvm, int tid, u64 time);
