#include "analysis/descriptors.h"

#include <fcntl.h>

#include "base/text.h"

#define STANDARD_STREAMS 3
#define LONGEST_PATH 4096

static struct pointer_map *table_of(const struct descriptors *descriptors, s32 pid)
{
	void *const *table = pointer_map_find(&descriptors->processes, (u32)pid);
	return table ? *table : NULL;
}

static void destroy_table(struct pointer_map *table)
{
	if (!table)
		return;
	hash_map_each(entry, table)
		free(entry->value);
	pointer_map_deinit(table);
	free(table);
}

static void forget_process(struct descriptors *descriptors, s32 pid)
{
	destroy_table(table_of(descriptors, pid));
	pointer_map_remove(&descriptors->processes, (u32)pid);
}

void descriptors_deinit(struct descriptors *descriptors)
{
	hash_map_each(entry, &descriptors->processes)
		destroy_table(entry->value);
	pointer_map_deinit(&descriptors->processes);
}

const char *descriptors_path(const struct descriptors *descriptors, s32 pid, s32 fd)
{
	const struct pointer_map *table = table_of(descriptors, pid);
	void *const *path = table ? pointer_map_find(table, (u32)fd) : NULL;
	return path ? *path : NULL;
}

void descriptors_set(struct descriptors *descriptors, s32 pid, s32 fd, const char *path)
{
	if (!path && !descriptors_path(descriptors, pid, fd))
		return;
	char *copy = path ? text_copy(path) : NULL;
	void **table = pointer_map_insert(&descriptors->processes, (u32)pid, NULL);
	if (!*table)
		*table = NEW(struct pointer_map);
	void **kept = pointer_map_insert(*table, (u32)fd, NULL);
	free(*kept);
	*kept = copy;
}

static void forget_range(struct descriptors *descriptors, s32 pid, u32 first, u32 last)
{
	struct pointer_map *table = table_of(descriptors, pid);
	if (!table)
		return;
	hash_map_each(entry, table) {
		if (entry->key < first || entry->key > last)
			continue;
		free(entry->value);
		entry->value = NULL;
	}
}

static void inherit(struct descriptors *descriptors, s32 pid, s32 parent)
{
	forget_process(descriptors, pid);
	const struct pointer_map *table = table_of(descriptors, parent);
	if (!table)
		return;
	hash_map_each(entry, table)
		descriptors_set(descriptors, pid, (s32)entry->key, entry->value);
}

void descriptors_note_task(struct descriptors *descriptors, const struct profile *profile,
			   const struct task_event *event)
{
	const struct thread *thread = &profile->threads.items[event->thread];
	s32 parent = profile->threads.items[event->other_thread].pid;
	if (event->kind == RECORD_LOST)
		descriptors_deinit(descriptors);
	else if (event->kind == RECORD_FORK && !event->is_synthetic && thread->pid != parent &&
		 thread->pid == thread->tid)
		inherit(descriptors, thread->pid, parent);
	else if (event->kind == RECORD_EXIT && thread->pid == thread->tid)
		forget_process(descriptors, thread->pid);
	else if (event->kind == RECORD_COMM && event->is_exec) /* any of them may close on exec */
		forget_range(descriptors, thread->pid, STANDARD_STREAMS, UINT32_MAX);
}

enum descriptor_effect descriptor_effect_of(const struct syscall *call)
{
	static const struct {
		const char *name;
		enum descriptor_effect effect;
	} effects[] = {
		{ "open", OPENS_FD },
		{ "creat", OPENS_FD },
		{ "openat", OPENS_FD_AT },
		{ "openat2", OPENS_FD_AT },
		{ "dup", COPIES_FD },
		{ "dup2", COPIES_FD },
		{ "dup3", COPIES_FD },
		{ "close", CLOSES_FD },
		{ "close_range", CLOSES_FDS },
		{ "socket", OPENS_SOCKET },
		{ "accept", OPENS_SOCKET },
		{ "accept4", OPENS_SOCKET },
		{ "epoll_create", OPENS_EPOLL },
		{ "epoll_create1", OPENS_EPOLL },
		{ "eventfd", OPENS_EVENTFD },
		{ "eventfd2", OPENS_EVENTFD },
		{ "timerfd_create", OPENS_TIMERFD },
	};
	for (size_t i = 0; i < ARRAY_SIZE(effects); i++)
		if (text_equal(call->name, effects[i].name))
			return effects[i].effect;
	return KEEPS_FDS;
}

static void note_open(struct descriptors *descriptors, s32 pid, s32 folder, const char *path,
		      s32 fd)
{
	if (!path || *path == '/' || folder == AT_FDCWD) {
		descriptors_set(descriptors, pid, fd, path);
		return;
	}
	const char *above = descriptors_path(descriptors, pid, folder);
	AUTO_FREE char *whole =
		above && strlen(above) < LONGEST_PATH ? text_format("%s/%s", above, path) : NULL;
	descriptors_set(descriptors, pid, fd, whole);
}

void descriptors_note_call(struct descriptors *descriptors, s32 pid, enum descriptor_effect effect,
			   const u64 *arguments, const char *const *texts, s64 result)
{
	/* As /proc/PID/fd names them, but for a socket's inode. */
	static const char *const pathless[] = {
		[OPENS_SOCKET] = "socket",
		[OPENS_EPOLL] = "anon_inode:[eventpoll]",
		[OPENS_EVENTFD] = "anon_inode:[eventfd]",
		[OPENS_TIMERFD] = "anon_inode:[timerfd]",
	};
	s32 first = (s32)arguments[0];
	/* Linux releases the number even when close fails. */
	if (effect == CLOSES_FD)
		descriptors_set(descriptors, pid, first, NULL);
	if (result < 0)
		return;
	if (effect == CLOSES_FDS)
		forget_range(descriptors, pid, first, arguments[1]);
	else if (effect == COPIES_FD)
		descriptors_set(descriptors, pid, (s32)result,
				descriptors_path(descriptors, pid, first));
	else if (effect == OPENS_FD)
		note_open(descriptors, pid, AT_FDCWD, texts[0], (s32)result);
	else if (effect == OPENS_FD_AT)
		note_open(descriptors, pid, first, texts[1], (s32)result);
	else if (pathless[effect])
		descriptors_set(descriptors, pid, (s32)result, pathless[effect]);
}
