/* A compiled print format gives libtraceevent's text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"
#include "event/tracepoint_printer.h"
#include "event/tracepoint_program.h"
#include "os/tracefs.h"

#define SAMPLES 100
#define TEXT_ROOM 16

static u64 next_random(void)
{
	static u64 counter;
	u64 value = hash_u64(++counter);
	return value ^ value >> 29;
}

/* Small numbers and single bits have names; the others try signs and widths. */
static u64 likely_number(void)
{
	const u64 choices[] = { 0,
				next_random() % 20,
				UINT64_C(1) << next_random() % 64,
				next_random() % 4096,
				-(next_random() % 200),
				next_random() };
	return choices[next_random() % ARRAY_SIZE(choices)];
}

static void fill_text(u8 *text, size_t room)
{
	memset(text, 0, room);
	for (size_t i = next_random() % room; i--;)
		text[i] = ' ' + next_random() % 95;
}

static size_t fill_sample(const struct tracepoint *tracepoint, u8 *sample)
{
	size_t size = tracepoint->fixed_size;
	vector_each(field, &tracepoint->fields) {
		u8 *at = sample + field->offset;
		if (field->is_dynamic) {
			u32 place = size - (field->is_relative ? field->offset + 4 : 0);
			memcpy(at, &(u32){ TEXT_ROOM << 16 | place }, sizeof place);
			fill_text(sample + size, TEXT_ROOM);
			size += TEXT_ROOM;
		} else if (field->kind == FIELD_TEXT && field->size) {
			fill_text(at, field->size);
		} else if (!field->is_common) {
			for (size_t i = 0; i + field->item_size <= field->size;
			     i += field->item_size)
				memcpy(at + i, &(u64){ likely_number() }, field->item_size);
		}
	}
	return size;
}

static const char *name_odd_addresses(void *context, u64 address, u64 *function_start)
{
	*function_start = address & ~UINT64_C(0xff);
	return address % 2 ? "function" : NULL;
}

/* False if the format is left to the library. */
static bool compare_texts(const struct event *event)
{
	static u8 sample[64 * KIB];
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, event);
	tracepoint.namer = name_odd_addresses;
	tracepoint.printer = tracepoint_printer_create(&tracepoint);
	const struct tep_event *parsed = tracepoint_printer_parsed(tracepoint.printer);
	struct tracepoint_program *program =
		parsed ? tracepoint_program_compile(&tracepoint, parsed) : NULL;
	size_t compared = 0;
	for (size_t i = 0; program && i < SAMPLES; i++) {
		struct bytes raw = { sample, fill_sample(&tracepoint, sample) };
		struct bytes text = tracepoint_program_run(program, raw);
		if (!text.data)
			continue;
		AUTO_FREE char *ours = text_copy_sized((const char *)text.data, text.size);
		const char *theirs = tracepoint_printer_run(tracepoint.printer, raw);
		assert_non_null(theirs);
		assert_string_equal(ours, theirs);
		compared++;
	}
	tracepoint_program_destroy(program);
	return compared == SAMPLES;
}

static bool is_compiled_alike(const char *print_format)
{
	AUTO_FREE char *format = text_format(
		"name: test\nID: 7\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:short level;\toffset:2;\tsize:2;\tsigned:1;\n"
		"\tfield:int count;\toffset:4;\tsize:4;\tsigned:1;\n"
		"\tfield:unsigned long site;\toffset:8;\tsize:8;\tsigned:0;\n"
		"\tfield:char comm[8];\toffset:16;\tsize:8;\tsigned:0;\n"
		"\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:0;\n"
		"\tfield:u16 pair[2];\toffset:28;\tsize:4;\tsigned:0;\n\nprint fmt: %s\n",
		print_format);
	return compare_texts(&(struct event){ .format = format });
}

static void each_construct(void **state)
{
	static const char *const formats[] = {
		"\"%d %i %u %x %hd %hhu\", REC->level, REC->count, REC->count, REC->site, REC->level, REC->count",
		"\"%ld %lu %Lu %lld %zu\", REC->count, REC->site, REC->site, REC->site, REC->site",
		"\"%03d %6d %#x %#010lx %#6x\", REC->count, REC->count, REC->count, REC->site, REC->level",
		"\"100%% \\\"%s\\\" %s %u\", REC->comm, __get_str(path), REC->pair[1]",
		"\"%p %pS %ps.\", REC->site, (void *)REC->site, REC->site",
		"\"%lx %lx %lx\", (u8)REC->site, (unsigned int)REC->site, (short)REC->site",
		"\"%ld %d %d\", (REC->site >> 3) / 7 - REC->count, !REC->level, REC->count < 5 ? 1 : 2",
		"\"%s\", REC->count & 15 ? __print_flags(REC->count, \"|\", { 3, \"AB\" }, { 1 << 2, \"C\" }) : \"R\"",
		"\"%s\", __print_symbolic(REC->level, { 0, \"none\" }, { 2, \"two\" })",
	};
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!is_compiled_alike(formats[i]))
			fail_msg("not compiled: %s", formats[i]);
	assert_false(is_compiled_alike("\"%pI4\", REC->pair"));
	assert_false(is_compiled_alike("\"%-8s\", REC->comm"));
}

static void the_kernels_own_formats(void **state)
{
	const char *const systems[] = { "sched",
					"kmem",
					"raw_syscalls",
					"lock",
					"irq",
					"timer",
					getenv("MORE_TRACEPOINT_SYSTEMS") };
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(systems) && systems[i]; i++)
		error_destroy(tracepoints_match(systems[i], "*", &names));
	if (!names.count) {
		print_message("needs the right to read tracefs\n");
		skip();
	}
	size_t compiled = 0;
	vector_each(name, &names) {
		CLEANUP(event_list_deinit) event_list events = { 0 };
		assert_null(tracepoint_add(*name, &events));
		bool is_compiled = compare_texts(events.items);
		compiled += is_compiled;
		if (!is_compiled && (strstr(*name, ":sched_switch") || strstr(*name, ":sched_wak")))
			fail_msg("not compiled: %s", *name);
	}
	print_message("%zu of %zu formats are compiled\n", compiled, names.count);
	assert_true(compiled > names.count / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_construct),
		cmocka_unit_test(the_kernels_own_formats),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
