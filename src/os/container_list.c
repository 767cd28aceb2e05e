#include "os/container_list.h"

#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "os/engine_api.h"
#include "os/proc.h"

/* Each new one is compared with all before it. */
#define MOST_LISTED 20000

struct container *container_list_get(const struct container_list *list,
				     const struct container_id *id)
{
	vector_each(container, &list->containers)
		if (text_equal(container->id.text, id->text))
			return container;
	return NULL;
}

struct container *container_list_add(struct container_list *list, const struct container_id *id)
{
	struct container *known = container_list_get(list, id);
	if (known)
		return known;
	vector_push(&list->containers, (struct container){ .id = *id });
	return vector_last(&list->containers);
}

static void keep_first(char **field, const char *value)
{
	if (!*field && value && *value)
		*field = text_copy(value);
}

/* Docker puts '/' before each name, and also lists links, as "/OTHER/ALIAS". */
static const char *own_name(const json_t *names)
{
	for (size_t i = 0; i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));
		if (name && *name && !strchr(name + 1, '/'))
			return name + (*name == '/');
	}
	return NULL;
}

static void add_listed(struct container_list *list, const json_t *items, const char *id_key,
		       const char *names_key, const char *socket)
{
	if (json_array_size(items) > MOST_LISTED) {
		vector_push(&list->troubles,
			    text_format("%s lists more than %d containers",
					socket ? socket : "podman's store", MOST_LISTED));
		return;
	}
	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);
		const char *text = json_string_value(json_object_get(item, id_key));
		struct container_id id;
		if (!text || !container_id_parse(text, &id))
			continue;
		struct container *container = container_list_add(list, &id);
		keep_first(&container->name, own_name(json_object_get(item, names_key)));
		keep_first(&container->state, json_string_value(json_object_get(item, "State")));
		keep_first(&container->socket, socket);
	}
}

static void note_trouble(struct container_list *list, struct error *error)
{
	if (!error)
		return;
	list->has_timed_out |= error->code == ETIMEDOUT;
	vector_push(&list->troubles,
		    text_format("%s%s", error->message,
				error->code == EACCES ? "; run sear with sudo" : ""));
	error_destroy(error);
}

/* podman has no daemon, and its socket is off unless someone starts it. Its store has the names. */
static void read_podman_store(struct container_list *list, const char *folder, const char *rest)
{
	static const char *const drivers[] = { "overlay", "btrfs", "zfs", "vfs" };
	for (size_t i = 0; folder && i < ARRAY_SIZE(drivers); i++) {
		AUTO_FREE char *path =
			text_format("%s%s/containers/storage/%s-containers/containers.json", folder,
				    rest, drivers[i]);
		AUTO_FREE char *text = file_text("%s", path);
		json_t *items = text ? json_loads(text, 0, NULL) : NULL;
		add_listed(list, items, "id", "names", NULL);
		json_decref(items);
	}
}

void container_list_ask_engines(struct container_list *list, u64 patience)
{
	CLEANUP(text_vector_deinit) text_vector sockets = { 0 };
	note_trouble(list, engine_sockets(&sockets));
	vector_each(socket, &sockets) {
		struct engine_answer answer;
		note_trouble(list,
			     engine_get(*socket, "/containers/json?all=1", patience, &answer));
		list->has_answer |= answer.body != NULL;
		add_listed(list, answer.body, "Id", "Names", *socket);
		json_decref(answer.body);
	}
	if (engine_is_chosen())
		return;
	read_podman_store(list, "/var/lib", "");
	if (getenv("XDG_DATA_HOME"))
		read_podman_store(list, getenv("XDG_DATA_HOME"), "");
	else
		read_podman_store(list, getenv("HOME"), "/.local/share");
}

void container_list_scan_processes(struct container_list *list)
{
	AUTO_VECTOR int_vector pids = { 0 };
	proc_list_processes(&pids);
	struct container_id id;
	vector_each(pid, &pids) {
		if (!container_id_of(*pid, &id) || !proc_process_is_alive(*pid))
			continue;
		struct container *container = container_list_add(list, &id);
		if (!container->pid)
			container->pid = *pid;
	}
}

void container_list_deinit(struct container_list *list)
{
	vector_each(container, &list->containers) {
		free(container->name);
		free(container->state);
		free(container->socket);
	}
	vector_deinit(&list->containers);
	text_vector_deinit(&list->troubles);
	*list = (struct container_list){ 0 };
}
