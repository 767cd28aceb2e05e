/* Reads folded stacks: "root;...;leaf COUNT", or with two counts as difffolded.pl writes them. */
#include <math.h>

#include "base/text.h"
#include "format/limits.h"
#include "format/text/text_file.h"

#define MILLION 1000000
#define LONGEST_NUMBER 40

struct folded_row {
	u32 stack;
	struct folded_count counts[2]; /* the last column first */
};

struct folded_reader {
	struct profile *profile;
	size_t column_count;
	struct span_map frames;
	struct arena frame_names;
	struct id_map stacks;
	struct id_map row_of_stack;
	VECTOR(struct folded_row) rows;
	u64 millionths_per_unit; /* the coarsest unit that every count is a multiple of */
};

static bool parse_count(struct slice word, struct folded_count *count)
{
	char text[LONGEST_NUMBER];
	if (!slice_size(word) || slice_size(word) >= sizeof text || !is_digit(*word.start))
		return false;
	memcpy(text, word.start, slice_size(word));
	text[slice_size(word)] = '\0';
	*count = (struct folded_count){ 0 };
	if (!text[strspn(text, "0123456789")])
		return parse_unsigned(text, &count->whole);
	double value;
	if (text[strspn(text, "0123456789.eE+-")] || !parse_real(text, &value) || value >= 0x1p64)
		return false;
	count->whole = (u64)value;
	count->millionths = llround((value - floor(value)) * MILLION);
	return true;
}

bool folded_take_count(struct slice *line, struct folded_count *count)
{
	const char *start = line->end;
	while (start > line->start && !is_blank(start[-1]))
		start--;
	struct slice stack = slice_trim((struct slice){ line->start, start });
	if (!slice_size(stack) || !parse_count((struct slice){ start, line->end }, count))
		return false;
	*line = stack;
	return true;
}

static u32 add_frame(struct folded_reader *reader, struct slice name)
{
	const u32 *known = span_map_find(&reader->frames, slice_bytes(name));
	if (known)
		return *known;
	struct bytes key = { arena_copy(&reader->frame_names, name.start, slice_size(name)),
			     slice_size(name) };
	struct function function = { .is_inlined = slice_ends_with(name, "_[i]") };
	if (slice_ends_with(name, "_[k]"))
		function.kind = CODE_KERNEL;
	else if (slice_ends_with(name, "_[j]"))
		function.kind = CODE_JIT;
	if (function.is_inlined || function.kind != CODE_NATIVE)
		name.end -= strlen("_[k]");
	if (!slice_size(name))
		name = slice_of("[unknown]");
	struct profile *profile = reader->profile;
	function.name = text_add_name(&profile->strings, name);
	function.is_named = !(*name.start == '[' && name.end[-1] == ']');
	struct location location = { profile_add_function(profile, function) };
	struct frame frame = { .symbol_offset = NO_SYMBOL_OFFSET, .kind = function.kind };
	return *span_map_insert(&reader->frames, key, NULL) =
		       profile_add_frame(profile, frame, &location, 1);
}

static u32 add_stack(struct folded_reader *reader, struct slice names)
{
	for (u32 stack = 0;;) {
		const char *end = memchr(names.start, ';', slice_size(names));
		u32 frame = add_frame(reader, (struct slice){ names.start, end ? end : names.end });
		stack = profile_intern_stack(reader->profile, &reader->stacks, stack, frame);
		if (!end || end + 1 == names.end)
			return stack;
		names.start = end + 1;
	}
}

static bool is_too_deep(struct slice line)
{
	if (slice_size(line) < DEEPEST_STACK)
		return false;
	size_t depth = 1;
	for (const char *at = line.start; at < line.end; at++)
		depth += *at == ';';
	return depth > DEEPEST_STACK;
}

static bool read_line(struct folded_reader *reader, struct slice line)
{
	if (!slice_size(line) || (*line.start == '#' && !memchr(line.start, ';', slice_size(line))))
		return true;
	struct folded_count counts[2];
	for (size_t i = 0; i < reader->column_count; i++)
		if (!folded_take_count(&line, &counts[i]))
			return false;
	u32 stack = add_stack(reader, line);
	bool added;
	u32 *index = id_map_insert(&reader->row_of_stack, stack, &added);
	if (added) {
		*index = reader->rows.count;
		vector_push(&reader->rows, (struct folded_row){ stack });
	}
	for (size_t i = 0; i < reader->column_count; i++) {
		struct folded_count *sum = &reader->rows.items[*index].counts[i];
		if (__builtin_add_overflow(sum->whole, counts[i].whole, &sum->whole))
			sum->whole = UINT64_MAX;
		sum->millionths += counts[i].millionths;
		while (counts[i].millionths % reader->millionths_per_unit)
			reader->millionths_per_unit /= 10;
	}
	return true;
}

/* Weights of different units must not be added up in a merge, so the name has the unit. */
static u32 add_event(struct profile *profile, const char *column, u64 units)
{
	AUTO_FREE char *name = text_format(units > 1 ? "%s/%" PRIu64 : "%s", column, units);
	struct event event = {
		.name = name,
		.attr = { .size = sizeof event.attr,
			  .sample_type =
				  PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD },
		.scale = units > 1 ? 1 / (double)units : 0,
	};
	return profile_add_event(profile, &event, true, false);
}

static struct error *deliver(struct folded_reader *reader, const char *name, struct sink *sink)
{
	u64 units = MILLION / reader->millionths_per_unit, total = 0;
	/* As in flamegraph.pl, the second column gives the picture. */
	const char *columns[] = { reader->column_count == 2 ? "after" : "samples", "before" };
	AUTO_VECTOR VECTOR(struct sample) samples = { 0 };
	for (size_t i = 0; i < reader->column_count; i++) {
		u32 event = add_event(reader->profile, columns[i], units);
		vector_each(row, &reader->rows) {
			u64 weight,
				fraction = row->counts[i].millionths / reader->millionths_per_unit;
			if (row->counts[i].whole == UINT64_MAX ||
			    __builtin_mul_overflow(row->counts[i].whole, units, &weight) ||
			    __builtin_add_overflow(weight, fraction, &weight) ||
			    __builtin_add_overflow(total, weight, &total))
				return error_new("%s: its counts add up to more than 64 bits hold",
						 name);
			if (weight)
				vector_push(&samples, (struct sample){ .weight = weight,
								       .stack = row->stack,
								       .cpu = -1,
								       .is_sum = true,
								       .event = event });
		}
	}
	return profile_deliver(reader->profile, sink, samples.items, samples.count);
}

struct error *folded_text_read(struct stream *stream, const struct text_shape *shape,
			       struct profile *profile, struct sink *sink)
{
	struct folded_reader reader = { .profile = profile,
					.column_count = shape->has_two_columns ? 2 : 1,
					.millionths_per_unit = MILLION };
	struct line_reader lines;
	line_reader_init(&lines, stream, shape->encoding);
	struct error *error = NULL;
	for (struct slice line; !error && line_reader_next(&lines, &line);)
		if (is_too_deep(line))
			error = line_reader_refuse_depth(&lines);
		else if (!read_line(&reader, line))
			line_reader_skip(&lines, line);
	error = error_first(error, line_reader_finish(&lines));
	if (!error)
		error = deliver(&reader, stream->name, sink);
	span_map_deinit(&reader.frames);
	arena_deinit(&reader.frame_names);
	id_map_deinit(&reader.stacks);
	id_map_deinit(&reader.row_of_stack);
	vector_deinit(&reader.rows);
	return error;
}
