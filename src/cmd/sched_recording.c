#include "cmd/sched_recording.h"

#include "cmd/console.h"
#include "os/tracefs.h"

static const char *const tracepoints[] = { "sched:sched_switch", "sched:sched_waking",
					   "sched:sched_wakeup_new", "sched:sched_migrate_task",
					   NULL };

bool sched_records_machine(const struct target *target, const struct invocation *call)
{
	bool names_tasks = target->pids.count || target->tids.count || target->user ||
			   target->cgroups.count || target->container;
	return !names_tasks && (target->all_cpus || target->cpus.count || !call->word_count);
}

struct error *sched_record(const char *name, const char *const *more,
			   struct record_settings *settings, struct invocation *call)
{
	const struct record_preset traced = { name, tracepoints, more,
					      .defaults_to_machine = true };
	struct recording_options *options = &settings->recording;
	if (sched_records_machine(&options->target, call))
		return record_preset_run(&traced, settings, call);

	/* sched_switch fires in the task that leaves, which need not be one of the target's. */
	options->sampler.switch_events = true;
	CLEANUP(event_list_deinit) event_list trial = { 0 };
	struct error *error = tracepoint_add(tracepoints[0], &trial);
	if (!error)
		return record_preset_run(&traced, settings, call);
	console_say("%s", error->message);
	console_say(
		"recording the switches alone, without wakers, stacks or the delay after a wakeup: for those, use sudo");
	error_destroy(error);
	options->sampler.call_graph = CALL_GRAPH_NONE;
	return record_preset_run(
		&(struct record_preset){ name, (const char *const[]){ "dummy", NULL } }, settings,
		call);
}
