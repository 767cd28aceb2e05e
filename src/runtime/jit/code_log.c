#include "runtime/jit/code_log.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "runtime/jit/code_pruning.h"

#define LARGEST_MAP (256 * MIB)
#define LARGEST_DUMP (2048 * MIB)
#define READ_SIZE (256 * KIB)
#define FEWEST_TO_PRUNE 16384
#define MOST_LIVE_CODES 200000

void code_log_init(struct code_log *log, enum log_format format, bool is_live)
{
	*log = (struct code_log){ format, is_live, .fd = -1, .unread = OUTPUT_IN_MEMORY };
	code_table_init(&log->table);
}

void code_log_deinit(struct code_log *log)
{
	close_indirect(&log->fd);
	code_table_deinit(&log->table);
	output_deinit(&log->unread);
	id_map_deinit(&log->code_by_index);
	free(log->trouble);
}

static void start_again(struct code_log *log)
{
	log->offset = log->unread.size = 0;
	log->has_header = false;
	id_map_clear(&log->code_by_index);
}

void code_log_use(struct code_log *log, int fd)
{
	close_indirect(&log->fd);
	log->fd = fd;
	start_again(log);
}

static bool read_tail(const struct code_log *log, u8 tail[CODE_LOG_TAIL])
{
	size_t size = MIN(log->offset, CODE_LOG_TAIL);
	memset(tail, 0, CODE_LOG_TAIL);
	return pread(log->fd, tail, size, (off_t)(log->offset - size)) == (ssize_t)size;
}

static u64 nanoseconds(struct timespec time)
{
	return (u64)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* A file's time is that of its last write, rounded down to the kernel's tick. */
static struct moment last_write(const struct stat *status, struct moment since_last_read)
{
	struct timespec tick;
	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	u64 now = clock_now();
	u64 age = clock_read(CLOCK_REALTIME) - nanoseconds(status->st_mtim);
	if (age > now || now - age + nanoseconds(tick) < since_last_read.earliest)
		return since_last_read;
	return (struct moment){ MAX(now - age, since_last_read.earliest),
				MIN(now - age + nanoseconds(tick), now) };
}

static void prune(struct code_log *log)
{
	AUTO_VECTOR u32_vector new_indexes = { 0 };
	code_table_prune(&log->table, log->horizon, MAX(MOST_LIVE_CODES, log->first_count),
			 &log->first_pending_line, &new_indexes);
	log->count_after_pruning = log->table.codes.count;
	CLEANUP(id_map_deinit) struct id_map old = log->code_by_index;
	log->code_by_index = (struct id_map){ 0 };
	hash_map_each(entry, &old)
		if (new_indexes.items[entry->value] != CODE_DROPPED)
			*id_map_insert(&log->code_by_index, entry->key, NULL) =
				new_indexes.items[entry->value];
}

static void parse(struct code_log *log, struct moment others, const struct moment *last)
{
	struct cursor cursor = cursor_over(log->unread.data, log->unread.size);
	if (log->format == LOG_JITDUMP)
		code_log_parse_dump(log, &cursor, others);
	else
		code_log_parse_map(log, &cursor, others, last);
	if (cursor_left(&cursor) < log->unread.size)
		memmove(log->unread.data, cursor.at, cursor_left(&cursor));
	log->unread.size = cursor_left(&cursor);
	if (log->is_live && log->first_count &&
	    log->table.codes.count > log->count_after_pruning * 3 / 2 + FEWEST_TO_PRUNE)
		prune(log);
	if (!log->trouble && code_table_is_full(&log->table))
		log->trouble = text_copy("it has more entries than sear keeps");
}

static void read_up_to(struct code_log *log, u64 size, struct moment others, struct moment last)
{
	while (log->offset < size && !log->trouble) {
		size_t wanted = MIN(size - log->offset, READ_SIZE);
		ssize_t count = pread(log->fd, output_reserve(&log->unread, wanted), wanted,
				      (off_t)log->offset);
		if (count <= 0)
			break;
		log->unread.size += count;
		log->offset += count;
		if (log->offset == size && !log->is_live && log->format == LOG_PERF_MAP)
			output_char(&log->unread, '\n');
		parse(log, others, log->offset == size ? &last : NULL);
	}
	read_tail(log, log->tail);
	if (!log->first_count)
		log->first_count = log->table.codes.count;
}

void code_log_read(struct code_log *log)
{
	struct moment others = { log->read_time, clock_now() };
	log->read_time = others.latest;
	struct stat status;
	if (log->fd < 0 || log->trouble || fstat(log->fd, &status) < 0)
		return;
	u64 size = status.st_size;
	u64 largest = log->format == LOG_JITDUMP ? LARGEST_DUMP : LARGEST_MAP;
	if (size > log->offset + largest) {
		log->trouble = text_format("it is larger than %" PRIu64 " MB", largest / MIB);
		return;
	}
	u8 tail[CODE_LOG_TAIL];
	if (log->offset && (!read_tail(log, tail) || memcmp(tail, log->tail, sizeof tail) != 0))
		start_again(log);
	if (size <= log->offset)
		return;
	struct moment last = log->is_live ? last_write(&status, others) : MOMENT_UNKNOWN;
	others = (struct moment){ log->is_live ? others.earliest : 0, last.latest };
	read_up_to(log, size, others, last);
}
