/* Counts added up by place (everything, a CPU, a core, a thread...), event and cgroup. */
#pragma once

#include "base/string_pool.h"
#include "event/event.h"
#include "os/target.h"

enum aggregation {
	PER_TARGET,
	PER_THREAD,
	PER_CPU,
	PER_CORE,
	PER_DIE,
	PER_SOCKET,
	PER_NODE,
};

/* As the kernel gives it. A counter that shares hardware runs for less time than it is enabled. */
struct reading {
	u64 value, enabled, running;
};

/* Welford's running mean. */
struct mean {
	u64 count;
	double value, squares;
};

void mean_add(struct mean *mean, double value);
/* The standard error of the mean, which is what perf prints after "+-". */
double mean_error(const struct mean *mean);
/* The estimate for the whole time that the counter was enabled. */
double reading_scaled(struct reading reading);

struct ledger_place {
	char *label; /* "", "CPU3", "S0-D0-C1", "java-1234" */
	u64 order;
};

struct ledger_row {
	u32 place, event;
	u32 cgroup; /* in the ledger's `cgroups`; 0 for none */
	int_vector cpus; /* that it adds up */
	bool is_supported;
	struct reading interval, run;
	struct mean value, enabled, running; /* over the finished runs */
};

struct ledger {
	const event_list *events;
	enum aggregation aggregation;
	bool scales;
	bool merges_units; /* one row for the same event on numbered PMUs */
	VECTOR(struct ledger_place) places;
	VECTOR(struct ledger_row) rows;
	struct string_pool cgroups;
	struct id_map place_by_target, column_by_event, row_by_place;
	struct mean elapsed; /* nanoseconds */
	u64_vector run_times;
};

/* The caller sets the first four members. */
void ledger_init(struct ledger *ledger);
void ledger_deinit(struct ledger *ledger);
/* The index of the row that such a counter adds to. `cpu` may be -1. */
u32 ledger_row_for(struct ledger *ledger, u32 event, const struct scope *scope, int cpu);
/* NULL if there is none. */
const struct ledger_row *ledger_find(const struct ledger *ledger, u32 place, u32 event, u32 cgroup);
void ledger_add(struct ledger *ledger, u32 row, struct reading growth);
double ledger_value(const struct ledger *ledger, struct reading reading);
void ledger_end_interval(struct ledger *ledger);
void ledger_end_run(struct ledger *ledger, u64 elapsed);
void ledger_forget_runs(struct ledger *ledger);
