#include "cmd/export.h"
#include "view/folded.h"

static struct error *export_folded(const struct export_settings *settings, struct profile *profile,
				   struct output *out)
{
	CLEANUP(tally_deinit) struct tally tally;
	tally_init(&tally);
	TRY(reading_run(&settings->reading, profile, &tally.sink));
	folded_write(out, profile, &tally, reading_choose_event(profile, &tally),
		     settings->marks ? &folded_marked_names : &folded_names,
		     settings->counts_samples);
	return NULL;
}

static const struct export_format folded_format = { .name = "folded", .run = export_folded };
REGISTER_EXPORT_FORMAT(folded_format);
