#include "analysis/data_source.h"

#include <linux/perf_event.h>

#define LEVEL_NUMBER_MASK 0xf

/* `names` are those of the bits from the lowest of `bits` up. */
static void write_bits(struct output *out, u64 bits, const char *const *names)
{
	for (bool follows = false; *names; names++, bits >>= 1) {
		if (!(bits & 1))
			continue;
		output_text(out, follows ? " or " : "");
		output_text(out, *names);
		follows = true;
	}
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Levels and TLBs both begin with the bits: not available, hit, miss. */
static void write_outcome(struct output *out, u64 bits, bool follows)
{
	if (bits & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS))
		output_format(out, "%s%s", follows ? " " : "",
			      bits & PERF_MEM_LVL_HIT ? "hit" : "miss");
}

/* Newer processors give a number; older ones, bits. */
static void write_level(struct output *out, u64 source)
{
	static const char *const numbered[LEVEL_NUMBER_MASK + 1] = {
		[1] = "L1",	[2] = "L2",    [3] = "L3",	   [4] = "L4",
		[5] = "L2 MHB", [6] = "MSC",   [7] = "L0",	   [8] = "Uncached",
		[9] = "CXL",	[10] = "I/O",  [11] = "Any cache", [12] = "LFB/MAB",
		[13] = "RAM",	[14] = "PMEM",
	};
	const char *level = numbered[source >> PERF_MEM_LVLNUM_SHIFT & LEVEL_NUMBER_MASK];
	u64 bits = source >> PERF_MEM_LVL_SHIFT;
	size_t before = out->size;
	if (level)
		output_format(out, "%s%s", source >> PERF_MEM_REMOTE_SHIFT & 1 ? "Remote " : "",
			      level);
	else
		write_bits(out, bits / PERF_MEM_LVL_L1,
			   NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
				 "Remote RAM (2 hops)", "Remote cache (1 hop)",
				 "Remote cache (2 hops)", "I/O", "Uncached"));
	write_outcome(out, bits, out->size > before);
}

void data_source_write(struct output *out, enum access_aspect aspect, u64 source)
{
	size_t before = out->size;
	if (aspect == ACCESS_TYPE) {
		write_bits(out, source / PERF_MEM_OP_LOAD,
			   NAMES("load", "store", "prefetch", "code"));
	} else if (aspect == ACCESS_LEVEL) {
		write_level(out, source);
	} else if (aspect == ACCESS_SNOOP) {
		u64 bits = (source >> PERF_MEM_SNOOP_SHIFT) / PERF_MEM_SNOOP_NONE & 0xf;
		write_bits(out, bits | source >> PERF_MEM_SNOOPX_SHIFT << 4,
			   NAMES("None", "Hit", "Miss", "HitM", "Fwd", "Peer"));
	} else if (aspect == ACCESS_TLB) {
		u64 bits = source >> PERF_MEM_TLB_SHIFT;
		write_bits(out, bits / PERF_MEM_TLB_L1, NAMES("L1", "L2", "Walker", "Fault"));
		write_outcome(out, bits, out->size > before);
	} else if (source && !(source >> PERF_MEM_LOCK_SHIFT & PERF_MEM_LOCK_NA)) {
		output_text(out,
			    source >> PERF_MEM_LOCK_SHIFT & PERF_MEM_LOCK_LOCKED ? "Yes" : "No");
	}
	if (out->size == before)
		output_text(out, "N/A");
}
