#include "runtime/hotspot/scopes.h"

#include "runtime/hotspot/jvm.h"

#define LARGEST_TABLE (4 * MIB)
#define DEEPEST_INLINING 256

struct range {
	u64 start, end;
};

struct table_places {
	struct range metadata, stream, pcs;
};

/* Up to JDK 22 the three tables follow each other inside the blob. */
static struct table_places places_inside(const struct layout *layout, u64 start,
					 struct bytes header)
{
	u64 metadata = start + copied_field(header, layout->nmethod.metadata_offset);
	u64 stream = layout->nmethod.scopes.size ?
			     copied_field(header, layout->nmethod.scopes) :
			     start + copied_field(header, layout->nmethod.scopes_offset);
	u64 pcs = start + copied_field(header, layout->nmethod.pcs_offset);
	u64 end = start + copied_field(header, layout->nmethod.pcs_end_offset);
	return (struct table_places){ { metadata, stream }, { stream, pcs }, { pcs, end } };
}

/* Later ones allocate the pcs and the stream apart, and from JDK 25 the metadata too. */
static struct table_places places_outside(const struct layout *layout, u64 start,
					  struct bytes header)
{
	u64 data = copied_field(header, layout->nmethod.immutable_data);
	u64 stream = data + copied_field(header, layout->nmethod.scopes_offset);
	struct table_places places = {
		.pcs = { data + copied_field(header, layout->nmethod.pcs_offset), stream },
		.stream = { stream, data + copied_field(header, layout->nmethod.immutable_size) },
		.metadata = { start + copied_field(header, layout->blob.data_offset) +
				      copied_field(header, layout->nmethod.metadata_offset),
			      start + copied_field(header, layout->blob.size) },
	};
	if (layout->blob.mutable_size.size) {
		data = copied_field(header, layout->blob.mutable_data);
		places.metadata.start = data + copied_field(header, layout->blob.relocation_size);
		places.metadata.end = data + copied_field(header, layout->blob.mutable_size);
	}
	return places;
}

static u64 size_of(struct range range)
{
	return range.end - range.start;
}

static bool copy_range(struct jvm *jvm, struct range range, void *copy)
{
	return !size_of(range) ||
	       remote_read(&jvm->memory.remote, range.start, copy, size_of(range));
}

static bool read_pcs(struct scopes *scopes, struct jvm *jvm, struct range range)
{
	const struct layout *layout = &jvm->layout;
	u64 stride = layout->pc.type.offset;
	AUTO_FREE u8 *copy = allocate(size_of(range) + 1);
	if (stride < 8 || !copy_range(jvm, range, copy))
		return false;
	vector_reserve(&scopes->pcs, size_of(range) / stride);
	for (u64 at = 0; at + stride <= size_of(range); at += stride) {
		const struct bytes entry = { copy + at, stride };
		struct recorded_pc pc = { copied_field(entry, layout->pc.offset),
					  copied_field(entry, layout->pc.scope) };
		/* The table begins and ends with entries that have no scope. */
		if (pc.scope)
			vector_push(&scopes->pcs, pc);
	}
	return true;
}

bool scopes_init(struct scopes *scopes, struct jvm *jvm, u64 start, struct bytes header)
{
	const struct layout *layout = &jvm->layout;
	struct table_places places = layout->nmethod.immutable_size.size ?
					     places_outside(layout, start, header) :
					     places_inside(layout, start, header);
	if (!size_of(places.pcs))
		return true;
	if (size_of(places.pcs) > LARGEST_TABLE || size_of(places.stream) > LARGEST_TABLE ||
	    size_of(places.metadata) > LARGEST_TABLE)
		return false;
	vector_resize(&scopes->stream, size_of(places.stream));
	vector_resize(&scopes->metadata, align_up(size_of(places.metadata), 8) / 8);
	return read_pcs(scopes, jvm, places.pcs) &&
	       copy_range(jvm, places.stream, scopes->stream.items) &&
	       copy_range(jvm, places.metadata, scopes->metadata.items);
}

void scopes_deinit(struct scopes *scopes)
{
	vector_deinit(&scopes->pcs);
	vector_deinit(&scopes->stream);
	vector_deinit(&scopes->metadata);
	vector_deinit(&scopes->frames);
}

size_t scopes_size(const struct scopes *scopes)
{
	return scopes->pcs.capacity * sizeof(struct recorded_pc) + scopes->stream.capacity +
	       scopes->metadata.capacity * sizeof(u64) + scopes->frames.capacity * sizeof(u32);
}

struct recorded_pc *recorded_pc_from(const struct blob *blob, u64 pc)
{
	struct recorded_pc *pcs = blob->scopes.pcs.items;
	size_t low = 0;
	for (size_t high = blob->scopes.pcs.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (blob->code + pcs[middle].offset < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low < blob->scopes.pcs.count ? &pcs[low] : NULL;
}

bool pc_is_recorded(const struct blob *blob, u64 pc)
{
	const struct recorded_pc *recorded = recorded_pc_from(blob, pc);
	return recorded && blob->code + recorded->offset == pc;
}

/* A method lives as long as the code that it is inlined in, so any sight of both at once will do.
 */
static struct method *method_of_scope(struct jvm *jvm, struct blob *blob, u32 number)
{
	if (!number || number > blob->scopes.metadata.count)
		return NULL;
	struct method *method = method_since(jvm, blob->scopes.metadata.items[number - 1],
					     blob->lifetime.first_seen);
	return method && blob_lasted(jvm, blob, method->lifetime.first_seen) ? method : NULL;
}

/* A scope begins with its caller's place, its method's number and its bytecode index plus one. */
static bool decode_frames(struct jvm *jvm, struct blob *blob, u32 place)
{
	struct scopes *scopes = &blob->scopes;
	const struct bytes stream = { scopes->stream.items, scopes->stream.count };
	u8 excluded = jvm->layout.excluded_bytes;
	for (int depth = 0; place && depth < DEEPEST_INLINING; depth++) {
		struct cursor cursor = cursor_at(stream, place);
		place = cursor_unsigned5(&cursor, excluded);
		u32 number = cursor_unsigned5(&cursor, excluded);
		u32 index = cursor_unsigned5(&cursor, excluded) - 1;
		struct method *method = cursor.failed ? NULL : method_of_scope(jvm, blob, number);
		if (!method ||
		    (!place && scopes->metadata.items[number - 1] != blob->identity.method))
			return false;
		vector_push(&scopes->frames, method_frame(jvm, method, index, place != 0));
	}
	vector_push(&scopes->frames, 0);
	return !place;
}

const u32 *frames_at(struct jvm *jvm, struct blob *blob, struct recorded_pc *recorded)
{
	u32_vector *frames = &blob->scopes.frames;
	if (!recorded->frames) {
		size_t first = frames->count;
		if (!decode_frames(jvm, blob, recorded->scope)) {
			frames->count = first;
			return NULL;
		}
		recorded->frames = first + 1;
	}
	return frames->items + recorded->frames - 1;
}
