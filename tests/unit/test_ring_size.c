#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "os/ring_size.h"

#define SERVER_MEMORY ((u64)1 << 40)

static u64 all_rings(u64 frequency, size_t cpu_count, u64 memory)
{
	struct event event = {
		.attr = { .freq = true, .sample_freq = frequency, .sample_stack_user = 65528 }
	};
	size_t size =
		ring_size_usual(&(event_list){ .items = &event, .count = 1 }, cpu_count, memory);
	return (u64)(size + ring_size_of_side_band(size)) * cpu_count;
}

static void many_cpus_share_a_limit(void **state)
{
	for (size_t cpus = 64; cpus <= 4096; cpus += 56) {
		assert_in_range(all_rings(99, cpus, SERVER_MEMORY), 64 * MIB, 256 * MIB);
		assert_in_range(all_rings(20000, cpus, SERVER_MEMORY), 64 * MIB, 256 * MIB);
	}
}

static void a_small_machine_gets_small_rings(void **state)
{
	assert_int_equal(all_rings(99, 2, SERVER_MEMORY), 9 * MIB);
	assert_int_equal(all_rings(99, 2, 512 * MIB), 5 * MIB);
	assert_in_range(all_rings(20000, 4, 64 * MIB), 4 * MIB, 8 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_cpus_share_a_limit),
		cmocka_unit_test(a_small_machine_gets_small_rings),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
