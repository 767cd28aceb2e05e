#include "runtime/hotspot/threads.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "os/proc.h"
#include "runtime/hotspot/jvm.h"

#define MOST_THREADS 32768
/* A thread that another renames gets no record from the kernel. */
#define READ_INTERVAL (2 * NS_PER_SECOND)
#define KEPT_AFTER_USE (10 * NS_PER_SECOND)
/* Listing the threads may take one part in so many of the time. */
#define LISTING_SHARE 100

static void free_names(const struct known_thread *thread)
{
	free(thread->name);
	free(thread->earlier_name);
}

void thread_index_deinit(struct thread_index *index)
{
	hash_map_each(entry, &index->by_tid)
		free_names(&entry->value);
	known_thread_map_deinit(&index->by_tid);
	u64_map_deinit(&index->addresses);
}

void thread_index_forget(struct thread_index *index, int tid, u64 time)
{
	struct known_thread *thread = known_thread_map_find(&index->by_tid, (u32)tid);
	if (thread) {
		thread->renamed_at = time;
		thread->next_read = MIN(thread->next_read, time);
		thread->own_tid = 0;
	}
}

static u32 id_of(struct jvm *jvm, u64 thread)
{
	u64 native = read_field(&jvm->memory, thread, jvm->layout.thread.native);
	return read_field(&jvm->memory, native, jvm->layout.thread.id);
}

static void list_threads(struct jvm *jvm)
{
	struct jvm_memory *memory = &jvm->memory;
	const struct layout *layout = &jvm->layout;
	struct thread_index *index = &jvm->threads;
	u64 began = clock_read(CLOCK_THREAD_CPUTIME_ID);
	index->listed_at = clock_now();
	u64_map_clear(&index->addresses);
	u64 list = read_static(memory, layout->thread.list);
	u64 items = read_field(memory, list, layout->thread.list_items);
	u64 count = list ? read_field(memory, list, layout->thread.list_length) : MOST_THREADS;
	u64 thread = list ? read_word(memory, items) : read_static(memory, layout->thread.first);
	for (u64 i = 1; thread && i <= MIN(count, MOST_THREADS); i++) {
		*u64_map_insert(&index->addresses, id_of(jvm, thread), NULL) = thread;
		thread = list ? read_word(memory, items + 8 * i) :
				read_field(memory, thread, layout->thread.next);
	}
	index->next_listing =
		index->listed_at + LISTING_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - began);
}

static u64 listed_address(struct jvm *jvm, u32 own_tid)
{
	const u64 *address = u64_map_find(&jvm->threads.addresses, own_tid);
	return address && id_of(jvm, *address) == own_tid ? *address : 0;
}

static u64 find_thread(struct jvm *jvm, u32 own_tid, u64 time)
{
	u64 address = listed_address(jvm, own_tid);
	if (address || time <= jvm->threads.listed_at || clock_now() < jvm->threads.next_listing)
		return address;
	list_threads(jvm);
	return listed_address(jvm, own_tid);
}

/*
 * ZGC leaves references to where an object used to be, where another string may be now. Every JDK
 * that has it gives the kernel each name but the first thread's.
 */
static bool kernel_agrees(const struct jvm *jvm, int tid, const char *name)
{
	AUTO_FREE char *known = file_text("/proc/%d/task/%d/comm", jvm->memory.remote.pid, tid);
	return text_equal(name, "main") || (known && *known && text_starts_with(name, known));
}

static char *read_name(struct jvm *jvm, struct known_thread *thread, int tid, u64 time)
{
	struct thread_index *index = &jvm->threads;
	if (!thread->own_tid)
		thread->own_tid = proc_inner_pid(tid);
	u64 address = thread->own_tid > 0 ? find_thread(jvm, thread->own_tid, time) : 0;
	if (address && !index->knows_objects)
		index->knows_objects = object_layout_init(&index->objects, jvm);
	if (!address || !index->knows_objects)
		return NULL;
	AUTO_FREE char *name = read_thread_name(jvm, &index->objects, address);
	if (!name || (jvm->flags.uses_zgc && !kernel_agrees(jvm, tid, name)))
		return NULL;
	return text_copy(name);
}

static void update(struct jvm *jvm, struct known_thread *thread, int tid, u64 time)
{
	u64 now = clock_now();
	bool was_renamed = thread->renamed_at && thread->renamed_at <= time;
	AUTO_FREE char *name = read_name(jvm, thread, tid, time);
	if (was_renamed || (name && !(thread->name && text_equal(name, thread->name)))) {
		free(thread->earlier_name);
		thread->earlier_name = thread->name;
		thread->named_since = was_renamed ? thread->renamed_at : thread->name ? now : 0;
		thread->name = name ? text_copy(name) : NULL;
	}
	if (was_renamed)
		thread->renamed_at = 0;
	/* One that is not found may be starting, or may be the collector's: ask less and less. */
	u64 waited = thread->read_at && !was_renamed ? now - thread->read_at : 0;
	thread->next_read = now + (name ? READ_INTERVAL : MIN(2 * waited, READ_INTERVAL));
	if (thread->renamed_at)
		thread->next_read = MIN(thread->next_read, thread->renamed_at);
	thread->read_at = now;
}

static void trim(struct thread_index *index, u64 time)
{
	index->trimmed_at = time;
	AUTO_VECTOR u64_vector idle = { 0 };
	hash_map_each(entry, &index->by_tid)
		if (entry->value.read_at + KEPT_AFTER_USE < time)
			vector_push(&idle, entry->key);
	vector_each(tid, &idle) {
		free_names(known_thread_map_find(&index->by_tid, *tid));
		known_thread_map_remove(&index->by_tid, *tid);
	}
}

const char *java_thread_name(struct jvm *jvm, int tid, u64 time)
{
	struct thread_index *index = &jvm->threads;
	if (time > index->trimmed_at + KEPT_AFTER_USE)
		trim(index, time);
	struct known_thread *thread = known_thread_map_insert(&index->by_tid, (u32)tid, NULL);
	if (time >= thread->next_read)
		update(jvm, thread, tid, time);
	return time >= thread->named_since ? thread->name : thread->earlier_name;
}
