#include "cmd/export.h"
#include "view/folded.h"
#include "view/stackcollapse.h"

static struct error *export_folded(const struct export_settings *settings, struct profile *profile,
				   struct output *out)
{
	if (settings->as_stackcollapse && settings->marks)
		return error_usage("--stackcollapse names frames its own way: leave out --mark");
	CLEANUP(tally_deinit) struct tally tally;
	tally_init(&tally);
	tally.sink.ignores_addresses = !settings->as_stackcollapse;
	TRY(reading_run(&settings->reading, profile, &tally.sink));
	u32 event = reading_choose_event(profile, &tally);
	if (settings->as_stackcollapse)
		stackcollapse_write(out, profile, &tally, event, settings->counts_samples);
	else
		folded_write(out, profile, &tally, event,
			     settings->marks ? &folded_marked_names : &folded_names,
			     settings->counts_samples);
	return NULL;
}

static const struct export_format folded_format = { .name = "folded", .run = export_folded };
REGISTER_EXPORT_FORMAT(folded_format);
