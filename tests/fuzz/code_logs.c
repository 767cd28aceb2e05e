/* The targets for perf maps and jitdumps. The file grows, or is rewritten, with each part. */
#include <unistd.h>

#include "fuzz.h"
#include "runtime/jit/code_log.h"

#define MOST_LOOKUPS 32

static void look_up(const struct code_table *table, u64 address, u64 time)
{
	const struct code *code = code_table_find(table, address, time).code;
	if (!code)
		return;
	fuzz_require(address - code->start < code->size);
	fuzz_touch(string_pool_text(&table->texts, code->name));
	const struct code_line *line = code_table_line(table, code, address);
	fuzz_touch(line ? string_pool_text(&table->texts, line->file) : NULL);
}

static bool follow(enum log_format format, struct bytes bytes)
{
	enum { IS_LIVE = 1, HAS_OTHER_CLOCK = 2, IS_REWRITTEN = 4 };
	struct cursor input = cursor_at(bytes, 0);
	u8 flags = cursor_u8(&input);
	CLEANUP(code_log_deinit) struct code_log log;
	code_log_init(&log, format, flags & IS_LIVE);
	log.has_other_clock = flags & HAS_OTHER_CLOCK;
	log.mapping_time = flags >> 4;
	code_log_use(&log, dup(fuzz_file((struct bytes){ 0 })));
	AUTO_OUTPUT struct output file = OUTPUT_IN_MEMORY;
	while (cursor_left(&input)) {
		struct bytes part = fuzz_take_part(&input);
		file.size = flags & IS_REWRITTEN ? 0 : file.size;
		output_bytes(&file, part.data, part.size);
		fuzz_file((struct bytes){ (const u8 *)file.data, file.size });
		code_log_read(&log);
	}
	for (size_t i = 0; i < MIN(log.table.codes.count, MOST_LOOKUPS); i++) {
		const struct code *code = &log.table.codes.items[i];
		look_up(&log.table, code->start, code->born.earliest);
		look_up(&log.table, code->start + code->size - 1, code->born.latest);
		look_up(&log.table, code->start + code->size, UINT64_MAX);
	}
	return log.table.codes.count && !log.trouble;
}

static bool read_perf_map(struct bytes input)
{
	return follow(LOG_PERF_MAP, input);
}
FUZZ_TARGET(perf_map, read_perf_map);

static bool read_jitdump(struct bytes input)
{
	return follow(LOG_JITDUMP, input);
}
FUZZ_TARGET(jitdump, read_jitdump);
