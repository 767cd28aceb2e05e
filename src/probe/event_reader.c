#include "probe/event_reader.h"

#include <unistd.h>

#include "base/text.h"
#include "os/container.h"
#include "os/proc.h"
#include "probe/plan.h"

static const struct probe_kind {
	const char *prefix, *form;
	bool has_path, is_return, is_marker;
} kinds[] = {
	{ "uprobe:", "PATH:FUNCTION", true },
	{ "uretprobe:", "PATH:FUNCTION", true, true },
	{ "usdt:", "PATH:PROVIDER:NAME", true, false, true },
	{ "kprobe:", "FUNCTION" },
	{ "kretprobe:", "FUNCTION", false, true },
};

/* The event parser knows no target, so this goes around it. */
static const struct target *current_target;

void probe_events_look_into(const struct target *target)
{
	current_target = target;
}

/* The host's file of the same name is another one, and its probe would never fire. */
static struct error *find_owner(const char *path, int *pid)
{
	const struct target *target = current_target;
	if (!target || !path || (strchr(path, '/') && *path != '/'))
		return NULL;
	if (target->container) {
		struct found_container found = { 0 };
		TRY(container_find(target->container, &found));
		*pid = found.pid;
		free(found.name);
		return NULL;
	}
	const int_vector *ids = target->pids.count ? &target->pids : &target->tids;
	u64 mounts = ids->count ? proc_namespace(ids->items[0], "mnt") : 0;
	if (mounts && mounts != proc_namespace(getpid(), "mnt"))
		*pid = ids->items[0];
	return NULL;
}

/* Up to one of the marks; the "::" of a C++ name is none. */
static char *take_until(const char **at, const char *marks)
{
	const char *start = *at;
	while (text_starts_with(*at += strcspn(*at, marks), "::"))
		*at += 2;
	return text_copy_sized(start, *at - start);
}

static struct error *read_subject(const struct probe_kind *kind, const char **at, char **path,
				  struct probe_spec *spec)
{
	struct error *wrong_form = error_usage("expected %s%s", kind->prefix, kind->form);
	bool is_whole = true;
	char **fields[] = { kind->has_path ? path : NULL,
			    kind->is_marker ? &spec->provider : NULL };
	for (size_t i = 0; i < ARRAY_SIZE(fields) && is_whole; i++) {
		if (!fields[i])
			continue;
		*fields[i] = take_until(at, ":");
		is_whole = **fields[i] && **at == ':';
		*at += is_whole;
	}
	spec->function = take_until(at, ",{} \t\r\n:/+");
	if (is_whole && **at == '+') {
		++*at;
		AUTO_FREE char *offset = take_until(at, ",{} \t\r\n:/");
		is_whole = parse_unsigned(offset, &spec->offset) && !kind->is_return &&
			   !kind->is_marker;
	}
	if (!is_whole || !*spec->function)
		return wrong_form;
	error_destroy(wrong_form);
	return NULL;
}

static struct error *add_events(const struct probe_kind *kind, const char **at, event_list *events)
{
	AUTO_FREE char *path = NULL;
	CLEANUP(probe_spec_deinit) struct probe_spec spec = { .is_return = kind->is_return };
	TRY(read_subject(kind, at, &path, &spec));
	AUTO_BINARY struct binary binary = { 0 };
	int pid = 0;
	TRY(find_owner(path, &pid));
	TRY(binary_open(&binary, &(struct binary_options){ path, pid }));
	CLEANUP(probe_lines_deinit) probe_lines lines = { 0 };
	TRY(probe_plan(&binary, &spec, &(struct search_options){ .no_inlines = true }, &lines));
	bool is_glob =
		strpbrk(spec.function, "*?[") || (spec.provider && strpbrk(spec.provider, "*?["));
	for (size_t i = 0, length; i < lines.count; i += length) {
		const struct probe_line *line = &lines.items[i];
		length = probe_event_length(&lines, line);
		if (length > 1 && !dynamic_probes_can_share_events())
			length = 1;
		TRY(probe_event_add(line, length, events));
		if (!is_glob)
			continue;
		free(vector_last(events)->name);
		vector_last(events)->name = text_format(
			"%s%s%s%s%s%.*s", kind->prefix, path ? path : "", path ? ":" : "",
			kind->is_marker ? line->group + strlen("sdt_") : "",
			kind->is_marker ? ":" : "",
			(int)(strlen(line->name) - (kind->is_return ? strlen("__return") : 0)),
			line->name);
	}
	return NULL;
}

struct error *read_probe_event(const char **text, event_list *events)
{
	for (const struct probe_kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (!text_starts_with(*text, kind->prefix))
			continue;
		*text += strlen(kind->prefix);
		return add_events(kind, text, events);
	}
	return NULL;
}
