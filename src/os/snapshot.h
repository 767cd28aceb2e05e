/* What exists before a recording starts, as the records that would have announced it. */
#pragma once

#include "event/facts.h"
#include "os/opened_files.h"

/* A zeroed one is empty. */
struct snapshot {
	VECTOR(struct record) records;
	struct arena strings;
};

void snapshot_deinit(struct snapshot *snapshot);
/* The kernel and its modules. */
void snapshot_kernel(struct snapshot *snapshot);
/* Its threads, their names and its mappings. Nothing, if it has gone. */
void snapshot_process(struct snapshot *snapshot, struct opened_files *files, int pid,
		      bool with_data);
void snapshot_machine(fact_list *facts);
