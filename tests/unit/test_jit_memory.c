#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/text.h"
#include "object/generated_image.h"
#include "object/image_body.h"
#include "runtime/jit/code_log.h"
#include "runtime/jit/code_pruning.h"

static void add(struct code_table *table, u64 start, u32 size, u64 time)
{
	AUTO_FREE char *name = text_format("code_%" PRIu64, time);
	code_table_add(table, (struct code){ start,
					     { time, time + 2 },
					     size,
					     code_table_text(table, name, SIZE_MAX) });
}

static void prune(struct code_table *table, u64 horizon, size_t most_kept)
{
	AUTO_VECTOR u32_vector new_indexes = { 0 };
	code_table_prune(table, horizon, most_kept, &(u32){ 0 }, &new_indexes);
}

static const char *name_at(const struct code_table *table, u64 address, u64 time)
{
	struct code_match match = code_table_find(table, address, time);
	if (!match.code)
		return "";
	return match.is_uncertain ? "unsure" : string_pool_text(&table->texts, match.code->name);
}

static void pruning_changes_no_name(void **state)
{
	enum { SPACE = 20000, COUNT = 6000, PERIOD = 500, LAG = 50 };
	struct code_table whole;
	struct code_table pruned;
	code_table_init(&whole);
	code_table_init(&pruned);
	for (u64 time = 1; time <= COUNT; time++) {
		u64 random = hash_u64(time) >> 20;
		add(&whole, random % SPACE, 1 + random / SPACE % 400, time);
		add(&pruned, random % SPACE, 1 + random / SPACE % 400, time);
		if (time % PERIOD)
			continue;
		prune(&pruned, time - LAG, SIZE_MAX);
		for (u64 address = 0; address < SPACE; address += 7) {
			u64 recent = time - address % LAG;
			assert_string_equal(name_at(&pruned, address, recent),
					    name_at(&whole, address, recent));
			const char *early = name_at(&pruned, address, address % (time - LAG));
			if (*early &&
			    !text_equal(name_at(&whole, address, address % (time - LAG)), "unsure"))
				assert_string_equal(
					early, name_at(&whole, address, address % (time - LAG)));
		}
	}
	assert_in_range(pruned.codes.count, 1, COUNT / 10);
	assert_false(pruned.has_forgotten);
	code_table_deinit(&whole);
	code_table_deinit(&pruned);
}

static void a_full_table_keeps_the_newest_and_the_sampled(void **state)
{
	struct code_table table;
	code_table_init(&table);
	for (u64 time = 1; time <= 100; time++)
		add(&table, 16 * (time == 4 ? 3 : time), time == 4 ? 8 : 16, time);
	table.codes.items[0].was_sampled = table.codes.items[2].was_sampled = true;
	prune(&table, 200, 10);
	assert_int_equal(table.codes.count, 11);
	assert_true(table.has_forgotten);
	assert_string_equal(name_at(&table, 16, 200), "code_1");
	assert_string_equal(name_at(&table, 48, 200), "");
	assert_string_equal(name_at(&table, 1600, 200), "code_100");
	code_table_deinit(&table);
}

static void a_growing_map_leaves_a_small_table(void **state)
{
	struct code_log log;
	code_log_init(&log, LOG_PERF_MAP, true);
	FILE *map = fdopen(memfd_create("map", 0), "w");
	code_log_use(&log, dup(fileno(map)));
	for (int line = 1; line <= 200000; line++) {
		fprintf(map, "%x 10 code_%d\n", line == 1 ? 0 : 16 + 16 * (line % 1000), line);
		if (line % 1000)
			continue;
		fflush(map);
		log.horizon = clock_now();
		code_log_read(&log);
		assert_in_range(log.table.texts.strings.count, 1, 25000);
	}
	assert_string_equal(name_at(&log.table, 0, clock_now()), "code_1");
	assert_string_equal(name_at(&log.table, 16, clock_now()), "code_200000");
	fclose(map);
	code_log_deinit(&log);
}

static u64 define(struct image *image, u64 address)
{
	AUTO_FREE char *name = text_format("code_%" PRIu64, address);
	return image_define(image, &(struct definition){ { name }, address });
}

static void definitions_last_while_they_are_needed(void **state)
{
	struct image_set *set = image_set_create(NULL);
	struct image *image = image_set_add(set, &(struct image_spec){ IMAGE_GENERATED, "jit" });
	const u64 unused = define(image, 1);
	const u64 kept = define(image, 2);
	const u64 reused = define(image, 3);
	const u64 stalled_at = clock_now();
	for (u64 address = 4; address < 120000; address++) {
		if (address == 60000)
			assert_string_equal(image_defined_location(image, unused).function,
					    "code_1");
		if (image_retire_definitions(image, address < 60000 ? stalled_at : clock_now()))
			image_keep_definition(image, kept);
		define(image, address);
		assert_int_equal(define(image, 3), reused);
	}
	assert_null(image_defined_location(image, unused).function);
	assert_string_equal(image_defined_location(image, kept).function, "code_2");
	assert_int_not_equal(define(image, 1), unused);
	image_set_destroy(set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pruning_changes_no_name),
		cmocka_unit_test(a_full_table_keeps_the_newest_and_the_sampled),
		cmocka_unit_test(a_growing_map_leaves_a_small_table),
		cmocka_unit_test(definitions_last_while_they_are_needed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
