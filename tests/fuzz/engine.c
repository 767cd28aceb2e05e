/* The target for a container engine's reply. It comes over a socket pair: nothing is connected. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"
#include "os/container_list.h"

/* It has to fit in the socket's buffer. */
#define LONGEST_REPLY (64 * KIB)

static int asking_end = -1;

STAND_IN(socket);
int fake_connect(int fd, const struct sockaddr *address, socklen_t size) __asm__("__wrap_connect");

int fake_socket(int domain, int type, int protocol)
{
	return file_take(&asking_end);
}

int fake_connect(int fd, const struct sockaddr *address, socklen_t size)
{
	return 0;
}

static bool read_reply(struct bytes reply)
{
	int ends[2];
	fuzz_require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
		     !file_write_all(ends[1], reply.data, MIN(reply.size, LONGEST_REPLY)) &&
		     shutdown(ends[1], SHUT_WR) == 0);
	asking_end = ends[0];
	setenv("DOCKER_HOST", "unix:///dev/null", true);
	unsetenv("CONTAINER_HOST");
	CLEANUP(container_list_deinit) struct container_list list = { 0 };
	container_list_ask_engines(&list, 10 * NS_PER_SECOND);
	close(ends[1]);
	fuzz_require(list.has_answer || list.troubles.count);
	vector_each(container, &list.containers)
		fuzz_require(strlen(container->id.text) == CONTAINER_ID_LENGTH);
	return list.containers.count > 0;
}
FUZZ_TARGET(engine_reply, read_reply);
