/* The targets for what a recording copies from the kernel: tracepoints' formats, and kallsyms. */
#include "event/tracepoint.h"
#include "fuzz.h"
#include "object/kallsyms.h"

#define MOST_SAMPLES 4

static const char *name_anything(void *context, u64 address, u64 *function_start)
{
	*function_start = address & ~UINT64_C(0xff);
	return address & 1 ? NULL : "function";
}

/* The first part is the format, and each further one a sample. */
static bool read_tracepoint(struct bytes bytes)
{
	struct cursor input = cursor_at(bytes, 0);
	struct bytes text = fuzz_take_part(&input);
	AUTO_FREE char *format = text_copy_sized((const char *)text.data, text.size);
	const struct event event = { .name = "demo:tick", .format = format };
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, &event);
	tracepoint.namer = name_anything;
	AUTO_OUTPUT struct output printed = OUTPUT_IN_MEMORY;
	for (int i = 0; i < MOST_SAMPLES && cursor_left(&input); i++) {
		struct bytes part = fuzz_take_part(&input);
		AUTO_FREE u8 *copy = duplicate(part.data, part.size);
		const struct bytes raw = { copy, part.size };
		tracepoint_write(&tracepoint, raw, &printed);
		vector_each(field, &tracepoint.fields)
			field_write(field, raw, &printed);
	}
	for (size_t i = 0; i < printed.size; i++)
		fuzz_require((u8)printed.data[i] >= ' ');
	return strstr(output_contents(&printed), "printed") != NULL;
}
FUZZ_TARGET(tracepoint, read_tracepoint);

static bool read_kallsyms(struct bytes input)
{
	fuzz_file(input);
	CLEANUP(kallsyms_deinit) struct kallsyms table = { 0 };
	if (kallsyms_read(&table, fuzz_file_path()))
		return false;
	for (size_t i = 0; i < table.count; i++) {
		const struct kernel_symbol *symbol = &table.symbols[i];
		u64 address;
		fuzz_require(!i || symbol[-1].start <= symbol->start);
		const struct kernel_symbol *found = kallsyms_find(&table, symbol->start + 1);
		fuzz_touch(found ? kallsyms_text(&table, found->name) : NULL);
		kallsyms_address_of(&table, kallsyms_text(&table, symbol->name), &address);
		kallsyms_start_of(&table, kallsyms_text(&table, symbol->owner));
	}
	return table.count > 0;
}
FUZZ_TARGET(kallsyms, read_kallsyms);
