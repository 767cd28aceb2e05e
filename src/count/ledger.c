#include "count/ledger.h"

#include <math.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "os/pmu.h"

void mean_add(struct mean *mean, double value)
{
	double step = value - mean->value;
	mean->value += step / (double)++mean->count;
	mean->squares += step * (value - mean->value);
}

double mean_error(const struct mean *mean)
{
	double count = (double)mean->count;
	return mean->count < 2 ? 0 : sqrt(mean->squares / (count - 1) / count);
}

double reading_scaled(struct reading reading)
{
	if (!reading.running || reading.running >= reading.enabled)
		return (double)reading.value;
	return (double)reading.value * (double)reading.enabled / (double)reading.running;
}

void ledger_init(struct ledger *ledger)
{
	string_pool_init(&ledger->cgroups);
}

void ledger_deinit(struct ledger *ledger)
{
	vector_each(place, &ledger->places)
		free(place->label);
	vector_deinit(&ledger->places);
	vector_each(row, &ledger->rows)
		vector_deinit(&row->cpus);
	vector_deinit(&ledger->rows);
	string_pool_deinit(&ledger->cgroups);
	id_map_deinit(&ledger->place_by_target);
	id_map_deinit(&ledger->column_by_event);
	id_map_deinit(&ledger->row_by_place);
	vector_deinit(&ledger->run_times);
}

/* Machines without dies or sockets say -1, or nothing. */
static unsigned topology_id(int cpu, const char *file)
{
	AUTO_FREE char *path =
		text_format("%s/devices/system/cpu/cpu%d/topology/%s", sysfs_root(), cpu, file);
	s64 id = file_number(path, 0);
	return (unsigned)MAX(id, 0);
}

static unsigned node_of(int cpu)
{
	AUTO_FREE char *folder = text_format("%s/devices/system/cpu/cpu%d", sysfs_root(), cpu);
	CLEANUP(text_vector_deinit) text_vector links = { 0 };
	folder_list(folder, "node[0-9]*", &links);
	return links.count ? (unsigned)strtoul(links.items[0] + strlen("node"), NULL, 10) : 0;
}

static struct ledger_place place_in_topology(enum aggregation aggregation, int cpu)
{
	u64 order = topology_id(cpu, "physical_package_id");
	unsigned socket = (unsigned)order;
	if (aggregation == PER_SOCKET)
		return (struct ledger_place){ text_format("S%u", socket), order };
	unsigned die = topology_id(cpu, "die_id");
	order = order << 16 | die;
	if (aggregation == PER_DIE)
		return (struct ledger_place){ text_format("S%u-D%u", socket, die), order };
	unsigned core = topology_id(cpu, "core_id");
	return (struct ledger_place){ text_format("S%u-D%u-C%u", socket, die, core),
				      order << 24 | core };
}

static struct ledger_place describe_place(enum aggregation aggregation, int tid, int cpu)
{
	if (aggregation == PER_TARGET)
		return (struct ledger_place){ text_copy("") };
	if (aggregation == PER_THREAD) {
		AUTO_FREE char *name = file_text("/proc/%d/comm", tid);
		return (struct ledger_place){ text_format("%s-%d", name ? name : "", tid), tid };
	}
	if (aggregation == PER_CPU)
		return (struct ledger_place){ text_format("CPU%d", cpu), cpu };
	if (aggregation != PER_NODE)
		return place_in_topology(aggregation, cpu);
	unsigned node = node_of(cpu);
	return (struct ledger_place){ text_format("N%u", node), node };
}

static u32 place_for(struct ledger *ledger, int tid, int cpu)
{
	bool is_new;
	u64 target = ledger->aggregation == PER_THREAD ? tid : cpu;
	u32 *index = id_map_insert(&ledger->place_by_target, target, &is_new);
	if (!is_new)
		return *index;
	struct ledger_place place = describe_place(ledger->aggregation, tid, cpu);
	for (*index = 0; *index < ledger->places.count; ++*index) {
		if (ledger->places.items[*index].order == place.order) {
			free(place.label);
			return *index;
		}
	}
	vector_push(&ledger->places, place);
	return *index;
}

static bool is_same_on_next_unit(const struct event *event, const struct event *next)
{
	return event->pmu && next->pmu && !text_equal(event->pmu, next->pmu) &&
	       text_equal(event->name, next->name);
}

u32 ledger_row_for(struct ledger *ledger, u32 event, const struct scope *scope, int cpu)
{
	const struct event *events = ledger->events->items;
	while (ledger->merges_units && event &&
	       is_same_on_next_unit(&events[event - 1], &events[event]))
		event--;
	u32 place = place_for(ledger, scope->tid, cpu);
	u32 cgroup = string_pool_add(&ledger->cgroups, scope->cgroup);
	bool is_new;
	u32 *column = id_map_insert(&ledger->column_by_event, pair_key(event, cgroup), &is_new);
	if (is_new)
		*column = ledger->column_by_event.count;
	u32 *row = id_map_insert(&ledger->row_by_place, pair_key(place, *column), &is_new);
	if (is_new) {
		*row = ledger->rows.count;
		vector_push(&ledger->rows, (struct ledger_row){ place, event, cgroup });
	}
	int_vector *cpus = &ledger->rows.items[*row].cpus;
	if (!int_vector_contains(cpus, cpu))
		vector_push(cpus, cpu);
	return *row;
}

const struct ledger_row *ledger_find(const struct ledger *ledger, u32 place, u32 event, u32 cgroup)
{
	const u32 *column = id_map_find(&ledger->column_by_event, pair_key(event, cgroup));
	const u32 *row =
		column ? id_map_find(&ledger->row_by_place, pair_key(place, *column)) : NULL;
	return row ? &ledger->rows.items[*row] : NULL;
}

static void add_reading(struct reading *sum, struct reading growth)
{
	sum->value += growth.value;
	sum->enabled += growth.enabled;
	sum->running += growth.running;
}

void ledger_add(struct ledger *ledger, u32 row, struct reading growth)
{
	add_reading(&ledger->rows.items[row].interval, growth);
	add_reading(&ledger->rows.items[row].run, growth);
}

double ledger_value(const struct ledger *ledger, struct reading reading)
{
	return ledger->scales ? reading_scaled(reading) : (double)reading.value;
}

void ledger_end_interval(struct ledger *ledger)
{
	vector_each(row, &ledger->rows)
		row->interval = (struct reading){ 0 };
}

void ledger_end_run(struct ledger *ledger, u64 elapsed)
{
	vector_each(row, &ledger->rows) {
		/* A run in which the counter never got the hardware says nothing about it. */
		if (row->run.running || !row->run.enabled)
			mean_add(&row->value, ledger_value(ledger, row->run));
		mean_add(&row->enabled, (double)row->run.enabled);
		mean_add(&row->running, (double)row->run.running);
		row->run = row->interval = (struct reading){ 0 };
	}
	mean_add(&ledger->elapsed, (double)elapsed);
	vector_push(&ledger->run_times, elapsed);
}

void ledger_forget_runs(struct ledger *ledger)
{
	vector_each(row, &ledger->rows)
		row->value = row->enabled = row->running = (struct mean){ 0 };
	ledger->elapsed = (struct mean){ 0 };
	ledger->run_times.count = 0;
}
