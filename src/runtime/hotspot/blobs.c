#include "runtime/hotspot/blobs.h"

#include "base/clock.h"
#include "base/sort.h"
#include "base/text.h"
#include "runtime/hotspot/jvm.h"

#define LARGEST_CACHE (24 * MIB)
#define KEPT_AFTER_END (2 * NS_PER_SECOND)
#define KEPT_AFTER_USE (20 * NS_PER_SECOND)
#define MOST_ENDED 4096
#define LARGEST_HEADER 640
#define LARGEST_BLOB (64 * MIB)
#define LARGEST_FRAME MIB
#define FREE_SEGMENT 0xff
#define MAP_PIECE 1024
#define MOST_MAP_PIECES 64

static bool add_heap(struct jvm *jvm, u64 address)
{
	struct jvm_memory *memory = &jvm->memory;
	const struct layout *layout = &jvm->layout;
	u64 space = address + layout->code_heap.memory.offset;
	u64 shift = read_field(memory, address, layout->code_heap.segment_shift);
	struct code_heap heap = {
		.start = read_field(memory, space, layout->code_heap.low),
		.end = read_field(memory, space, layout->code_heap.limit),
		.segment_map = read_field(memory, address + layout->code_heap.segment_map.offset,
					  layout->code_heap.low),
		.segment_shift = shift,
	};
	if (!heap.start || heap.end <= heap.start || !heap.segment_map || shift > 16)
		return false;
	jvm->code.heaps[jvm->code.heap_count++] = heap;
	return true;
}

bool code_cache_init(struct jvm *jvm)
{
	struct jvm_memory *memory = &jvm->memory;
	const struct layout *layout = &jvm->layout;
	jvm->code.heap_count = 0;
	if (layout->code_heap.only.size)
		return add_heap(jvm, read_static(memory, layout->code_heap.only));
	u64 list = read_static(memory, layout->code_heap.all);
	u64 count = read_field(memory, list, layout->code_heap.list_length);
	u64 items = read_field(memory, list, layout->code_heap.list_items);
	for (u64 i = 0; i < MIN(count, MOST_CODE_HEAPS); i++)
		if (!add_heap(jvm, read_word(memory, items + 8 * i)))
			return false;
	return count > 0;
}

/* A segment's byte in the map says how far to go back; it is 0 where a block begins. */
static u64 find_blob_start(struct jvm *jvm, const struct code_heap *heap, u64 pc)
{
	s64 segment = (s64)((pc - heap->start) >> heap->segment_shift);
	for (int pieces = 0; pieces < MOST_MAP_PIECES && segment >= 0; pieces++) {
		u8 map[MAP_PIECE];
		s64 first = MAX(segment - (MAP_PIECE - 1), 0);
		if (!remote_read(&jvm->memory.remote, heap->segment_map + first, map,
				 segment - first + 1))
			return 0;
		for (; segment >= first; segment -= map[segment - first]) {
			if (map[segment - first] == FREE_SEGMENT)
				return 0;
			if (!map[segment - first])
				return heap->start + ((u64)segment << heap->segment_shift) +
				       jvm->layout.code_heap.block_type.offset;
		}
	}
	return 0;
}

/*
 * Copies the header, and that of its block, to `copy`. Empty if no block in use begins there. A
 * freed blob's header can outlast it in the padding of a larger one, whose last bytes may then pass
 * for the flag of a used block; the segment map, which is read after it, tells them apart.
 */
static struct bytes read_header(struct jvm *jvm, u64 start, u8 copy[LARGEST_HEADER])
{
	const struct layout *layout = &jvm->layout;
	u64 before = layout->code_heap.block_type.offset;
	u64 size = layout->nmethod.type.offset;
	u64 block = start - before;
	const struct code_heap *heap = code_heap_of(&jvm->code, block);
	if (!heap || before + size >= LARGEST_HEADER)
		return (struct bytes){ 0 };
	const struct remote_span spans[] = {
		{ block, before + size },
		{ heap->segment_map + ((block - heap->start) >> heap->segment_shift), 1 },
	};
	if (!remote_gather(&jvm->memory.remote, spans, ARRAY_SIZE(spans), copy) ||
	    copy[before + size] != 0 ||
	    !copied_field((struct bytes){ copy, before }, layout->code_heap.block_is_used))
		return (struct bytes){ 0 };
	return (struct bytes){ copy + before, size };
}

static struct blob_identity identity_of(const struct layout *layout, struct bytes header,
					enum blob_kind kind)
{
	return (struct blob_identity){
		copied_field(header, layout->blob.name),
		copied_field(header, layout->blob.size),
		kind == BLOB_METHOD ? copied_field(header, layout->nmethod.method) : 0,
		kind == BLOB_METHOD ? copied_field(header, layout->nmethod.compile_id) : 0,
	};
}

static bool is_unchanged(struct jvm *jvm, const struct blob *blob)
{
	u8 copy[LARGEST_HEADER];
	struct blob_identity now =
		identity_of(&jvm->layout, read_header(jvm, blob->start, copy), blob->kind);
	return memcmp(&now, &blob->identity, sizeof now) == 0;
}

static enum blob_kind kind_by_name(const char *name)
{
	if (text_equal(name, "nmethod") || text_equal(name, "native nmethod"))
		return BLOB_METHOD;
	if (text_equal(name, "Interpreter"))
		return BLOB_INTERPRETER;
	if (text_starts_with(name, "I2C/C2I"))
		return BLOB_ADAPTER;
	if (text_equal(name, "DeoptimizationBlob") || text_equal(name, "UncommonTrapBlob"))
		return BLOB_DEOPTIMISER;
	return BLOB_STUB;
}

/* Some JDKs keep an address, and others an offset from the blob's start. */
static u64 address_in(const struct blob *blob, struct bytes header, struct field address,
		      struct field offset)
{
	return address.size ? copied_field(header, address) :
			      blob->start + copied_field(header, offset);
}

static bool read_method_part(struct jvm *jvm, struct blob *blob, struct bytes header, u64 time)
{
	const struct layout *layout = &jvm->layout;
	blob->call_stubs = blob->start + copied_field(header, layout->nmethod.stubs_offset);
	blob->deopt_handlers[0] =
		address_in(blob, header, layout->nmethod.deopt, layout->nmethod.deopt_offset);
	blob->deopt_handlers[1] = address_in(blob, header, layout->nmethod.handle_deopt,
					     layout->nmethod.handle_deopt_offset);
	blob->original_pc_offset = copied_field(header, layout->nmethod.original_pc_offset);
	struct method *method = method_since(jvm, blob->identity.method, time);
	if (!method)
		return false;
	blob->own_frame = method_frame(jvm, method, NO_BYTECODE, false);
	return scopes_init(&blob->scopes, jvm, blob->start, header);
}

static bool read_blob(struct jvm *jvm, struct blob *blob, u64 pc)
{
	const struct layout *layout = &jvm->layout;
	u64 now = clock_now();
	u8 copy[LARGEST_HEADER];
	struct bytes header = read_header(jvm, blob->start, copy);
	/* The names of some stubs are allocated, so an old copy of that memory will not do. */
	u64 name_address = copied_field(header, layout->blob.name);
	read_window(&jvm->memory, name_address, now);
	AUTO_FREE char *name = text_copy(read_c_text(&jvm->memory, name_address));
	blob->kind = kind_by_name(name);
	blob->identity = identity_of(layout, header, blob->kind);
	blob->end = blob->start + blob->identity.size;
	blob->code = address_in(blob, header, layout->blob.code, layout->blob.code_offset);
	if (!*name || blob->identity.size > LARGEST_BLOB || pc < blob->start || pc >= blob->end)
		return false;
	/* Both are -1 where they mean nothing. */
	u64 frame_size = 8 * copied_field(header, layout->blob.frame_size);
	u64 prologue_size = copied_field(header, layout->blob.frame_complete);
	blob->frame_size = frame_size <= LARGEST_FRAME ? frame_size : 0;
	blob->frame_complete = prologue_size < INT16_MAX ? blob->code + prologue_size : 0;
	if (blob->kind == BLOB_METHOD)
		return read_method_part(jvm, blob, header, now) && is_unchanged(jvm, blob);
	blob->own_frame = jvm_define(jvm, (struct source_location){ name });
	return true;
}

static size_t size_of(const struct blob *blob)
{
	return sizeof *blob + blob->pc_facts.capacity * sizeof *blob->pc_facts.entries +
	       scopes_size(&blob->scopes);
}

static void destroy(struct blob *blob)
{
	id_map_deinit(&blob->pc_facts);
	scopes_deinit(&blob->scopes);
	free(blob);
}

/* The index of the first blob that ends after the address. */
static size_t first_past(const blob_list *blobs, u64 address)
{
	size_t low = 0;
	for (size_t high = blobs->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (blobs->items[middle]->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Ends the blobs that overlap the range, and puts `blob`, unless it is NULL, in their place. */
static void replace(struct code_cache *cache, u64 start, u64 end, struct blob *blob)
{
	blob_list *current = &cache->current;
	size_t first = first_past(current, start);
	size_t past = first;
	for (; past < current->count && current->items[past]->start < end; past++) {
		current->items[past]->lifetime.has_ended = true;
		vector_push(&cache->ended, current->items[past]);
	}
	size_t kept = first + (blob != NULL);
	vector_reserve(current, current->count + 1);
	memmove(current->items + kept, current->items + past,
		(current->count - past) * vector_item_size(current));
	current->count = kept + current->count - past;
	if (blob)
		current->items[first] = blob;
}

static void add_blob(struct jvm *jvm, u64 pc)
{
	struct code_cache *cache = &jvm->code;
	const struct code_heap *heap = code_heap_of(cache, pc);
	struct blob *blob = NEW(struct blob);
	/* The cache is trimmed only between walks, so one walk must not fill it without end. */
	blob->start = heap && cache->size <= 2 * LARGEST_CACHE ? find_blob_start(jvm, heap, pc) : 0;
	if (!blob->start || !read_blob(jvm, blob, pc)) {
		destroy(blob);
		return;
	}
	replace(cache, blob->start, blob->end, blob);
	const struct lifetime *earlier = NULL;
	vector_each(old, &cache->ended)
		if ((*old)->start < blob->end && (*old)->end > blob->start &&
		    (!earlier || (*old)->lifetime.last_seen > earlier->last_seen))
			earlier = &(*old)->lifetime;
	blob->lifetime = lifetime_begin(&jvm->unloading, &jvm->memory, earlier);
	if (blob->kind != BLOB_METHOD && !earlier)
		blob->lifetime.since = 0;
	cache->size += size_of(blob);
}

bool blob_lasted(struct jvm *jvm, struct blob *blob, u64 time)
{
	if (lifetime_needs_look(&blob->lifetime, time) && !jvm_is_gone(&jvm->memory)) {
		u64 now = clock_now();
		lifetime_extend(&blob->lifetime, &jvm->memory, now, is_unchanged(jvm, blob));
		if (blob->lifetime.has_ended)
			replace(&jvm->code, blob->start, blob->end, NULL);
	}
	return time <= blob->lifetime.last_seen ||
	       lifetime_covers(&blob->lifetime, &jvm->memory, time);
}

static struct blob *current_at(const struct code_cache *cache, u64 pc)
{
	size_t index = first_past(&cache->current, pc);
	if (index == cache->current.count || cache->current.items[index]->start > pc)
		return NULL;
	return cache->current.items[index];
}

struct blob *blob_at(struct jvm *jvm, u64 pc, u64 time)
{
	struct blob *blob = current_at(&jvm->code, pc);
	if ((!blob || !blob_lasted(jvm, blob, time)) && !jvm_is_gone(&jvm->memory)) {
		add_blob(jvm, pc);
		blob = current_at(&jvm->code, pc);
	}
	if (blob && lifetime_covers(&blob->lifetime, &jvm->memory, time))
		return blob;
	vector_each(old, &jvm->code.ended)
		if (pc >= (*old)->start && pc < (*old)->end &&
		    lifetime_covers(&(*old)->lifetime, &jvm->memory, time))
			return *old;
	jvm->findings.missed = true;
	return NULL;
}

/* Returns the size of what is left. */
static size_t drop_seen_before(blob_list *blobs, u64 time)
{
	size_t count = 0;
	size_t size = 0;
	vector_each(blob, blobs) {
		if ((*blob)->lifetime.last_seen < time) {
			destroy(*blob);
			continue;
		}
		size += size_of(*blob);
		blobs->items[count++] = *blob;
	}
	blobs->count = count;
	return size;
}

/* The time such that the blobs seen since then take at most `size` bytes. */
static u64 cutoff_for(const blob_list *blobs, size_t size)
{
	AUTO_VECTOR VECTOR(struct keyed) by_time = { 0 };
	vector_each(blob, blobs)
		vector_push(&by_time,
			    (struct keyed){ (*blob)->lifetime.last_seen, size_of(*blob) });
	sort_keyed(by_time.items, by_time.count);
	for (size_t i = by_time.count; i--; size -= by_time.items[i].value)
		if (by_time.items[i].value > size)
			return by_time.items[i].key + 1;
	return 0;
}

void code_cache_trim(struct code_cache *cache, u64 time)
{
	bool is_full = cache->size > LARGEST_CACHE || cache->ended.count > MOST_ENDED;
	if (!is_full && time < cache->trimmed_at + KEPT_AFTER_END)
		return;
	cache->trimmed_at = time;
	u64 ended_cutoff = MAX(time - KEPT_AFTER_END, cutoff_for(&cache->ended, LARGEST_CACHE / 8));
	cache->size = drop_seen_before(&cache->ended,
				       cache->ended.count > MOST_ENDED ? UINT64_MAX : ended_cutoff);
	u64 cutoff = MAX(time - MIN(time, KEPT_AFTER_USE),
			 cutoff_for(&cache->current, LARGEST_CACHE * 3 / 4));
	cache->size += drop_seen_before(&cache->current, cutoff);
}

static void keep_frames(const blob_list *blobs, struct image *image)
{
	vector_each(blob, blobs) {
		image_keep_definition(image, (*blob)->own_frame);
		vector_each(frame, &(*blob)->scopes.frames)
			image_keep_definition(image, *frame);
	}
}

void code_cache_keep_frames(const struct code_cache *cache, struct image *image)
{
	keep_frames(&cache->current, image);
	keep_frames(&cache->ended, image);
}

void code_cache_deinit(struct code_cache *cache)
{
	drop_seen_before(&cache->current, UINT64_MAX);
	drop_seen_before(&cache->ended, UINT64_MAX);
	vector_deinit(&cache->current);
	vector_deinit(&cache->ended);
}
