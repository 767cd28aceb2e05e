#include "analysis/guest_filter.h"
#include "cmd/console.h"
#include "cmd/reading.h"
#include "cmd/record_preset.h"
#include "cmd/refresher.h"
#include "cmd/sample_table.h"
#include "cmd/top.h"
#include "os/sampler_events.h"

#define DEFAULT_KEYS "comm,dso,symbol"
#define TOP_ROWS 20
#define REFUSED_NAMING "--guest-code --guestmodules --guestmount --guestvmlinux"

struct settings {
	struct record_settings record;
	struct reading_options reading;
	struct guest_options guest;
	struct sample_sheet_style style;
	u64 interval, iterations;
	bool is_stdio, is_tui;
};

/* A clock takes no notice of these bits; the filter does that part. */
static struct error *choose_sides(void *context, event_list *events)
{
	const struct guest_options *guest = context;
	TRY(sampler_choose_default(events));
	vector_each(event, events) {
		event->attr.exclude_guest = !guest_options_want_guest(guest);
		event->attr.exclude_host = !guest->wants_host;
	}
	return NULL;
}

static struct error *prepare_recording(struct invocation *call)
{
	struct settings *settings = call->settings;
	struct recording_options *recording = &settings->record.recording;
	recording->add_events = choose_sides;
	recording->add_events_context = &settings->guest;
	/* The kernel cannot walk a guest's stack. */
	if (!recording->sampler.call_graph && !settings->guest.wants_host)
		recording->sampler.call_graph = CALL_GRAPH_NONE;
	return record_preset_apply(&(struct record_preset){ "kvm", .defaults_to_machine = true },
				   recording, call);
}

static void explain_emptiness(const struct guest_filter *filter)
{
	if (!filter->guest_samples && guest_options_want_guest(filter->options))
		console_say("no sample was taken in a guest%s",
			    filter->options->wants_host ? "" : "; --host takes the host's");
}

static struct error *run_record(struct invocation *call)
{
	struct settings *settings = call->settings;
	TRY(prepare_recording(call));
	if (destination_has_series(&settings->record.destination))
		return error_usage(
			"kvm record writes one file: it lacks --switch-output and --overwrite");
	CLEANUP(destination_deinit) struct destination destination;
	TRY(destination_init(&destination, &settings->record.destination));
	CLEANUP(guest_filter_deinit) struct guest_filter filter;
	TRY(guest_filter_init(&filter, &settings->guest, destination_sink(&destination)));
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	const struct recording_hooks hooks = destination_hooks(&destination);
	TRY(recording_run(&settings->record.recording, call, &hooks, &profile, &filter.sink));
	if (settings->record.recording.quiet)
		return NULL;
	explain_emptiness(&filter);
	console_say("wrote %s (%.1f KB); %" PRIu64 " samples were in guests, and %" PRIu64 " lost",
		    destination.written_name, (double)destination.written_size / KIB,
		    filter.guest_samples, profile.lost);
	return NULL;
}

static struct error *run_report(struct invocation *call)
{
	struct settings *settings = call->settings;
	CLEANUP(sample_table_deinit) struct sample_table table;
	TRY(sample_table_init(&table, &settings->style, NULL));
	CLEANUP(guest_filter_deinit) struct guest_filter filter;
	TRY(guest_filter_init(&filter, &settings->guest, &table.samples.sink));
	TRY(input_read(&settings->reading.input, &table.profile, &filter.sink));
	explain_emptiness(&filter);
	console_start_pager(call->out);
	sample_sheets_write(call->out, &table.samples, &table.profile, &settings->style);
	return NULL;
}

struct top {
	struct refresher refresher;
	const struct sample_sheet_style *style;
	struct sample_groups *samples;
};

static void draw(struct refresher *refresher, struct profile *profile)
{
	struct top *top = CONTAINER_OF(refresher, struct top, refresher);
	sample_sheets_write(refresher->out, top->samples, profile, top->style);
	grouping_deinit(&top->samples->groups);
}

static struct error *browse_top(struct settings *settings, struct invocation *call)
{
	struct top_settings top = { settings->record.recording,
				    &settings->guest,
				    .columns.sort = settings->style.keys,
				    .delay =
					    settings->interval ? settings->interval : NS_PER_SECOND,
				    .iterations = settings->iterations,
				    .most_rows = settings->style.most_rows,
				    .is_tui = true };
	return top_run(&top, call);
}

static struct error *run_top(struct invocation *call)
{
	struct settings *settings = call->settings;
	settings->record.recording.sampler.call_graph = CALL_GRAPH_NONE;
	TRY(prepare_recording(call));
	bool browses;
	TRY(browsing_choose(settings->is_tui, settings->is_stdio || settings->style.is_json,
			    &browses));
	if (browses)
		return browse_top(settings, call);
	if (!settings->style.most_rows)
		settings->style.most_rows = TOP_ROWS;
	CLEANUP(sample_table_deinit) struct sample_table table;
	TRY(sample_table_init(&table, &settings->style, NULL));
	struct top top = {
		{ .next = &table.samples.sink,
		  .out = call->out,
		  .interval = settings->interval,
		  .iterations = settings->iterations,
		  .draw = draw },
		&settings->style,
		&table.samples,
	};
	refresher_start(&top.refresher);
	CLEANUP(guest_filter_deinit) struct guest_filter filter;
	TRY(guest_filter_init(&filter, &settings->guest, &top.refresher.sink));
	TRY(recording_run(&settings->record.recording, call,
			  &(struct recording_hooks){ .hides_progress = true }, &table.profile,
			  &filter.sink));
	TRY(refresher_draw(&top.refresher, &table.profile));
	explain_emptiness(&filter);
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option side_options[] = {
	{ 0, "guest", NULL, option_flag, FIELD(guest.wants_guest),
	  "samples taken in guests (the default)" },
	{ 0, "host", NULL, option_flag, FIELD(guest.wants_host), "samples taken in the host" },
	{ 0, "guestkallsyms", "FILE", option_text, FIELD(guest.kallsyms),
	  "name the guest's kernel from this copy of its /proc/kallsyms" },
	{ 0 },
};

static const struct option table_options[] = {
	{ 's', "sort", "KEYS", option_text, FIELD(style.keys),
	  "break down by these: comm, pid, tid, dso, symbol, srcline (default comm,dso,symbol)" },
	{ 'E', "entries", "N", option_unsigned, FIELD(style.most_rows), "only the first N rows" },
	{ 0, "stdio", NULL, option_flag, FIELD(is_stdio), "print text" },
	{ 0, "json", NULL, option_flag, FIELD(style.is_json), "print JSON" },
	{ 0 },
};

static const struct option top_options[] = {
	{ 'd', "delay", "SECONDS", option_seconds, FIELD(interval), "between tables (default 1)" },
	{ 0, "iterations", "N", option_unsigned, FIELD(iterations), "stop after this many" },
	{ 0, "tui", NULL, option_flag, FIELD(is_tui),
	  "open top's browser (the default on a terminal)" },
	{ 'e', "event", "EVENTS", option_texts, FIELD(record.recording.events), "what to sample" },
	{ 'F', "freq", "HZ", option_unsigned, FIELD(record.recording.sampler.frequency),
	  "samples a second" },
	{ 0 },
};

static const struct option_group record_groups[] = {
	{ "Host and guests", side_options },
	RECORD_OPTION_GROUPS(FIELD(record)),
	{ 0 },
};

static const struct option_group report_groups[] = {
	{ "Host and guests", side_options },
	{ "Table", table_options },
	{ "Input", input_options, FIELD(reading.input) },
	{ 0 },
};

static const struct option_group top_groups[] = {
	{ "Host and guests", side_options },
	{ "Table", table_options },
	{ NULL, top_options },
	{ "Target", target_options, FIELD(record.recording.target) },
	{ NULL, duration_options, FIELD(record.recording.target) },
	{ 0 },
};

static const struct settings defaults = { .style.keys = DEFAULT_KEYS };

static const struct command kvm = {
	.name = "kvm",
	.summary = "profile KVM guests from their host",
	.usage = "COMMAND [OPTIONS]",
};
REGISTER_COMMAND(kvm);

static const struct command record = {
	.name = "kvm record",
	.summary = "sample guests, the host, or both into a file",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear kvm record --guestkallsyms guest.kallsyms -p 1234 -- sleep 10",
	.syntax = { record_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.run = run_record,
};
REGISTER_COMMAND(record);

static const struct command report = {
	.name = "kvm report",
	.summary = "show where guests, the host, or both spent their time",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear kvm report --host --guest --guestkallsyms guest.kallsyms",
	.syntax = { report_groups, "-v --verbose " REFUSED_NAMING },
	.settings_size = sizeof(struct settings),
	.defaults = &defaults,
	.run = run_report,
};
REGISTER_COMMAND(report);

static const struct command top = {
	.name = "kvm top",
	.summary = "the same, live",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear kvm top --guestkallsyms guest.kallsyms -p 1234",
	.syntax = { top_groups, "-v --verbose " REFUSED_NAMING, .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.defaults = &defaults,
	.run = run_top,
};
REGISTER_COMMAND(top);
