/* The formats that are written from a log of every sample. */
#include "cmd/export.h"
#include "format/export/writers.h"

enum needs { ANY_EVENTS, ONE_EVENT, ONE_EVENT_WITH_TIMES };

static u32 choose_event(const struct profile *profile, const struct sample_log *log)
{
	CLEANUP(tally_deinit) struct tally tally;
	tally_init(&tally);
	vector_each(sample, &log->samples)
		vector_at(&tally.events, sample->event)->samples++;
	return reading_choose_event(profile, &tally);
}

static struct error *export_with(export_writer *write, enum needs needs,
				 const struct export_settings *settings, struct profile *profile,
				 struct output *out)
{
	CLEANUP(sample_log_deinit) struct sample_log log;
	sample_log_init(&log, settings->counts_samples);
	TRY(reading_run(&settings->reading, profile, &log.sink));
	if (needs == ONE_EVENT_WITH_TIMES && log.samples.count && !profile->last_time)
		return error_hint(error_new("%s is a timeline, and this input has no times",
					    settings->format),
				  "--format speedscope and --format pprof need none");
	if (needs != ANY_EVENTS)
		log.event = choose_event(profile, &log);
	write(out, profile, &log);
	return NULL;
}

#define LOG_FORMAT(format, writer, needs, binary)                                         \
	static struct error *export_##format(const struct export_settings *settings,      \
					     struct profile *profile, struct output *out) \
	{                                                                                 \
		return export_with(writer, needs, settings, profile, out);                \
	}                                                                                 \
	static const struct export_format format##_format = { .name = #format,            \
							      .is_binary = (binary),      \
							      .run = export_##format };   \
	REGISTER_EXPORT_FORMAT(format##_format)

LOG_FORMAT(pprof, pprof_write, ANY_EVENTS, true);
LOG_FORMAT(speedscope, speedscope_write, ONE_EVENT, false);
LOG_FORMAT(firefox, firefox_write, ONE_EVENT, false);
LOG_FORMAT(chrome, chrome_write, ONE_EVENT_WITH_TIMES, false);
LOG_FORMAT(json, sample_json_write, ANY_EVENTS, false);
LOG_FORMAT(csv, sample_csv_write, ANY_EVENTS, false);
