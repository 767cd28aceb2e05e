#include "cmd/reading.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/console.h"
#include "cmd/input_file.h"
#include "profile/verdict.h"

#define POOR_PERCENT 90

#define FIELD(name) offsetof(struct filter_options, name)

const struct option filter_options[] = {
	{ 'c', "comms", "NAMES", option_words, FIELD(comms), "only threads with these names" },
	{ 'd', "dsos", "NAMES", option_words, FIELD(dsos),
	  "only samples taken in these programs or libraries" },
	{ 'S', "symbols", "NAMES", option_words, FIELD(symbols),
	  "only samples taken in these functions" },
	{ 0, "time", "SPAN", option_text, FIELD(time),
	  "only this time: START,STOP in seconds, 0%-10%, or 10%/2 for the second tenth" },
	{ 0 },
};

const struct option scope_options[] = {
	{ 0, "pid", "PIDS", option_numbers, FIELD(pids), "only these processes" },
	{ 0, "tid", "TIDS", option_numbers, FIELD(tids), "only these threads" },
	{ 'C', "cpu", "CPUS", option_numbers, FIELD(cpus), "only these CPUs, such as 0,2-3" },
	{ 0, "container", "NAMES", option_words, FIELD(containers),
	  "only these containers, by name or id" },
	{ 0, "event", "NAME", option_text, FIELD(event), "only this event" },
	{ 0 },
};

static struct error *ignore_samples(struct sink *sink, struct profile *profile,
				    const struct sample *samples, size_t count)
{
	return NULL;
}

/* Shares of the recording's length are known only after a first reading. */
static struct error *find_span(const struct input_options *input, struct time_ranges *times)
{
	vector_each(path, &input->paths) {
		struct stat status;
		if (text_equal(*path, "-") ||
		    (stat(*path, &status) == 0 && S_ISFIFO(status.st_mode)))
			return error_hint(error_usage("--time in percent cannot read a pipe"),
					  "save it to a file first, or give the times in seconds");
	}
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	struct sink sink = { .samples = ignore_samples, .ignores_stacks = true };
	TRY(input_read(input, &profile, &sink));
	time_ranges_set_span(times, profile.first_time, profile.last_time);
	return NULL;
}

static void explain_emptiness(const struct filter_options *options, const struct profile *profile)
{
	u64 samples = 0;
	vector_each(totals, &profile->totals)
		samples += totals->samples;
	if (!samples)
		console_say("the recording has no samples");
	else if (options->time && profile->last_time)
		console_say("none of the %" PRIu64 " samples passes the filters; "
			    "their times run from %.6f to %.6f",
			    samples, (double)profile->first_time / NS_PER_SECOND,
			    (double)profile->last_time / NS_PER_SECOND);
	else
		console_say("none of the %" PRIu64 " samples passes the filters", samples);
}

struct error *reading_run_filter(const struct reading_options *options, struct profile *profile,
				 struct filter *filter)
{
	CLEANUP(text_vector_deinit) text_vector paths = { 0 };
	TRY(input_list(&options->input, &paths));
	struct input_options input = options->input;
	input.paths = paths;
	if (filter->times.are_shares)
		TRY(find_span(&input, &filter->times));
	TRY(input_read(&input, profile, &filter->sink));
	TRY(filter_check_event(filter, profile));
	if (!filter->passed && !filter->sink.is_done)
		explain_emptiness(&options->filter, profile);
	return NULL;
}

struct error *reading_run(const struct reading_options *options, struct profile *profile,
			  struct sink *sink)
{
	CLEANUP(filter_deinit) struct filter filter;
	TRY(filter_init(&filter, &options->filter, sink));
	return reading_run_filter(options, profile, &filter);
}

u32 reading_choose_event(const struct profile *profile, const struct tally *tally)
{
	AUTO_VECTOR u32_vector sampled = { 0 };
	for (size_t i = 0; i < tally->events.count; i++)
		if (tally->events.items[i].samples)
			vector_push(&sampled, i);
	if (sampled.count > 1)
		console_say("showing %s, the first of %zu events; --event %s chooses the next",
			    profile->events.items[sampled.items[0]].name, sampled.count,
			    profile->events.items[sampled.items[1]].name);
	return sampled.count ? sampled.items[0] : 0;
}

void reading_print_gaps(const struct profile *profile)
{
	CLEANUP(verdict_deinit) struct verdict verdict;
	verdict_init(&verdict, profile);
	bool is_cut = verdict.has_stacks &&
		      percent_of(verdict.whole_stacks, verdict.samples) < POOR_PERCENT;
	bool is_unnamed = percent_of(verdict.named_frames, verdict.frames) < POOR_PERCENT;
	/* sear's own recording ended with the verdict, and these two gaps show in every view. */
	bool is_news = profile->origin != ORIGIN_SEAR && (is_cut || is_unnamed);
	/* Text need not mark its cut stacks, so finding none proves nothing. */
	if (profile->origin == ORIGIN_SCRIPT || profile->origin == ORIGIN_FOLDED)
		verdict.has_stacks &= verdict.whole_stacks < verdict.samples;
	AUTO_OUTPUT struct output notes = output_to(STDERR_FILENO, "standard error");
	if (verdict.samples && (verdict.lost || verdict.throttles || is_news))
		verdict_write(&verdict, "sear: ", &notes);
	error_destroy(output_flush(&notes));
}
