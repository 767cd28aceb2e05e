#include "pipeline/leaf_merger.h"

#include "base/hash.h"

#define BLOCK_BITS 7
#define KNOWN_STRETCH_COUNT 32768

struct leaf_merger {
	struct image_set *images;
	struct known_stretch {
		u32 image, start, size; /* a size of 0: nothing in the block is merged */
		u32 block; /* of the offset that was looked up */
	} known[KNOWN_STRETCH_COUNT];
};

struct leaf_merger *leaf_merger_create(struct image_set *images)
{
	struct leaf_merger *merger = NEW(struct leaf_merger);
	merger->images = images;
	return merger;
}

static bool answers(const struct known_stretch *known, const struct raw_frame *leaf)
{
	return known->image == leaf->image &&
	       (known->size ? leaf->offset - known->start < known->size :
			      leaf->offset >> BLOCK_BITS == known->block);
}

static void merge(struct leaf_merger *merger, struct raw_frame *leaf)
{
	if (leaf->kind != CODE_NATIVE || leaf->is_return_address || !leaf->image ||
	    leaf->offset > UINT32_MAX)
		return;
	u32 block = leaf->offset >> BLOCK_BITS;
	/* Two places for a block, since a function may end in it and another begin. */
	struct known_stretch *known = &merger->known[hash_tag(hash_pair(block, leaf->image)) %
						     (KNOWN_STRETCH_COUNT / 2) * 2];
	if (answers(&known[1], leaf)) {
		known++;
	} else if (!answers(known, leaf)) {
		struct stretch stretch = image_alike_around(
			image_set_get(merger->images, leaf->image), leaf->offset);
		known[1] = known[0];
		*known = (struct known_stretch){ leaf->image, stretch.start,
						 MIN(stretch.end, UINT32_MAX) - stretch.start,
						 block };
	}
	if (known->size)
		leaf->offset = known->start;
}

void leaf_merger_run(struct leaf_merger *merger, struct batch *batch)
{
	u32 leaf = 0;
	vector_each(sample, &batch->samples) {
		merge(merger, &batch->frames.items[leaf]);
		leaf = sample->frames_end;
	}
}
