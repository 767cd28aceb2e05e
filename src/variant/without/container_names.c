/* No engine is asked, so a recording labels containers with their short ids. */
#include "os/container.h"
#include "variant/left_out.h"
#include "variant/replace.h"

REPLACE(container_find);
struct error *replacement_container_find(const char *wanted, struct found_container *found)
{
	return error_hint(error_left_out("--container"), "-G takes the container's cgroup");
}

REPLACE(container_list_ask_engines);
void replacement_container_list_ask_engines(struct container_list *list, u64 patience)
{
}
