#include "analysis/allocations.h"

#define FLAGS_MARK "gfp_flags="
/* What kmalloc(0) returns; it and NULL take no memory. */
#define ZERO_SIZE_POINTER 16

enum role {
	ROLE_SLAB = SLAB_ALLOCATOR,
	ROLE_PAGE = PAGE_ALLOCATOR,
	ROLE_SLAB_FREE,
	ROLE_PAGE_FREE
};

#define SLAB_FIELDS                                            \
	{                                                      \
		"ptr", "call_site", "bytes_req", "bytes_alloc" \
	}

static const struct known_tracepoint tracepoints[] = {
	{ "kmem:kmalloc", ROLE_SLAB, SLAB_FIELDS },
	{ "kmem:kmalloc_node", ROLE_SLAB, SLAB_FIELDS },
	{ "kmem:kmem_cache_alloc", ROLE_SLAB, SLAB_FIELDS },
	{ "kmem:kmem_cache_alloc_node", ROLE_SLAB, SLAB_FIELDS },
	{ "kmem:kfree", ROLE_SLAB_FREE, { "ptr" } },
	{ "kmem:kmem_cache_free", ROLE_SLAB_FREE, { "ptr" } },
	{ "kmem:mm_page_alloc", ROLE_PAGE, { "pfn", "order", "migratetype", "gfp_flags" } },
	{ "kmem:mm_page_free", ROLE_PAGE_FREE, { "pfn", "order" } },
	{ 0 },
};

void allocated_add(struct allocated *sum, const struct allocated *more)
{
	sum->count += more->count;
	sum->size += more->size;
	sum->requested += more->requested;
	sum->live_count += more->live_count;
	sum->live_size += more->live_size;
	sum->live_requested += more->live_requested;
	sum->ping_pongs += more->ping_pongs;
}

static inline void change_totals(struct allocator_log *log, u64 address, u32 site,
				 const struct allocated *change)
{
	allocated_add(vector_at(&log->by_site, site), change);
	allocated_add(&log->all, change);
	if (!log->totals_addresses)
		return;
	bool is_new = false;
	u32 *index = id_map_insert(&log->address_indexes, address, &is_new);
	if (is_new)
		*index = log->addresses.count;
	struct address_total *total = vector_at(&log->addresses, *index);
	total->address = address;
	total->site = site;
	allocated_add(&total->all, change);
}

static void end_life(struct allocator_log *log, u64 address, struct allocation *allocation,
		     bool is_ping_pong)
{
	if (allocation->is_live)
		change_totals(log, address, allocation->site,
			      &(struct allocated){ .live_count = -1,
						   .live_size = -(u64)allocation->size,
						   .live_requested = -(u64)allocation->requested,
						   .ping_pongs = is_ping_pong });
	allocation->is_live = false;
}

static void note_allocation(struct allocator_log *log, const struct group_total *site, u64 address,
			    struct allocation made)
{
	struct allocation *allocation = allocation_map_insert(&log->latest, address, NULL);
	/* If it is handed out again, something outside the recording has freed it. */
	end_life(log, address, allocation, false);
	made.site = site - log->sites.groups.items;
	*allocation = made;
	change_totals(log, address, made.site,
		      &(struct allocated){ 1, made.size, made.requested, made.is_live,
					   made.is_live ? made.size : 0,
					   made.is_live ? made.requested : 0 });
}

/* As in perf, an address keeps its size: a slab's objects are all alike. */
static void note_slab_free(struct allocator_log *log, u64 address, s32 cpu)
{
	struct allocation *allocation = allocation_map_find(&log->latest, address);
	log->foreign_frees += !allocation && address > ZERO_SIZE_POINTER;
	if (!allocation)
		return;
	log->frees++;
	log->freed += allocation->size;
	end_life(log, address, allocation, allocation->cpu != cpu);
}

static void note_page_free(struct allocator_log *log, u64 frame, u64 pages, s32 cpu)
{
	struct allocation *allocation = allocation_map_find(&log->latest, frame);
	bool is_known = allocation && allocation->is_live;
	*(is_known ? &log->frees : &log->foreign_frees) += 1;
	*(is_known ? &log->freed : &log->foreign_freed) += pages;
	if (is_known)
		end_life(log, frame, allocation, allocation->cpu != cpu);
}

/* The bits change from one kernel to the next, so the tracepoint's own format names them. */
static u32 flags_text(struct allocations *allocations, struct profile *profile,
		      const struct sample *sample, u64 flags)
{
	u32 *id = id_map_insert(&allocations->flag_texts, flags, NULL);
	if (*id)
		return *id;
	AUTO_OUTPUT struct output line = OUTPUT_IN_MEMORY;
	trace_formats_write(&allocations->known.formats, profile, sample, &line);
	const char *text = strstr(output_contents(&line), FLAGS_MARK);
	text = text ? text + strlen(FLAGS_MARK) : "?";
	return *id = string_pool_add_sized(&profile->strings, text, strcspn(text, " "));
}

static void take_sample(struct allocations *allocations, struct profile *profile,
			const struct sample *sample)
{
	u64 fields[MOST_KNOWN_FIELDS];
	int role = known_tracepoints_read(&allocations->known, profile, sample, fields);
	if (role == NOT_KNOWN)
		return;
	struct allocator_log *slab = &allocations->logs[SLAB_ALLOCATOR];
	struct allocator_log *page = &allocations->logs[PAGE_ALLOCATOR];
	u64 order = MIN(fields[1], MOST_PAGE_ORDER);
	u64 pages = UINT64_C(1) << order;
	if (role == ROLE_SLAB) {
		slab->failures += !fields[0];
		note_allocation(slab, GROUP_AT(&slab->sites, sample->stack, fields[1]), fields[0],
				(struct allocation){ .size = fields[3],
						     .requested = fields[2],
						     .cpu = (s16)sample->cpu,
						     .is_live = fields[0] > ZERO_SIZE_POINTER });
	} else if (role == ROLE_SLAB_FREE) {
		note_slab_free(slab, fields[0], sample->cpu);
	} else if (role == ROLE_PAGE_FREE) {
		note_page_free(page, fields[0], pages, sample->cpu);
	} else if (fields[0] == UINT64_MAX || fields[0] == UINT32_MAX) {
		page->failures++;
	} else {
		u32 flags = flags_text(allocations, profile, sample, fields[3]);
		note_allocation(page,
				GROUP_AT(&page->sites, sample->stack, order, fields[2], flags),
				fields[0],
				(struct allocation){ .size = pages,
						     .requested = pages,
						     .cpu = (s16)sample->cpu,
						     .is_live = true });
	}
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_sample(CONTAINER_OF(sink, struct allocations, sink), profile, &samples[i]);
	return NULL;
}

void allocations_init(struct allocations *allocations)
{
	*allocations =
		(struct allocations){ .sink.samples = take_samples, .known.table = tracepoints };
}

void allocations_deinit(struct allocations *allocations)
{
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
		struct allocator_log *log = &allocations->logs[i];
		grouping_deinit(&log->sites);
		vector_deinit(&log->by_site);
		allocation_map_deinit(&log->latest);
		vector_deinit(&log->addresses);
		id_map_deinit(&log->address_indexes);
	}
	known_tracepoints_deinit(&allocations->known);
	id_map_deinit(&allocations->flag_texts);
}

bool allocations_were_recorded(struct allocations *allocations, const struct profile *profile,
			       enum allocator allocator)
{
	return known_tracepoints_have(&allocations->known, profile, (int)allocator);
}
