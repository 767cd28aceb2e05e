/* Samples and formats that no kernel would give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "event/code_fields.h"
#include "event/tracepoint.h"

static const char fields[] =
	"name: test\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:short level;\toffset:2;\tsize:2;\tsigned:1;\n"
	"\tfield:__data_loc char[] path;\toffset:4;\tsize:4;\tsigned:0;\n"
	"\tfield:unsigned long site;\toffset:8;\tsize:4;\tsigned:0;\n"
	"\tfield:u16 pair[2];\toffset:12;\tsize:4;\tsigned:0;\n\n";
static const u8 sample[] = {
	7, 0, 0xfe, 0xff, 16, 0, 4, 0, 0, 0, 0, 0, 1, 0, 2, 0, 'a', 27, 'b', 0
};
static const char plain[] = "level=-2 path=a?b site=0 pair=[1, 2]";

static void expect_text(const char *print_format, size_t size, const char *expected)
{
	AUTO_FREE char *format = text_format("%sprint fmt: %s\n", fields, print_format);
	struct event event = { .format = format };
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, &event);
	AUTO_FREE u8 *exact = duplicate(sample, size);
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	tracepoint_write(&tracepoint, (struct bytes){ exact, size }, &text);
	assert_string_equal(output_contents(&text), expected);
}

static void control_characters_are_not_printed(void **state)
{
	expect_text("\"%s at %d\", __get_str(path), REC->pair[1]", sizeof sample, "a?b at 2");
}

static void a_short_sample_shows_the_fields_that_it_has(void **state)
{
	expect_text("\"%s\", __get_str(path)", 13, "level=-2 site=0");
}

static void a_harmful_format_is_not_run(void **state)
{
	expect_text("\"%d\", 1 / REC->site", sizeof sample, plain);
	expect_text("\"%d\", REC->pair[REC->level]", sizeof sample, plain);
	expect_text("\"%s\", only_in_the_kernel(REC->level)", sizeof sample, plain);
	expect_text("\"%s\", __print_symbolic(REC->level, { 1 / 0, \"a\" })", sizeof sample, plain);
}

static void function_fields_are_found_among_the_arguments(void **state)
{
	AUTO_FREE char *format = text_format(
		"%sprint fmt: \"100%%%% \\\"%%.*s\\\" %%s %%p %%pS\", 3, __get_str(path), "
		"f(REC->level, \",)\"), REC->level, (void *)REC->site\n",
		fields);
	struct code_fields found = code_fields_find(&(struct event){ .format = format });
	assert_int_equal(found.count, 1);
	assert_int_equal(found.offsets[0], 8);
	assert_int_equal(found.size, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(control_characters_are_not_printed),
		cmocka_unit_test(a_short_sample_shows_the_fields_that_it_has),
		cmocka_unit_test(a_harmful_format_is_not_run),
		cmocka_unit_test(function_fields_are_found_among_the_arguments),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
