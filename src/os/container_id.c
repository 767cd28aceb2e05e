/*
 *   Docker       docker/ID                system.slice/docker-ID.scope
 *   podman       libpod_parent/libpod-ID  machine.slice/libpod-ID.scope/container
 *   containerd   kubepods/podUID/ID       cri-containerd-ID.scope, POD.slice:cri-containerd:ID
 *   CRI-O        kubepods/podUID/crio-ID  crio-ID.scope
 *
 * The monitor beside a container, libpod-conmon-ID.scope or crio-conmon-ID.scope, is not in it.
 */
#include "os/container_id.h"

#include "base/file.h"
#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define MONITOR "conmon-"

/* The first id at or after `from`, which points into `text`; NULL if there is none. */
static const char *next_id(const char *text, const char *from)
{
	for (size_t length; *(from += strcspn(from, HEX_DIGITS)); from += length) {
		length = strspn(from, HEX_DIGITS);
		if (length != CONTAINER_ID_LENGTH || from == text || !strchr("/-:", from[-1]) ||
		    !strchr("/.\n", from[length]))
			continue;
		if ((size_t)(from - text) < strlen(MONITOR) ||
		    !text_starts_with(from - strlen(MONITOR), MONITOR))
			return from;
	}
	return NULL;
}

static const char *find_id(const struct container_id *id, const char *text)
{
	const char *at = text;
	while ((at = next_id(text, at)) && !text_starts_with(at, id->text))
		at += CONTAINER_ID_LENGTH;
	return at;
}

bool container_id_parse(const char *text, struct container_id *id)
{
	if (strspn(text, HEX_DIGITS) != CONTAINER_ID_LENGTH || text[CONTAINER_ID_LENGTH])
		return false;
	memcpy(id->text, text, sizeof id->text);
	return true;
}

bool container_id_of(int pid, struct container_id *id)
{
	*id = (struct container_id){ 0 };
	AUTO_FREE char *lines = file_text("/proc/%d/cgroup", pid);
	for (const char *at = lines; at && (at = next_id(lines, at)); at += CONTAINER_ID_LENGTH)
		memcpy(id->text, at, CONTAINER_ID_LENGTH);
	return id->text[0];
}

bool container_id_holds(const struct container_id *id, int pid)
{
	AUTO_FREE char *lines = file_text("/proc/%d/cgroup", pid);
	return lines && find_id(id, lines);
}

bool container_id_cut_path(const struct container_id *id, char *path)
{
	const char *at = find_id(id, path);
	if (at)
		path[at - path + strcspn(at, "/")] = '\0';
	return at;
}
