#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"
#include "base/sort.h"

static void a_map_agrees_with_an_array(void **state)
{
	enum { KEYS = 500 };
	u32 expected[KEYS] = { 0 };
	struct id_map map = { 0 };
	for (u32 step = 1; step < 50000; step++) {
		u64 random = hash_u64(step) >> 20;
		u64 key = random % KEYS;
		if (random / KEYS % 3) {
			*id_map_insert(&map, key, NULL) = step;
			expected[key] = step;
		} else {
			assert_int_equal(id_map_remove(&map, key), expected[key] != 0);
			expected[key] = 0;
		}
		u64 other = random / 7 % KEYS;
		const u32 *found = id_map_find(&map, other);
		assert_int_equal(found ? *found : 0, expected[other]);
	}
	id_map_deinit(&map);
}

static void sorting_is_stable(void **state)
{
	static struct keyed items[5000];
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		items[i] = (struct keyed){ hash_u64(i % 700), i };
	sort_keyed(items, ARRAY_SIZE(items));
	for (size_t i = 1; i < ARRAY_SIZE(items); i++)
		assert_true(
			items[i - 1].key < items[i].key ||
			(items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(sorting_is_stable),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
