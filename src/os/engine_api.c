#include "os/engine_api.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"

#define LARGEST_ANSWER (64 * MIB)
#define READ_SIZE (64 * KIB)
#define SCHEME "unix://"

static const char *const host_variables[] = { "DOCKER_HOST", "CONTAINER_HOST" };

static const char *setting(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

bool engine_is_chosen(void)
{
	return setting(host_variables[0]) || setting(host_variables[1]);
}

static void add_once(text_vector *paths, const char *path)
{
	vector_each(known, paths)
		if (text_equal(*known, path))
			return;
	vector_push(paths, text_copy(path));
}

static void add_usual(text_vector *paths, const char *folder)
{
	static const char *const names[] = { "docker.sock", "podman/podman.sock" };
	for (size_t i = 0; folder && i < ARRAY_SIZE(names); i++) {
		AUTO_FREE char *path = text_format("%s/%s", folder, names[i]);
		AUTO_FREE char *real = realpath(path, NULL);
		if (real)
			add_once(paths, real);
	}
}

struct error *engine_sockets(text_vector *paths)
{
	struct error *error = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(host_variables); i++) {
		const char *host = setting(host_variables[i]);
		if (host && text_starts_with(host, SCHEME))
			add_once(paths, host + strlen(SCHEME));
		else if (host && !error)
			error = error_new("%s is %s, but only a " SCHEME
					  " socket is of this machine",
					  host_variables[i], host);
	}
	if (engine_is_chosen())
		return error;
	add_usual(paths, "/run");
	add_usual(paths, "/var/run");
	add_usual(paths, setting("XDG_RUNTIME_DIR"));
	/* sudo drops that variable, and a rootless engine is still the user's. */
	u64 uid;
	if (!setting("SUDO_UID") || !parse_unsigned(setting("SUDO_UID"), &uid))
		uid = getuid();
	AUTO_FREE char *folder = text_format("/run/user/%" PRIu64, uid);
	add_usual(paths, folder);
	return NULL;
}

static int connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	if (strlen(path) >= sizeof address.sun_path) {
		errno = ENAMETOOLONG;
		return -1;
	}
	memcpy(address.sun_path, path, strlen(path));
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
		return -1;
	return file_take(&fd);
}

/* Until the engine closes the connection. Returns 0 or an errno. */
static int receive(int fd, u64 deadline, struct output *reply)
{
	for (u64 now; (now = clock_now()) < deadline;) {
		poll(&(struct pollfd){ fd, POLLIN }, 1, (int)((deadline - now) / NS_PER_MS) + 1);
		ssize_t count = read(fd, output_reserve(reply, READ_SIZE), READ_SIZE);
		if (count == 0)
			return 0;
		if (count < 0 && errno != EAGAIN && errno != EINTR)
			return errno;
		reply->size += MAX(count, 0);
		if (reply->size > LARGEST_ANSWER)
			return EMSGSIZE;
	}
	return ETIMEDOUT;
}

static bool join_chunks(const char *at, const char *end, struct output *body)
{
	for (;;) {
		char *after;
		u64 size = strtoull(at, &after, 16);
		const char *line_end = strstr(after, "\r\n");
		if (after == at || !line_end)
			return false;
		if (size == 0)
			return true;
		at = line_end + 2;
		if (size > LARGEST_ANSWER || size + 2 > (u64)(end - at))
			return false;
		output_bytes(body, at, size);
		at += size + 2;
	}
}

static struct error *parse_reply(struct output *reply, json_t **json)
{
	const char *text = output_contents(reply);
	const char *gap = strstr(text, "\r\n\r\n");
	if (!gap || !text_starts_with(text, "HTTP/1.") || !strchr(text, ' '))
		return error_new("its answer is not HTTP");
	AUTO_FREE char *head = text_copy_sized(text, gap - text);
	AUTO_OUTPUT struct output body = OUTPUT_IN_MEMORY;
	const char *end = text + reply->size;
	if (!strcasestr(head, "\r\ntransfer-encoding: chunked"))
		output_bytes(&body, gap + 4, end - (gap + 4));
	else if (!join_chunks(gap + 4, end, &body))
		return error_new("its answer is cut short");
	long status = strtol(strchr(text, ' '), NULL, 10);
	if (status != 200)
		return error_new("it answers with HTTP status %ld", status);
	/* Otherwise a lack of memory would pass for a fault of the answer. */
	json_set_alloc_funcs(allocate, free);
	json_error_t fault;
	*json = json_loadb(output_contents(&body), body.size, JSON_ALLOW_NUL, &fault);
	return *json ? NULL : error_new("its answer is not JSON: %s", fault.text);
}

struct error *engine_get(const char *socket_path, const char *resource, u64 patience,
			 struct engine_answer *answer)
{
	*answer = (struct engine_answer){ 0 };
	AUTO_CLOSE int fd = connect_to(socket_path);
	if (fd < 0)
		return error_system(errno, "cannot connect to %s", socket_path);
	struct ucred peer = { 0 };
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
	answer->is_visible = peer.pid > 0;
	AUTO_FREE char *request = text_format(
		"GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", resource);
	AUTO_OUTPUT struct output reply = OUTPUT_IN_MEMORY;
	int code = send(fd, request, strlen(request), MSG_NOSIGNAL) < 0 ?
			   errno :
			   receive(fd, clock_now() + patience, &reply);
	if (code)
		return error_system(code, "no answer from %s", socket_path);
	return error_context(parse_reply(&reply, &answer->body), "cannot ask %s", socket_path);
}
