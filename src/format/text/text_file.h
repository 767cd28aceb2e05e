/* Profiles that are text: the output of `perf script`, and folded stacks. */
#pragma once

#include "format/text/lines.h"
#include "profile/sink.h"

/* What the start of the text shows of it. */
struct text_shape {
	enum profile_origin kind; /* ORIGIN_SCRIPT or ORIGIN_FOLDED */
	struct text_encoding encoding;
	bool has_headings; /* script: samples begin with a time or an event */
	bool has_modules; /* script: frames end in "(module)" */
	bool has_two_columns; /* folded: counts before and after */
};

/* Looks ahead without consuming anything. */
bool text_file_recognise(struct stream *stream, struct text_shape *shape);

/* A line that cannot be read is skipped, with a warning. */
MUST_USE struct error *script_text_read(struct stream *stream, const struct text_shape *shape,
					const struct naming_options *naming,
					struct profile *profile, struct sink *sink);
/*
 * Gives one sample for each distinct stack, in thread 0. If counts have fractions, weights are in
 * units of the event's `scale`.
 */
MUST_USE struct error *folded_text_read(struct stream *stream, const struct text_shape *shape,
					struct profile *profile, struct sink *sink);

struct folded_count {
	u64 whole, millionths;
};

/* Takes the count off the end of a line, if there is one and a stack before it. */
bool folded_take_count(struct slice *line, struct folded_count *count);
