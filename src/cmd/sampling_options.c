#include <unistd.h>

#include "base/text.h"
#include "cmd/event_options.h"
#include "cmd/recording.h"

#define FIELD(name) offsetof(struct recording_options, name)

static struct error *parse_positive(void *field, const char *text, bool negated)
{
	if (!parse_unsigned(text, field) || !*(u64 *)field || *(u64 *)field > INT64_MAX)
		return error_usage("'%s' is not a whole number above 0", text);
	return NULL;
}

static struct error *parse_frequency(void *field, const char *text, bool negated)
{
	if (!text_equal(text, "max"))
		return parse_positive(field, text, negated);
	*(u64 *)field = HIGHEST_FREQUENCY;
	return NULL;
}

struct error *option_call_graph(void *field, const char *text, bool negated)
{
	return sampler_parse_call_graph(text, field);
}

static struct error *turn_stacks_on(void *field, const char *text, bool negated)
{
	enum call_graph *mode = field;
	if (*mode == CALL_GRAPH_DEFAULT)
		*mode = CALL_GRAPH_DWARF;
	return NULL;
}

struct error *option_ring_size(void *field, const char *text, bool negated)
{
	u64 *size = field;
	if (parse_unsigned(text, size) && *size <= UINT32_MAX)
		*size *= sysconf(_SC_PAGESIZE);
	else if (!parse_size(text, size))
		*size = 0;
	return *size ? NULL :
		       error_usage("'%s' is not a number of pages, or a size such as 8M", text);
}

const struct option sampling_options[] = {
	{ 'e', "event", "EVENTS", option_texts, FIELD(events),
	  "what to sample; cycles, or cpu-clock where there are no counters" },
	{ 0, "filter", "FILTER", option_event_filter, FIELD(events),
	  "take the tracepoints of the last -e only when this holds" },
	{ 'F', "freq", "HZ", parse_frequency, FIELD(sampler.frequency),
	  "samples a second, or max; 999, and 99 for whole CPUs" },
	{ 'c', "count", "N", parse_positive, FIELD(sampler.period),
	  "sample every Nth event instead" },
	{ 'g', NULL, NULL, turn_stacks_on, FIELD(sampler.call_graph),
	  "stacks for tracepoints and probes too; other events have them anyway" },
	{ 0, "call-graph", "MODE", option_call_graph, FIELD(sampler),
	  "dwarf[,SIZE] (the default: no frame pointers needed), fp, lbr or none" },
	{ 0, "wall", NULL, option_flag, FIELD(waiting.is_wall),
	  "elapsed time: running, blocked and waiting for a CPU, in one profile" },
	{ 0, "off-cpu", NULL, option_flag, FIELD(waiting.is_off_cpu),
	  "add the time off the CPU as a second event, offcpu-time" },
	{ 'm', "mmap-pages", "SIZE", option_ring_size, FIELD(sampler.ring_size),
	  "each CPU's ring, in pages or as 8M" },
	{ 'D', "delay", "MS", option_milliseconds, FIELD(sampler.delay),
	  "begin sampling this long after the start" },
	{ 0, "no-runtime-env", NULL, option_flag, FIELD(no_runtime_env),
	  "do not ask Node and Python, by their environment, to name their code" },
	{ 'q', "quiet", NULL, option_flag, FIELD(quiet), "print no progress and no verdict" },
	{ 0 },
};
