/* Tells the two kinds of text apart by what most of their first lines look like. */
#include "format/text/script_line.h"
#include "format/text/text_file.h"

#define FIRST_LOOK (64 * KIB)
#define LAST_LOOK (16 * MIB)
#define ENOUGH_LINES 200

struct votes {
	size_t lines, perf_comments;
	size_t headings, frames, frames_with_module;
	size_t counted, counted_twice, counted_stacks;
};

static void vote_folded(struct votes *votes, struct slice line)
{
	struct folded_count count;
	if (!folded_take_count(&line, &count))
		return;
	votes->counted++;
	const char *leaf = memrchr(line.start, ';', slice_size(line));
	votes->counted_stacks += leaf != NULL;
	/* If its caller ends in a number too, as in "f line 3;g line 8 20", that is no count. */
	struct slice callers = { line.start, leaf ? leaf : line.start };
	votes->counted_twice +=
		folded_take_count(&line, &count) && !folded_take_count(&callers, &count);
}

static bool is_counted_stack(struct slice line)
{
	struct folded_count count;
	return folded_take_count(&line, &count) && memchr(line.start, ';', slice_size(line));
}

static void vote(struct votes *votes, struct slice line)
{
	if (!slice_size(line))
		return;
	if (*line.start == '#' && !memchr(line.start, ';', slice_size(line))) {
		votes->perf_comments += slice_starts_with(line, "# ========");
		return;
	}
	votes->lines++;
	struct script_heading heading;
	struct script_frame frame;
	bool is_heading = *line.start != '\t' && script_parse_heading(line, &heading);
	if (is_heading && heading.has_time &&
	    (slice_size(heading.event) || !is_counted_stack(line))) {
		votes->headings++;
	} else if (!(is_heading && slice_size(heading.thread)) &&
		   script_parse_frame(line, &frame) &&
		   (frame.has_module || slice_starts_with(line, "\t ") ||
		    slice_starts_with(line, "\tffff") || slice_starts_with(line, "    "))) {
		votes->frames++;
		votes->frames_with_module += frame.has_module;
	} else if (is_heading && !is_counted_stack(line)) {
		votes->headings++;
	} else if (*line.start == ' ' && script_parse_frame(script_frame_in_rest(line), &frame)) {
		votes->frames++;
		votes->frames_with_module += frame.has_module;
	} else {
		vote_folded(votes, line);
	}
}

/* False if it is not text at all. */
static bool take_votes(struct bytes start, bool is_whole, struct text_encoding encoding,
		       struct votes *votes)
{
	AUTO_OUTPUT struct output utf8 = OUTPUT_IN_MEMORY;
	text_decode(encoding, start, &utf8);
	struct slice text = { output_contents(&utf8) };
	text.end = text.start + utf8.size;
	while (text.start < text.end && votes->lines < 5 * ENOUGH_LINES) {
		const char *end = memchr(text.start, encoding.line_end, slice_size(text));
		if (!end && !is_whole)
			return !memchr(text.start, 0, slice_size(text));
		struct slice line = slice_take_line(&text, end ? end : text.end);
		if (!votes->lines && memchr(line.start, 0, slice_size(line)))
			return false;
		vote(votes, line);
	}
	return true;
}

bool text_file_recognise(struct stream *stream, struct text_shape *shape)
{
	struct votes votes;
	for (size_t size = FIRST_LOOK;; size *= 4) {
		struct bytes start = stream_peek(stream, size);
		bool is_whole = start.size < size;
		/* So that a pipe, whatever has arrived in it, is judged as a file is. */
		start.size = MIN(start.size, size);
		shape->encoding = text_encoding_detect(start);
		votes = (struct votes){ 0 };
		if (!take_votes(start, is_whole, shape->encoding, &votes))
			return false;
		size_t known = votes.headings + votes.frames + votes.counted;
		if (is_whole || size >= LAST_LOOK || known >= ENOUGH_LINES / 10 ||
		    votes.lines >= 5 * ENOUGH_LINES)
			break;
	}
	size_t script = votes.headings + votes.frames;
	bool is_script = script && script >= votes.counted;
	shape->kind = is_script || !votes.lines ? ORIGIN_SCRIPT : ORIGIN_FOLDED;
	shape->has_headings = votes.headings > 0;
	shape->has_modules = votes.frames_with_module > votes.frames / 2;
	shape->has_two_columns = votes.counted_twice > votes.counted - (votes.counted + 9) / 10;
	if (!votes.lines)
		return votes.perf_comments;
	/* Other text has the odd line that fits, too. */
	if (is_script)
		return (votes.headings && votes.frames_with_module) || script * 4 >= votes.lines;
	return votes.counted * 2 > votes.lines || votes.counted_stacks * 5 >= votes.lines;
}
