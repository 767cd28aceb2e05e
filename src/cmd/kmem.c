#include <unistd.h>

#include "cmd/console.h"
#include "cmd/reading.h"
#include "cmd/record_preset.h"
#include "os/tracefs.h"
#include "view/kmem_report.h"

/* Allocations come in bursts, and with whole copies of the stack those would overflow a ring. */
#define USUAL_STACK_COPY (16 * KIB)

struct allocators {
	bool are_chosen[ALLOCATOR_COUNT];
};

struct record_allocators {
	struct record_settings record;
	struct allocators allocators;
};

struct settings {
	struct reading_options reading;
	struct allocators allocators;
	struct kmem_style style;
};

static struct error *add_events(void *context, event_list *events)
{
	static const struct {
		const char *name;
		enum allocator allocator;
		bool is_free, is_optional;
	} tracepoints[] = {
		{ "kmem:kmalloc", SLAB_ALLOCATOR },
		{ "kmem:kmem_cache_alloc", SLAB_ALLOCATOR },
		/* Before Linux 6.1. */
		{ "kmem:kmalloc_node", SLAB_ALLOCATOR, .is_optional = true },
		{ "kmem:kmem_cache_alloc_node", SLAB_ALLOCATOR, .is_optional = true },
		{ "kmem:kfree", SLAB_ALLOCATOR, true },
		{ "kmem:kmem_cache_free", SLAB_ALLOCATOR, true },
		{ "kmem:mm_page_alloc", PAGE_ALLOCATOR },
		{ "kmem:mm_page_free", PAGE_ALLOCATOR, true },
	};
	const struct record_allocators *settings = context;
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		if (!settings->allocators.are_chosen[tracepoints[i].allocator])
			continue;
		struct error *error = tracepoint_add(tracepoints[i].name, events);
		if (error && tracepoints[i].is_optional) {
			error_destroy(error);
			continue;
		}
		TRY(error);
		/* A page's tracepoint does not say who called. */
		if (tracepoints[i].is_free)
			vector_last(events)->call_graph = text_copy("none");
		else if (tracepoints[i].allocator == PAGE_ALLOCATOR &&
			 !settings->record.recording.sampler.call_graph)
			vector_last(events)->call_graph = text_copy("fp");
	}
	return NULL;
}

static struct error *run_record(struct invocation *call)
{
	struct record_allocators *settings = call->settings;
	bool *chosen = settings->allocators.are_chosen;
	chosen[SLAB_ALLOCATOR] |= !chosen[PAGE_ALLOCATOR];
	struct sampler_options *sampler = &settings->record.recording.sampler;
	sampler->stack_copy = sampler->stack_copy ? sampler->stack_copy : USUAL_STACK_COPY;
	settings->record.recording.add_events = add_events;
	settings->record.recording.add_events_context = settings;
	return record_preset_run(
		&(struct record_preset){ "kmem record", .defaults_to_machine = true },
		&settings->record, call);
}

static const char *const allocator_names[ALLOCATOR_COUNT] = { "slab", "page" };

/* Without a choice, whatever was recorded. */
static struct error *settle_allocators(bool *chosen, struct allocations *allocations,
				       const struct profile *profile)
{
	bool has_choice = chosen[SLAB_ALLOCATOR] || chosen[PAGE_ALLOCATOR];
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
		bool is_there = allocations_were_recorded(allocations, profile, i);
		if (chosen[i] && !is_there)
			return error_hint(error_new("the recording has no %s allocations",
						    allocator_names[i]),
					  "make one with: sear kmem record --%s -- COMMAND",
					  allocator_names[i]);
		chosen[i] |= is_there && !has_choice;
	}
	if (chosen[SLAB_ALLOCATOR] || chosen[PAGE_ALLOCATOR])
		return NULL;
	return error_hint(error_new("the recording has no kernel allocations"),
			  "make one with: sear kmem record -- COMMAND");
}

static struct error *run_stat(struct invocation *call)
{
	struct settings *settings = call->settings;
	struct kmem_style *style = &settings->style;
	bool *chosen = settings->allocators.are_chosen;
	TRY(kmem_style_check(style));
	style->by_caller |= style->by_stack;
	style->page_size = style->page_size ? style->page_size : (u64)sysconf(_SC_PAGESIZE);
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(allocations_deinit) struct allocations allocations;
	allocations_init(&allocations);
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
		allocations.logs[i].totals_addresses = style->by_address;
	allocations.sink.ignores_stacks =
		!style->by_stack && (!(style->by_caller || style->by_address) ||
				     (chosen[SLAB_ALLOCATOR] && !chosen[PAGE_ALLOCATOR]));
	settings->reading.input.only_fields =
		!style->by_stack && !filter_tests_code(&settings->reading.filter);
	TRY(reading_run(&settings->reading, &profile, &allocations.sink));
	TRY(settle_allocators(chosen, &allocations, &profile));
	if (profile.lost)
		console_say("%" PRIu64
			    " events were lost while recording, so the totals are too low",
			    profile.lost);
	console_start_pager(call->out);
	if (style->is_json)
		output_format(call->out, "{\"lost\": %" PRIu64, profile.lost);
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
		if (chosen[i] && style->is_json)
			output_format(call->out, ",\n\"%s\": ", allocator_names[i]);
		if (chosen[i])
			kmem_report_write(call->out, &allocations.logs[i], i, &profile, style);
	}
	output_text(call->out, style->is_json ? "}\n" : "");
	return NULL;
}

static const struct option allocator_options[] = {
	{ 0, "slab", NULL, option_flag, SLAB_ALLOCATOR * sizeof(bool),
	  "the slab allocator: kmalloc and the caches" },
	{ 0, "page", NULL, option_flag, PAGE_ALLOCATOR * sizeof(bool), "the page allocator" },
	{ 0 },
};

#define FIELD(name) offsetof(struct kmem_style, name)

static const struct option style_options[] = {
	{ 0, "caller", NULL, option_flag, FIELD(by_caller), "a row for each place that allocates" },
	{ 0, "stacks", NULL, option_flag, FIELD(by_stack),
	  "a row for each whole stack; record with -g" },
	{ 0, "alloc", NULL, option_flag, FIELD(by_address),
	  "a row for each address or page frame" },
	{ 0, "live", NULL, option_flag, FIELD(only_live), "rows count only what was not freed" },
	{ 's', "sort", "KEYS", option_text, FIELD(sort),
	  "bytes, requested, hit, live, pingpong, frag, order, migtype, gfp, ptr, page, callsite" },
	{ 'l', "line", "N", option_unsigned, FIELD(most_rows), "only the first N rows of a table" },
	{ 0, "raw-ip", NULL, option_flag, FIELD(has_raw_sites), "slab callers as addresses" },
	{ 0, "page-size", "SIZE", option_size, FIELD(page_size),
	  "of the recorded machine, if it differs from this one's" },
	{ 0, "json", NULL, option_flag, FIELD(is_json), "print JSON" },
	{ 0 },
};

static const struct option_group record_groups[] = {
	{ "Allocators", allocator_options, offsetof(struct record_allocators, allocators) },
	RECORD_OPTION_GROUPS(offsetof(struct record_allocators, record)),
	{ 0 },
};

static const struct option_group stat_groups[] = {
	{ "Options", allocator_options, offsetof(struct settings, allocators) },
	{ NULL, style_options, offsetof(struct settings, style) },
	READING_OPTION_GROUPS(offsetof(struct settings, reading)),
	{ 0 },
};

static const struct command kmem = {
	.name = "kmem",
	.summary = "show what allocates the kernel's memory",
	.usage = "COMMAND [OPTIONS]",
};
REGISTER_COMMAND(kmem);

static const struct command record = {
	.name = "kmem record",
	.summary = "record each allocation and free; by default those of the slab allocator",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear kmem record --slab --page -g -- ./program",
	.syntax = { record_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct record_allocators),
	.run = run_record,
};
REGISTER_COMMAND(record);

static const struct command stat_command = {
	.name = "kmem stat",
	.summary = "totals, fragmentation and callers",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear kmem stat --caller -s bytes -l 20\nsear kmem stat --page --live --stacks",
	.syntax = { stat_groups, "-v --verbose" },
	.settings_size = sizeof(struct settings),
	.run = run_stat,
};
REGISTER_COMMAND(stat_command);
