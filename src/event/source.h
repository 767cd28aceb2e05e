/* Where records come from: the kernel's rings, or a perf.data file. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "event/event.h"
#include "event/facts.h"
#include "event/record.h"

/* Which runtimes sear has asked, through a command's environment, to write their perf maps. */
struct asked_maps {
	bool of_node, of_python;
	bool are_kept; /* for another tool to read; otherwise they are removed once read */
	int command_pid;
};

struct source {
	/* Complete before the first record is asked for, and unchanged afterwards. */
	event_list events;
	const struct arch *arch; /* NULL for a processor that sear cannot unwind */
	/*
	 * Its processes are running now. It is never kept waiting: when the pipeline is too far
	 * behind, samples are dropped and counted.
	 */
	bool is_live;
	struct asked_maps asked_maps;
	/* Read before the first record and again after the last. */
	fact_list facts;

	/*
	 * The next record in order of time, on one thread, until RECORD_END. The record's strings
	 * last until the next call; a sample's bytes as long as its block.
	 */
	struct error *(*next)(struct source *source, struct record *record);
	void (*destroy)(struct source *source);
};
