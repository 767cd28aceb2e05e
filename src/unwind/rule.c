#include "unwind/rule.h"

#include "base/text.h"
#include "unwind/processor.h"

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

struct rule rule_from_row(const struct arch *arch, const struct frame_entry *entry,
			  const struct cfi_row *row)
{
	const struct cfi_register *pc = &row->registers[entry->return_column];
	const struct cfi_register *fp = &row->registers[arch->fp];
	if (pc->how == CFI_UNDEFINED)
		return (struct rule){ .kind = RULE_OUTERMOST };
	bool is_in_link = pc->how == CFI_SAME && entry->return_column == arch->link;
	bool is_simple = !entry->is_signal_frame && !row->cfa_expression.size &&
			 (row->cfa_register == arch->sp || row->cfa_register == arch->fp) &&
			 row->cfa_offset == (s32)row->cfa_offset &&
			 (pc->how == CFI_AT_OFFSET || is_in_link) &&
			 row->registers[arch->sp].how == CFI_SAME &&
			 (fp->how == CFI_SAME || (fp->how == CFI_AT_OFFSET && fp->number));
	if (!is_simple)
		return (struct rule){ .kind = RULE_FULL_ROW };
	return (struct rule){ (s32)row->cfa_offset, pc->number,
			      fp->how == CFI_SAME ? 0 : fp->number, row->cfa_register,
			      is_in_link ? RULE_IN_LINK : RULE_OFFSETS };
}

bool rule_from_cfi(const struct arch *arch, struct image *image, u64 offset, struct rule *rule)
{
	struct frame_entry entry;
	struct cfi_row row;
	if (!rule_find_row(arch, image, offset, &entry, &row))
		return false;
	*rule = rule_from_row(arch, &entry, &row);
	return true;
}

enum rule_kind go_rule_kind(const struct go_frame *frame)
{
	/* mcall moves to the scheduler's stack for good; nothing returns to it. */
	if (frame->is_outermost || text_equal(frame->name, "runtime.mcall"))
		return RULE_OUTERMOST;
	if (text_starts_with(frame->name, "runtime.sigreturn"))
		return RULE_SIGRETURN;
	return frame->switches_stack ? RULE_OTHER_STACK : RULE_OFFSETS;
}

struct rule rule_compute(const struct arch *arch, struct image *image, u64 offset, bool is_exact)
{
	const struct image_tables *tables = image_tables(image);
	u64 address;
	if (!tables)
		return (struct rule){ .kind = RULE_NO_FILE };
	if (tables->machine != arch->elf_machine || !image_address_at(image, offset, &address))
		return (struct rule){ .kind = RULE_NO_TABLES };
	return processor_of(arch)->compute_rule(image, offset, address, is_exact);
}
