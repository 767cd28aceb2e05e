#include "format/text/script_line.h"

#define LONGEST_THREAD_NAME 15
/* No heading has its time or event further along than this. */
#define MOST_LEADING_WORDS 24
/* With the space before it. Only this width tells a period from a thread id. */
#define PERIOD_COLUMNS 11
#define ID_COLUMNS 6
#define ADDRESS_COLUMNS 17

/* Empty at the end of the text. */
static struct slice take_word(struct slice *text)
{
	const char *at = text->start;
	while (at < text->end && is_blank(*at))
		at++;
	struct slice word = { at };
	while (at < text->end && !is_blank(*at))
		at++;
	text->start = word.end = at;
	return word;
}

static struct slice take_last_word(struct slice *text)
{
	while (text->start < text->end && is_blank(text->end[-1]))
		text->end--;
	struct slice word = { .end = text->end };
	while (text->start < text->end && !is_blank(text->end[-1]))
		text->end--;
	word.start = text->end;
	return word;
}

static bool parse_decimal(struct slice word, u64 *value)
{
	*value = 0;
	for (const char *at = word.start; at < word.end; at++)
		if (!is_digit(*at) || __builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, (u64)(*at - '0'), value))
			return false;
	return word.start < word.end;
}

static bool parse_hex(struct slice word, u64 *value)
{
	*value = 0;
	for (const char *at = word.start; at < word.end; at++) {
		char lower = (char)(*at | 0x20);
		if (!is_digit(*at) && (lower < 'a' || lower > 'f'))
			return false;
		*value = *value << 4 | (is_digit(*at) ? *at - '0' : lower - 'a' + 10);
	}
	return word.start < word.end && slice_size(word) <= 16;
}

static bool parse_id(struct slice word, s32 *id)
{
	u64 value;
	if (parse_decimal(word, &value) && value <= INT32_MAX)
		*id = (s32)value;
	else if (slice_equal(word, "-1") || slice_equal(word, "-01"))
		*id = -1;
	else
		return false;
	return true;
}

static bool parse_thread_ids(struct slice word, struct script_heading *heading)
{
	const char *slash = memchr(word.start, '/', slice_size(word));
	s32 pid, tid;
	if (!parse_id((struct slice){ word.start, slash ? slash : word.end }, &pid) ||
	    !parse_id((struct slice){ slash ? slash + 1 : word.start, word.end }, &tid))
		return false;
	heading->pid = pid;
	heading->tid = tid;
	return true;
}

static bool parse_cpu(struct slice word, s32 *cpu)
{
	return slice_size(word) > 2 && *word.start == '[' && word.end[-1] == ']' &&
	       parse_id((struct slice){ word.start + 1, word.end - 1 }, cpu);
}

/* "12.345678:", without its colon. */
static bool parse_time(struct slice word, u64 *time)
{
	const char *point = memchr(word.start, '.', slice_size(word));
	u64 seconds, fraction;
	if (!point || !parse_decimal((struct slice){ word.start, point }, &seconds) ||
	    word.end - point > 10 ||
	    !parse_decimal((struct slice){ point + 1, word.end }, &fraction))
		return false;
	for (ptrdiff_t digits = word.end - point - 1; digits < 9; digits++)
		fraction *= 10;
	*time = seconds * NS_PER_SECOND + fraction;
	return true;
}

/* The letters of `-F +misc`, or the date and the time of `-F +tod`. */
static bool is_extra_column(struct slice word)
{
	size_t size = slice_size(word);
	if (size >= 10 && is_digit(*word.start) && (word.start[4] == '-' || word.start[2] == ':'))
		return true;
	for (const char *at = word.start; at < word.end; at++)
		if (!strchr("KUHGgMESp", *at))
			return false;
	return size > 0 && size <= 3;
}

/* Reads the ids off the end of `front`; what is left is the thread's name. True if it had one. */
static bool parse_front(struct slice front, struct script_heading *heading)
{
	heading->pid = heading->tid = heading->cpu = -1;
	struct slice left = front;
	struct slice word = take_last_word(&left);
	for (int i = 0; i < 3 && is_extra_column(word); i++)
		word = take_last_word(&left);
	bool has_id = parse_cpu(word, &heading->cpu);
	if (has_id) {
		front = left;
		word = take_last_word(&left);
	}
	if (parse_thread_ids(word, heading)) {
		has_id = true;
		front = left;
	}
	heading->thread = slice_trim(front);
	return has_id;
}

/* Without a time between them, "name 1 234" may end in a thread id or in a period. */
static bool parse_untimed_front(struct slice front, struct script_heading *heading)
{
	struct slice left = front;
	struct slice last = take_last_word(&left);
	struct slice earlier = left;
	struct slice previous = take_last_word(&earlier);
	u64 number;
	heading->has_period = parse_decimal(last, &heading->period) && slice_size(previous);
	if (heading->has_period && last.end - previous.end >= PERIOD_COLUMNS) {
		parse_front(left, heading);
		return true;
	}
	if (heading->has_period && !parse_decimal(previous, &number) && parse_front(left, heading))
		return true;
	heading->has_period = false;
	return parse_front(front, heading);
}

static bool is_label(struct slice word)
{
	return slice_size(word) > 1 && word.end[-1] == ':';
}

static void parse_after_time(struct slice text, struct script_heading *heading)
{
	heading->rest = text;
	struct slice word = take_word(&text);
	heading->has_period = parse_decimal(word, &heading->period);
	struct slice after_period = text;
	if (heading->has_period)
		word = take_word(&text);
	if (slice_equal(word, "raw") || slice_equal(word, "unknown"))
		word.end = take_word(&text).end;
	u64 address;
	if (is_label(word) && !slice_starts_with(word, "PERF_RECORD_")) {
		heading->event = (struct slice){ word.start, word.end - 1 };
		heading->rest = text;
	} else if (heading->has_period && (!slice_size(word) || parse_hex(word, &address))) {
		heading->rest = after_period;
	} else {
		heading->has_period = false;
	}
}

bool script_parse_heading(struct slice line, struct script_heading *heading)
{
	struct slice text = line = slice_trim(line);
	struct slice none = { line.end, line.end };
	bool is_found = false;
	for (int i = 0; i < MOST_LEADING_WORDS && text.start < text.end; i++) {
		struct slice word = take_word(&text);
		if (!is_label(word))
			continue;
		struct slice label = { word.start, word.end - 1 };
		struct slice front = { line.start, word.start };
		struct script_heading found = { .event = none, .rest = text };
		if (parse_time(label, &found.time)) {
			parse_front(front, &found);
			parse_after_time(text, &found);
			found.has_time = true;
		} else if (parse_untimed_front(front, &found)) {
			found.event = label;
		} else {
			continue;
		}
		/* What lies this early may be part of the thread's name: look for a later one. */
		bool is_early = word.end - line.start <= LONGEST_THREAD_NAME;
		if (!is_found || found.has_time || !heading->has_time)
			*heading = found;
		is_found = true;
		if (!is_early || (found.has_time && slice_size(found.event)))
			break;
	}
	return is_found;
}

void script_parse_bare_heading(struct slice line, struct script_heading *heading)
{
	struct slice none = { line.end, line.end };
	*heading = (struct script_heading){ .event = none, .rest = none };
	struct slice left = line = slice_trim(line);
	struct slice word = take_last_word(&left);
	if (is_label(word)) {
		heading->event = (struct slice){ word.start, word.end - 1 };
		line = left;
	}
	parse_untimed_front(line, heading);
	/* A number that is not padded as an id is, is part of the name. */
	if (heading->tid >= 0 && slice_size(heading->thread) && !heading->has_period &&
	    slice_trim(line).end - heading->thread.end < ID_COLUMNS) {
		heading->thread = slice_trim(line);
		heading->pid = heading->tid = -1;
	}
}

/* The '(' that opens the module at the end of the text, or NULL. */
static const char *find_module(struct slice text)
{
	if (!slice_ends_with(text, ")"))
		return NULL;
	const char *outermost = NULL, *last_path = NULL;
	int depth = 0;
	for (const char *at = text.end - 1; at > text.start; at--) {
		depth += (*at == ')') - (*at == '(');
		if (*at != '(')
			continue;
		bool is_apart = is_blank(at[-1]);
		if (is_apart && !last_path && at[1] == '/')
			last_path = at;
		if (depth == 0 && !outermost) {
			outermost = at;
			if (is_apart)
				return at;
		}
	}
	/* A path may have a parenthesis without its partner. */
	return last_path;
}

static bool take_offset(struct slice *text, u64 *offset)
{
	const char *plus = memrchr(text->start, '+', slice_size(*text));
	if (!plus || !slice_starts_with((struct slice){ plus, text->end }, "+0x") ||
	    !parse_hex((struct slice){ plus + 3, text->end }, offset))
		return false;
	text->end = plus;
	return true;
}

bool script_parse_frame(struct slice line, struct script_frame *frame)
{
	*frame = (struct script_frame){ .module = { line.end, line.end } };
	struct slice address = take_word(&line);
	if (slice_starts_with(address, "0x"))
		address.start += 2;
	if (!parse_hex(address, &frame->address))
		return false;
	const char *module = find_module(line);
	if (module) {
		u64 module_offset;
		frame->module = (struct slice){ module + 1, line.end - 1 };
		frame->has_module = true;
		take_offset(&frame->module, &module_offset);
		line.end = module;
	}
	frame->symbol = slice_trim(line);
	frame->has_symbol_offset = take_offset(&frame->symbol, &frame->symbol_offset);
	return true;
}

struct slice script_frame_in_rest(struct slice rest)
{
	const char *branch = slice_find(rest, " => ");
	if (branch)
		rest = slice_trim((struct slice){ rest.start, branch });
	/* Registers and branch stacks may follow the module. */
	const char *module = slice_find(rest, ") ABI:");
	module = module ? module : slice_find(rest, ") 0x");
	if (module)
		rest.end = module + 1;
	struct slice text = rest, frame = { rest.end, rest.end };
	for (const char *gap = text.start; text.start < text.end; gap = text.start) {
		struct slice word = take_word(&text);
		u64 address;
		bool is_placed = word.end - gap >= ADDRESS_COLUMNS ||
				 (gap == rest.start && slice_ends_with(rest, ")"));
		if (is_placed && parse_hex(word, &address))
			frame.start = word.start;
	}
	return frame;
}

bool script_parse_source_line(struct slice line, struct slice *file, u32 *number)
{
	if (!slice_starts_with(line, "  "))
		return false;
	line = slice_trim(line);
	if (slice_ends_with(line, " (inlined)"))
		line.end -= strlen(" (inlined)");
	const char *colon = memrchr(line.start, ':', slice_size(line));
	u64 value = 0;
	bool has_number = colon && parse_decimal((struct slice){ colon + 1, line.end }, &value);
	*file = (struct slice){ line.start, has_number && value ? colon : line.start };
	*number = (u32)value;
	/* Without a line, perf prints "libc.so.6[1a40]" or "main+18". */
	struct slice text = line;
	struct slice word = take_word(&text);
	return has_number || (word.end == line.end && (slice_ends_with(word, "]") ||
						       memchr(word.start, '+', slice_size(word))));
}
