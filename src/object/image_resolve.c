/* Turns offsets into functions, inlined frames and source lines. */
#include "object/demangle.h"
#include "object/go_layout.h"
#include "object/image_state.h"

/* Copied, since the file may be overwritten while the name is still in use. */
static const char *shown_name(struct image_state *state, const struct function *function)
{
	if (!function->name)
		return NULL;
	u64 key = (u64)(uintptr_t)function->name << 1 | function->is_stub;
	void **shown = pointer_map_insert(&state->shown_names, key, NULL);
	if (*shown)
		return *shown;
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	if (state->set->options.no_demangle)
		output_unversioned(&text, function->name);
	else
		output_demangled(&text, function->name);
	if (function->is_stub)
		output_text(&text, "@plt");
	*shown = arena_text(&state->texts, output_contents(&text));
	return *shown;
}

static const char *kept_text(struct image_state *state, const char *text)
{
	if (!text)
		return NULL;
	void **kept = pointer_map_insert(&state->shown_names, (u64)(uintptr_t)text << 1, NULL);
	if (!*kept)
		*kept = arena_text(&state->texts, text);
	return *kept;
}

static void locate_in_go(struct image_state *state, u64 address)
{
	location_vector *locations = &state->locations;
	go_table_locate(state->tables.go, address, locations);
	if (state->set->options.no_inline && locations->count) {
		locations->items[0] = *vector_last(locations);
		locations->count = 1;
	}
	vector_each(location, locations) {
		location->function = kept_text(state, location->function);
		location->file = kept_text(state, location->file);
	}
}

/* NULL if the image has none. */
static struct dwarf *dwarf_of(struct image_state *state)
{
	if (state->has_tried_dwarf)
		return state->dwarf;
	state->has_tried_dwarf = true;
	image_load(state, PART_DEBUG_FILE);
	struct dwarf_spec spec = { .file = state->debug.file,
				   .path = state->debug.path,
				   .binary_path = state->spec.path,
				   .scope = image_scope(state),
				   .options = &state->set->options };
	if (!elf_has_dwarf(spec.file)) {
		spec.file = state->file;
		spec.path = state->file_path ? state->file_path : state->spec.path;
	}
	if (elf_has_dwarf(spec.file))
		state->dwarf = dwarf_create(&spec);
	return state->dwarf;
}

static void expect_offsets(struct image_state *state, const u64 *offsets, size_t count)
{
	image_load(state, PART_TABLES);
	if (state->tables.go || !dwarf_of(state))
		return;
	AUTO_FREE u64 *addresses = NEW_ARRAY(u64, count);
	for (size_t i = 0; i < count; i++)
		image_address_at(&state->image, offsets[i], &addresses[i]);
	dwarf_expect(state->dwarf, addresses, count);
}

/* Pushes the locations that are known, and gives a function whose `start` is an offset. */
static struct function locate_in_file(struct image_state *state, u64 offset)
{
	u64 address;
	if (!image_address_at(&state->image, offset, &address))
		return (struct function){ 0 };
	struct function function = image_function_at(state, address);
	if (function.is_go)
		locate_in_go(state, address);
	else if (!function.is_stub && dwarf_of(state))
		dwarf_locate(state->dwarf, address, !function.name, &state->locations);
	function.start += offset - address;
	return function;
}

static struct resolution resolve_generated(struct image_state *state, u64 offset)
{
	struct definition definition = { 0 };
	definition_at(state, offset, &definition);
	vector_push(&state->locations, definition.location);
	return (struct resolution){ .has_start = definition.start != 0,
				    .start = definition.start,
				    .size = definition.size,
				    .address = definition.address };
}

static struct resolution resolve_compiled(struct image_state *state, u64 offset, bool has_file)
{
	struct function function = { 0 };
	if (has_file)
		function = locate_in_file(state, offset);
	else if (image_is_in_kernel(state))
		function = kernel_function_at(state, offset);
	if (!state->locations.count)
		vector_push(&state->locations, (struct source_location){ 0 });
	if (function.name && !function.is_go)
		vector_last(&state->locations)->function = shown_name(state, &function);
	return (struct resolution){ .has_start = function.size != 0,
				    .start = function.size ? function.start : 0,
				    .size = function.size };
}

void image_resolve(struct image *image, const u64 *offsets, size_t count,
		   void (*take)(void *context, size_t index, const struct resolution *resolution),
		   void *context)
{
	struct image_state *state = state_of(image);
	if (!count)
		return;
	image_load(state, PART_FILE);
	bool has_file = state->file && image_is_intact(state);
	if (has_file)
		expect_offsets(state, offsets, count);
	struct resolution resolution = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || offsets[i] != offsets[i - 1]) {
			state->locations.count = 0;
			resolution = image->kind == IMAGE_GENERATED ?
					     resolve_generated(state, offsets[i]) :
					     resolve_compiled(state, offsets[i], has_file);
			resolution.locations = state->locations.items;
			resolution.count = state->locations.count;
		}
		take(context, i, &resolution);
	}
}
