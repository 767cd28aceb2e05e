#include "base/text.h"
#include "cmd/console.h"
#include "cmd/reading.h"
#include "cmd/record_preset.h"
#include "cmd/sample_table.h"
#include "os/event_parse.h"
#include "os/pmu.h"

#define DEFAULT_LEAST_LATENCY 30

struct record_accesses {
	struct record_settings record;
	u64 operations, least_latency;
};

struct settings {
	struct reading_options reading;
	struct sample_sheet_style style;
	bool keeps_each, is_stdio;
};

static bool has_alias(const struct pmu *pmu, const char *name)
{
	CLEANUP(pmu_alias_deinit) struct pmu_alias alias = { 0 };
	return pmu_alias_find(pmu, name, &alias);
}

static void list_pmu_events(const struct pmu *pmu, const struct record_accesses *settings,
			    text_vector *texts)
{
	u64 operations = settings->operations ? settings->operations : UINT64_MAX;
	if (text_equal(pmu->name, "ibs_op"))
		vector_push(texts, text_copy("ibs_op//"));
	if (operations & PERF_MEM_OP_LOAD && has_alias(pmu, "mem-loads")) {
		AUTO_FREE char *loads = text_format("%s/mem-loads,ldlat=%" PRIu64 "/", pmu->name,
						    settings->least_latency);
		/* Since Sapphire Rapids, Intel's latencies need this leader. */
		vector_push(texts,
			    has_alias(pmu, "mem-loads-aux") ?
				    text_format("{%s/mem-loads-aux/,%s}:P", pmu->name, loads) :
				    text_format("%sP", loads));
	}
	if (operations & PERF_MEM_OP_STORE && has_alias(pmu, "mem-stores"))
		vector_push(texts, text_format("%s/mem-stores/P", pmu->name));
}

static struct error *add_events(void *context, event_list *events)
{
	struct record_accesses *settings = context;
	struct recording_options *recording = &settings->record.recording;
	CLEANUP(pmus_deinit) pmu_list pmus = { 0 };
	CLEANUP(text_vector_deinit) text_vector texts = { 0 };
	if (!events->count)
		pmus_load(&pmus);
	vector_each(pmu, &pmus)
		list_pmu_events(pmu, settings, &texts);
	TRY(events_parse_all(&texts, events));
	recording->sampler.more_sample_type |= PERF_SAMPLE_ADDR;
	if (events->count) {
		recording->sampler.more_sample_type |= PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;
		return NULL;
	}
	if (settings->operations)
		return error_hint(error_new("this processor does not sample loads or stores"),
				  "without -t, sear records page faults instead");
	if (!recording->quiet)
		console_say(
			"this processor does not sample loads or stores: recording page faults");
	if (!recording->sampler.frequency && !recording->sampler.period)
		recording->sampler.period = 1;
	return events_parse("page-faults", events);
}

static struct error *run_record(struct invocation *call)
{
	struct record_accesses *settings = call->settings;
	struct recording_options *recording = &settings->record.recording;
	recording->add_events = add_events;
	recording->add_events_context = settings;
	if (!recording->sampler.call_graph)
		recording->sampler.call_graph = CALL_GRAPH_NONE;
	return record_preset_run(&(struct record_preset){ "mem record", .defaults_to_machine = true,
							  .names_variables = true },
				 &settings->record, call);
}

static struct error *check_events(const struct profile *profile, const struct settings *settings)
{
	bool has_addresses = false, has_hardware = false;
	vector_each(event, &profile->events) {
		if (!(event->attr.sample_type & PERF_SAMPLE_ADDR))
			continue;
		has_addresses = true;
		has_hardware |= event->attr.type != PERF_TYPE_SOFTWARE;
	}
	if (!has_addresses)
		return error_hint(error_new("the recording has no data addresses"),
				  "make one with: sear mem record -- COMMAND");
	if (!has_hardware && settings->style.operations)
		return error_new("the recording has page faults, which -t cannot tell apart");
	if (!has_hardware)
		console_say("these are page faults, not loads and stores: there is no level, "
			    "latency or TLB");
	return NULL;
}

static struct error *run_report(struct invocation *call)
{
	struct settings *settings = call->settings;
	CLEANUP(sample_table_deinit) struct sample_table table;
	TRY(sample_table_init(&table, &settings->style, &settings->reading.input.naming));
	table.samples.keeps_each = settings->keeps_each;
	TRY(reading_run(&settings->reading, &table.profile, &table.samples.sink));
	TRY(check_events(&table.profile, settings));
	if (table.profile.lost)
		console_say("%" PRIu64 " samples were lost while recording", table.profile.lost);
	console_start_pager(call->out);
	sample_sheets_write(call->out, &table.samples, &table.profile, &settings->style);
	return NULL;
}

static struct error *option_operations(void *field, const char *text, bool negated)
{
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(text, ',', &words);
	vector_each(word, &words) {
		if (!text_equal(*word, "load") && !text_equal(*word, "store"))
			return error_usage("'%s' is neither load nor store", *word);
		*(u64 *)field |= text_equal(*word, "load") ? PERF_MEM_OP_LOAD : PERF_MEM_OP_STORE;
	}
	return NULL;
}

static const struct option record_options[] = {
	{ 't', "type", "TYPES", option_operations, offsetof(struct record_accesses, operations),
	  "load, store, or both (the default)" },
	{ 0, "ldlat", "CYCLES", option_unsigned, offsetof(struct record_accesses, least_latency),
	  "only loads that take this long, on Intel (default 30)" },
	{ 0 },
};

#define RECORD_FIELD(name) offsetof(struct record_accesses, record.name)

static const struct option_group record_groups[] = {
	{ "Accesses", record_options },
	{ "Target", target_options, RECORD_FIELD(recording.target), "t" },
	{ NULL, duration_options, RECORD_FIELD(recording.target) },
	{ "Sampling", sampling_options, RECORD_FIELD(recording) },
	{ "In each sample", sample_detail_options, RECORD_FIELD(recording.sampler) },
	{ "Output", destination_options, RECORD_FIELD(destination) },
	{ 0 },
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option report_options[] = {
	{ 's', "sort", "KEYS", option_text, FIELD(style.keys),
	  "break down by these: mem, tlb, snoop, locked, type, symbol_daddr, dso_daddr, daddr, "
	  "dcacheline, page, phys_daddr, symbol, dso, srcline, comm, pid, tid" },
	{ 't', "type", "TYPES", option_operations, FIELD(style.operations), "only load or store" },
	{ 'p', "phys-data", NULL, option_flag, FIELD(style.has_physical_addresses),
	  "add physical addresses" },
	{ 'D', "dump-raw-samples", NULL, option_flag, FIELD(keeps_each), "a row for each sample" },
	{ 'U', "hide-unresolved", NULL, option_flag, FIELD(style.only_named),
	  "only functions that have a name" },
	{ 0, "entries", "N", option_unsigned, FIELD(style.most_rows), "only the first N rows" },
	{ 'x', "field-separator", "TEXT", option_text, FIELD(style.separator),
	  "put this between columns instead of aligning them" },
	{ 0, "stdio", NULL, option_flag, FIELD(is_stdio), "print text (the default)" },
	{ 0, "json", NULL, option_flag, FIELD(style.is_json), "print JSON" },
	{ 0 },
};

static const struct option_group report_groups[] = {
	{ "Options", report_options },
	READING_OPTION_GROUPS(FIELD(reading)),
	{ 0 },
};

static const struct command mem = {
	.name = "mem",
	.summary = "show which data a program touches, and from how far away",
	.usage = "COMMAND [OPTIONS]",
};
REGISTER_COMMAND(mem);

static const struct record_accesses record_defaults = { .least_latency = DEFAULT_LEAST_LATENCY };

static const struct command record = {
	.name = "mem record",
	.summary = "sample loads and stores, or page faults where the processor cannot",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear mem record -t load -- ./program",
	.syntax = { record_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct record_accesses),
	.defaults = &record_defaults,
	.run = run_record,
};
REGISTER_COMMAND(record);

static const struct command report = {
	.name = "mem report",
	.summary = "accesses by level, code and data",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear mem report --sort mem,tlb\nsear mem report --sort symbol_daddr,symbol",
	.syntax = { report_groups, "--data-page-size" },
	.settings_size = sizeof(struct settings),
	.run = run_report,
};
REGISTER_COMMAND(report);
