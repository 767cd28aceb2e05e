#include "event/tracepoint_program.h"

#include <ctype.h>
#include <event-parse.h>

#include "event/tracepoint_term.h"

#define WIDEST_NUMBER 64

/* Some of the format's own text, then at most one conversion. */
struct step {
	struct bytes text;
	char conversion; /* printf's letter, 'S' for %pS, 'F' for %ps, or 0 */
	u8 bits, width;
	bool pads_with_zeros, has_prefix;
	const struct term *term;
};

struct tracepoint_program {
	struct term_compiler compiler;
	VECTOR(struct step) steps;
	struct output text;
};

/* These move `*format` past what they read. */
static u8 read_bits(const char **format, int long_size)
{
	size_t shorts = strspn(*format, "h");
	size_t longs = shorts ? 0 : strspn(*format, "l");
	char other = shorts || longs ? '\0' : **format;
	*format += MIN(shorts + longs, 2) + (other == 'L' || other == 'z');
	if (longs > 1 || other == 'L')
		return 64;
	if (longs || other == 'z')
		return long_size == 8 ? 64 : 8 * sizeof(long);
	return 32 >> MIN(shorts, 2);
}

static bool read_pointer(const char **format, struct step *step)
{
	if (**format != 'S' && **format != 's')
		return !isalnum((u8) * *format);
	step->conversion = *(*format)++ == 'S' ? 'S' : 'F';
	return !isalnum((u8) * *format);
}

static bool read_conversion(const char **format, int long_size, struct step *step)
{
	const char *start = *format;
	step->has_prefix = **format == '#';
	*format += step->has_prefix;
	step->pads_with_zeros = **format == '0';
	u32 width = 0;
	for (; isdigit((u8) * *format) && width <= WIDEST_NUMBER; ++*format)
		width = width * 10 + (**format - '0');
	step->width = width;
	step->bits = read_bits(format, long_size);
	bool is_bare = *format == start;
	step->conversion = **format;
	if (!step->conversion || width > WIDEST_NUMBER)
		return false;
	++*format;
	if (step->conversion == 'p')
		return is_bare && read_pointer(format, step);
	if (step->conversion == 's')
		return is_bare;
	return step->conversion == 'x' || (strchr("diu", step->conversion) && !step->has_prefix);
}

static bool compile(struct tracepoint_program *program, const struct tep_event *parsed)
{
	const struct tep_print_arg *argument = parsed->print_fmt.args;
	const char *format = parsed->print_fmt.format;
	if (parsed->flags || !is_plain_text(format))
		return false;
	while (*format) {
		struct step step = { { (const u8 *)format, strcspn(format, "%\\") } };
		format += step.text.size;
		if ((*format == '%' && format[1] == '%') || (*format == '\\' && format[1] == '"')) {
			vector_push(&program->steps, step);
			step.text = (struct bytes){ (const u8 *)format + 1, 1 };
			format += 2;
		} else if (*format) {
			if (*format++ != '%' || !argument ||
			    !read_conversion(&format, tep_get_long_size(parsed->tep), &step))
				return false;
			step.term = step.conversion == 's' ?
					    term_compile_text(&program->compiler, argument) :
					    term_compile_number(&program->compiler, argument);
			if (!step.term)
				return false;
			argument = argument->next;
		}
		vector_push(&program->steps, step);
	}
	return true;
}

struct tracepoint_program *tracepoint_program_compile(const struct tracepoint *tracepoint,
						      const struct tep_event *parsed)
{
	struct tracepoint_program *program = NEW(struct tracepoint_program);
	program->compiler.tracepoint = tracepoint;
	program->text = OUTPUT_IN_MEMORY;
	if (compile(program, parsed))
		return program;
	tracepoint_program_destroy(program);
	return NULL;
}

void tracepoint_program_destroy(struct tracepoint_program *program)
{
	if (!program)
		return;
	arena_deinit(&program->compiler.arena);
	vector_deinit(&program->steps);
	output_deinit(&program->text);
	free(program);
}

static void write_number(const struct step *step, u64 value, struct output *text)
{
	char room[WIDEST_NUMBER];
	char *end = room + sizeof room;
	char *at = end;
	u64 mask = UINT64_MAX >> (64 - step->bits);
	bool is_negative = (step->conversion == 'd' || step->conversion == 'i') &&
			   value >> (step->bits - 1) & 1;
	value = (is_negative ? -value : value) & mask;
	int prefix_length = is_negative ? 1 : step->has_prefix && value ? 2 : 0;
	if (step->conversion == 'x')
		do
			*--at = "0123456789abcdef"[value % 16];
		while (value /= 16);
	else
		do
			*--at = (char)('0' + value % 10);
		while (value /= 10);
	while (step->pads_with_zeros && end - at < step->width - prefix_length)
		*--at = '0';
	if (prefix_length)
		*--at = is_negative ? '-' : 'x';
	if (prefix_length == 2)
		*--at = '0';
	while (end - at < step->width)
		*--at = ' ';
	output_bytes(text, at, end - at);
}

static bool write_pointer(const struct tracepoint *tracepoint, char conversion, u64 address,
			  struct output *text)
{
	u64 start = address;
	const char *name = conversion != 'p' && tracepoint->namer ?
				   tracepoint->namer(tracepoint->namer_context, address, &start) :
				   NULL;
	if (name) {
		output_text(text, name);
		if (conversion == 'S') {
			output_text(text, "+0x");
			output_hex(text, address - start, 0);
		}
		return is_plain_text(name);
	}
	output_text(text, address || conversion != 'p' ? "0x" : "(nil)");
	if (address || conversion != 'p')
		output_hex(text, address, 0);
	return true;
}

struct bytes tracepoint_program_run(struct tracepoint_program *program, struct bytes raw)
{
	struct output *text = &program->text;
	bool is_sure = true;
	text->size = 0;
	vector_each(step, &program->steps) {
		output_bytes(text, step->text.data, step->text.size);
		if (step->conversion == 's')
			is_sure &= term_write_text(step->term, raw, text);
		else if (step->conversion == 'p' || step->conversion == 'S' ||
			 step->conversion == 'F')
			is_sure &= write_pointer(program->compiler.tracepoint, step->conversion,
						 term_number(step->term, raw), text);
		else if (step->conversion)
			write_number(step, term_number(step->term, raw), text);
	}
	return is_sure ? (struct bytes){ (const u8 *)text->data, text->size } : (struct bytes){ 0 };
}
