#include "view/header_text.h"

#include "base/escape.h"
#include "base/text.h"
#include "view/number_text.h"

void header_write(struct output *out, const struct profile *profile, bool is_read)
{
	output_text(out, "# ========\n");
	vector_each(fact, &profile->facts) {
		output_text(out, "# ");
		output_printable(out, fact->name);
		output_text(out, text_equal(fact->name, FACT_CAPTURED) ? "    : " : " : ");
		output_printable(out, fact->value);
		output_char(out, '\n');
	}
	vector_each(event, &profile->events) {
		output_text(out, "# event : name = ");
		output_printable(out, event->name);
		output_format(out,
			      ", type = %u, config = %#" PRIx64 ", %s = %" PRIu64
			      ", sample_type = %#" PRIx64 "\n",
			      event->attr.type, (u64)event->attr.config,
			      event->attr.freq ? "sample_freq" : "sample_period",
			      (u64)event->attr.sample_period, (u64)event->attr.sample_type);
	}
	if (is_read && profile->last_time) {
		output_text(out, "# time of first sample : ");
		output_seconds(out, profile->first_time, 0, false);
		output_text(out, "\n# time of last sample : ");
		output_seconds(out, profile->last_time, 0, false);
		output_format(out, "\n# sample duration : %10.3f ms\n",
			      (double)(profile->last_time - profile->first_time) / NS_PER_MS);
	}
	output_text(out, "# ========\n");
}
