#include "runtime/hotspot/memory.h"

#include "base/clock.h"
#include "base/hash.h"

#define WINDOW_COUNT 128
#define WINDOW_STEP 1024

struct window {
	u64 start;
	u64 read_at;
	u32 size;
	u8 data[WINDOW_STEP + LONGEST_C_TEXT];
};

void jvm_memory_forget(struct jvm_memory *memory)
{
	free(memory->windows);
	memory->windows = NULL;
}

u64 read_number(struct jvm_memory *memory, u64 address, u8 size)
{
	u64 value = 0;
	return size && remote_read(&memory->remote, address, &value, MIN(size, 8)) ? value : 0;
}

u64 copied_field(struct bytes structure, struct field field)
{
	struct cursor cursor = cursor_at(structure, field.offset);
	const u8 *data = cursor_take(&cursor, field.size);
	u64 value = 0;
	if (data)
		memcpy(&value, data, MIN(field.size, 8));
	return value;
}

static void fill(struct jvm_memory *memory, struct window *window, u64 start)
{
	u64 now = clock_now();
	u8 data[sizeof window->data];
	u32 size = sizeof data;
	if (!remote_read(&memory->remote, start, data, size)) {
		size = WINDOW_STEP;
		if (!remote_read(&memory->remote, start, data, size))
			return;
	}
	memcpy(window->data, data, size);
	window->start = start;
	window->size = size;
	window->read_at = now;
}

struct bytes read_window(struct jvm_memory *memory, u64 address, u64 time)
{
	if (!memory->windows)
		memory->windows = NEW_ARRAY(struct window, WINDOW_COUNT);
	u64 skipped = address % WINDOW_STEP;
	u64 start = address - skipped;
	struct window *window = &memory->windows[(hash_u64(start) >> 32) % WINDOW_COUNT];
	if (window->start != start || window->read_at < time)
		fill(memory, window, start);
	if (window->start != start || !window->size)
		return (struct bytes){ 0 };
	return (struct bytes){ window->data + skipped, window->size - skipped };
}

const char *read_c_text(struct jvm_memory *memory, u64 address)
{
	struct bytes bytes = read_window(memory, address, 0);
	struct cursor cursor = cursor_over(bytes.data, MIN(bytes.size, LONGEST_C_TEXT));
	return cursor_text(&cursor);
}

u32 cursor_unsigned5(struct cursor *cursor, u8 excluded)
{
	u32 value = 0;
	for (unsigned i = 0; i < 5; i++) {
		u8 byte = cursor_u8(cursor);
		value += (u32)(byte - excluded) << 6 * i;
		if (byte < 192)
			break;
	}
	return value;
}
