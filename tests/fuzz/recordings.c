/* The targets for whole recordings. An input's first byte chooses the command that reads it. */
#include "format/perf/file.h"
#include "format/sear/chunk.h"
#include "fuzz.h"
#include "object/kallsyms.h"

#define MOST_COLUMNS 32

STAND_IN(kallsyms_of_running_kernel);

/* Reading it would take as long as a hundred inputs, and differ from machine to machine. */
void fake_kallsyms_of_running_kernel(struct kallsyms *table)
{
	*table = (struct kallsyms){ 0 };
}

/* A part of two bytes, a type and a count, and then a part for each column. */
static void frame_chunk(struct cursor *input, struct output *file)
{
	static ZSTD_CCtx *zstd;
	if (!zstd)
		zstd = ZSTD_createCCtx();
	struct cursor head = cursor_at(fuzz_take_part(input), 0);
	u8 type = cursor_u8(&head);
	size_t count = cursor_u8(&head) % MOST_COLUMNS;
	struct output columns[MOST_COLUMNS];
	for (size_t i = 0; i < count; i++) {
		struct bytes part = fuzz_take_part(input);
		columns[i] = (struct output){ .data = (char *)part.data, .size = part.size };
	}
	if (count && !fuzz_succeeded(chunk_write(zstd, type, columns, count, file)))
		abort();
}

/* The checksums and the compression, which no mutation would get past, are added here. */
static bool read_sear(struct bytes bytes)
{
	struct cursor input = cursor_at(bytes, 0);
	u8 view = cursor_u8(&input);
	AUTO_OUTPUT struct output file = OUTPUT_IN_MEMORY;
	output_text(&file, SEAR_MAGIC);
	output_u32(&file, SEAR_FORMAT_VERSION);
	while (cursor_left(&input))
		frame_chunk(&input, &file);
	chunk_write_end(0, &file);
	return fuzz_view(view, (struct bytes){ (const u8 *)file.data, file.size });
}
FUZZ_TARGET(sear, read_sear);

static bool read_if(bool is_perf_data, struct bytes bytes)
{
	struct cursor input = cursor_at(bytes, 0);
	u8 view = cursor_u8(&input);
	struct bytes file = cursor_bytes(&input, cursor_left(&input));
	return perf_file_recognise(file) == is_perf_data && fuzz_view(view, file);
}

static bool read_perf_data(struct bytes input)
{
	return read_if(true, input);
}
FUZZ_TARGET(perf_data, read_perf_data);

static bool read_text(struct bytes input)
{
	return read_if(false, input);
}
FUZZ_TARGET(text, read_text);
