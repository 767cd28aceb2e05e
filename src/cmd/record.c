#include "cmd/console.h"
#include "cmd/destination.h"
#include "cmd/event_options.h"
#include "cmd/recording.h"

struct settings {
	struct recording_options recording;
	struct destination_options destination;
};

static struct error *record_into(struct destination *destination, struct invocation *call)
{
	struct settings *settings = call->settings;
	const struct recording_hooks hooks = destination_hooks(destination);
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	TRY(recording_run(&settings->recording, call, &hooks, &profile,
			  destination_sink(destination)));
	if (settings->recording.quiet)
		return NULL;
	recording_print_verdict(&profile);
	console_say("wrote %s (%.1f KB)", destination->file.path,
		    (double)destination_size(destination) / KIB);
	return NULL;
}

static struct error *run(struct invocation *call)
{
	struct settings *settings = call->settings;
	if (!recording_has_target(&settings->recording, call))
		return error_hint(
			error_usage("nothing to record"),
			"name a command (sear record -- ./program), a process (-p PID) or the machine (-a)");
	CLEANUP(destination_deinit) struct destination destination;
	TRY(destination_init(&destination, &settings->destination));
	return record_into(&destination, call);
}

static const struct option_group groups[] = {
	RECORDING_OPTION_GROUPS(offsetof(struct settings, recording)),
	{ "In each sample", sample_detail_options, offsetof(struct settings, recording.sampler) },
	{ "Output", destination_options, offsetof(struct settings, destination) },
	{ 0 },
};

static const struct command record = {
	.name = "record",
	.summary = "sample a command, a process or the machine into a file",
	.usage = "[OPTIONS] [--] COMMAND...\n"
		 "[OPTIONS] -p PID | -t TID | -u USER | -a [-- sleep N]",
	.description = "Stacks are unwound and named while recording, so the file needs no binaries later.",
	.examples = "sear record -- ./program --its-flags\n"
		    "sear record -F 99 -p 1234 -- sleep 30\n"
		    "sear record -a --duration 10",
	.syntax = {
		.groups = groups,
		.refused = "-B -I -k -N -n -P -r -S -s -T -v -z --affinity --aio --all-cgroups "
			   "--aux-sample --buildid-all --buildid-mmap --clang-opt --clang-path "
			   "--clockid --code-page-size --compression-level --control "
			   "--data-page-size --debuginfod --dry-run --exclude-perf --group "
			   "--intr-regs --kcore --kernel-callchains --max-size --mmap-flush "
			   "--namespaces --no-bpf-event --no-buffering --no-buildid "
			   "--no-buildid-cache --no-samples --num-thread-synthesize --off-cpu "
			   "--overwrite --per-thread --period --proc-map-timeout --realtime "
			   "--running-time --sample-cpu --sample-identifier --snapshot --stat "
			   "--strict-freq --switch-max-files --switch-output "
			   "--switch-output-event --synth --tail-synthesize --threads "
			   "--timestamp --timestamp-boundary --timestamp-filename --transaction "
			   "--user-callchains --user-regs --verbose --vmlinux",
		.stops_at_word = true,
	},
	.settings_size = sizeof(struct settings),
	.run = run,
};

REGISTER_COMMAND(record);
