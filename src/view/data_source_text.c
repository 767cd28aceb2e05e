#include "view/data_source_text.h"

#include <linux/perf_event.h>

/* The names of the bits that are set, from bit `first` on, joined by " or ". False if none is. */
static bool write_bits(struct output *out, u64 bits, unsigned first, const char *const *names)
{
	bool has_any = false;
	for (bits >>= first; *names; names++, bits >>= 1) {
		if (bits & 1) {
			output_text(out, has_any ? " or " : "");
			output_text(out, *names);
			has_any = true;
		}
	}
	return has_any;
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Levels and TLBs have the same two bits for it. */
static void write_outcome(struct output *out, u64 bits)
{
	output_text(out, bits & PERF_MEM_LVL_HIT ? " hit" : "");
	output_text(out, bits & PERF_MEM_LVL_MISS ? " miss" : "");
}

/* A level is given as a bit, as a number, or as both. */
static void write_level(struct output *out, union perf_mem_data_src source)
{
	static const char *const numbered[16] = {
		[PERF_MEM_LVLNUM_CXL] = "CXL",
		[PERF_MEM_LVLNUM_IO] = "I/O",
		[PERF_MEM_LVLNUM_ANY_CACHE] = "Any cache",
		[PERF_MEM_LVLNUM_LFB] = "LFB/MAB",
		[PERF_MEM_LVLNUM_RAM] = "RAM",
		[PERF_MEM_LVLNUM_PMEM] = "PMEM",
		[PERF_MEM_LVLNUM_NA] = "N/A",
	};
	output_text(out, source.mem_remote ? "Remote " : "");
	bool has_bit =
		write_bits(out, source.mem_lvl, 3,
			   NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
				 "Remote RAM (2 hops)", "Remote Cache (1 hop)",
				 "Remote Cache (2 hops)", "I/O", "Uncached"));
	if (!has_bit && (source.mem_lvl & PERF_MEM_LVL_NA || !source.mem_lvl_num)) {
		output_text(out, "N/A");
		has_bit = true;
	}
	output_text(out, has_bit && source.mem_lvl_num ? " or " : "");
	if (numbered[source.mem_lvl_num])
		output_text(out, numbered[source.mem_lvl_num]);
	else if (source.mem_lvl_num)
		output_format(out, "L%u", (unsigned)source.mem_lvl_num);
	write_outcome(out, source.mem_lvl);
}

void data_source_text(struct output *out, u64 value)
{
	union perf_mem_data_src source = { value };
	output_text(out, "|OP ");
	if (!write_bits(out, source.mem_op, 1, NAMES("LOAD", "STORE", "PFETCH", "EXEC")))
		output_text(out, "N/A");
	output_text(out, "|LVL ");
	write_level(out, source);
	output_text(out, "|SNP ");
	if (!write_bits(out, source.mem_snoop | (u64)source.mem_snoopx << 5, 1,
			NAMES("None", "Hit", "Miss", "HitM", "Fwd", "Peer")))
		output_text(out, "N/A");
	output_text(out, "|TLB ");
	if (!write_bits(out, source.mem_dtlb, 3, NAMES("L1", "L2", "Walker", "Fault")))
		output_text(out, "N/A");
	write_outcome(out, source.mem_dtlb);
	bool is_lock_known = !(source.mem_lock & PERF_MEM_LOCK_NA);
	output_format(out, "|LCK %s|BLK  ",
		      !is_lock_known			     ? "N/A" :
		      source.mem_lock & PERF_MEM_LOCK_LOCKED ? "Yes" :
							       "No");
	if (!write_bits(out, source.mem_blk, 1, NAMES("Data", "Addr")))
		output_text(out, "N/A");
}
