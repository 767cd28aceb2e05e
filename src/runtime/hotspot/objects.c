#include "runtime/hotspot/objects.h"

#include "base/text.h"
#include "runtime/hotspot/jvm.h"

#define LONGEST_NAME 256
#define LARGEST_FIELD_TABLE 4096
#define METADATA_ARRAY_HEADER 4
#define COMPACT_CLASS_SHIFT 42
#define CODER_LATIN1 0

/* Up to JDK 20 a field is six 16-bit numbers, and its offset is above a tag of two bits. */
enum { FIELD_SIZE = 12, FIELD_NAME_AT = 2, FIELD_OFFSET_AT = 8, FIELD_TAG_BITS = 2 };
/* Later it is a run of integers, with one more for each of these flags. */
#define FLAGS_WITH_VALUE 0x15

struct java_field {
	u32 name, offset;
};

static struct java_field take_field(struct cursor *table, bool is_stream)
{
	if (!is_stream) {
		const u8 *entry = cursor_take(table, FIELD_SIZE);
		return entry ? (struct java_field){ load_u16(entry + FIELD_NAME_AT),
						    load_u32(entry + FIELD_OFFSET_AT) >>
							    FIELD_TAG_BITS } :
			       (struct java_field){ 0 };
	}
	enum { NAME, SIGNATURE, OFFSET, ACCESS, FLAGS, COUNT };
	u32 numbers[COUNT];
	for (int i = 0; i < COUNT; i++)
		numbers[i] = cursor_unsigned5(table, 1);
	for (int more = __builtin_popcount(numbers[FLAGS] & FLAGS_WITH_VALUE); more; more--)
		cursor_unsigned5(table, 1);
	return (struct java_field){ numbers[NAME], numbers[OFFSET] };
}

/* 0 if the class has no such field. */
static u32 field_offset(struct jvm *jvm, u64 klass, const char *wanted)
{
	struct jvm_memory *memory = &jvm->memory;
	const struct layout *layout = &jvm->layout;
	bool is_stream = layout->klass.field_stream.size;
	u64 array = read_field(memory, klass,
			       is_stream ? layout->klass.field_stream : layout->klass.fields);
	u64 size = read_number(memory, array, 4) * (is_stream ? 1 : 2);
	u8 copy[LARGEST_FIELD_TABLE];
	if (size > sizeof copy ||
	    !remote_read(&memory->remote, array + METADATA_ARRAY_HEADER, copy, size))
		return 0;
	struct cursor table = cursor_over(copy, size);
	u32 count = is_stream ? cursor_unsigned5(&table, 1) :
				read_field(memory, klass, layout->klass.field_count);
	if (is_stream)
		cursor_unsigned5(&table, 1); /* the fields that the VM adds, which come last */
	u64 pool = read_field(memory, klass, layout->klass.pool);
	while (count-- && !table.failed) {
		struct java_field field = take_field(&table, is_stream);
		AUTO_FREE char *name = pool_text(jvm, pool, field.name);
		if (name && text_equal(name, wanted))
			return field.offset;
	}
	return 0;
}

bool object_layout_init(struct object_layout *objects, struct jvm *jvm)
{
	u64 thread = read_static(&jvm->memory, jvm->layout.klass.thread);
	u64 string = read_static(&jvm->memory, jvm->layout.klass.string);
	if (!thread || !string)
		return false;
	*objects = (struct object_layout){ field_offset(jvm, thread, "name"),
					   field_offset(jvm, thread, "eetop"),
					   field_offset(jvm, string, "value"),
					   field_offset(jvm, string, "coder") };
	if (jvm->flags.uses_zgc)
		zgc_heap_init(&objects->zgc, jvm);
	return objects->thread_name && objects->thread_native && objects->string_value;
}

static u64 read_wide_reference(struct jvm *jvm, const struct object_layout *objects, u64 address)
{
	u64 reference = read_word(&jvm->memory, address);
	return jvm->flags.uses_zgc ? zgc_object_address(&objects->zgc, jvm, reference) : reference;
}

static u64 widen(struct jvm *jvm, u64 narrow, struct field base, struct field shift)
{
	return narrow ? read_static(&jvm->memory, base) +
				(narrow << (read_static(&jvm->memory, shift) & 31)) :
			0;
}

static u64 read_reference(struct jvm *jvm, const struct object_layout *objects, u64 address)
{
	if (!jvm->flags.compresses_references)
		return read_wide_reference(jvm, objects, address);
	return widen(jvm, read_number(&jvm->memory, address, 4), jvm->layout.narrow.base,
		     jvm->layout.narrow.shift);
}

static u64 class_of(struct jvm *jvm, u64 object)
{
	if (!jvm->flags.compresses_classes)
		return read_word(&jvm->memory, object + 8);
	u64 narrow = jvm->flags.has_compact_headers ?
			     read_word(&jvm->memory, object) >> COMPACT_CLASS_SHIFT :
			     read_number(&jvm->memory, object + 8, 4);
	return widen(jvm, narrow, jvm->layout.narrow.class_base, jvm->layout.narrow.class_shift);
}

static char *put_utf8(char *out, u32 point)
{
	int followers = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	*out++ = (char)(followers ? 0xff80 >> followers | point >> 6 * followers : point);
	while (followers--)
		*out++ = (char)(0x80 | (point >> 6 * followers & 0x3f));
	return out;
}

static char *to_utf8(struct cursor units, bool is_latin1)
{
	char text[3 * LONGEST_NAME];
	char *end = text;
	while (cursor_left(&units)) {
		u32 point = is_latin1 ? cursor_u8(&units) : cursor_u16(&units);
		if (point >> 10 == 0xd800 >> 10 && cursor_left(&units) >= 2 &&
		    load_u16(units.at) >> 10 == 0xdc00 >> 10)
			point = 0x10000 + ((point & 0x3ff) << 10 | (cursor_u16(&units) & 0x3ff));
		end = put_utf8(end, !point || point >> 11 == 0xd800 >> 11 ? 0xfffd : point);
	}
	return text_copy_sized(text, end - text);
}

/* JDK 8 has an array of chars; later ones have bytes, and a coder that says what they are. */
static char *read_string(struct jvm *jvm, const struct object_layout *objects, u64 string)
{
	struct jvm_memory *memory = &jvm->memory;
	if (class_of(jvm, string) != read_static(memory, jvm->layout.klass.string))
		return NULL;
	bool is_latin1 = objects->string_coder &&
			 read_number(memory, string + objects->string_coder, 1) == CODER_LATIN1;
	u64 array = read_reference(jvm, objects, string + objects->string_value);
	u64 length_at = jvm->flags.has_compact_headers ? 8 :
			jvm->flags.compresses_classes  ? 12 :
							 16;
	u64 items_at = align_up(length_at + 4, jvm->layout.version >= 23 ? 4 : 8);
	u64 size = read_number(memory, array + length_at, 4) * (objects->string_coder ? 1 : 2);
	u8 units[2 * LONGEST_NAME];
	size = MIN(size, is_latin1 ? LONGEST_NAME : sizeof units);
	if (!size || !remote_read(&memory->remote, array + items_at, units, size) ||
	    read_reference(jvm, objects, string + objects->string_value) != array)
		return NULL;
	return to_utf8(cursor_over(units, size), is_latin1);
}

/* From JDK 16 the thread has a handle to its object; the object points back at the thread. */
static u64 name_object(struct jvm *jvm, const struct object_layout *objects, u64 thread)
{
	u64 slot = thread + jvm->layout.thread.object.offset;
	u64 object = read_wide_reference(
		jvm, objects, jvm->layout.version >= 16 ? read_word(&jvm->memory, slot) : slot);
	if (!object || read_word(&jvm->memory, object + objects->thread_native) != thread)
		return 0;
	return read_reference(jvm, objects, object + objects->thread_name);
}

char *read_thread_name(struct jvm *jvm, const struct object_layout *objects, u64 thread)
{
	u64 string = name_object(jvm, objects, thread);
	char *name = string ? read_string(jvm, objects, string) : NULL;
	if (name && name_object(jvm, objects, thread) == string)
		return name;
	free(name);
	return NULL;
}
