#include "object/lazy_section.h"

#include <libdeflate.h>
#include <limits.h>
#include <sys/mman.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "object/private_cache.h"

#define COMPRESS_ZSTD 2
#define ZLIB_HEADER_SIZE 2
/* Debug information shrinks to about a quarter; only small tables of repeats do far better. */
#define HIGHEST_RATIO 128
#define LARGEST_AT_ANY_RATIO (32 * MIB)
#define LARGEST_KEPT (32 * MIB)
#define STEP (16 * KIB)
/* libdeflate is this many times as fast as zlib, but cannot stop halfway. */
#define WHOLE_SPEEDUP 3

static void expect_compressed(struct lazy_section *section, u32 method, u64 size,
			      struct cursor *rest)
{
	section->compressed = cursor_bytes(rest, cursor_left(rest));
	section->method = method;
	if (section->compressed.size <= ZLIB_HEADER_SIZE || size >= SIZE_MAX / 2 ||
	    (method != ELFCOMPRESS_ZLIB && method != COMPRESS_ZSTD))
		return;
	if (size <= LARGEST_AT_ANY_RATIO + (u64)HIGHEST_RATIO * section->compressed.size)
		section->size = size;
	else
		warning("leaving out a debug section that expands to more than %d times its size",
			HIGHEST_RATIO);
}

static void init_old_form(struct lazy_section *section, const struct elf_file *file,
			  const char *name)
{
	AUTO_FREE char *old_name = text_format(".z%s", name + 1);
	struct cursor cursor = cursor_at(elf_bytes_named(file, old_name), 0);
	const u8 *magic = cursor_take(&cursor, 4);
	u64 size = __builtin_bswap64(cursor_u64(&cursor));
	if (magic && memcmp(magic, "ZLIB", 4) == 0)
		expect_compressed(section, ELFCOMPRESS_ZLIB, size, &cursor);
}

void lazy_section_init(struct lazy_section *section, const struct elf_file *file, const char *name)
{
	*section = (struct lazy_section){ 0 };
	const struct elf_section *found = elf_section_named(file, name);
	if (!found) {
		init_old_form(section, file, name);
	} else if (found->flags & SHF_COMPRESSED) {
		struct cursor cursor = cursor_at(found->bytes, 0);
		u32 method = (u32)cursor_word(&cursor, file->word_size);
		u64 size = cursor_word(&cursor, file->word_size);
		cursor_word(&cursor, file->word_size);
		expect_compressed(section, method, size, &cursor);
	} else {
		section->ready = found->bytes;
		section->size = found->bytes.size;
	}
}

static void end_stream(struct lazy_section *section)
{
	if (section->stream)
		inflateEnd(section->stream);
	free(section->stream);
	section->stream = NULL;
}

void lazy_section_deinit(struct lazy_section *section)
{
	end_stream(section);
	if (section->mapped_size)
		munmap((void *)section->ready.data, section->mapped_size);
	file_unmap(&section->cached);
	free(section->cache_name);
	*section = (struct lazy_section){ 0 };
}

void lazy_section_keep(struct lazy_section *section, const char *name, const struct build_id *owner)
{
	if (section->compressed.size < sizeof(u32) || section->size > LARGEST_KEPT || !owner->size)
		return;
	section->cache_name = text_copy(name);
	section->cache_owner = *owner;
}

/* Precedes the cached bytes. A zlib stream ends with the checksum of what it holds. */
struct cache_label {
	u8 build_id[BUILD_ID_CAPACITY];
	u32 checksum;
	u64 compressed_size;
};

static struct cache_label label_of(const struct lazy_section *section)
{
	struct bytes from = section->compressed;
	struct cache_label label = { .checksum = load_u32(from.data + from.size - sizeof(u32)),
				     .compressed_size = from.size };
	memcpy(label.build_id, section->cache_owner.bytes, BUILD_ID_CAPACITY);
	return label;
}

static bool load_from_cache(struct lazy_section *section)
{
	struct cache_label label = label_of(section);
	section->cached = private_cache_load(section->cache_name);
	if (section->cached.size != sizeof label + section->size ||
	    memcmp(section->cached.data, &label, sizeof label) != 0) {
		file_unmap(&section->cached);
		return false;
	}
	section->ready = bytes_within(section->cached, sizeof label, section->size);
	return true;
}

static void store_in_cache(const struct lazy_section *section)
{
	struct cache_label label = label_of(section);
	const struct bytes parts[] = { { (const u8 *)&label, sizeof label }, section->ready };
	private_cache_store(section->cache_name, parts, ARRAY_SIZE(parts));
}

static bool reserve(struct lazy_section *section)
{
	if (section->mapped_size)
		return true;
	void *room = mmap(NULL, section->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (room == MAP_FAILED)
		return false;
	section->ready.data = room;
	section->mapped_size = section->size;
	return true;
}

static bool inflate_whole(struct lazy_section *section)
{
	void *room = (void *)section->ready.data;
	struct bytes from = section->compressed;
	bool is_whole;
	madvise(room, section->size, MADV_HUGEPAGE);
	if (section->method == COMPRESS_ZSTD) {
		is_whole =
			ZSTD_decompress(room, section->size, from.data, from.size) == section->size;
	} else {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
		if (!inflater)
			memory_exhausted();
		is_whole = libdeflate_zlib_decompress(inflater, from.data, from.size, room,
						      section->size, NULL) == LIBDEFLATE_SUCCESS;
		libdeflate_free_decompressor(inflater);
	}
	if (is_whole)
		section->ready.size = section->size;
	return is_whole;
}

static bool inflate_part(struct lazy_section *section, u64 end)
{
	if (!section->stream) {
		section->stream = NEW(z_stream);
		section->stream->next_in = section->compressed.data + ZLIB_HEADER_SIZE;
		section->stream->avail_in = section->compressed.size - ZLIB_HEADER_SIZE;
		section->stream->next_out = (u8 *)section->ready.data;
		if (inflateInit2(section->stream, -MAX_WBITS) != Z_OK)
			return false;
	}
	end = MIN(align_up(end, STEP), section->size);
	section->stream->avail_out = end - section->ready.size;
	inflate(section->stream, Z_SYNC_FLUSH);
	section->ready.size = end - section->stream->avail_out;
	return section->ready.size == end;
}

void lazy_section_inflate(struct lazy_section *section, u64 end)
{
	if (end <= section->ready.size)
		return;
	if (section->cache_name && !section->mapped_size && load_from_cache(section))
		return;
	bool wants_whole = section->method != ELFCOMPRESS_ZLIB ||
			   end > section->size / WHOLE_SPEEDUP || section->size > UINT_MAX ||
			   section->compressed.size > UINT_MAX;
	if (!reserve(section) ||
	    !(wants_whole ? inflate_whole(section) : inflate_part(section, end)))
		section->size = section->ready.size;
	else if (wants_whole && section->cache_name)
		store_in_cache(section);
	if (section->ready.size == section->size)
		end_stream(section);
}

const char *lazy_section_text(struct lazy_section *section, u64 offset)
{
	for (u64 size = 256;; size *= 16) {
		struct cursor cursor = lazy_section_at(section, offset, size);
		const char *text = cursor_text(&cursor);
		if (!cursor.failed || section->ready.size == section->size ||
		    offset >= section->size)
			return text;
	}
}
