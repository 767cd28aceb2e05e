#include "cmd/inspect.h"

#include "view/header_text.h"
#include "view/record_dump.h"

#define FIELD(name) offsetof(struct inspect_options, name)

const struct option inspect_options[] = {
	{ 0, "header-only", NULL, option_flag, FIELD(header_only),
	  "print only where and how it was recorded" },
	{ 0, "stats", NULL, option_flag, FIELD(stats), "count the records of each type" },
	{ 'D', "dump-raw-trace", NULL, option_flag, FIELD(dump), "print every record" },
	{ 0 },
};

struct error *inspect_run(const struct inspect_options *options,
			  const struct reading_options *reading, struct output *out)
{
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(record_dump_deinit) struct record_dump dump;
	record_dump_init(&dump, out, options->dump && !options->header_only);
	TRY(reading_run(reading, &profile, &dump.sink));
	if (options->header_only)
		header_write(out, &profile, true);
	else
		record_dump_write_counts(&dump, &profile);
	return NULL;
}
