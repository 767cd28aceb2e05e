/* The sink behind -D and --stats: it counts the records of each type, and may print each one. */
#pragma once

#include "base/output.h"
#include "profile/sink.h"

struct record_count {
	const char *type;
	u64 count;
};

struct record_dump {
	struct sink sink;
	struct output *out;
	bool prints_records;
	VECTOR(struct record_count) counts;
	u64_vector samples; /* by event */
};

void record_dump_init(struct record_dump *dump, struct output *out, bool prints_records);
void record_dump_deinit(struct record_dump *dump);
void record_dump_write_counts(struct record_dump *dump, const struct profile *profile);
