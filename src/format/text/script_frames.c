#include "format/text/script_frames.h"

#include "base/text.h"

#define MOST_INLINED 64
#define KERNEL_ADDRESSES UINT64_C(0xffff000000000000)

void script_frames_deinit(struct script_frames *frames)
{
	span_map_deinit(&frames->by_line);
	arena_deinit(&frames->lines);
	id_map_deinit(&frames->inlined);
	id_map_deinit(&frames->stacks);
}

static enum image_kind image_kind_of(const char *path, u64 address)
{
	const char *base = path_base(path);
	if (!*path || text_equal(path, "[unknown]") || text_equal(path, "inlined"))
		return IMAGE_NONE;
	if (text_starts_with(path, "[kernel.") || text_starts_with(base, "vmlinux"))
		return IMAGE_KERNEL;
	if (text_starts_with(path, "[vdso") || text_equal(path, "[vsyscall]"))
		return IMAGE_VDSO;
	if (text_ends_with(base, ".ko") || strstr(base, ".ko.") ||
	    (*path != '/' && address >= KERNEL_ADDRESSES))
		return IMAGE_MODULE;
	if ((text_starts_with(base, "perf-") && text_ends_with(base, ".map")) ||
	    text_starts_with(base, "jitted-") || text_starts_with(path, "[JIT"))
		return IMAGE_GENERATED;
	return IMAGE_ELF;
}

static u32 add_placeholder_name(struct profile *profile, u32 image)
{
	const char *name = profile_text(profile, profile->images.items[image].name);
	AUTO_FREE char *bracketed = text_format(*name == '[' ? "%s" : "[%s]", name);
	return string_pool_add(&profile->strings, bracketed);
}

/* perf-map-agent writes "Outer::method->Inlined::method". A C++ operator-> is never in a JIT. */
static const char *find_inlined_method(struct slice symbol)
{
	const char *arrow = slice_find(symbol, "->");
	if (!arrow)
		return NULL;
	struct slice outer = { symbol.start, arrow };
	return slice_find(outer, "::") || slice_find(outer, ";.") ? arrow : NULL;
}

static u32 add_parsed(struct script_frames *frames, const struct script_frame *parsed)
{
	struct profile *profile = frames->profile;
	const char *path = profile_text(profile, text_add_name(&profile->strings, parsed->module));
	enum image_kind kind = image_kind_of(path, parsed->address);
	bool is_kernel = kind == IMAGE_KERNEL || kind == IMAGE_MODULE ||
			 (kind == IMAGE_NONE && parsed->address >= KERNEL_ADDRESSES);
	static const struct build_id no_build_id;
	struct slice symbol = parsed->symbol;
	struct function function = {
		.image = kind ? profile_add_image(profile, kind, path, &no_build_id) : 0,
		.kind = is_kernel		? CODE_KERNEL :
			kind == IMAGE_GENERATED ? CODE_JIT :
						  CODE_NATIVE,
		.is_inlined = text_equal(path, "inlined"),
		.is_named = slice_size(symbol) && !slice_equal(symbol, "[unknown]"),
	};
	struct frame frame = { .offset = parsed->address,
			       .image = function.image,
			       .symbol_offset = NO_SYMBOL_OFFSET,
			       .kind = function.kind };
	if (!slice_size(symbol) && parsed->has_module)
		frame.symbol_offset = BLANK_SYMBOL_OFFSET;
	else if (parsed->has_symbol_offset && parsed->symbol_offset < BLANK_SYMBOL_OFFSET)
		frame.symbol_offset = parsed->symbol_offset;

	struct location locations[MOST_INLINED];
	size_t first = MOST_INLINED;
	for (;;) {
		const char *arrow =
			function.kind == CODE_JIT && first > 1 ? find_inlined_method(symbol) : NULL;
		struct slice name = { symbol.start, arrow ? arrow : symbol.end };
		function.name = function.is_named ? text_add_name(&profile->strings, name) :
						    add_placeholder_name(profile, function.image);
		locations[--first] = (struct location){ profile_add_function(profile, function) };
		if (!arrow || frames->no_inline)
			return profile_add_frame(profile, frame, locations + first,
						 MOST_INLINED - first);
		symbol.start = arrow + strlen("->");
		function.is_inlined = true;
	}
}

u32 script_frames_add(struct script_frames *frames, struct slice line)
{
	struct script_frame parsed;
	if (!script_parse_frame(line, &parsed) ||
	    (frames->needs_modules && !parsed.has_module && !parsed.has_symbol_offset))
		return 0;
	struct bytes key = { arena_copy(&frames->lines, line.start, slice_size(line)),
			     slice_size(line) };
	return *span_map_insert(&frames->by_line, key, NULL) = add_parsed(frames, &parsed);
}

/* Puts an "(inlined)" line into its caller's frame; without one, it is a function of its own. */
static u32 join_inlined(struct script_frames *frames, u32 caller, u32 line)
{
	struct profile *profile = frames->profile;
	u32 *joined = id_map_insert(&frames->inlined, pair_key(caller, line), NULL);
	if (*joined)
		return *joined;
	struct frame frame = profile->frames.items[caller ? caller : line];
	struct location locations[MOST_INLINED];
	locations[0] = *frame_locations(profile, &profile->frames.items[line]);
	size_t outer_count = caller ? frame.location_count : 0;
	memcpy(locations + 1, frame_locations(profile, &frame), outer_count * sizeof *locations);
	struct function function = profile->functions.items[locations[0].function];
	function.image = frame.image;
	function.kind = frame.kind;
	function.is_inlined = caller != 0;
	locations[0].function = profile_add_function(profile, function);
	return *joined = profile_add_frame(profile, frame, locations, outer_count + 1);
}

u32 script_frames_stack(struct script_frames *frames, const u32 *ids, size_t count)
{
	struct profile *profile = frames->profile;
	u32 stack = 0, caller = 0;
	while (count--) {
		u32 id = ids[count];
		const struct frame *frame = &profile->frames.items[id];
		if (UNLIKELY(!frame->image) &&
		    profile->functions.items[frame_function(profile, frame)].is_inlined) {
			const struct frame *outer = &profile->frames.items[caller];
			if (caller && outer->offset == frame->offset &&
			    outer->location_count < MOST_INLINED) {
				caller = frames->no_inline ? caller :
							     join_inlined(frames, caller, id);
				continue;
			}
			id = join_inlined(frames, 0, id);
		}
		if (caller)
			stack = profile_intern_stack(profile, &frames->stacks, stack, caller);
		caller = id;
	}
	return caller ? profile_intern_stack(profile, &frames->stacks, stack, caller) : 0;
}
