/* What sear reads from arm64 instructions, against the tables of Debian's C library for arm64. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "unwind/arm64_flow.h"
#include "unwind/arm64_prologue.h"
#include "unwind/arm64_values.h"

#define NOP 0xd503201f
#define LIBC "/usr/aarch64-linux-gnu/lib/libc.so.6"

static struct image *libc;

struct score {
	size_t asked, right, wrong;
};

static bool agrees(struct rule read, struct rule known)
{
	/* A frame may be found from either register; x29 then points at the caller's x29. */
	struct rule from_fp = read.cfa_register == ARM64_FP ? read : known;
	struct rule other = read.cfa_register == ARM64_FP ? known : read;
	bool has_same_cfa = read.cfa_register == known.cfa_register ?
				    read.cfa_offset == known.cfa_offset :
				    from_fp.cfa_offset == -other.fp_offset;
	/* Around a prologue or an epilogue, the register and its slot both hold the address. */
	return has_same_cfa &&
	       (read.kind != known.kind || read.return_offset == known.return_offset);
}

static struct score compare(struct rule (*read)(u64 offset), bool is_exact)
{
	struct score score = { 0 };
	if (!image_tables(libc))
		skip();
	for (u64 offset = 4; offset < 2 * MIB; offset += is_exact ? 20 : 4) {
		struct rule known;
		if ((!is_exact && arm64_instruction_at(libc, offset - 4).operation != ARM64_CALL) ||
		    arm64_instruction_at(libc, offset).operation == ARM64_TRAP ||
		    load_u32(image_bytes_at(libc, offset).data) == NOP ||
		    !rule_from_cfi(&arch_arm64, libc, offset - !is_exact, &known) ||
		    known.kind > RULE_IN_LINK)
			continue;
		struct rule rule = read(offset);
		score.asked++;
		if (rule.kind <= RULE_IN_LINK)
			++*(agrees(rule, known) ? &score.right : &score.wrong);
	}
	print_message("of %zu places, %zu right and %zu wrong\n", score.asked, score.right,
		      score.wrong);
	assert_true(score.asked > 10000);
	return score;
}

static struct rule after_call(u64 offset)
{
	return arm64_flow_rule(libc, offset, false);
}

static struct rule anywhere(u64 offset)
{
	return arm64_flow_rule(libc, offset, true);
}

static struct rule by_prologue(u64 offset)
{
	return arm64_prologue_rule(libc, offset);
}

static struct rule with_tables(u64 offset)
{
	return rule_compute(&arch_arm64, libc, offset, true);
}

/* The mistakes are after calls that never return, and the walk then checks the return address. */
static void reading_on_mostly_finds_what_the_tables_say(void **state)
{
	for (int is_exact = 0; is_exact < 2; is_exact++) {
		struct score score = compare(is_exact ? anywhere : after_call, is_exact);
		assert_true(score.right * 100 > score.asked * 85);
		assert_true(score.wrong * 200 < score.asked);
	}
}

static void reading_back_mostly_finds_what_the_tables_say(void **state)
{
	struct score score = compare(by_prologue, false);
	assert_true(score.right * 100 > score.asked * 90);
	assert_true(score.wrong * 200 < score.asked);
}

static void exact_tables_are_not_mended_into_wrong_ones(void **state)
{
	struct score score = compare(with_tables, true);
	assert_true(score.wrong * 5000 < score.asked);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reading_on_mostly_finds_what_the_tables_say),
		cmocka_unit_test(reading_back_mostly_finds_what_the_tables_say),
		cmocka_unit_test(exact_tables_are_not_mended_into_wrong_ones),
	};
	struct image_set *images = image_set_create(&(struct naming_options){ 0 });
	libc = image_set_add(images, &(struct image_spec){ .kind = IMAGE_ELF, .path = LIBC });
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	image_set_destroy(images);
	return failures;
}
