/* Where `record` writes, and whether as a .sear or as a perf.data. */
#pragma once

#include "cmd/recording.h"
#include "cmd/recording_file.h"

/* Zeroed, it means the defaults. */
struct destination_options {
	const char *path;
	const char *format;
	bool keeps_stacks, omits_code;
};

/* For a group whose offset is that of a struct destination_options. */
extern const struct option destination_options[];

struct destination {
	struct recording_file file;
	bool is_standard_output, keeps_stacks, keeps_code;
	/* One of the two. */
	struct sear_writer *sear;
	struct perf_writer *perf;
	struct output perf_output;
};

/* It must not move, and needs destination_deinit() even after an error. */
MUST_USE struct error *destination_init(struct destination *destination,
					const struct destination_options *options);
void destination_deinit(struct destination *destination);
struct recording_hooks destination_hooks(struct destination *destination);
struct sink *destination_sink(struct destination *destination);
u64 destination_size(const struct destination *destination);
