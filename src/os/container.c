#include "os/container.h"

#include <unistd.h>

#include "base/text.h"
#include "os/engine_api.h"
#include "os/proc.h"

#define PATIENCE (10 * NS_PER_SECOND)
#define MOST_CANDIDATES 20

typedef VECTOR(const struct container *) container_refs;

char *container_label(const struct container *container)
{
	return container->name ? text_copy(container->name) :
				 text_copy_sized(container->id.text, CONTAINER_SHORT_ID_LENGTH);
}

static bool is_running(const struct container *container)
{
	return container->pid || (container->state && (text_equal(container->state, "running") ||
						       text_equal(container->state, "paused")));
}

static struct error *list_candidates(struct error *error, const container_refs *candidates)
{
	for (size_t i = 0; i < MIN(candidates->count, MOST_CANDIDATES); i++) {
		const struct container *container = candidates->items[i];
		error = error_hint(error, "  %.*s%s%s", CONTAINER_SHORT_ID_LENGTH,
				   container->id.text, container->name ? "  " : "",
				   container->name ? container->name : "");
	}
	if (candidates->count > MOST_CANDIDATES)
		error = error_hint(error, "  and %zu more", candidates->count - MOST_CANDIDATES);
	return error;
}

static struct error *list_running(struct error *error, const struct container_list *list)
{
	AUTO_VECTOR container_refs running = { 0 };
	vector_each(container, &list->containers)
		if (is_running(container))
			vector_push(&running, container);
	error = error_hint(error, "%s",
			   running.count ? "these are running:" : "no running container was found");
	return list_candidates(error, &running);
}

static struct error *explain_unknown(const char *wanted, const struct container_list *list)
{
	struct error *error = error_new("no such container: %s", wanted);
	struct suggestion suggestion = { .typed = wanted };
	vector_each(container, &list->containers)
		if (container->name)
			suggestion_offer(&suggestion, container->name);
	if (suggestion.best)
		error = error_hint(error, "did you mean %s?", suggestion.best);
	vector_each(trouble, &list->troubles)
		error = error_hint(error, "%s", *trouble);
	if (!list->has_answer)
		error = error_hint(error, "names come from Docker or podman: give the container's "
					  "id instead, or set DOCKER_HOST=unix://SOCKET");
	return list_running(error, list);
}

static void collect_matches(const char *wanted, const struct container_list *list,
			    container_refs *matches)
{
	/* Kubernetes gives ids as containerd://ID, and `docker inspect` gives names as /NAME. */
	const char *scheme_end = strstr(wanted, "://");
	wanted = scheme_end ? scheme_end + 3 : wanted + (*wanted == '/');
	vector_each(container, &list->containers)
		if (container->name && text_equal(container->name, wanted))
			vector_push(matches, container);
	if (!matches->count)
		vector_each(container, &list->containers)
			if (*wanted && text_starts_with(container->id.text, wanted))
				vector_push(matches, container);
	size_t running = 0;
	for (size_t i = 0; i < matches->count; i++)
		if (is_running(matches->items[i]))
			matches->items[running++] = matches->items[i];
	if (running)
		matches->count = running;
}

/* The engine's pid is trusted only if it can mean the same here, and is not of sear's own mounts.
 */
static struct error *ask_for_pid(const struct container *container, const char *label, int *pid)
{
	AUTO_FREE char *resource = text_format("/containers/%s/json", container->id.text);
	struct engine_answer answer;
	TRY(engine_get(container->socket, resource, PATIENCE, &answer));
	*pid = (int)json_integer_value(
		json_object_get(json_object_get(answer.body, "State"), "Pid"));
	json_decref(answer.body);
	u64 mounts = answer.is_visible && *pid > 0 ? proc_namespace(*pid, "mnt") : 0;
	if (mounts && mounts != proc_namespace(getpid(), "mnt"))
		return NULL;
	return error_hint(error_new("container %s runs, but sear cannot see its processes", label),
			  "run sear with sudo, on the machine where the container runs; if sear is "
			  "in a container itself, start that with --pid=host");
}

struct error *container_find(const char *wanted, struct found_container *found)
{
	*found = (struct found_container){ 0 };
	CLEANUP(container_list_deinit) struct container_list list = { 0 };
	container_list_ask_engines(&list, PATIENCE);
	container_list_scan_processes(&list);
	AUTO_VECTOR container_refs matches = { 0 };
	collect_matches(wanted, &list, &matches);
	if (!matches.count)
		return explain_unknown(wanted, &list);
	if (matches.count > 1)
		return list_candidates(
			error_hint(error_new("'%s' fits %zu containers", wanted, matches.count),
				   "give more of one's id:"),
			&matches);
	const struct container *container = matches.items[0];
	AUTO_FREE char *label = container_label(container);
	if (!is_running(container))
		return list_running(error_new("container %s is not running: it is %s", label,
					      container->state ? container->state : "stopped"),
				    &list);
	int pid = container->pid;
	if (!pid)
		TRY(ask_for_pid(container, label, &pid));
	*found = (struct found_container){ container->id, text_copy(label), pid,
					   container->pid != 0 };
	return NULL;
}
