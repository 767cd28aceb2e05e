/*
 * Whole lines are built and merged here, not a tree of names, because the name of a frame depends
 * on its thread and one frame may become several.
 */
#include "view/stackcollapse.h"

#include "base/escape.h"
#include "base/text.h"
#include "view/folded.h"

struct collapser {
	const struct profile *profile;
	struct string_pool pieces; /* ";name", or ";name;inlined_[i]" */
	u32_vector piece_of_frame[2]; /* plus 1; apart for threads named java... */
	struct string_pool lines;
	u64_vector weights; /* by line */
	struct output line, piece;
	u32_vector frames;
};

/* Go's "net/http.(*Client).Do" keeps its parentheses. */
static size_t length_before_parameters(const char *name)
{
	const char *receiver = strstr(name, ".(");
	if (receiver && strstr(receiver + 2, ")."))
		return strlen(name);
	const char *open = strchr(name, '(');
	while (open && text_starts_with(open, "(anonymous namespace)"))
		open = strchr(open + 1, '(');
	return open ? (size_t)(open - name) : strlen(name);
}

static void write_name(struct output *out, char *name, bool is_java, bool is_inlined)
{
	name[length_before_parameters(name)] = '\0';
	char *end = name;
	for (const char *at = name; *at; at++)
		if (*at != '"' && *at != '\'')
			*end++ = (char)(*at == ';' ? ':' : *at);
	*end = '\0';
	output_char(out, ';');
	output_printable(out, name + (is_java && *name == 'L' && strchr(name, '/')));
	if (is_inlined && !strstr(name, "_[i]"))
		output_text(out, "_[i]");
}

/* The symbol as `perf script` prints it, with the module standing in for an unknown one. */
static char *symbol_text(const struct profile *profile, const struct frame *frame,
			 const struct function *function)
{
	if (function->is_named || (!function->image && frame->symbol_offset != BLANK_SYMBOL_OFFSET))
		return text_copy(profile_text(profile, function->name));
	if (frame->symbol_offset == BLANK_SYMBOL_OFFSET)
		return text_copy(" ");
	return text_format("[%s]", path_base(profile_text(
					   profile, profile->images.items[function->image].path)));
}

static void write_frame(struct output *out, const struct profile *profile,
			const struct frame *frame, bool is_java)
{
	for (size_t i = frame->location_count; i--;) {
		const struct function *function =
			&profile->functions.items[frame_locations(profile, frame)[i].function];
		AUTO_FREE char *symbol = symbol_text(profile, frame, function);
		/* The script takes such a symbol for a process name. */
		if (*symbol == '(')
			continue;
		/* The reader has already split a JIT's "outer->inlined". */
		bool is_inlined = function->is_inlined && function->kind == CODE_JIT &&
				  profile->origin == ORIGIN_SCRIPT;
		char *name = symbol;
		for (char *arrow; (arrow = strstr(name, "->")); is_inlined = true) {
			*arrow = '\0';
			write_name(out, name, is_java, is_inlined);
			name = arrow + strlen("->");
		}
		if (*name)
			write_name(out, name, is_java, is_inlined);
	}
}

static void add_frame(struct collapser *collapser, u32 frame, bool is_java)
{
	const struct profile *profile = collapser->profile;
	u32 *piece = vector_at(&collapser->piece_of_frame[is_java], frame);
	if (!*piece) {
		collapser->piece.size = 0;
		write_frame(&collapser->piece, profile, &profile->frames.items[frame], is_java);
		*piece =
			1 + string_pool_add(&collapser->pieces, output_contents(&collapser->piece));
	}
	struct bytes text = collapser->pieces.strings.items[*piece - 1];
	output_bytes(&collapser->line, text.data, text.size);
}

static void add_row(struct collapser *collapser, u32 thread, u32 stack, u64 weight)
{
	const struct profile *profile = collapser->profile;
	const char *name = thread ? profile_text(profile, profile->threads.items[thread].name) : "";
	struct output *line = &collapser->line;
	line->size = 0;
	output_printable(line, name);
	for (size_t i = 0; i < line->size; i++)
		if (line->data[i] == ' ')
			line->data[i] = '_';
	for (; stack; stack = profile->stacks.items[stack].parent)
		vector_push(&collapser->frames, profile->stacks.items[stack].frame);
	bool is_java = text_starts_with(name, "java");
	while (collapser->frames.count)
		add_frame(collapser, collapser->frames.items[--collapser->frames.count], is_java);
	const char *text = output_contents(line);
	*vector_at(&collapser->weights,
		   string_pool_add(&collapser->lines, text + (!thread && *text == ';'))) += weight;
}

struct line {
	const char *text;
	u64 weight;
};

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->text, ((const struct line *)b)->text);
}

void stackcollapse_write(struct output *out, const struct profile *profile,
			 const struct tally *tally, u32 event, bool counts_samples)
{
	struct collapser collapser = { profile, .line = OUTPUT_IN_MEMORY,
				       .piece = OUTPUT_IN_MEMORY };
	string_pool_init(&collapser.pieces);
	string_pool_init(&collapser.lines);
	vector_each(row, &tally->rows)
		if (row_context(tally, row)->event == event)
			add_row(&collapser, row_context(tally, row)->thread, row->stack,
				counts_samples ? row->amount.samples : row->amount.weight);

	AUTO_VECTOR VECTOR(struct line) lines = { 0 };
	for (size_t i = 1; i < collapser.weights.count; i++)
		vector_push(&lines, (struct line){ string_pool_text(&collapser.lines, i),
						   collapser.weights.items[i] });
	vector_sort(&lines, compare_lines);
	vector_each(line, &lines) {
		output_text(out, line->text);
		folded_write_count(out, &profile->events.items[event], line->weight);
	}

	string_pool_deinit(&collapser.pieces);
	string_pool_deinit(&collapser.lines);
	for (size_t i = 0; i < ARRAY_SIZE(collapser.piece_of_frame); i++)
		vector_deinit(&collapser.piece_of_frame[i]);
	vector_deinit(&collapser.weights);
	vector_deinit(&collapser.frames);
	output_deinit(&collapser.line);
	output_deinit(&collapser.piece);
}
