/* What sear knows of one running JVM. Whoever holds it may use it from one thread at a time. */
#pragma once

#include "object/generated_image.h"
#include "runtime/hotspot/blobs.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/stubs.h"
#include "runtime/hotspot/threads.h"

/* What the verdict tells about. */
struct jvm_findings {
	bool used_nearest_pc;
	bool met_frames_in_heap;
	bool missed; /* the latest step asked for a blob or a method that is not known */
	u64 walks, walks_cut_by_exit, walks_cut_by_reuse;
};

struct jvm {
	const struct machine *machine;
	struct jvm_memory memory;
	struct jvm_library library;
	struct layout layout;
	struct jvm_flags flags;
	u64 call_stub_return;
	struct image *image; /* its generated code */
	const _Atomic(u64) *named_until; /* the runtime context's */

	struct unloading_watch unloading;
	struct code_cache code;
	struct method_cache methods;
	struct stub_index stubs;
	struct thread_index threads;
	struct jvm_findings findings;
};

/*
 * A frame has no address, so that a method that is compiled again and again adds none. `function`
 * is NULL for code that could not be named.
 */
static inline u32 jvm_define(struct jvm *jvm, struct source_location location)
{
	return image_define(jvm->image, &(struct definition){ .location = location });
}
