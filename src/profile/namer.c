#include "profile/namer.h"

#include "base/sort.h"
#include "base/threads.h"
#include "profile/code_store.h"

/* Starting threads costs more than naming a few frames. */
#define FEWEST_FOR_THREADS 2000

struct resolved_frame {
	size_t locations_end;
	u64 start, address;
	bool has_start;
};

struct named_image {
	struct image *image;
	u32 id; /* in the profile */
	bool is_revisited;
	VECTOR(struct keyed) waiting; /* the offset to look up, and the frame */
	VECTOR(struct resolved_frame) resolved;
	VECTOR(struct source_location) locations;
	struct id_map strings; /* by pointer, which spares hashing a long name for each frame */
	struct id_map unnamed; /* the made-up name for each function's start */
};

void frame_namer_init(struct frame_namer *namer, struct profile *profile, struct image_set *images)
{
	*namer = (struct frame_namer){ .profile = profile, .images = images };
}

static void clear_entry(struct named_image *entry)
{
	vector_deinit(&entry->waiting);
	vector_deinit(&entry->resolved);
	vector_deinit(&entry->locations);
	id_map_deinit(&entry->strings);
	id_map_deinit(&entry->unnamed);
	*entry = (struct named_image){ 0 };
}

void frame_namer_deinit(struct frame_namer *namer)
{
	vector_each(entry, &namer->by_image)
		clear_entry(entry);
	if (namer->profile->code)
		namer->profile->code->open_images.count = 0;
	vector_deinit(&namer->by_image);
	vector_deinit(&namer->waiting_images);
}

static struct named_image *entry_of(struct frame_namer *namer, u32 image)
{
	struct named_image *entry = vector_at(&namer->by_image, image);
	if (!entry->image) {
		entry->image = image_set_get(namer->images, image);
		entry->id = profile_add_image(namer->profile, entry->image->kind,
					      entry->image->path, &entry->image->build_id);
		if (namer->profile->code)
			vector_push(&namer->profile->code->open_images,
				    (struct open_image){ entry->id, entry->image });
	}
	return entry;
}

u32 frame_namer_image(struct frame_namer *namer, u32 image)
{
	return entry_of(namer, image)->id;
}

static u32 add_truncation_marker(struct profile *profile, struct frame frame)
{
	struct function function = { .name = string_pool_add(&profile->strings, "[truncated]"),
				     .kind = CODE_TRUNCATED };
	struct location location = { .function = profile_add_function(profile, function) };
	return profile_add_frame(profile, frame, &location, 1);
}

static void enqueue(struct frame_namer *namer, struct named_image *entry, u32 id)
{
	const struct frame *frame = &namer->profile->frames.items[id];
	if (!entry->waiting.count)
		vector_push(&namer->waiting_images, entry - namer->by_image.items);
	vector_push(&entry->waiting,
		    (struct keyed){ frame->offset - frame->is_return_address, id });
}

u32 frame_namer_add(struct frame_namer *namer, u32 image, u64 offset, enum code_kind kind,
		    bool is_return_address)
{
	struct named_image *entry = entry_of(namer, image);
	struct frame frame = {
		.offset = offset,
		.image = entry->id,
		.symbol_offset = NO_SYMBOL_OFFSET,
		.kind = kind,
		.is_return_address = is_return_address,
	};
	if (kind == CODE_TRUNCATED)
		return add_truncation_marker(namer->profile, frame);
	u32 id = profile_add_frame(namer->profile, frame, NULL, 0);
	enqueue(namer, entry, id);
	return id;
}

void frame_namer_revisit(struct frame_namer *namer, u32 image, u32 frame)
{
	struct named_image *entry = vector_at(&namer->by_image, image);
	entry->image = image_set_get(namer->images, image);
	entry->id = namer->profile->frames.items[frame].image;
	entry->is_revisited = true;
	enqueue(namer, entry, frame);
}

static void keep_resolution(void *context, size_t index, const struct resolution *resolution)
{
	struct named_image *entry = context;
	for (size_t i = 0; i < resolution->count; i++)
		vector_push(&entry->locations, resolution->locations[i]);
	vector_push(&entry->resolved,
		    (struct resolved_frame){ entry->locations.count, resolution->start,
					     resolution->address, resolution->has_start });
}

static void resolve_image(void *context, size_t index)
{
	struct frame_namer *namer = context;
	struct named_image *entry = &namer->by_image.items[namer->waiting_images.items[index]];
	sort_keyed(entry->waiting.items, entry->waiting.count);
	AUTO_FREE u64 *offsets = NEW_ARRAY(u64, entry->waiting.count);
	for (size_t i = 0; i < entry->waiting.count; i++)
		offsets[i] = entry->waiting.items[i].key;
	image_resolve(entry->image, offsets, entry->waiting.count, keep_resolution, entry);
}

static u32 string_of(struct profile *profile, struct named_image *entry, const char *text)
{
	if (!text)
		return 0;
	/* A runtime's names are freed in time, and others take their addresses. */
	if (entry->image->kind == IMAGE_GENERATED)
		return string_pool_add(&profile->strings, text);
	u32 *id = id_map_insert(&entry->strings, (uintptr_t)text, NULL);
	if (!*id)
		*id = string_pool_add(&profile->strings, text);
	return *id;
}

static u32 made_up_name(struct profile *profile, struct named_image *entry,
			const struct resolved_frame *resolved)
{
	u32 *id = id_map_insert(&entry->unnamed, resolved->has_start ? resolved->start : UINT64_MAX,
				NULL);
	if (*id)
		return *id;
	const char *image = profile_text(profile, profile->images.items[entry->id].name);
	image += strspn(image, "[/");
	int length = (int)strlen(image);
	length -= length && image[length - 1] == ']';
	AUTO_FREE char *name = resolved->has_start ? text_format("[%.*s+0x%" PRIx64 "]", length,
								 image, resolved->start) :
						     text_format("[%.*s]", length, image);
	return *id = string_pool_add(&profile->strings, name);
}

static void name_frame(struct profile *profile, struct named_image *entry, struct frame *frame,
		       const struct resolved_frame *resolved, size_t first)
{
	if (entry->image->kind == IMAGE_GENERATED)
		frame->offset = resolved->address;
	if (resolved->has_start && frame->offset - resolved->start < NO_SYMBOL_OFFSET)
		frame->symbol_offset = frame->offset - resolved->start;
	frame->first_location = profile->locations.count;
	frame->location_count = MIN(resolved->locations_end - first, UINT16_MAX);
	for (size_t i = resolved->locations_end - frame->location_count;
	     i < resolved->locations_end; i++) {
		const struct source_location *source = &entry->locations.items[i];
		struct function function = {
			.name = source->function ? string_of(profile, entry, source->function) :
						   made_up_name(profile, entry, resolved),
			.image = entry->id,
			.kind = frame->kind,
			.is_inlined = source->is_inlined,
			.is_named = source->function != NULL,
		};
		struct location location = { profile_add_function(profile, function),
					     string_of(profile, entry, source->file),
					     source->line };
		vector_push(&profile->locations, location);
	}
}

static bool is_better(const struct profile *profile, const struct named_image *entry,
		      const struct frame *frame, const struct resolved_frame *resolved)
{
	const struct source_location *found = &entry->locations.items[resolved->locations_end - 1];
	if (!found->function)
		return false;
	/* The kernel's place is inferred from one name, so each frame has to bear it out. */
	if (entry->image->kind == IMAGE_KERNEL)
		return found->line && resolved->start == frame->offset - frame->symbol_offset;
	return found->line || !frame_locations(profile, frame)->line;
}

static void keep_names(struct profile *profile, struct named_image *entry)
{
	size_t first = 0;
	for (size_t i = 0; i < entry->resolved.count; i++) {
		struct frame *frame = &profile->frames.items[entry->waiting.items[i].value];
		if (!entry->is_revisited ||
		    is_better(profile, entry, frame, &entry->resolved.items[i]))
			name_frame(profile, entry, frame, &entry->resolved.items[i], first);
		first = entry->resolved.items[i].locations_end;
	}
	entry->waiting.count = entry->resolved.count = entry->locations.count = 0;
	struct profile_image *image = &profile->images.items[entry->id];
	if (!entry->is_revisited || image_trouble(entry->image) == IMAGE_FINE)
		image->trouble = image_trouble(entry->image);
	if (!image->build_id.size)
		image->build_id = image_build_id(entry->image);
}

void frame_namer_run(struct frame_namer *namer)
{
	size_t frame_count = 0;
	vector_each(image, &namer->waiting_images)
		frame_count += namer->by_image.items[*image].waiting.count;
	if (frame_count >= FEWEST_FOR_THREADS)
		parallel_for(namer->waiting_images.count, resolve_image, namer);
	else
		for (size_t i = 0; i < namer->waiting_images.count; i++)
			resolve_image(namer, i);
	vector_each(image, &namer->waiting_images)
		keep_names(namer->profile, &namer->by_image.items[*image]);
	namer->waiting_images.count = 0;
}

void frame_namer_forget(struct frame_namer *namer, const u32_vector *images)
{
	frame_namer_run(namer);
	vector_each(image, images)
		if (*image < namer->by_image.count)
			clear_entry(&namer->by_image.items[*image]);
	struct code_store *code = namer->profile->code;
	if (!code)
		return;
	AUTO_VECTOR open_image_list all = code->open_images;
	open_image_list staying = { 0 };
	code->open_images = (open_image_list){ 0 };
	vector_each(open, &all) {
		open_image_list *list = namer->by_image.items[open->image->id].image ?
						&staying :
						&code->open_images;
		vector_push(list, *open);
	}
	code_store_keep_leaving(code, namer->profile);
	vector_deinit(&code->open_images);
	code->open_images = staying;
}
