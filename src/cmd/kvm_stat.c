#include <errno.h>

#include "base/text.h"
#include "cmd/console.h"
#include "cmd/reading.h"
#include "cmd/record_preset.h"
#include "cmd/refresher.h"
#include "os/tracefs.h"
#include "view/vm_exit_report.h"

struct settings {
	struct recording_options recording;
	struct reading_options reading;
	enum exit_view view;
	u64 vcpu, interval;
	const char *key;
	bool is_json;
};

static struct error *add_events(void *context, event_list *events)
{
	struct error *error = tracepoint_add("kvm:kvm_entry", events);
	if (error && error->code == ENOENT) {
		error_destroy(error);
		return error_hint(error_new("this kernel has no KVM tracepoints"),
				  "on the host of the guests, load KVM: sudo modprobe kvm");
	}
	TRY(error);
	TRY(tracepoint_add("kvm:kvm_exit", events));
	/* Not every processor has these. */
	error_destroy(tracepoint_add("kvm:kvm_mmio", events));
	error_destroy(tracepoint_add("kvm:kvm_pio", events));
	return NULL;
}

static const struct record_preset preset = { "kvm stat record", .defaults_to_machine = true };

static struct error *run_record(struct invocation *call)
{
	struct record_settings *settings = call->settings;
	settings->recording.add_events = add_events;
	return record_preset_run(&preset, settings, call);
}

static struct error *run_report(struct invocation *call)
{
	struct settings *settings = call->settings;
	settings->reading.input.only_fields = true;
	TRY(vm_exit_report_check(settings->key));
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(vm_exits_deinit) struct vm_exits exits;
	vm_exits_init(&exits, settings->view, settings->vcpu);
	TRY(reading_run(&settings->reading, &profile, &exits.sink));
	if (!vm_exits_were_recorded(&exits, &profile))
		return error_hint(error_new("the recording lacks the KVM tracepoints for this"),
				  "make one with: sear kvm stat record -p PID -- sleep 10");
	console_start_pager(call->out);
	vm_exit_report_write(call->out, &exits, &profile, settings->key, settings->is_json);
	return NULL;
}

struct live {
	struct refresher refresher;
	const struct settings *settings;
	struct vm_exits *exits;
};

static void draw(struct refresher *refresher, struct profile *profile)
{
	struct live *live = CONTAINER_OF(refresher, struct live, refresher);
	vm_exit_report_write(refresher->out, live->exits, profile, live->settings->key,
			     live->settings->is_json);
	grouping_deinit(&live->exits->totals);
}

static struct error *run_live(struct invocation *call)
{
	struct settings *settings = call->settings;
	TRY(vm_exit_report_check(settings->key));
	settings->recording.add_events = add_events;
	TRY(record_preset_apply(&preset, &settings->recording, call));
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(vm_exits_deinit) struct vm_exits exits;
	vm_exits_init(&exits, settings->view, settings->vcpu);
	struct live live = {
		{ .next = &exits.sink,
		  .out = call->out,
		  .interval = settings->interval,
		  .draw = draw },
		settings,
		&exits,
	};
	refresher_start(&live.refresher);
	TRY(recording_run(&settings->recording, call,
			  &(struct recording_hooks){ .hides_progress = true }, &profile,
			  &live.refresher.sink));
	return refresher_draw(&live.refresher, &profile);
}

static struct error *option_view(void *field, const char *text, bool negated)
{
	static const char *const names[] = {
		[EXITS_BY_REASON] = "vmexit", [EXITS_BY_MMIO] = "mmio", [EXITS_BY_PORT] = "ioport"
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (text_equal(text, names[i])) {
			*(enum exit_view *)field = i;
			return NULL;
		}
	}
	return error_usage("'%s' is not one of vmexit, mmio and ioport", text);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option table_options[] = {
	{ 0, "event", "KIND", option_view, FIELD(view), "vmexit (the default), mmio or ioport" },
	{ 0, "vcpu", "N", option_unsigned, FIELD(vcpu), "only this virtual CPU" },
	{ 'k', "key", "KEYS", option_text, FIELD(key),
	  "sort by these: sample (the default), time (the mean), total, min, max, name" },
	{ 0, "json", NULL, option_flag, FIELD(is_json), "print JSON" },
	{ 0 },
};

static const struct option report_options[] = {
	{ 'p', "pid", "PIDS", option_numbers, FIELD(reading.filter.pids), "only these processes" },
	{ 0, "container", "NAMES", option_words, FIELD(reading.filter.containers),
	  "only these containers, by name or id" },
	{ 0 },
};

static const struct option live_options[] = {
	{ 'd', "display", "SECONDS", option_seconds, FIELD(interval),
	  "between tables (default 1)" },
	{ 'm', "mmap-pages", "SIZE", option_ring_size, FIELD(recording.sampler.ring_size),
	  "each CPU's ring, in pages or as 8M" },
	{ 0 },
};

static const struct option_group report_groups[] = {
	{ "Options", table_options },
	{ NULL, report_options },
	{ "Input", input_options, FIELD(reading.input), "k" },
	{ 0 },
};

static const struct option_group live_groups[] = {
	{ "Options", table_options },
	{ NULL, live_options },
	{ "Target", target_options, FIELD(recording.target) },
	{ 0 },
};

static const struct settings defaults = { .vcpu = EVERY_VCPU };

static const struct command stat_command = {
	.name = "kvm stat",
	.summary = "why guests exit, and for how long",
	.usage = "COMMAND [OPTIONS]",
};
REGISTER_COMMAND(stat_command);

static const struct command record = {
	.name = "kvm stat record",
	.summary = "record each entry and exit of virtual CPUs",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear kvm stat record -p 1234 -- sleep 10",
	.syntax = { record_option_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct record_settings),
	.run = run_record,
};
REGISTER_COMMAND(record);

static const struct command report = {
	.name = "kvm stat report",
	.summary = "counts and times by reason, address or port",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear kvm stat report --event ioport -k time",
	.syntax = { report_groups, "-v --verbose" },
	.settings_size = sizeof(struct settings),
	.defaults = &defaults,
	.run = run_report,
};
REGISTER_COMMAND(report);

static const struct command live = {
	.name = "kvm stat live",
	.summary = "the same table, each second",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear kvm stat live -p 1234",
	.syntax = { live_groups, "-v --verbose --duration --proc-map-timeout",
		    .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.defaults = &defaults,
	.run = run_live,
};
REGISTER_COMMAND(live);
