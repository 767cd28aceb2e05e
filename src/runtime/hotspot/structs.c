#include "runtime/hotspot/structs.h"

#include <stdio.h>

#include "base/text.h"

#define MOST_ENTRIES 8192
#define LARGEST_ENTRY 96
#define LARGEST_STRUCTURE (64 * KIB)

struct table_reader {
	struct vm_structs *structs;
	struct jvm_memory *memory;
	const struct jvm_library *library;
};

u64 library_symbol(const struct jvm_library *library, const char *name)
{
	/* The bias is that of the code; data lies at another distance from its place in the file.
	 */
	u64 code_offset;
	u64 code_address;
	u64 address;
	if (!image_find_symbol(library->image, "JNI_CreateJavaVM", &code_offset, &code_address) ||
	    !image_find_symbol(library->image, name, NULL, &address))
		return 0;
	return library->bias + code_offset - code_address + address;
}

static u64 exported(struct table_reader *reader, const char *name)
{
	return read_word(reader->memory, library_symbol(reader->library, name));
}

static struct field column(struct table_reader *reader, const char *offset_name, u8 size)
{
	return (struct field){ exported(reader, offset_name), size };
}

static bool read_entry(struct table_reader *reader, u64 address, u64 size, u8 *copy)
{
	struct bytes bytes = read_window(reader->memory, address, 0);
	if (!size || size > LARGEST_ENTRY || bytes.size < size)
		return false;
	memcpy(copy, bytes.data, size);
	return true;
}

static void add(struct vm_structs *structs, const char *name, struct field field)
{
	*vector_at(&structs->fields, string_pool_add(&structs->names, name)) = field;
}

static struct field find(const struct vm_structs *structs, const char *name, size_t length)
{
	const u32 *id =
		span_map_find(&structs->names.ids, (struct bytes){ (const u8 *)name, length });
	return id && *id < structs->fields.count ? structs->fields.items[*id] : (struct field){ 0 };
}

static void read_types(struct table_reader *reader)
{
	u64 table = exported(reader, "gHotSpotVMTypes");
	u64 stride = exported(reader, "gHotSpotVMTypeEntryArrayStride");
	struct field name = column(reader, "gHotSpotVMTypeEntryTypeNameOffset", 8);
	struct field size = column(reader, "gHotSpotVMTypeEntrySizeOffset", 8);
	u8 copy[LARGEST_ENTRY];
	const struct bytes entry = { copy, stride };
	for (u64 i = 0; i < MOST_ENTRIES && read_entry(reader, table + i * stride, stride, copy) &&
			copied_field(entry, name);
	     i++)
		if (copied_field(entry, size) <= LARGEST_STRUCTURE)
			add(reader->structs, read_c_text(reader->memory, copied_field(entry, name)),
			    (struct field){ copied_field(entry, size), 8 });
}

/* Pointers are not all listed as types, and some fields have no type. */
static u8 size_of_type(const struct vm_structs *structs, const char *type)
{
	static const char *const qualifiers[] = { "const ", "volatile " };
	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
		type += text_starts_with(type, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
	u64 size = find(structs, type, strlen(type)).offset;
	return size && size < 8 ? size : 8;
}

static void read_fields(struct table_reader *reader)
{
	u64 table = exported(reader, "gHotSpotVMStructs");
	u64 stride = exported(reader, "gHotSpotVMStructEntryArrayStride");
	struct field owner = column(reader, "gHotSpotVMStructEntryTypeNameOffset", 8);
	struct field name = column(reader, "gHotSpotVMStructEntryFieldNameOffset", 8);
	struct field type = column(reader, "gHotSpotVMStructEntryTypeStringOffset", 8);
	struct field is_static = column(reader, "gHotSpotVMStructEntryIsStaticOffset", 4);
	struct field offset = column(reader, "gHotSpotVMStructEntryOffsetOffset", 8);
	struct field address = column(reader, "gHotSpotVMStructEntryAddressOffset", 8);
	struct jvm_memory *memory = reader->memory;
	u8 copy[LARGEST_ENTRY];
	const struct bytes entry = { copy, stride };
	for (u64 i = 0; i < MOST_ENTRIES && read_entry(reader, table + i * stride, stride, copy) &&
			copied_field(entry, owner);
	     i++) {
		char full[2 * LONGEST_C_TEXT + 2];
		int length = snprintf(full, sizeof full,
				      "%s::", read_c_text(memory, copied_field(entry, owner)));
		snprintf(full + length, sizeof full - length, "%s",
			 read_c_text(memory, copied_field(entry, name)));
		struct field field = {
			copied_field(entry, copied_field(entry, is_static) ? address : offset),
			size_of_type(reader->structs,
				     read_c_text(memory, copied_field(entry, type))),
		};
		if (copied_field(entry, is_static) || field.offset <= LARGEST_STRUCTURE)
			add(reader->structs, full, field);
	}
}

bool vm_structs_init(struct vm_structs *structs, struct jvm_memory *memory,
		     const struct jvm_library *library)
{
	*structs = (struct vm_structs){ 0 };
	string_pool_init(&structs->names);
	struct table_reader reader = { structs, memory, library };
	read_types(&reader);
	read_fields(&reader);
	return structs->fields.count > 1;
}

void vm_structs_deinit(struct vm_structs *structs)
{
	string_pool_deinit(&structs->names);
	vector_deinit(&structs->fields);
}

struct field vm_structs_find(const struct vm_structs *structs, const char *names)
{
	struct field field = { 0 };
	for (size_t length; *names && !field.size; names += length + (names[length] == ' ')) {
		length = strcspn(names, " ");
		field = find(structs, names, length);
	}
	return field;
}
