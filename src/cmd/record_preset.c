#include "cmd/record_preset.h"

#include "analysis/variable_keeper.h"
#include "base/text.h"
#include "os/tracefs.h"
#include "profile/code_store.h"

const struct option_group record_option_groups[] = { RECORD_OPTION_GROUPS(0), { 0 } };

const char record_refused[] =
	"-B -I -n -r -S -s -v -z --affinity --aio --all-cgroups --aux-sample --buildid-all "
	"--buildid-mmap --clang-opt --clang-path --code-page-size --compression-level --control "
	"--data-page-size --debuginfod --dry-run --exclude-perf --group --intr-regs --kcore "
	"--kernel-callchains --max-size --mmap-flush --namespaces --no-bpf-event --no-buffering "
	"--no-buildid --no-samples --num-thread-synthesize --per-thread "
	"--proc-map-timeout --realtime --running-time --sample-identifier --snapshot --stat "
	"--strict-freq --switch-output-event --synth "
	"--tail-synthesize --threads --timestamp-boundary --timestamp-filename --transaction "
	"--user-callchains --user-regs --verbose --vmlinux";

static struct error *option_always_on(void *field, const char *text, bool negated)
{
	return negated ? error_usage("sear cannot turn this off") : NULL;
}

static struct error *option_clock(void *field, const char *text, bool negated)
{
	static const char *const names[] = { "mono", "monotonic", "CLOCK_MONOTONIC", "1" };
	for (size_t i = 0; text && i < ARRAY_SIZE(names); i++)
		if (strcasecmp(text, names[i]) == 0)
			return NULL;
	return error_usage("sear records only with the clock 'monotonic'");
}

const struct option record_habit_options[] = {
	{ 'k', "clockid", "mono", option_clock, 0, "times are from the monotonic clock" },
	{ 'T', "timestamp", NULL, option_always_on, 0, "each sample has its time" },
	{ 'P', "period", NULL, option_always_on, 0, "each sample has its period" },
	{ 0, "sample-cpu", NULL, option_always_on, 0, "each sample has its CPU" },
	{ 'N', "no-buildid-cache", NULL, option_always_on, 0, "the build-id cache is left alone" },
	{ 0 },
};

static bool has_tracepoint(const char *name)
{
	CLEANUP(event_list_deinit) event_list trial = { 0 };
	error_destroy(tracepoint_add(name, &trial));
	return trial.count > 0;
}

struct error *record_preset_apply(const struct record_preset *preset,
				  struct recording_options *options, const struct invocation *call)
{
	if (!recording_has_target(options, call)) {
		if (!preset->defaults_to_machine)
			return error_hint(
				error_usage("nothing to record"),
				"name a command (sear %s -- ./program), a process (-p PID) or the machine (-a)",
				preset->name);
		options->target.all_cpus = true;
	}
	text_vector events = { 0 };
	for (const char *const *text = preset->events; text && *text; text++)
		vector_push(&events, text_copy(*text));
	for (const char *const *name = preset->optional_tracepoints; name && *name; name++)
		if (has_tracepoint(*name))
			vector_push(&events, text_copy(*name));
	vector_each(text, &options->events)
		vector_push(&events, *text);
	vector_deinit(&options->events);
	options->events = events;
	return NULL;
}

static struct error *record_into(struct destination *destination,
				 const struct record_preset *preset,
				 struct recording_options *options, struct invocation *call)
{
	const struct recording_hooks hooks = destination_hooks(destination);
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(code_store_deinit) struct code_store code = { 0 };
	profile.code = destination->keeps_code ? &code : NULL;
	destination->is_quiet = options->quiet;
	CLEANUP(variable_keeper_deinit) struct variable_keeper keeper;
	variable_keeper_init(&keeper, destination_sink(destination));
	bool names_variables =
		preset->names_variables || options->sampler.more_sample_type & PERF_SAMPLE_ADDR;
	TRY(recording_run(options, call, &hooks, &profile,
			  names_variables ? &keeper.sink : keeper.next));
	if (options->quiet)
		return NULL;
	if (!preset->events || !*preset->events || !text_equal(*preset->events, "dummy"))
		recording_print_verdict(&profile);
	destination_announce(destination);
	return NULL;
}

struct error *record_preset_run(const struct record_preset *preset,
				struct record_settings *settings, struct invocation *call)
{
	TRY(record_preset_apply(preset, &settings->recording, call));
	CLEANUP(destination_deinit) struct destination destination;
	TRY(destination_init(&destination, &settings->destination));
	return record_into(&destination, preset, &settings->recording, call);
}
