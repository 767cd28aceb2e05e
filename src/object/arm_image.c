#include "object/arm_image.h"

#include "object/image_state.h"

const struct elf_file *arm_image_file(struct image *image)
{
	return state_of(image)->file;
}

u32 arm_image_function_start(struct image *image, u32 address)
{
	struct image_state *state = state_of(image);
	image_load(state, PART_SYMBOLS);
	const struct symbol *symbol = symbol_table_find(&state->symbols, address);
	return symbol && !symbol->is_unsized ? symbol->start | symbol->is_thumb : 0;
}
