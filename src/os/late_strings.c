#include "os/late_strings.h"

#include <limits.h>

#include "arch/syscalls.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/threads.h"
#include "event/decode.h"
#include "event/tracepoint.h"
#include "os/remote.h"

#define SMALLEST_PAGE 4096
/* Strings whose samples were dropped are never taken. */
#define MOST_WAITING 100000

struct string_key {
	u64 entry_time;
	s32 tid;
	u32 argument;
};

struct late_string {
	char *text;
	u64 read_time; /* after it was read; UINT64_MAX if only a constant can be trusted */
	bool is_constant;
};

static u64 hash_key(struct string_key key)
{
	return hash_pair(key.entry_time, pair_key(key.tid, key.argument));
}

static bool equal_key(struct string_key a, struct string_key b)
{
	return a.entry_time == b.entry_time && a.tid == b.tid && a.argument == b.argument;
}

DEFINE_HASH_MAP(string_map, struct string_key, struct late_string, hash_key, equal_key);

struct constant_range {
	u64 start, end, path_hash;
};

struct late_strings {
	struct syscall_abi abi;
	struct tracepoint entry;
	const struct tracepoint_field *number, *arguments;
	/* These last for one round. */
	struct u64_map mapping_times; /* by process and path */
	s32 ranges_pid;
	VECTOR(struct constant_range) ranges;

	pthread_mutex_t lock; /* for what follows */
	struct string_map waiting;
	struct u64_map latest_times; /* of each thread's entries and exits */
	u64 horizon; /* every earlier sample has been seen */
};

struct late_strings *late_strings_create(void)
{
	struct late_strings *strings = NEW(struct late_strings);
	syscall_abi_init(&strings->abi, arch_of_host(), arch_of_host()->word_size);
	pthread_mutex_init(&strings->lock, NULL);
	return strings;
}

static void forget_all(struct late_strings *strings)
{
	hash_map_each(entry, &strings->waiting)
		free(entry->value.text);
	string_map_deinit(&strings->waiting);
	u64_map_deinit(&strings->latest_times);
}

void late_strings_destroy(struct late_strings *strings)
{
	if (!strings)
		return;
	forget_all(strings);
	if (strings->entry.event)
		tracepoint_deinit(&strings->entry);
	u64_map_deinit(&strings->mapping_times);
	vector_deinit(&strings->ranges);
	pthread_mutex_destroy(&strings->lock);
	free(strings);
}

static u64 hash_path(const char *path)
{
	return hash_bytes(path, strcspn(path, "\n"));
}

/* Lines such as "55d0a000-55d0c000 r--p 00002000 fe:00 1234   /usr/bin/cat". */
static void list_constant_ranges(struct late_strings *strings, s32 pid, s32 tid)
{
	strings->ranges_pid = pid;
	strings->ranges.count = 0;
	AUTO_FREE char *maps = file_text("/proc/%d/maps", tid);
	for (char *line = maps; line; line = strchr(line, '\n')) {
		struct constant_range range = { strtoull(line + (*line == '\n'), &line, 16) };
		if (*line != '-')
			return;
		range.end = strtoull(line + 1, &line, 16);
		const char *path = line + strcspn(line, "/\n");
		range.path_hash = hash_path(path);
		if (*path == '/' &&
		    (text_starts_with(line, " r--p") || text_starts_with(line, " r-xp")))
			vector_push(&strings->ranges, range);
	}
}

static bool is_constant(struct late_strings *strings, const struct record *record, u64 address)
{
	if (strings->ranges_pid != record->pid)
		list_constant_ranges(strings, record->pid, record->tid);
	vector_each(range, &strings->ranges) {
		if (address < range->start || address >= range->end)
			continue;
		const u64 *mapped = u64_map_find(&strings->mapping_times,
						 hash_pair(range->path_hash, record->pid));
		return !mapped || *mapped < record->time;
	}
	return false;
}

/* A page at a time, since the next may not be there. */
static char *read_string(const struct record *record, u64 address)
{
	struct remote remote = { record->pid, record->tid };
	char text[PATH_MAX];
	for (u32 size = 0; size < sizeof text;) {
		u32 more =
			MIN(SMALLEST_PAGE - (address + size) % SMALLEST_PAGE, sizeof text - size);
		if (!remote_read(&remote, address + size, text + size, more))
			return NULL;
		if (memchr(text + size, 0, more))
			return text_copy(text);
		size += more;
	}
	return NULL;
}

static void keep(struct late_strings *strings, struct string_key key, struct late_string string)
{
	HOLD_LOCK(&strings->lock);
	if (strings->waiting.count >= MOST_WAITING)
		forget_all(strings);
	struct late_string *kept = string_map_insert(&strings->waiting, key, NULL);
	free(kept->text);
	*kept = string;
}

static void read_arguments(struct late_strings *strings, const struct event *event,
			   const struct record *record)
{
	if (!strings->entry.event) {
		tracepoint_init(&strings->entry, event);
		strings->number = tracepoint_find(&strings->entry, "id");
		strings->arguments = tracepoint_find(&strings->entry, "args");
	}
	struct sample_extras extras;
	decode_details(&event->attr, record->raw, &extras);
	const struct syscall *call =
		syscall_by_number(&strings->abi, (s64)field_number(strings->number, extras.raw));
	for (u32 i = 0; call && i < call->argument_count; i++) {
		u64 address = field_item(strings->arguments, extras.raw, i);
		if (call->arguments[i].kind != ARGUMENT_TEXT || !address)
			continue;
		struct late_string string = { read_string(record, address) };
		if (!string.text)
			continue;
		/* An exec replaces the memory before it returns. */
		string.read_time =
			text_starts_with(call->name, "execve") ? UINT64_MAX : clock_now();
		string.is_constant = is_constant(strings, record, address);
		keep(strings, (struct string_key){ record->time, record->tid, i }, string);
	}
}

static void note_time(struct late_strings *strings, const struct record *record)
{
	HOLD_LOCK(&strings->lock);
	if (record->kind == RECORD_IDLE) {
		strings->horizon = record->time;
	} else if (record->kind == RECORD_EXIT) {
		u64_map_remove(&strings->latest_times, (u32)record->tid);
	} else {
		u64 *latest = u64_map_insert(&strings->latest_times, (u32)record->tid, NULL);
		*latest = MAX(*latest, record->time);
	}
}

void late_strings_preview(void *context, const struct source *source, const struct record *record)
{
	struct late_strings *strings = context;
	if (record->kind == RECORD_MAPPING) {
		u64 *time = u64_map_insert(&strings->mapping_times,
					   hash_pair(hash_path(record->mapping.path), record->pid),
					   NULL);
		*time = MAX(*time, record->time);
	} else if (record->kind == RECORD_IDLE) {
		u64_map_clear(&strings->mapping_times);
		strings->ranges_pid = 0;
		note_time(strings, record);
	} else if (record->kind == RECORD_EXIT) {
		note_time(strings, record);
	} else if (record->kind == RECORD_SAMPLE) {
		const struct event *event = &source->events.items[record->event];
		if (text_starts_with(event->name, "raw_syscalls:"))
			note_time(strings, record);
		if (text_starts_with(event->name, "raw_syscalls:sys_enter"))
			read_arguments(strings, event, record);
	}
}

char *late_strings_take(void *context, s32 tid, u64 entry_time, u32 argument, u64 exit_time)
{
	struct late_strings *strings = context;
	HOLD_LOCK(&strings->lock);
	const struct string_key key = { entry_time, tid, argument };
	const struct late_string *string = string_map_find(&strings->waiting, key);
	if (!string)
		return NULL;
	const u64 *latest = u64_map_find(&strings->latest_times, (u32)tid);
	u64 lasted_until = exit_time			   ? exit_time :
			   latest && *latest == entry_time ? strings->horizon :
							     0;
	char *text = string->is_constant || lasted_until > string->read_time ?
			     text_copy(string->text) :
			     NULL;
	if (exit_time) {
		free(string->text);
		string_map_remove(&strings->waiting, key);
	}
	return text;
}
