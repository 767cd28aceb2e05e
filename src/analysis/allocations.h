/* A sink that follows the kernel's allocations, of slab objects and of pages, until they are freed.
 */
#pragma once

#include "analysis/grouping.h"
#include "analysis/known_tracepoints.h"

#define MOST_PAGE_ORDER 20

enum allocator { SLAB_ALLOCATOR, PAGE_ALLOCATOR, ALLOCATOR_COUNT };

/* Sizes are in bytes for the slab allocator, and in pages for the other. */
struct allocated {
	u64 count, size, requested;
	u64 live_count, live_size, live_requested; /* not yet freed */
	u64 ping_pongs; /* freed on another CPU */
};

/* The key of a place in the code. */
enum {
	SITE_STACK,
	SITE_ADDRESS, /* slab */
	SITE_ORDER = SITE_ADDRESS, /* pages, as are the rest */
	SITE_MIGRATION,
	SITE_FLAGS, /* a string of the profile */
};

/* The last allocation at an address or a page frame. Most lookups miss the cache, so it is small.
 */
struct allocation {
	u32 size, requested;
	u32 site;
	s16 cpu;
	bool is_live;
};

DEFINE_HASH_MAP(allocation_map, u64, struct allocation, hash_u64, equal_u64);

struct address_total {
	u64 address;
	struct allocated all;
	u32 site; /* the last */
};

struct allocator_log {
	struct grouping sites;
	VECTOR(struct allocated) by_site;
	struct allocation_map latest;
	bool totals_addresses; /* may be set before reading, to fill the next two */
	VECTOR(struct address_total) addresses;
	struct id_map address_indexes;
	struct allocated all;
	u64 frees, freed; /* of addresses that the recording saw allocated at some time */
	u64 foreign_frees, foreign_freed; /* of any other; only pages have a known size */
	u64 failures;
};

struct allocations {
	struct sink sink;
	struct allocator_log logs[ALLOCATOR_COUNT];
	struct known_tracepoints known;
	struct id_map flag_texts;
};

void allocations_init(struct allocations *allocations);
void allocations_deinit(struct allocations *allocations);
bool allocations_were_recorded(struct allocations *allocations, const struct profile *profile,
			       enum allocator allocator);
void allocated_add(struct allocated *sum, const struct allocated *more);
