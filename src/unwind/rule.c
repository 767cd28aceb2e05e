#include "unwind/rule.h"

#include "base/text.h"
#include "object/go_table.h"
#include "unwind/x86_flow.h"

/* The loader's and musl's entry code has no tables, and is this short. */
#define ENTRY_CODE_SIZE 64

static bool row_in(const struct frame_table *table, const struct arch *arch, u64 address,
		   struct frame_entry *entry, struct cfi_row *row)
{
	return table && frame_table_find(table, address, entry) &&
	       cfi_find_row(table, entry, address, arch, row);
}

bool rule_find_row(const struct arch *arch, struct image *image, u64 offset,
		   struct frame_entry *entry, struct cfi_row *row)
{
	const struct image_tables *tables = image_tables(image);
	u64 address;
	if (!tables || !image_address_at(image, offset, &address))
		return false;
	return row_in(tables->eh_frame, arch, address, entry, row) ||
	       (!tables->go && row_in(image_debug_frame(image), arch, address, entry, row));
}

static bool fits_s16(s64 value)
{
	return value >= INT16_MIN && value <= INT16_MAX;
}

static struct rule reduce(const struct arch *arch, const struct frame_entry *entry,
			  const struct cfi_row *row)
{
	const struct cfi_register *pc = &row->registers[entry->return_column];
	const struct cfi_register *fp = &row->registers[arch->fp];
	if (pc->how == CFI_UNDEFINED)
		return (struct rule){ .kind = RULE_OUTERMOST };
	bool is_simple = !entry->is_signal_frame && !row->cfa_expression.size &&
			 (row->cfa_register == arch->sp || row->cfa_register == arch->fp) &&
			 row->cfa_offset == (s32)row->cfa_offset && pc->how == CFI_AT_OFFSET &&
			 fits_s16(pc->number) && row->registers[arch->sp].how == CFI_SAME &&
			 (fp->how == CFI_SAME ||
			  (fp->how == CFI_AT_OFFSET && fp->number && fits_s16(fp->number)));
	if (!is_simple)
		return (struct rule){ .kind = RULE_FULL_ROW };
	return (struct rule){ (s32)row->cfa_offset, (s16)pc->number,
			      (s16)(fp->how == CFI_SAME ? 0 : fp->number), row->cfa_register,
			      RULE_OFFSETS };
}

static struct rule go_rule(const struct arch *arch, const struct go_frame *frame)
{
	/* mcall moves to the scheduler's stack for good; nothing returns to it. */
	if (frame->is_outermost || text_equal(frame->name, "runtime.mcall"))
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (text_starts_with(frame->name, "runtime.sigreturn"))
		return (struct rule){ .kind = RULE_SIGRETURN };
	if (frame->switches_stack)
		return (struct rule){ .kind = RULE_OTHER_STACK };
	/* A function with a frame keeps the caller's frame pointer just under its return address.
	 */
	return (struct rule){ (s32)(frame->sp_delta + 8), -8, frame->sp_delta ? -16 : 0, arch->sp,
			      RULE_OFFSETS };
}

struct rule rule_compute(const struct arch *arch, struct image *image, u64 offset, bool is_exact)
{
	struct frame_entry entry;
	struct cfi_row row;
	const struct image_tables *tables = image_tables(image);
	u64 address;
	if (!tables)
		return (struct rule){ .kind = RULE_NO_FILE };
	if (tables->machine != arch->elf_machine || !image_address_at(image, offset, &address))
		return (struct rule){ .kind = RULE_NO_TABLES };
	if (rule_find_row(arch, image, offset, &entry, &row))
		return reduce(arch, &entry, &row);
	if (arch != &arch_x86_64)
		return (struct rule){ .kind = RULE_NO_TABLES };
	struct go_frame frame;
	if (tables->go && go_table_frame(tables->go, address + !is_exact, &frame) &&
	    text_starts_with(frame.name, "runtime.sigreturn"))
		return go_rule(arch, &frame);
	if (tables->go && go_table_frame(tables->go, address, &frame))
		return go_rule(arch, &frame);
	if (tables->entry && address - tables->entry < ENTRY_CODE_SIZE &&
	    x86_runs_from_entry(image, offset - (address - tables->entry), offset))
		return (struct rule){ .kind = RULE_OUTERMOST };
	return x86_infer_rule(image, offset + !is_exact, is_exact);
}
