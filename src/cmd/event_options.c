#include "cmd/event_options.h"

#include "os/event_parse.h"

struct error *option_event_filter(void *field, const char *text, bool negated)
{
	return events_add_filter(field, text);
}

struct error *option_branch_filter(void *field, const char *text, bool negated)
{
	*(u64 *)field = 0;
	return negated ? NULL : branch_filter_parse(text ? text : "any", field);
}
