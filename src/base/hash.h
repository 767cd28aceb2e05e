/*
 * The typed hash table: open addressing with linear probing. A zeroed one is empty.
 * DEFINE_HASH_MAP(name, ...) gives `struct name` and
 *
 *   value *name_find(map, key)             NULL when absent
 *   value *name_insert(map, key, &added)   finds, or adds a zeroed value; `added` may be NULL
 *   void name_prefetch(map, key)           for a lookup that is soon to come
 *   bool name_remove(map, key)
 *   void name_clear(map), name_deinit(map)
 *
 * Insertion and removal move the entries. Keys are always compared, never only their hashes.
 */
#pragma once

#include "base/memory.h"

static inline u64 hash_u64(u64 value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	return (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static inline u64 hash_pair(u64 first, u64 second)
{
	return hash_u64(first + second * UINT64_C(0xff51afd7ed558ccd));
}

u64 hash_bytes(const void *data, size_t size);

static inline bool equal_u64(u64 a, u64 b)
{
	return a == b;
}

static inline u64 hash_span(struct bytes span)
{
	return hash_bytes(span.data, span.size);
}

static inline bool equal_span(struct bytes a, struct bytes b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Two 32-bit ids as one key. */
static inline u64 pair_key(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

/* Never 0, which marks a free entry. Its low bits are the entry's home. */
static inline u32 hash_tag(u64 hash)
{
	return (u32)(hash >> 32) | UINT32_C(1) << 31;
}

#define HASH_FUNCTION static inline __attribute__((unused))

#define DEFINE_HASH_MAP(name, key_type, value_type, hash, equal)                                \
	struct name##_entry {                                                                   \
		key_type key;                                                                   \
		value_type value;                                                               \
		u32 tag;                                                                        \
	};                                                                                      \
	struct name {                                                                           \
		struct name##_entry *entries;                                                   \
		size_t count;                                                                   \
		size_t capacity;                                                                \
	};                                                                                      \
	HASH_FUNCTION struct name##_entry *name##_probe(const struct name *map, key_type key,   \
							u32 tag)                                \
	{                                                                                       \
		for (size_t at = tag;; at++) {                                                  \
			struct name##_entry *entry = &map->entries[at & (map->capacity - 1)];   \
			if (!entry->tag || (entry->tag == tag && equal(entry->key, key)))       \
				return entry;                                                   \
		}                                                                               \
	}                                                                                       \
	HASH_FUNCTION value_type *name##_find(const struct name *map, key_type key)             \
	{                                                                                       \
		if (!map->count)                                                                \
			return NULL;                                                            \
		struct name##_entry *entry = name##_probe(map, key, hash_tag(hash(key)));       \
		return entry->tag ? &entry->value : NULL;                                       \
	}                                                                                       \
	static __attribute__((unused, noinline)) void name##_reserve(struct name *map,          \
								     size_t count)              \
	{                                                                                       \
		size_t capacity = 16;                                                           \
		while (capacity / 4 * 3 <= count)                                               \
			capacity *= 2;                                                          \
		if (capacity <= map->capacity)                                                  \
			return;                                                                 \
		struct name##_entry *entries = NEW_ARRAY(struct name##_entry, capacity);        \
		for (size_t i = 0; i < map->capacity; i++) {                                    \
			size_t at = map->entries[i].tag;                                        \
			if (!at)                                                                \
				continue;                                                       \
			while (entries[at & (capacity - 1)].tag)                                \
				at++;                                                           \
			entries[at & (capacity - 1)] = map->entries[i];                         \
		}                                                                               \
		free(map->entries);                                                             \
		map->entries = entries;                                                         \
		map->capacity = capacity;                                                       \
	}                                                                                       \
	HASH_FUNCTION value_type *name##_insert(struct name *map, key_type key, bool *added)    \
	{                                                                                       \
		if (UNLIKELY(map->count >= map->capacity / 4 * 3))                              \
			name##_reserve(map, map->count);                                        \
		u32 tag = hash_tag(hash(key));                                                  \
		struct name##_entry *entry = name##_probe(map, key, tag);                       \
		if (added)                                                                      \
			*added = !entry->tag;                                                   \
		if (!entry->tag) {                                                              \
			entry->key = key;                                                       \
			entry->tag = tag;                                                       \
			map->count++;                                                           \
		}                                                                               \
		return &entry->value;                                                           \
	}                                                                                       \
	HASH_FUNCTION bool name##_remove(struct name *map, key_type key)                        \
	{                                                                                       \
		if (!map->count)                                                                \
			return false;                                                           \
		size_t mask = map->capacity - 1;                                                \
		size_t hole = name##_probe(map, key, hash_tag(hash(key))) - map->entries;       \
		if (!map->entries[hole].tag)                                                    \
			return false;                                                           \
		for (size_t at = (hole + 1) & mask; map->entries[at].tag; at = (at + 1) & mask) \
			if (((at - map->entries[at].tag) & mask) >= ((at - hole) & mask)) {     \
				map->entries[hole] = map->entries[at];                          \
				hole = at;                                                      \
			}                                                                       \
		memset(&map->entries[hole], 0, sizeof(struct name##_entry));                    \
		map->count--;                                                                   \
		return true;                                                                    \
	}                                                                                       \
	HASH_FUNCTION void name##_prefetch(const struct name *map, key_type key)                \
	{                                                                                       \
		if (map->count)                                                                 \
			__builtin_prefetch(                                                     \
				&map->entries[hash_tag(hash(key)) & (map->capacity - 1)]);      \
	}                                                                                       \
	HASH_FUNCTION void name##_clear(struct name *map)                                       \
	{                                                                                       \
		if (map->count)                                                                 \
			memset(map->entries, 0, map->capacity * sizeof(struct name##_entry));   \
		map->count = 0;                                                                 \
	}                                                                                       \
	HASH_FUNCTION void name##_deinit(struct name *map)                                      \
	{                                                                                       \
		free(map->entries);                                                             \
		*map = (struct name){ 0 };                                                      \
	}                                                                                       \
	struct name

/* Declares `entry` as a pointer to each entry (`key`, `value`) in turn, in no useful order. */
#define hash_map_each(entry, map)                                        \
	for (__typeof__(*(map)->entries) *entry = (map)->entries;        \
	     entry && entry < (map)->entries + (map)->capacity; entry++) \
		if (entry->tag)

DEFINE_HASH_MAP(id_map, u64, u32, hash_u64, equal_u64);
DEFINE_HASH_MAP(u64_map, u64, u64, hash_u64, equal_u64);
DEFINE_HASH_MAP(pointer_map, u64, void *, hash_u64, equal_u64);
/* The keys' bytes must outlive the map. */
DEFINE_HASH_MAP(span_map, struct bytes, u32, hash_span, equal_span);
