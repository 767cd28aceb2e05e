#include "runtime/hotspot/methods.h"

#include "base/clock.h"
#include "runtime/hotspot/jvm.h"

#define LARGEST_CACHE (16 * MIB)
#define KEPT_AFTER_USE (2 * NS_PER_SECOND)
/* Only a sample would show that a class has been unloaded. */
#define KEPT_UNSEEN (20 * NS_PER_SECOND)
#define LONGEST_SYMBOL 2048
#define LARGEST_HEADER 128
#define LARGEST_LINE_TABLE (32 * KIB)
#define HAS_LINE_TABLE 1
#define LINE_TABLE_ESCAPE 0xff

static void add_witness(struct method *method, u64 address, const void *data, u32 size)
{
	method->witnesses[method->witness_count++] = (struct remote_span){ address, size };
	method->testimony = reallocate(method->testimony, method->testimony_size + size, 1);
	memcpy(method->testimony + method->testimony_size, data, size);
	method->testimony_size += size;
}

static u64 witness_field(struct jvm *jvm, struct method *method, u64 structure, struct field field)
{
	u64 value = read_field(&jvm->memory, structure, field);
	add_witness(method, structure + field.offset, &value, field.size);
	return value;
}

static char *read_symbol(struct jvm *jvm, u64 symbol)
{
	u64 length = read_field(&jvm->memory, symbol, jvm->layout.symbol.length);
	char text[LONGEST_SYMBOL];
	if (!length || length > sizeof text ||
	    !remote_read(&jvm->memory.remote, symbol + jvm->layout.symbol.body.offset, text,
			 length) ||
	    memchr(text, 0, length))
		return NULL;
	return text_copy_sized(text, length);
}

static char *witness_symbol(struct jvm *jvm, struct method *method, u64 structure,
			    struct field field)
{
	u64 symbol = witness_field(jvm, method, structure, field);
	char *text = read_symbol(jvm, symbol);
	if (text)
		add_witness(method, symbol + jvm->layout.symbol.body.offset, text, strlen(text));
	return text;
}

static struct field pool_entry(const struct jvm *jvm, u32 index)
{
	return (struct field){ jvm->layout.pool.type.offset + UINT64_C(8) * index, 8 };
}

char *pool_text(struct jvm *jvm, u64 pool, u32 index)
{
	return read_symbol(jvm, read_field(&jvm->memory, pool, pool_entry(jvm, index)));
}

/* "java/util/HashMap.java", or NULL. */
static char *source_path(struct jvm *jvm, u64 pool, u64 klass, const char *class_name)
{
	const struct layout *layout = &jvm->layout;
	u32 index = layout->pool.source_file.size ?
			    read_field(&jvm->memory, pool, layout->pool.source_file) :
			    read_field(&jvm->memory, klass, layout->klass.source_file);
	AUTO_FREE char *file = index ? pool_text(jvm, pool, index) : NULL;
	const char *slash = strrchr(class_name, '/');
	int package_length = slash ? (int)(slash + 1 - class_name) : 0;
	return file ? text_format("%.*s%s", package_length, class_name, file) : NULL;
}

/* A hidden class's name ends in its address, which would differ from run to run. */
static void tidy_class_name(char *name)
{
	char *suffix = strrchr(name, '+');
	if (suffix && strncmp(suffix, "+0x", 3) == 0)
		*suffix = '\0';
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
}

static void read_lines(struct jvm *jvm, struct method *method, u64 constant_end)
{
	u64 start = method->bytecodes + method->bytecode_count;
	if (constant_end <= start)
		return;
	u32 size = MIN(constant_end - start, LARGEST_LINE_TABLE);
	method->lines = allocate(size);
	if (remote_read(&jvm->memory.remote, start, method->lines, size))
		method->lines_size = size;
}

static bool read_method(struct jvm *jvm, struct method *method, u64 address)
{
	const struct layout *layout = &jvm->layout;
	u64 constant = witness_field(jvm, method, address, layout->method.constant_part);
	u8 copy[LARGEST_HEADER];
	const struct bytes header = { copy, MIN(layout->method.constant_type.offset, sizeof copy) };
	if (!constant || !remote_read(&jvm->memory.remote, constant, copy, header.size))
		return false;
	u64 pool = witness_field(jvm, method, constant, layout->method.pool);
	u32 name_index = witness_field(jvm, method, constant, layout->method.name);
	u64 klass = witness_field(jvm, method, pool, layout->pool.holder);
	AUTO_FREE char *class_name = witness_symbol(jvm, method, klass, layout->klass.name);
	AUTO_FREE char *name = witness_symbol(jvm, method, pool, pool_entry(jvm, name_index));
	if (!class_name || !name)
		return false;
	method->file = source_path(jvm, pool, klass, class_name);
	tidy_class_name(class_name);
	method->name = text_format("%s.%s", class_name, name);
	method->pool_cache = read_field(&jvm->memory, pool, layout->pool.cache);
	method->bytecodes = constant + layout->method.constant_type.offset;
	method->bytecode_count = copied_field(header, layout->method.code_size);
	if (copied_field(header, layout->method.flags) & HAS_LINE_TABLE)
		read_lines(jvm, method, constant + 8 * copied_field(header, layout->method.size));
	return true;
}

static bool is_unchanged(struct jvm *jvm, const struct method *method)
{
	u8 now[2 * LONGEST_SYMBOL + 8 * MOST_WITNESSES];
	return remote_gather(&jvm->memory.remote, method->witnesses, method->witness_count, now) &&
	       memcmp(now, method->testimony, method->testimony_size) == 0;
}

/* Roughly: the name and the file are about as long as the testimony, and a few lines have frames.
 */
static size_t size_of(const struct method *method)
{
	return sizeof *method + method->lines_size + 3 * (size_t)method->testimony_size + 256;
}

/* Returns their size. */
static size_t destroy_with_earlier(struct method *method)
{
	size_t size = 0;
	for (struct method *earlier; method; method = earlier) {
		earlier = method->earlier;
		size += size_of(method);
		free(method->name);
		free(method->file);
		free(method->lines);
		free(method->testimony);
		id_map_deinit(&method->frames);
		free(method);
	}
	return size;
}

/* The newest at this address, having looked again if it was last seen before `time`. */
static struct method *newest(struct jvm *jvm, u64 address, u64 time)
{
	void **slot = pointer_map_find(&jvm->methods.by_address, address);
	struct method *known = slot ? *slot : NULL;
	if (known && lifetime_needs_look(&known->lifetime, time)) {
		u64 now = clock_now();
		lifetime_extend(&known->lifetime, &jvm->memory, now, is_unchanged(jvm, known));
	}
	if (jvm_is_gone(&jvm->memory) || (known && time <= known->lifetime.last_seen))
		return known;
	if (jvm->methods.size > 2 * LARGEST_CACHE)
		return known;
	struct method *method = NEW(struct method);
	if (!read_method(jvm, method, address) || !is_unchanged(jvm, method)) {
		destroy_with_earlier(method);
		return known;
	}
	method->lifetime =
		lifetime_begin(&jvm->unloading, &jvm->memory, known ? &known->lifetime : NULL);
	method->earlier = known;
	*pointer_map_insert(&jvm->methods.by_address, address, NULL) = method;
	jvm->methods.size += size_of(method);
	return method;
}

struct method *method_at(struct jvm *jvm, u64 address, u64 time)
{
	struct method *method = newest(jvm, address, time);
	while (method && !lifetime_covers(&method->lifetime, &jvm->memory, time))
		method = method->earlier;
	jvm->findings.missed |= !method;
	return method;
}

struct method *method_since(struct jvm *jvm, u64 address, u64 time)
{
	struct method *method = newest(jvm, address, time);
	return method && method->lifetime.last_seen >= time ? method : NULL;
}

static u32 take_signed(struct cursor *cursor, u8 excluded)
{
	u32 value = cursor_unsigned5(cursor, excluded);
	return value >> 1 ^ -(value & 1);
}

/* Each entry adds to the index and the line: five bits and three, or two integers. */
static u32 line_at(const struct jvm *jvm, const struct method *method, u32 wanted)
{
	struct cursor cursor = cursor_over(method->lines, method->lines_size);
	u32 index = 0;
	u32 line = 0;
	u32 best_index = 0;
	u32 best_line = 0;
	for (u8 step; (step = cursor_u8(&cursor));) {
		bool is_long = step == LINE_TABLE_ESCAPE;
		index += is_long ? take_signed(&cursor, jvm->layout.excluded_bytes) : step >> 3U;
		line += is_long ? take_signed(&cursor, jvm->layout.excluded_bytes) : step & 7U;
		if (index <= wanted && index >= best_index && !cursor.failed) {
			best_index = index;
			best_line = line;
		}
	}
	return best_line;
}

u32 method_frame(struct jvm *jvm, struct method *method, u32 index, bool is_inlined)
{
	/* A method's entry has no index of its own, and counts as its first line. */
	if (index >= method->bytecode_count)
		index = 0;
	u32 *frame = id_map_insert(&method->frames, pair_key(is_inlined, index), NULL);
	if (!*frame)
		*frame = jvm_define(jvm, (struct source_location){ method->name, method->file,
								   line_at(jvm, method, index),
								   is_inlined });
	return *frame;
}

void method_cache_trim(struct method_cache *cache, u64 time)
{
	bool is_full = cache->size > LARGEST_CACHE;
	if (!is_full && time < cache->trimmed_at + KEPT_AFTER_USE)
		return;
	cache->trimmed_at = time;
	AUTO_VECTOR u64_vector dropped = { 0 };
	hash_map_each(entry, &cache->by_address) {
		struct method *method = entry->value;
		struct method **link = &method->earlier;
		while (*link && (*link)->lifetime.last_seen + KEPT_AFTER_USE > time && !is_full)
			link = &(*link)->earlier;
		cache->size -= destroy_with_earlier(*link);
		*link = NULL;
		bool is_idle = method->lifetime.last_seen + KEPT_AFTER_USE < time;
		if (method->lifetime.last_seen + KEPT_UNSEEN < time ||
		    (is_full ? is_idle || cache->size > LARGEST_CACHE * 3 / 4 :
			       is_idle && method->lifetime.has_ended)) {
			cache->size -= destroy_with_earlier(method);
			vector_push(&dropped, entry->key);
		}
	}
	vector_each(address, &dropped)
		pointer_map_remove(&cache->by_address, *address);
}

void method_cache_keep_frames(const struct method_cache *cache, struct image *image)
{
	hash_map_each(entry, &cache->by_address)
		for (const struct method *method = entry->value; method; method = method->earlier)
			hash_map_each(frame, &method->frames)
				image_keep_definition(image, frame->value);
}

void method_cache_deinit(struct method_cache *cache)
{
	hash_map_each(entry, &cache->by_address)
		destroy_with_earlier(entry->value);
	pointer_map_deinit(&cache->by_address);
}
