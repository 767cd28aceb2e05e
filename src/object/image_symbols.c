/* Gathers an ELF image's symbols from every table that it has, and says which function is where. */
#include <lzma.h>

#include "base/output.h"
#include "base/text.h"
#include "object/elf_symbols.h"
#include "object/frame_table.h"
#include "object/go_layout.h"
#include "object/image_state.h"
#include "object/plt.h"

#define LARGEST_MINI_DEBUG (256 * MIB)
#define HIGHEST_MINI_DEBUG_RATIO 128
#define X86_JUMP 0xe9
#define X86_ENDBR64 0xfa1e0ff3

/* MiniDebugInfo: an xz-compressed ELF file with the symbols that .dynsym lacks. */
static void load_mini_debug(struct image_state *state)
{
	struct bytes packed = elf_bytes_named(state->file, ".gnu_debugdata");
	lzma_stream stream = LZMA_STREAM_INIT;
	if (!packed.size || lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG, 0) != LZMA_OK)
		return;
	struct output plain = OUTPUT_IN_MEMORY;
	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	lzma_ret status = LZMA_OK;
	u64 largest = MIN(MIB + (u64)HIGHEST_MINI_DEBUG_RATIO * packed.size, LARGEST_MINI_DEBUG);
	while (status == LZMA_OK && plain.size < largest) {
		stream.avail_out = 64 * KIB;
		stream.next_out = (u8 *)output_reserve(&plain, stream.avail_out);
		status = lzma_code(&stream, LZMA_FINISH);
		plain.size = stream.total_out;
	}
	lzma_end(&stream);
	if (status == LZMA_OK)
		warning("leaving out the .gnu_debugdata of %s, which expands to more than %" PRIu64
			" MB",
			state->image.path, largest / MIB);
	if (status != LZMA_STREAM_END) {
		output_deinit(&plain);
		return;
	}
	state->mini_debug_bytes = (u8 *)plain.data;
	state->mini_debug = elf_file_over((struct bytes){ state->mini_debug_bytes, plain.size });
}

static bool add_table(struct image_state *state, const struct elf_file *file, u32 type)
{
	struct elf_symbols symbols = elf_symbols_of(file, type);
	elf_symbols_add_functions(&symbols, &state->symbols);
	return symbols.count > 1;
}

/* Where the function goes if all that it does is jump; else 0. */
static u64 sole_jump_target(const struct elf_file *file, const struct symbol *symbol)
{
	struct bytes code = bytes_within(elf_bytes_from(file, symbol->start), 0, symbol->size);
	bool has_landing_pad = code.size > 4 && load_u32(code.data) == X86_ENDBR64;
	struct cursor cursor = cursor_at(code, has_landing_pad ? 4 : 0);
	if (file->machine != EM_X86_64 || cursor_left(&cursor) != 5 ||
	    cursor_u8(&cursor) != X86_JUMP)
		return 0;
	return symbol->start + symbol->size + (s32)cursor_u32(&cursor);
}

/*
 * The vDSO's weak aliases would pass for libc's functions, so they go. An entry point that only
 * jumps to an unnamed body lends that body its name.
 */
static void adjust_vdso_symbols(struct image_state *state)
{
	const struct frame_table *frames = state->tables.eh_frame;
	for (size_t i = 0, count = state->symbols.symbols.count; i < count; i++) {
		struct symbol symbol = state->symbols.symbols.items[i];
		struct frame_entry body;
		u64 target = sole_jump_target(state->file, &symbol);
		if (symbol.standing == STANDING_WEAK) {
			state->symbols.symbols.items[i].name = "";
		} else if (target && !state->has_all_symbols && frames &&
			   frame_table_find(frames, target, &body) && body.start == target) {
			symbol.start = target;
			symbol.size = body.size;
			vector_push(&state->symbols.symbols, symbol);
		}
	}
}

void image_load_symbols(struct image_state *state)
{
	image_load(state, PART_DEBUG_FILE);
	if (!state->file)
		return;
	state->has_lines =
		state->tables.go || elf_has_dwarf(state->file) || elf_has_dwarf(state->debug.file);
	state->has_all_symbols = add_table(state, state->debug.file, SHT_SYMTAB) ||
				 add_table(state, state->file, SHT_SYMTAB);
	if (!state->has_all_symbols) {
		load_mini_debug(state);
		state->has_all_symbols = add_table(state, state->mini_debug, SHT_SYMTAB);
	}
	add_table(state, state->file, SHT_DYNSYM);
	if (state->image.kind == IMAGE_VDSO)
		adjust_vdso_symbols(state);
	symbol_table_finish(&state->symbols);
	if (!state->has_all_symbols && !state->tables.go && state->trouble == IMAGE_FINE)
		state->trouble = IMAGE_STRIPPED;
}

static struct function function_of(const struct symbol *symbol)
{
	return (struct function){ symbol->name, symbol->start, symbol->size };
}

/* A symbol with no size reaches as far as the unwind table and the other symbols allow. */
static struct function function_without_size(const struct image_state *state,
					     const struct symbol *label, u64 address)
{
	struct frame_entry entry;
	const struct frame_table *frames = state->tables.eh_frame;
	if (!frames || !frame_table_find(frames, address, &entry))
		return label && state->has_all_symbols ? function_of(label) :
							 (struct function){ 0 };
	if (label && entry.start <= label->start && state->has_all_symbols)
		return function_of(label);
	return (struct function){ label && label->start == entry.start ? label->name : NULL,
				  entry.start, entry.size };
}

struct function image_function_at(struct image_state *state, u64 address)
{
	image_load(state, PART_TABLES);
	struct function go = { .is_go = true };
	if (state->tables.go)
		go.name = go_table_function(state->tables.go, address, &go.start, &go.size);
	if (go.name)
		return go;
	image_load(state, PART_SYMBOLS);
	if (plt_holds(state->file, address)) {
		image_load(state, PART_STUBS);
		const struct symbol *stub = symbol_table_find(&state->stubs, address);
		return stub ? (struct function){ stub->name, stub->start, stub->size, true } :
			      (struct function){ .is_stub = true };
	}
	const struct symbol *symbol = symbol_table_find(&state->symbols, address);
	if (symbol && !symbol->is_unsized)
		return function_of(symbol);
	return function_without_size(state, symbol, address);
}

struct stretch image_alike_around(struct image *image, u64 offset)
{
	struct image_state *state = state_of(image);
	u64 address, first_address;
	if (image->kind != IMAGE_ELF || !image_address_at(image, offset, &address))
		return (struct stretch){ 0 };
	image_load(state, PART_SYMBOLS);
	if (state->has_lines || plt_holds(state->file, address))
		return (struct stretch){ 0 };
	const struct symbol *symbol = symbol_table_find(&state->symbols, address);
	/* A label's function depends on the unwind entry that each address is in. */
	if (symbol && symbol->is_unsized)
		return (struct stretch){ 0 };
	struct function function =
		symbol ? function_of(symbol) : function_without_size(state, NULL, address);
	struct stretch alike;
	symbol_table_alike(&state->symbols, address, &alike.start, &alike.end);
	alike.start = MAX(alike.start, function.start) + (offset - address);
	alike.end = MIN(alike.end, function.start + function.size) + (offset - address);
	if (!function.size || !image_address_at(image, alike.start, &first_address) ||
	    first_address - alike.start != address - offset)
		return (struct stretch){ 0 };
	return alike;
}

void image_load_stubs(struct image_state *state)
{
	image_load(state, PART_SYMBOLS);
	plt_add_stubs(state->file, &state->symbols, &state->stubs);
	symbol_table_finish(&state->stubs);
}

const char *image_symbol_at(struct image *image, u64 offset)
{
	struct image_state *state = state_of(image);
	u64 address;
	if (!image_address_at(image, offset, &address))
		return image_is_in_kernel(state) ? kernel_function_at(state, offset).name : NULL;
	struct function function = image_function_at(state, address);
	return function.is_stub ? NULL : function.name;
}

bool image_symbol_extent(struct image *image, u64 offset, u64 *start, u64 *size)
{
	u64 address;
	if (!image_address_at(image, offset, &address))
		return false;
	struct function function = image_function_at(state_of(image), address);
	*start = offset - (address - function.start);
	*size = function.size;
	return function.name && function.size && !function.is_stub;
}

static bool find_in(const struct elf_file *file, u32 type, const char *name, u64 *address)
{
	struct elf_symbols symbols = elf_symbols_of(file, type);
	return elf_symbols_find(&symbols, name, address);
}

static bool find_address(struct image_state *state, const char *name, u64 *address)
{
	if (find_in(state->file, SHT_DYNSYM, name, address) ||
	    find_in(state->file, SHT_SYMTAB, name, address))
		return true;
	image_load(state, PART_SYMBOLS);
	return find_in(state->debug.file, SHT_SYMTAB, name, address) ||
	       find_in(state->mini_debug, SHT_SYMTAB, name, address);
}

/* Data that starts as zeros has no bytes in the file; its offset continues its segment's. */
static u64 offset_by_nearest_segment(const struct elf_file *file, u64 address)
{
	u64 offset = 0;
	vector_each(segment, &file->segments)
		if (segment->type == PT_LOAD && segment->address <= address)
			offset = address - segment->address + segment->offset;
	return offset;
}

bool image_find_symbol(struct image *image, const char *name, u64 *offset, u64 *address)
{
	struct image_state *state = state_of(image);
	image_load(state, PART_FILE);
	u64 value;
	if (!state->file) {
		if (!image_is_in_kernel(state) || !kernel_find_symbol(state, name, &value))
			return false;
	} else if (!find_address(state, name, &value)) {
		return false;
	}
	if (address)
		*address = value;
	if (offset && !state->file)
		*offset = value;
	else if (offset)
		*offset = image_is_in_kernel(state) ? value + state->kernel_shift :
						      offset_by_nearest_segment(state->file, value);
	return true;
}
