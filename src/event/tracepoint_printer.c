/*
 * libtraceevent trusts both the format and the sample, and keeps its parser's state in globals.
 * A damaged format can crash it, so each is first rehearsed in a child process; one whose harm
 * would depend on the sample (a division by a field, an index from one) is not run at all; and
 * the library gets a copy of each sample with zeros behind it.
 */
#include "event/tracepoint_printer.h"

#include <errno.h>
#include <event-parse.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"
#include "base/threads.h"
#include "event/tracepoint_program.h"

#define LARGEST_SAMPLE (64 * KIB)
#define LONGEST_FORMAT (64 * KIB)
#define REHEARSAL_SECONDS 3
#define MOST_REHEARSALS 3

struct tracepoint_printer {
	struct tep_handle *handle;
	struct tep_event *event; /* NULL if the format cannot be run */
	struct trace_seq text;
	struct tracepoint_program *program; /* NULL if only the library can run it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static char *name_function(void *context, unsigned long long *address, char **module)
{
	const struct tracepoint *tracepoint = context;
	u64 start = *address;
	const char *name = tracepoint->namer(tracepoint->namer_context, *address, &start);
	*address = start;
	*module = NULL;
	return (char *)name;
}

/* Newer kernels' __print_dynamic_array(FIELD, SIZE), in words that libtraceevent 1.7 knows. */
static char *spell_out_helpers(const char *format)
{
	static const char helper[] = "__print_dynamic_array(";
	struct output text = OUTPUT_IN_MEMORY;
	for (const char *call; (call = strstr(format, helper));) {
		output_bytes(&text, format, call - format);
		const char *field = call + strlen(helper);
		int length = (int)strcspn(field, ",)");
		format = field + length;
		if (!text_starts_with(format, ", 1)")) {
			output_bytes(&text, call, format - call);
			continue;
		}
		output_format(
			&text,
			"__print_hex(__get_dynamic_array(%.*s), __get_dynamic_array_len(%.*s))",
			length, field, length, field);
		format += strlen(", 1)");
	}
	output_text(&text, format);
	output_contents(&text);
	return text.data;
}

/* A probe prints its s8 and s16 fields with %d, and the library would not extend their sign. */
static char *extend_signs(const struct tracepoint *tracepoint, const char *format)
{
	static const char record[] = ", REC->";
	struct output text = OUTPUT_IN_MEMORY;
	bool is_probe = strstr(format, "REC->__probe_") != NULL;
	for (const char *use; is_probe && (use = strstr(format, record));) {
		output_bytes(&text, format, use - format);
		use += strlen(record);
		AUTO_FREE char *name = text_copy_sized(use, strcspn(use, ",\n"));
		format = use + strlen(name);
		const struct tracepoint_field *field = tracepoint_find(tracepoint, name);
		bool is_narrow = field && field->kind == FIELD_NUMBER && field->is_signed &&
				 (field->size == 1 || field->size == 2);
		int sign = is_narrow ? 1 << (8 * field->size - 1) : 0;
		if (sign)
			output_format(&text, ", (REC->%s & %d) ? (REC->%s - %d) : REC->%s", name,
				      sign, name, 2 * sign, name);
		else
			output_format(&text, "%s%s", record, name);
	}
	output_text(&text, format);
	output_contents(&text);
	return text.data;
}

static const struct tep_print_arg *without_casts(const struct tep_print_arg *argument)
{
	while (argument && argument->type == TEP_PRINT_TYPE)
		argument = argument->typecast.item;
	return argument;
}

static bool is_constant_within(const struct tep_print_arg *argument, u64 least, u64 most)
{
	argument = without_casts(argument);
	if (!argument || argument->type != TEP_PRINT_ATOM || !argument->atom.atom)
		return false;
	u64 value = strtoull(argument->atom.atom, NULL, 0);
	return value >= least && value <= most;
}

/* A length that the sample gives is safe if it cannot pass the zeros behind the sample. */
static bool is_bounded_length(const struct tep_print_arg *length)
{
	length = without_casts(length);
	return is_constant_within(length, 0, 4 * KIB) ||
	       (length && length->type == TEP_PRINT_DYNAMIC_ARRAY_LEN);
}

static bool is_safe(const struct tep_print_arg *argument);

static bool is_safe_operation(const struct tep_print_arg_op *operation)
{
	if (!operation->op || !is_safe(operation->left) || !is_safe(operation->right))
		return false;
	if (text_equal(operation->op, "/") || text_equal(operation->op, "%"))
		return is_constant_within(operation->right, 1, INT32_MAX);
	if (text_equal(operation->op, "["))
		return is_constant_within(operation->right, 0, KIB);
	return !text_equal(operation->op, "?") || operation->right->type == TEP_PRINT_OP;
}

static bool is_safe(const struct tep_print_arg *argument)
{
	if (!argument)
		return false;
	switch (argument->type) {
	case TEP_PRINT_OP:
		return is_safe_operation(&argument->op);
	case TEP_PRINT_TYPE:
		return is_safe(argument->typecast.item);
	case TEP_PRINT_FLAGS:
		return is_safe(argument->flags.field);
	case TEP_PRINT_SYMBOL:
		return is_safe(argument->symbol.field);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_safe(argument->hex.field) && is_bounded_length(argument->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return is_safe(argument->int_array.field) &&
		       is_constant_within(argument->int_array.count, 0, KIB) &&
		       is_constant_within(argument->int_array.el_size, 1, 8);
	default:
		return true;
	}
}

static bool can_run(const struct tep_event *event)
{
	if (event->flags & TEP_EVENT_FL_FAILED || !event->print_fmt.format ||
	    !event->format.common_fields)
		return false;
	for (struct tep_print_arg *argument = event->print_fmt.args; argument;
	     argument = argument->next)
		if (!is_safe(argument))
			return false;
	return true;
}

static int size_of_long(const struct tracepoint *tracepoint)
{
	vector_each(field, &tracepoint->fields)
		if (field->kind == FIELD_NUMBER && field->size == 4 &&
		    (field->is_pointer || text_ends_with(field->type, "long")))
			return 4;
	return 8;
}

static const char *print(struct tracepoint_printer *printer, struct bytes raw)
{
	/* Twice the largest sample: a dynamic field has a 16-bit offset and a 16-bit length. */
	static _Alignas(8) u8 copy[2 * LARGEST_SAMPLE + 64];
	if (!printer->event || raw.size < sizeof(u16) || raw.size > LARGEST_SAMPLE)
		return NULL;
	memcpy(copy, raw.data, raw.size);
	/* The library finds the format by the sample's first field, which a probe may not share. */
	memcpy(copy, &(u16){ printer->event->id }, sizeof(u16));
	struct tep_record record = { .data = copy, .size = (int)raw.size };
	trace_seq_reset(&printer->text);
	tep_print_event(printer->handle, &printer->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&printer->text);
	memset(copy, 0, raw.size);
	if (printer->text.state != TRACE_SEQ__GOOD || printer->event->flags & TEP_EVENT_FL_FAILED)
		return NULL;
	while (printer->text.len && printer->text.buffer[printer->text.len - 1] == '\n')
		printer->text.buffer[--printer->text.len] = '\0';
	return printer->text.buffer;
}

static void parse(struct tracepoint_printer *printer, const char *format)
{
	if (tep_parse_format(printer->handle, &printer->event, format, strlen(format), "events") ||
	    !can_run(printer->event))
		printer->event = NULL;
}

static _Noreturn void rehearse(struct tracepoint_printer *printer,
			       const struct tracepoint *tracepoint, const char *format)
{
	prctl(PR_SET_DUMPABLE, 0);
	close(STDERR_FILENO);
	/* A crash here is an answer, and none of the parent's handlers is to report it. */
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ 1, 1 });
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(REHEARSAL_SECONDS);
	parse(printer, format);
	u8 sample[4 * KIB];
	for (int filling = 0; filling <= UINT8_MAX; filling += UINT8_MAX) {
		memset(sample, filling, sizeof sample);
		vector_each(field, &tracepoint->fields)
			if (field->is_dynamic && field->offset < sizeof sample - sizeof(u32))
				memset(sample + field->offset, 0, sizeof(u32));
		print(printer, (struct bytes){ sample, sizeof sample });
	}
	bool can_print = printer->event;
	tep_free(printer->handle);
	/* ThreadSanitizer's _exit would report the parent's threads as this child's leaks. */
	for (;;)
		syscall(SYS_exit_group, !can_print);
}

static bool survives_rehearsal(struct tracepoint_printer *printer,
			       const struct tracepoint *tracepoint, const char *format)
{
	/* A child may wait for ever on a lock that another thread held at the fork. */
	for (int attempt = 0; attempt < MOST_REHEARSALS; attempt++) {
		pid_t child = fork();
		if (child == 0)
			rehearse(printer, tracepoint, format);
		int status;
		if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
			return false;
		if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGALRM)
			return status == 0;
	}
	return false;
}

struct tracepoint_printer *tracepoint_printer_create(struct tracepoint *tracepoint)
{
	struct tracepoint_printer *printer = NEW(struct tracepoint_printer);
	HOLD_LOCK(&lock);
	tep_set_loglevel(TEP_LOG_NONE);
	printer->handle = tep_alloc();
	if (!printer->handle)
		memory_exhausted();
	trace_seq_init(&printer->text);
	tep_set_long_size(printer->handle, size_of_long(tracepoint));
	AUTO_FREE char *spelled = spell_out_helpers(tracepoint->event->format);
	AUTO_FREE char *format = extend_signs(tracepoint, spelled);
	if (strlen(format) <= LONGEST_FORMAT && survives_rehearsal(printer, tracepoint, format))
		parse(printer, format);
	if (tracepoint->namer)
		tep_set_function_resolver(printer->handle, name_function, tracepoint);
	if (printer->event)
		printer->program = tracepoint_program_compile(tracepoint, printer->event);
	return printer;
}

void tracepoint_printer_destroy(struct tracepoint_printer *printer)
{
	if (!printer)
		return;
	tracepoint_program_destroy(printer->program);
	trace_seq_destroy(&printer->text);
	tep_free(printer->handle);
	free(printer);
}

const char *tracepoint_printer_run(struct tracepoint_printer *printer, struct bytes raw)
{
	HOLD_LOCK(&lock);
	return print(printer, raw);
}

bool tracepoint_printer_write(struct tracepoint_printer *printer, struct bytes raw,
			      struct output *output)
{
	struct bytes compiled = printer->program ? tracepoint_program_run(printer->program, raw) :
						   (struct bytes){ 0 };
	if (compiled.data) {
		output_bytes(output, compiled.data, compiled.size);
		return true;
	}
	const char *text = tracepoint_printer_run(printer, raw);
	if (text)
		output_printable(output, text);
	return text != NULL;
}

const struct tep_event *tracepoint_printer_parsed(const struct tracepoint_printer *printer)
{
	return printer->event;
}
