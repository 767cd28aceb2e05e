/* Tracepoints are then printed as NAME=VALUE, like those whose format is damaged. */
#include "event/tracepoint_printer.h"
#include "variant/replace.h"

REPLACE(tracepoint_printer_create);
struct tracepoint_printer *replacement_tracepoint_printer_create(struct tracepoint *tracepoint)
{
	return allocate_zeroed(1, 1);
}

REPLACE(tracepoint_printer_destroy);
void replacement_tracepoint_printer_destroy(struct tracepoint_printer *printer)
{
	free(printer);
}

REPLACE(tracepoint_printer_write);
bool replacement_tracepoint_printer_write(struct tracepoint_printer *printer, struct bytes raw,
					  struct output *output)
{
	return false;
}

REPLACE(tracepoint_printer_parsed);
const struct tep_event *
replacement_tracepoint_printer_parsed(const struct tracepoint_printer *printer)
{
	return NULL;
}
