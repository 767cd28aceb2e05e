#include "runtime/jit/hot_code.h"

#include "object/image_body.h"
#include "os/remote.h"

#define LARGEST_CODE (256 * KIB)

void jit_note_sample(struct image *image, int pid, const struct code_table *table,
		     const struct code *code, const char *name)
{
	if (code->size > LARGEST_CODE ||
	    !image_wants_body(image, code->start, pair_key(code->name, code->size)))
		return;
	CLEANUP(body_deinit) struct body body = { code->start, code->start };
	vector_resize(&body.bytes, code->size);
	if (!remote_read(&(struct remote){ pid }, code->start, body.bytes.items, code->size))
		return;
	body.name = body_add_text(&body, name);
	body_runs_add(&body.sets, 0, instruction_set_of(arch_of_host()->elf_machine));
	for (size_t i = 0; i < code->line_count; i++) {
		const struct code_line *line = &table->lines.items[code->first_line + i];
		const struct source_location location = {
			name, string_pool_text(&table->texts, line->file), line->line
		};
		if (line->offset < code->size)
			body_runs_add(&body.lines, line->offset,
				      body_add_place(&body, &location, 1));
	}
	image_keep_body(image, &body);
}
