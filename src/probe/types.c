#include "probe/types.h"

#include <dwarf.h>

#include "base/text.h"

#define MOST_DEPTH 32

static bool referenced_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL;
}

bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	return referenced_type(die, type) && dwarf_peel_type(type, type) == 0;
}

bool type_is_pointer(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);
	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

void type_write_name(Dwarf_Die *die, struct output *output)
{
	AUTO_OUTPUT struct output marks = OUTPUT_IN_MEMORY;
	const char *keyword = "", *name = NULL;
	Dwarf_Die type = *die;
	for (int depth = 0; !name && depth < MOST_DEPTH && referenced_type(&type, &type); depth++) {
		int tag = dwarf_tag(&type);
		keyword = tag == DW_TAG_structure_type	 ? "struct " :
			  tag == DW_TAG_union_type	 ? "union " :
			  tag == DW_TAG_enumeration_type ? "enum " :
							   "";
		name = tag == DW_TAG_subroutine_type ? "(function)" : dwarf_diename(&type);
		if (!name && *keyword)
			name = "{...}";
		if (!name && (type_is_pointer(&type) || tag == DW_TAG_array_type))
			output_text(&marks, tag == DW_TAG_pointer_type ? "*" :
					    tag == DW_TAG_array_type   ? "[]" :
									 "&");
	}
	output_format(output, "%s%s%s", keyword, name ? name : "void", output_contents(&marks));
}

static u64 number_of(Dwarf_Die *die, unsigned name, u64 fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? fallback :
										      value;
}

char *type_fetch_name(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);
	Dwarf_Word size;
	if ((tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type && !type_is_pointer(type)) ||
	    dwarf_aggregate_size(type, &size) != 0 || size > 8 || __builtin_popcountll(size) != 1)
		return NULL;
	Dwarf_Die plain = *type;
	if (tag == DW_TAG_enumeration_type && !type_of(type, &plain))
		plain = *type;
	u64 encoding = number_of(&plain, DW_AT_encoding, DW_ATE_address);
	bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	bool is_raw = encoding == DW_ATE_address || encoding == DW_ATE_float;
	return text_format("%c%d", is_signed ? 's' : is_raw ? 'x' : 'u', (int)size * 8);
}

static void place_member(Dwarf_Die *die, struct member *member)
{
	member->offset = number_of(die, DW_AT_data_member_location, 0);
	member->bit_count = number_of(die, DW_AT_bit_size, 0);
	member->bit_offset = 0;
	int size = dwarf_bytesize(&member->type);
	if (!member->bit_count || size <= 0)
		return;
	/* Before DWARF 4, and from some compilers since, bits count from the high end. */
	u64 word = (u64)size * 8;
	u64 bit = member->offset * 8 +
		  (dwarf_hasattr(die, DW_AT_bit_offset) ?
			   word - number_of(die, DW_AT_bit_offset, 0) - member->bit_count :
			   number_of(die, DW_AT_data_bit_offset, 0));
	bool spans_words = bit % word + member->bit_count > word; /* in a packed struct */
	member->offset = spans_words ? bit / 8 : bit / word * size;
	member->bit_offset = bit - member->offset * 8;
}

static bool find_member(Dwarf_Die *type, const char *name, int depth, struct member *member)
{
	Dwarf_Die die;
	for (int end = depth > MOST_DEPTH || dwarf_child(type, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		struct member own;
		int tag = dwarf_tag(&die);
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&die, DW_AT_declaration) ||
		    dwarf_hasattr(&die, DW_AT_virtuality) || !type_of(&die, &own.type))
			continue;
		place_member(&die, &own);
		const char *own_name = dwarf_diename(&die);
		if (own_name && text_equal(own_name, name)) {
			*member = own;
			return true;
		}
		if (!own_name && find_member(&own.type, name, depth + 1, member)) {
			member->offset += own.offset;
			return true;
		}
	}
	return false;
}

bool type_find_member(Dwarf_Die *type, const char *name, struct member *member)
{
	return find_member(type, name, 0, member);
}
