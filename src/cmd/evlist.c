#include "base/escape.h"
#include "cmd/command.h"
#include "cmd/input_file.h"
#include "event/attr_text.h"
#include "event/tracepoint.h"

struct evlist_settings {
	struct input_options input;
	bool is_verbose, shows_frequency, shows_groups, shows_fields;
};

static void write_fields(const struct event *event, struct output *out)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT) {
		output_text(out, "(not a tracepoint)");
		return;
	}
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, event);
	size_t count = 0;
	vector_each(field, &tracepoint.fields) {
		if (field->is_common)
			continue;
		output_text(out, count++ ? "," : "trace_fields: ");
		output_printable(out, field->name);
	}
	if (!count)
		output_text(out, "(no trace field)");
}

static void write_event(const struct evlist_settings *settings, const struct event *event,
			struct output *out)
{
	output_printable(out, event->name);
	bool has_details = settings->is_verbose || settings->shows_frequency;
	if (has_details)
		output_text(out, ": ");
	if (settings->is_verbose)
		attr_write(&event->attr, out);
	else if (settings->shows_frequency)
		output_format(out, "%s=%" PRIu64,
			      event->attr.freq ? "sample_freq" : "sample_period",
			      (u64)event->attr.sample_period);
	if (settings->shows_fields) {
		output_text(out, has_details ? ", " : ": ");
		write_fields(event, out);
	}
	output_char(out, '\n');
}

static void write_groups(const event_list *events, struct output *out)
{
	vector_each(event, events) {
		bool has_next_member = event != vector_last(events) && event[1].is_group_member;
		if (has_next_member && !event->is_group_member) {
			output_printable(out, event->group_name ? event->group_name : "");
			output_char(out, '{');
		}
		output_printable(out, event->name);
		output_text(out, has_next_member ? "," : event->is_group_member ? "}\n" : "\n");
	}
}

static void write_events(const struct evlist_settings *settings, const event_list *events,
			 struct output *out)
{
	if (settings->shows_groups) {
		write_groups(events, out);
		return;
	}
	vector_each(event, events)
		write_event(settings, event, out);
}

/* Only text has to be read to its end to know its events. */
static struct error *ignore_samples(struct sink *sink, struct profile *profile,
				    const struct sample *samples, size_t count)
{
	sink->is_done = profile->origin == ORIGIN_SEAR;
	return NULL;
}

static struct error *list_events(const struct evlist_settings *settings, struct input_file *file,
				 struct output *out)
{
	if (file->kind == ORIGIN_PERF_DATA) {
		struct perf_header *header = &file->perf.header;
		for (size_t i = 0; i < header->events.count; i++)
			header->events.items[i].attr.size = header->attrs.items[i].size;
		write_events(settings, &header->events, out);
		return NULL;
	}
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	struct sink sink = { .samples = ignore_samples, .ignores_stacks = true };
	TRY(input_file_read(file, &settings->input.naming, &profile, &sink));
	write_events(settings, &profile.events, out);
	return NULL;
}

static struct error *run_evlist(struct invocation *call)
{
	const struct evlist_settings *settings = call->settings;
	if (settings->shows_groups &&
	    (settings->is_verbose || settings->shows_frequency || settings->shows_fields))
		return error_usage("--group cannot be combined with -v, -F or --trace-fields");
	CLEANUP(text_vector_deinit) text_vector paths = { 0 };
	TRY(input_list(&settings->input, &paths));
	vector_each(path, &paths) {
		if (paths.count > 1) {
			output_text(call->out, "# ");
			output_printable(call->out, *path);
			output_char(call->out, '\n');
		}
		struct input_file file;
		struct error *error = input_file_open(&file, *path);
		if (!error)
			error = list_events(settings, &file, call->out);
		TRY(error_first(error, input_file_close(&file)));
	}
	return NULL;
}

#define FIELD(name) offsetof(struct evlist_settings, name)

static const struct option options[] = {
	{ 'i', "input", "FILE", option_texts, FIELD(input.paths),
	  "a recording, a folder of them, or - for standard input" },
	{ 'v', "verbose", NULL, option_flag, FIELD(is_verbose),
	  "show each setting of the event that is not zero" },
	{ 'F', "freq", NULL, option_flag, FIELD(shows_frequency),
	  "show the sampling frequency or period" },
	{ 'g', "group", NULL, option_flag, FIELD(shows_groups), "show each group on one line" },
	{ 0, "trace-fields", NULL, option_flag, FIELD(shows_fields),
	  "show the fields of each tracepoint" },
	{ 'f', "force", NULL, option_flag, FIELD(input.force),
	  "accepted as in perf; sear reads files of any owner" },
	{ 0 },
};

static const struct command command = {
	.name = "evlist",
	.summary = "list the events of a recording",
	.usage = "[-i FILE] [-v | -F | -g]",
	.examples = "sear evlist\n"
		    "sear evlist -v -i perf.data",
	.syntax.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
	.settings_size = sizeof(struct evlist_settings),
	.run = run_evlist,
};
REGISTER_COMMAND(command);
