/* sear's own readers of unwind information, on the C library that this test runs with. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include "arch/x86_decode.h"
#include "unwind/x86_flow.h"

static const struct arch *const arch = &arch_x86_64;
static struct image_set *images;
static struct image *libc;
static int libc_fd;

/* Calls `check` for each instruction of every `stride`th function. */
static void each_instruction(size_t stride,
			     void (*check)(u64 offset, bool follows_call, void *context),
			     void *context)
{
	const struct frame_table *table = image_tables(libc)->eh_frame;
	size_t functions = 0;
	u64 address;
	for (u64 offset = 0; offset < 2 * MIB; offset++) {
		struct frame_entry entry;
		if (!image_address_at(libc, offset, &address) ||
		    !frame_table_find(table, address, &entry) || entry.is_signal_frame)
			continue;
		u64 end = offset + entry.size;
		bool is_chosen = functions++ % stride == 0;
		struct x86_instruction instruction = { 0 };
		for (bool follows_call = false; is_chosen && offset < end;
		     offset += instruction.length) {
			check(offset, follows_call, context);
			if (!x86_decode(image_bytes_at(libc, offset), &instruction))
				fail_msg("cannot decode the instruction at %#" PRIx64, offset);
			follows_call = instruction.opcode == 0xe8;
		}
		/* A wrong length would seldom come back into step exactly at the function's end. */
		assert_true(!is_chosen || offset == end);
		offset = end - 1;
	}
	assert_true(functions > 1000);
}

static void compare_register(Dwarf_Frame *frame, const struct cfi_row *row, int number)
{
	Dwarf_Op space[3];
	Dwarf_Op *operations;
	size_t count;
	assert_int_equal(dwarf_frame_register(frame, number, space, &operations, &count), 0);
	bool is_at_offset = count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
			    operations[1].atom == DW_OP_plus_uconst;
	if (is_at_offset ||
	    (row->registers[number].how == CFI_AT_OFFSET && row->registers[number].number)) {
		assert_true(is_at_offset);
		assert_int_equal(row->registers[number].how, CFI_AT_OFFSET);
		assert_int_equal(row->registers[number].number, (s64)operations[1].number);
	}
}

static void compare_with_libdw(u64 offset, bool follows_call, void *cfi)
{
	struct frame_entry entry;
	struct cfi_row row;
	u64 address;
	Dwarf_Frame *frame;
	Dwarf_Op *cfa;
	size_t count;
	assert_true(image_address_at(libc, offset, &address));
	assert_true(rule_find_row(arch, libc, offset, &entry, &row));
	assert_int_equal(dwarf_cfi_addrframe(cfi, address, &frame), 0);
	assert_int_equal(dwarf_frame_cfa(frame, &cfa, &count), 0);
	assert_int_equal(cfa->atom != DW_OP_bregx, row.cfa_expression.size != 0);
	if (!row.cfa_expression.size) {
		assert_int_equal(row.cfa_register, cfa->number);
		assert_int_equal(row.cfa_offset, (s64)cfa->number2);
	}
	for (int number = 0; number < arch->register_count; number++)
		compare_register(frame, &row, number);
	free(frame);
}

static void rows_agree_with_libdw(void **state)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(libc_fd, ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	each_instruction(3, compare_with_libdw, cfi);
	dwarf_cfi_end(cfi);
	elf_end(elf);
}

struct score {
	size_t asked, right, wrong;
};

static void compare_with_tables(u64 offset, bool follows_call, void *context)
{
	struct score *score = context;
	if (!follows_call)
		return;
	struct rule known = rule_compute(arch, libc, offset - 1, false);
	struct rule inferred = x86_infer_rule(libc, offset, false);
	if (known.kind != RULE_OFFSETS)
		return;
	score->asked++;
	if (inferred.kind != RULE_OFFSETS || inferred.cfa_register != known.cfa_register)
		return;
	bool is_right =
		inferred.cfa_offset == known.cfa_offset && inferred.fp_offset == known.fp_offset;
	score->right += is_right;
	score->wrong += !is_right;
}

/* Its mistakes are after calls that never return, and the walk then checks the return address. */
static void following_the_code_mostly_finds_what_the_tables_say(void **state)
{
	struct score score = { 0 };
	each_instruction(2, compare_with_tables, &score);
	print_message("of %zu call sites, %zu right and %zu wrong\n", score.asked, score.right,
		      score.wrong);
	assert_true(score.right * 100 > score.asked * 75);
	assert_true(score.wrong * 100 < score.asked * 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_agree_with_libdw),
		cmocka_unit_test(following_the_code_mostly_finds_what_the_tables_say),
	};
	Dl_info found;
	if (!dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &found))
		return 1;
	libc_fd = open(found.dli_fname, O_RDONLY);
	images = image_set_create(&(struct naming_options){ 0 });
	libc = image_set_add(images,
			     &(struct image_spec){ .kind = IMAGE_ELF, .path = found.dli_fname });
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	image_set_destroy(images);
	close(libc_fd);
	return failures;
}
