#include "analysis/known_tracepoints.h"

#include "base/text.h"

void known_tracepoints_deinit(struct known_tracepoints *known)
{
	trace_formats_deinit(&known->formats);
	vector_deinit(&known->by_event);
}

/* Modifiers and terms may follow the name. */
static bool is_called(const struct event *event, const char *name)
{
	return event->format && text_starts_with(event->name, name) &&
	       strchr(":/ ", event->name[strlen(name)]);
}

const struct known_event *known_event_of(struct known_tracepoints *known,
					 const struct profile *profile, u32 event)
{
	struct known_event *found = vector_at(&known->by_event, event);
	if (LIKELY(found->is_looked_up))
		return found;
	const struct known_tracepoint *row = known->table;
	while (row->name && !is_called(&profile->events.items[event], row->name))
		row++;
	*found = (struct known_event){ true, row->name ? row->role : NOT_KNOWN };
	for (size_t i = 0; i < MOST_KNOWN_FIELDS && row->fields[i]; i++)
		found->fields[i] = tracepoint_find(
			trace_formats_get(&known->formats, profile, event), row->fields[i]);
	return found;
}

bool known_tracepoints_have(struct known_tracepoints *known, const struct profile *profile,
			    int role)
{
	for (size_t i = 0; i < profile->events.count; i++)
		if (known_event_of(known, profile, i)->role == role)
			return true;
	return false;
}
