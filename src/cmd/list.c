#include <fnmatch.h>

#include "base/escape.h"
#include "base/text.h"
#include "cmd/command.h"
#include "cmd/console.h"
#include "count/derived.h"
#include "os/event_catalogue.h"
#include "probe/markers.h"

#define NAME_WIDTH 50

struct settings {
	bool is_json, hides_descriptions, shows_details;
};

static struct error *add_metrics(event_catalogue *catalogue)
{
	for (const struct metric *metric = metrics; metric->name; metric++) {
		char *formula = text_format("%s / %s", metric->numerator, metric->denominator);
		vector_push(catalogue,
			    (struct listed_event){ .name = text_copy(metric->name),
						   .encoding = formula,
						   .description = text_copy(metric->description) });
	}
	return NULL;
}

static const struct section {
	const char *word, *long_word; /* that ask for it */
	const char *label;
	catalogue_part *add;
} sections[] = {
	{ "hw", "hardware", "Hardware event", catalogue_add_hardware },
	{ "sw", "software", "Software event", catalogue_add_software },
	{ "sw", "software", "Tool event", catalogue_add_tools },
	{ "cache", "hwcache", "Hardware cache event", catalogue_add_caches },
	{ "pmu", "pmu", "Kernel PMU event", catalogue_add_pmu_aliases },
	{ "pmu", "vendor", "Vendor event", catalogue_add_vendor_events },
	{ "tracepoint", "tracepoints", "Tracepoint event", catalogue_add_tracepoints },
	{ "metric", "metrics", "Metric", add_metrics },
};

static const char forms[] =
	"  rNNN                                               [Raw hardware event descriptor]\n"
	"  PMU/TERM=VALUE[,TERM=VALUE...]/MODIFIERS           [Raw hardware event descriptor]\n"
	"  mem:ADDRESS[/LENGTH][:rwx]                         [Hardware breakpoint]\n"
	"  uprobe:PATH:FUNCTION OR uretprobe:PATH:FUNCTION    [Probe]\n"
	"  kprobe:FUNCTION OR kretprobe:FUNCTION              [Probe]\n"
	"  usdt:PATH:PROVIDER:NAME                            [SDT event; see 'sear list sdt']\n";

struct listing {
	const struct settings *settings;
	struct output *out;
	size_t count;
};

static void write_member(struct output *out, const char *key, const char *value)
{
	if (!value)
		return;
	output_format(out, ", \"%s\": ", key);
	output_json_string(out, value);
}

static void write_json(const struct listing *listing, const struct listed_event *event,
		       const char *label)
{
	struct output *out = listing->out;
	output_format(out, "%s\n{\"EventName\": ", listing->count ? "," : "[");
	output_json_string(out, event->name);
	write_member(out, "EventAlias", event->alias);
	write_member(out, "EventType", label);
	write_member(out, "Unit", event->pmu);
	write_member(out, "Encoding", event->encoding);
	write_member(out, "ScaleUnit", event->unit);
	write_member(out, "BriefDescription", event->description);
	output_char(out, '}');
}

static void write_note(struct output *out, const char *note)
{
	output_text(out, "       [");
	output_printable(out, note);
	output_text(out, "]\n");
}

static void write_text(const struct listing *listing, const struct listed_event *event,
		       const char *label)
{
	struct output *out = listing->out;
	AUTO_FREE char *names = event->alias ? text_format("%s OR %s", event->name, event->alias) :
					       text_copy(event->name);
	output_text(out, "  ");
	output_repeat(out, ' ', NAME_WIDTH - (s64)output_printable(out, names));
	output_format(out, " [%s]\n", label);
	if (event->description && !listing->settings->hides_descriptions)
		write_note(out, event->description);
	if (event->encoding && listing->settings->shows_details)
		write_note(out, event->encoding);
}

static bool matches(const struct listed_event *event, const char *glob)
{
	return fnmatch(glob, event->name, FNM_CASEFOLD) == 0 ||
	       (event->alias && fnmatch(glob, event->alias, FNM_CASEFOLD) == 0);
}

static struct error *list_section(struct listing *listing, const struct section *section,
				  const char *glob)
{
	CLEANUP(catalogue_deinit) event_catalogue catalogue = { 0 };
	TRY(section->add(&catalogue));
	vector_each(event, &catalogue) {
		if (!matches(event, glob))
			continue;
		(listing->settings->is_json ? write_json : write_text)(listing, event,
								       section->label);
		listing->count++;
	}
	return NULL;
}

/* A kind that cannot be read does not hide the others. */
static void list_every_section(struct listing *listing, const char *glob)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct error *error = error_context(list_section(listing, &sections[i], glob),
						    "%ss are left out", sections[i].label);
		if (error)
			console_say_error(error);
		error_destroy(error);
	}
}

static struct error *list_word(struct listing *listing, const char *word)
{
	size_t before = listing->count;
	bool is_kind = false;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (text_equal(word, sections[i].word) || text_equal(word, sections[i].long_word)) {
			is_kind = true;
			TRY(list_section(listing, &sections[i], "*"));
		}
	}
	if (is_kind) {
		if (listing->count == before)
			console_say("this machine has no '%s' events", word);
		return NULL;
	}
	AUTO_FREE char *glob = strpbrk(word, "*?[") ? text_copy(word) : text_format("*%s*", word);
	list_every_section(listing, glob);
	if (listing->count > before)
		return NULL;
	return error_hint(error_new("no event matches '%s'", word),
			  "the kinds are hw, sw, cache, pmu, tracepoint, sdt and metric");
}

/* Finding markers means opening files, so only "sdt" asks for them. Paths may follow it. */
static struct error *list_markers(struct listing *listing, char ***word)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	char **first = *word;
	while ((*word)[1] && strchr((*word)[1], '/'))
		TRY(markers_name_in(*++*word, &names));
	if (*word == first)
		markers_name_installed(&names);
	if (!names.count)
		console_say("found no USDT markers");
	vector_each(name, &names) {
		(listing->settings->is_json ? write_json : write_text)(
			listing, &(struct listed_event){ .name = *name }, "SDT event");
		listing->count++;
	}
	return NULL;
}

static struct error *run_list(struct invocation *call)
{
	struct listing listing = { call->settings, call->out };
	console_start_pager(call->out);
	struct error *error = NULL;
	for (char **word = call->words; *word; word++)
		error = error_first(error, text_equal(*word, "sdt") ?
						   list_markers(&listing, &word) :
						   list_word(&listing, *word));
	if (!call->word_count)
		list_every_section(&listing, "*");
	if (listing.settings->is_json)
		output_text(call->out, listing.count ? "\n]\n" : "[]\n");
	else if (!call->word_count)
		output_text(call->out, forms);
	return error;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'j', "json", NULL, option_flag, FIELD(is_json), "print a JSON array" },
	{ 0, "no-desc", NULL, option_flag, FIELD(hides_descriptions), "leave out descriptions" },
	{ 0, "details", NULL, option_flag, FIELD(shows_details),
	  "show the terms behind a PMU's event, and a metric's formula" },
	{ 0 },
};

static const struct command command = {
	.name = "list",
	.summary = "list the events of this machine",
	.usage = "[OPTIONS] [hw|sw|cache|pmu|tracepoint|sdt [PATH]...|metric|GLOB]...",
	.examples = "sear list\n"
		    "sear list sw\n"
		    "sear list 'sched:*'",
	.syntax.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
	.syntax.refused = "-d -v --long-desc --cputype --debug --deprecated --raw-dump",
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.run = run_list,
};
REGISTER_COMMAND(command);
