/*
 * Stands for the programs that the docs name. It computes, allocates, writes, sleeps and waits for
 * a lock: for a moment or, with the argument "forever", until it is killed.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

struct request {
	const char *path;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_endless;

FRAME void parse_line(void)
{
	work_ms(2);
}

FRAME long handle(const struct request *request, long size)
{
	char *reply = calloc(size, 1);
	int fd = open(request->path, O_WRONLY);
	pthread_mutex_lock(&lock);
	parse_line();
	usleep(500);
	pthread_mutex_unlock(&lock);
	long written = write(fd, reply, size);
	close(fd);
	free(reply);
	return written;
}

static void *serve(void *unused)
{
	for (int i = 0; i < 20 || is_endless; i++) {
		free(strdup(handle(&(struct request){ "/dev/null" }, 8192) > 0 ? "ok" : ""));
		usleep(is_endless ? 30000 : 0);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	is_endless = argc > 1 && strcmp(argv[1], "forever") == 0;
	pthread_t other;
	pthread_create(&other, NULL, serve, NULL);
	serve(NULL);
	return pthread_join(other, NULL);
}
