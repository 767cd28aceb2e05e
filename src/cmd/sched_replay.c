#include "base/text.h"
#include "cmd/sched_reading.h"
#include "view/sched_text.h"
#include "waiting/replay.h"

#define FOR_EVER UINT64_MAX

struct settings {
	struct sched_options sched;
	u64 repeats;
};

struct planning {
	struct sched_reading reading;
	struct replay_plan plan;
};

static void planning_deinit(struct planning *planning)
{
	replay_plan_deinit(&planning->plan);
	sched_reading_deinit(&planning->reading);
}

static void add_step(void *context, const struct schedule *schedule, const struct sched_step *step)
{
	struct planning *planning = context;
	if (sched_reading_has_task(&planning->reading, step->task))
		replay_plan_add_step(&planning->plan, schedule, step,
				     sched_reading_has_task(&planning->reading, step->other));
}

static void write_times(struct output *out, struct replay_result times, bool is_json)
{
	if (is_json) {
		output_format(out, "{\"elapsed_ns\":%" PRIu64 ",\"cpu_ns\":%" PRIu64 "}",
			      times.elapsed, times.cpu_time);
		return;
	}
	output_milliseconds(out, times.elapsed, 12);
	output_text(out, " ms elapsed");
	output_milliseconds(out, times.cpu_time, 12);
	output_text(out, " ms of CPU\n");
}

static void write_plan(struct output *out, const struct replay_plan *plan, bool is_json)
{
	size_t tasks = replay_plan_thread_count(plan);
	if (is_json)
		output_format(out,
			      "{\"tasks\":%zu,\"runs\":%" PRIu64 ",\"wakeups\":%" PRIu64
			      ",\"sleeps\":%" PRIu64 ",\"recorded\":",
			      tasks, plan->runs, plan->wakeups, plan->sleeps);
	else
		output_format(out,
			      "%zu tasks: %" PRIu64 " runs, %" PRIu64
			      " wakeups of one by another, %" PRIu64 " timed sleeps\nrecorded:",
			      tasks, plan->runs, plan->wakeups, plan->sleeps);
	write_times(out, (struct replay_result){ plan->end - plan->start, plan->cpu_time },
		    is_json);
	output_text(out, is_json ? ",\"replays\":[" : "");
}

static struct error *run(struct invocation *call)
{
	const struct settings *settings = call->settings;
	bool is_json = settings->sched.is_json;
	CLEANUP(planning_deinit) struct planning planning = { 0 };
	sched_reading_init(&planning.reading, &settings->sched, add_step, &planning);
	TRY(sched_reading_run_switches(&planning.reading));
	size_t tasks = replay_plan_thread_count(&planning.plan);
	if (!tasks)
		return error_new("no task that ran passes the filters");
	if (tasks > MOST_REPLAYED_TASKS)
		return error_hint(error_new("%zu tasks are more than the %d that can be replayed",
					    tasks, MOST_REPLAYED_TASKS),
				  "choose some with --pid or --time");
	write_plan(call->out, &planning.plan, is_json);
	for (u64 done = 0; done < settings->repeats; done++) {
		TRY(output_flush(call->out));
		struct replay_result result;
		TRY(replay_run(&planning.plan, &result));
		if (is_json)
			output_text(call->out, done ? "," : "");
		else
			output_format(call->out, "#%-8" PRIu64, done + 1);
		write_times(call->out, result, is_json);
	}
	output_text(call->out, is_json ? "]}\n" : "");
	return NULL;
}

static struct error *parse_repeats(void *field, const char *text, bool negated)
{
	*(u64 *)field = FOR_EVER;
	return text_equal(text, "-1") ? NULL : option_unsigned(field, text, negated);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'r', "repeat", "N", parse_repeats, FIELD(repeats), "how many times; 10, or -1 for ever" },
	{ 0 },
};

static const struct command command = {
	.name = "sched replay",
	.summary =
		"load this machine with threads that run, sleep and wake as the recorded ones did",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear sched replay -r 3",
	.syntax = { SCHED_GROUPS(options, FIELD(sched), NULL), SCHED_REFUSED },
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){ .repeats = 10 },
	.run = run,
};
REGISTER_COMMAND(command);
