/* Where `record` writes: one file, a series of files, or memory until a file is asked for. */
#pragma once

#include "cmd/destination_options.h"
#include "cmd/file_series.h"
#include "cmd/long_sink.h"
#include "cmd/recent_stretch.h"
#include "cmd/recording.h"
#include "cmd/recording_file.h"

struct destination {
	const struct destination_options *options;
	const char *path;
	bool is_perf, is_standard_output, keeps_code;
	bool is_quiet; /* may be set: the files before the last are not announced */
	struct recording_file file; /* with --overwrite, only while the memory is written out */
	struct recording_writer writer;
	struct long_sink long_sink;
	struct file_series series;
	struct recent_stretch recent;
	u64 next_switch;
	unsigned answered_signals;

	/* The last file that was finished. */
	const char *written_name;
	u64 written_size;
};

/* It must not move, and needs destination_deinit() even after an error. `options` outlives it. */
MUST_USE struct error *destination_init(struct destination *destination,
					const struct destination_options *options);
void destination_deinit(struct destination *destination);
struct recording_hooks destination_hooks(struct destination *destination);
struct sink *destination_sink(struct destination *destination);
/* Says which file was written last. */
void destination_announce(const struct destination *destination);
