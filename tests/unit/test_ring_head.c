#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "os/ring.h"

static void a_32_bit_kernels_head_wraps_at_4_gb(void **state)
{
	struct perf_event_header records[8];
	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		records[i] = (struct perf_event_header){ .type = i, .size = sizeof *records };
	struct perf_event_mmap_page control = { .data_head = sizeof *records };
	struct ring ring = { .control = &control,
			     .data = (u8 *)records,
			     .size = sizeof records,
			     .tail = (UINT64_C(1) << 32) - sizeof *records };
	ring_begin(&ring);
	assert_ptr_equal(ring_next(&ring, NULL).data, &records[7]);
	assert_ptr_equal(ring_next(&ring, NULL).data, &records[0]);
	assert_int_equal(ring_next(&ring, NULL).size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_32_bit_kernels_head_wraps_at_4_gb) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
