#include "profile/renamer.h"

struct renamed_image {
	struct image *image; /* NULL: no file can be matched to it */
	bool has_unnamed_frames;
};

void renamer_init(struct renamer *renamer, struct profile *profile,
		  const struct naming_options *naming)
{
	*renamer = (struct renamer){ .next_frame = profile->frames.count,
				     .has_symfs = naming->symfs != NULL };
	frame_namer_init(&renamer->namer, profile,
			 naming_offers_files(naming) ? image_set_create(naming) : NULL);
}

void renamer_deinit(struct renamer *renamer)
{
	frame_namer_deinit(&renamer->namer);
	image_set_destroy(renamer->namer.images);
	vector_deinit(&renamer->images);
}

static struct image *find_image(struct image_set *images, const struct profile *profile,
				const struct frame *frame)
{
	const struct profile_image *recorded = &profile->images.items[frame->image];
	struct image_spec spec = { recorded->kind, profile_text(profile, recorded->path),
				   recorded->build_id };
	if (!spec.build_id.size || (spec.kind != IMAGE_ELF && spec.kind != IMAGE_KERNEL))
		return NULL;
	if (spec.kind == IMAGE_KERNEL) {
		/* Any named function tells where the kernel was loaded. */
		if (frame->symbol_offset == NO_SYMBOL_OFFSET)
			return NULL;
		spec.anchor = function_name(profile, frame_function(profile, frame));
		spec.start = frame->offset - frame->symbol_offset;
	}
	return image_set_add(images, &spec);
}

void renamer_run(struct renamer *renamer)
{
	struct frame_namer *namer = &renamer->namer;
	const struct profile *profile = namer->profile;
	if (!namer->images)
		return;
	for (; renamer->next_frame < profile->frames.count; renamer->next_frame++) {
		const struct frame *frame = &profile->frames.items[renamer->next_frame];
		if (frame->kind == CODE_TRUNCATED)
			continue;
		struct renamed_image *entry = vector_at(&renamer->images, frame->image);
		entry->has_unnamed_frames |=
			!profile->functions.items[frame_function(profile, frame)].is_named;
		if (!entry->image)
			entry->image = find_image(namer->images, profile, frame);
		if (entry->image)
			frame_namer_revisit(namer, entry->image->id, renamer->next_frame);
	}
	frame_namer_run(namer);
}

void renamer_report(const struct renamer *renamer)
{
	const struct profile *profile = renamer->namer.profile;
	for (size_t id = 0; id < renamer->images.count; id++) {
		const struct renamed_image *entry = &renamer->images.items[id];
		const struct profile_image *recorded = &profile->images.items[id];
		const char *path = profile_text(profile, recorded->path);
		char text[BUILD_ID_TEXT_SIZE];
		if (!entry->has_unnamed_frames || recorded->kind != IMAGE_ELF)
			continue;
		if (!entry->image)
			warning("%s has no build id, so no file here can be matched to it: link it with -Wl,--build-id",
				path);
		else if (image_trouble(entry->image) == IMAGE_MISMATCHED && renamer->has_symfs)
			warning("the %s under --symfs is not used: the one that ran has another build id, %s",
				path, build_id_text(&recorded->build_id, text));
	}
}
