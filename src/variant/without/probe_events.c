#include "base/text.h"
#include "probe/event_reader.h"
#include "variant/left_out.h"
#include "variant/replace.h"

REPLACE(read_probe_event);
struct error *replacement_read_probe_event(const char **text, event_list *events)
{
	static const char *const kinds[] = { "uprobe:", "uretprobe:", "usdt:", "kprobe:",
					     "kretprobe:" };
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_starts_with(*text, kinds[i])) {
			*text += strlen(kinds[i]);
			return error_left_out("making a probe from an event's name");
		}
	return NULL;
}
