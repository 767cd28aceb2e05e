#include "probe/location.h"

#include <dwarf.h>

#include "probe/registers.h"

void location_deinit(struct location *location)
{
	free(location->base);
	*location = (struct location){ 0 };
}

/* Both forms are relative, so they hold wherever the code is loaded. */
static char *linked_text(struct binary *binary, u64 probe_address, u64 address)
{
	u64 origin;
	if (binary->is_kernel)
		return binary_find_symbol(binary, "_text", &origin) ?
			       text_format("@_text%+" PRId64, (s64)(address - origin)) :
			       NULL;
	return elf_offset_at(binary->file, probe_address, &origin) ?
		       text_format("@+%" PRId64, (s64)(address - probe_address + origin)) :
		       NULL;
}

char *location_text(struct binary *binary, u64 probe_address, const struct location *location)
{
	if (location->is_linked)
		return location->is_memory ? linked_text(binary, probe_address, location->offset) :
					     NULL;
	if (!location->base)
		return location->is_memory ? NULL : text_format("\\%" PRId64, location->offset);
	if (location->is_memory)
		return text_format("%+" PRId64 "(%s)", location->offset, location->base);
	return location->offset ? NULL : text_copy(location->base);
}

bool location_follow(struct binary *binary, u64 probe_address, struct location *location)
{
	if (location->is_memory) {
		char *pointer = location_text(binary, probe_address, location);
		if (!pointer)
			return false;
		location_deinit(location);
		location->base = pointer;
	}
	location->is_memory = true;
	return true;
}

static bool start_at_register(const struct binary *binary, u64 number, u64 offset, bool is_memory,
			      struct location *location)
{
	const char *name = number < NO_REGISTER ? register_by_number(binary->arch, number) : NULL;
	*location = (struct location){ name ? text_copy(name) : NULL, (s64)offset, is_memory };
	return name != NULL;
}

static bool start_at_frame_address(u64 address, const struct binary *binary, Dwarf_CFI *table,
				   struct location *location)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule;
	size_t count;
	return table && dwarf_cfi_addrframe(table, address, &frame) == 0 &&
	       dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 &&
	       rule->atom == DW_OP_bregx &&
	       start_at_register(binary, rule->number, rule->number2, true, location);
}

static bool start_at_named_register(const struct binary *binary, const Dwarf_Op *op,
				    struct location *location)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return start_at_register(binary, op->atom - DW_OP_reg0, 0, false, location);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return start_at_register(binary, op->atom - DW_OP_breg0, op->number, true,
					 location);
	if (op->atom == DW_OP_regx)
		return start_at_register(binary, op->number, 0, false, location);
	return op->atom == DW_OP_bregx &&
	       start_at_register(binary, op->number, op->number2, true, location);
}

static bool start_at_frame_base(struct binary *binary, struct code_point *point,
				struct location *location)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *op;
	size_t count;
	if (!dwarf_attr_integrate(&point->frame, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, point->address, &op, &count, 1) != 1 || count != 1)
		return false;
	if (op->atom != DW_OP_call_frame_cfa)
		return start_at_named_register(binary, op, location);
	return start_at_frame_address(point->address, binary, binary_exception_frames(binary),
				      location) ||
	       start_at_frame_address(point->address, binary, dwarf_getcfi(binary_dwarf(binary)),
				      location);
}

static bool start(struct binary *binary, struct code_point *point, Dwarf_Attribute *attribute,
		  const Dwarf_Op *op, struct location *location)
{
	*location = (struct location){ .offset = (s64)op->number, .is_memory = true };
	Dwarf_Attribute indexed;
	Dwarf_Addr address;
	switch (op->atom) {
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		if (dwarf_getlocation_attr(attribute, op, &indexed) ||
		    dwarf_formaddr(&indexed, &address))
			return false;
		location->offset = (s64)address;
		/* fall through */
	case DW_OP_addr:
		location->is_linked = true;
		return true;
	case DW_OP_fbreg:
		if (!start_at_frame_base(binary, point, location))
			return false;
		location->offset = (s64)(location->offset + op->number);
		location->is_memory = true;
		return true;
	case DW_OP_lit0 ... DW_OP_lit31:
		location->offset = op->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		return true;
	default:
		return start_at_named_register(binary, op, location);
	}
}

bool location_of(struct binary *binary, struct code_point *point, Dwarf_Die *variable,
		 struct location *location)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr_integrate(variable, DW_AT_location, &attribute)) {
		Dwarf_Word value = 0;
		bool is_constant = !dwarf_formudata(
			dwarf_attr_integrate(variable, DW_AT_const_value, &attribute), &value);
		*location = (struct location){ .offset = (s64)value };
		return is_constant;
	}
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_getlocation_addr(&attribute, point->address, &ops, &count, 1) != 1 || !count ||
	    !start(binary, point, &attribute, ops, location))
		return false;
	for (const Dwarf_Op *op = ops + 1; op < ops + count; op++) {
		if (op->atom == DW_OP_plus_uconst)
			location->offset = (s64)(location->offset + op->number);
		else if (op->atom == DW_OP_stack_value)
			location->is_memory = false;
		else if (op->atom != DW_OP_deref ||
			 !location_follow(binary, point->address, location))
			return false;
	}
	return true;
}
