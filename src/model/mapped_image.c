#include "model/mapped_image.h"

#include "base/text.h"
#include "object/image_release.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define GUEST_KERNEL_PREFIX "[guest.kernel"
#define ARM_VECTORS 0xffff0000

bool mapping_is_kernel_side(const struct record *record)
{
	return record->mode == PERF_RECORD_MISC_KERNEL ||
	       record->mode == PERF_RECORD_MISC_GUEST_KERNEL || record->pid == -1;
}

static void describe_kernel_side(const struct mapping_record *mapping, struct image_spec *spec)
{
	spec->kind = IMAGE_MODULE;
	spec->start = mapping->start;
	if (text_starts_with(mapping->path, GUEST_KERNEL_PREFIX)) {
		spec->kind = IMAGE_ANONYMOUS;
		spec->path = "[guest.kernel.kallsyms]";
	} else if (text_starts_with(mapping->path, KERNEL_PATH)) {
		/* perf appends a symbol's name to the path, and puts its address in the offset. */
		const char *anchor = mapping->path + strlen(KERNEL_PATH);
		spec->kind = IMAGE_KERNEL;
		spec->path = KERNEL_PATH;
		spec->anchor = *anchor && mapping->offset ? anchor : NULL;
		spec->start = mapping->offset;
	}
}

static void describe_user_side(const struct mapping_record *mapping, struct image_spec *spec)
{
	if (text_equal(mapping->path, "[vdso]")) {
		spec->kind = IMAGE_VDSO;
		/* A process of another word size than sear's has another vDSO. */
		spec->is_running &= (sizeof(void *) == 4) == (mapping->start <= UINT32_MAX);
	} else if (!mapping_has_file(mapping) || !mapping->is_executable) {
		spec->kind = IMAGE_ANONYMOUS;
	} else if (mapping->opened) {
		spec->live_key = mapping->opened;
		spec->fd = mapping->opened->fd;
		spec->root = mapping->opened->root;
		spec->stamp = mapping->opened->stamp;
	}
}

struct mapping mapping_from_record(struct image_set *images, const struct record *record,
				   bool is_live)
{
	const struct mapping_record *mapping = &record->mapping;
	struct image_spec spec = {
		.kind = IMAGE_ELF,
		.path = mapping->path,
		.build_id = mapping->identity.build_id,
		.fd = -1,
		.root = -1,
		.is_running = is_live,
	};
	if (mapping_is_kernel_side(record))
		describe_kernel_side(mapping, &spec);
	else
		describe_user_side(mapping, &spec);
	struct mapping result = { .start = mapping->start, .image = image_set_add(images, &spec) };
	if (spec.live_key)
		image_hold_file(result.image, &mapping->opened->holders);
	if (__builtin_add_overflow(mapping->start, mapping->size, &result.end))
		result.end = UINT64_MAX;
	if (spec.kind == IMAGE_ELF)
		result.bias = mapping->start - mapping->offset;
	else if (spec.kind == IMAGE_VDSO)
		result.bias = mapping->start;
	return result;
}

bool mapping_implies_vectors(struct image_set *images, struct mapping *mapping)
{
	if (mapping->image->kind != IMAGE_ANONYMOUS ||
	    !text_equal(mapping->image->path, "[sigpage]"))
		return false;
	struct image_spec spec = {
		.kind = IMAGE_ANONYMOUS, .path = "[vectors]", .fd = -1, .root = -1
	};
	*mapping = (struct mapping){ ARM_VECTORS, ARM_VECTORS + 4 * KIB, 0,
				     image_set_add(images, &spec) };
	return true;
}
