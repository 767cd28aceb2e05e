/*
 * The lines of `perf script` text. A sample is a heading, and then a line for each frame:
 *
 *   THREAD [PID/]TID [CPU] TIME: PERIOD EVENT: REST
 *           ADDRESS SYMBOL+0xOFFSET (MODULE)
 *
 * Any field may be left out, and names may hold spaces, digits and parentheses.
 */
#pragma once

#include "format/text/lines.h"

/* Absent slices are empty, and absent ids are -1. */
struct script_heading {
	struct slice thread, event, rest;
	s32 pid, tid, cpu;
	u64 time, period;
	bool has_time, has_period;
};

struct script_frame {
	u64 address;
	struct slice symbol, module;
	u64 symbol_offset;
	bool has_module, has_symbol_offset;
};

/* False unless it has a time or an event. */
bool script_parse_heading(struct slice line, struct script_heading *heading);
/* For text whose headings have neither: any line is one. */
void script_parse_bare_heading(struct slice line, struct script_heading *heading);
bool script_parse_frame(struct slice line, struct script_frame *frame);
/* A sample without a stack has its frame at the end of its heading. Empty if there is none. */
struct slice script_frame_in_rest(struct slice rest);
/* "  FILE:LINE", which `-F +srcline` puts under a frame. `file` is empty if perf knew none. */
bool script_parse_source_line(struct slice line, struct slice *file, u32 *number);
