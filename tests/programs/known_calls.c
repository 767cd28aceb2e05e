/* Makes system calls that a test can count. With "fifo", it waits in an open of that file. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

static char path[64];

static void ignore(int number)
{
}

/* One buffer for every path, which is wiped at once. */
FRAME static void open_missing(int count)
{
	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof path, "/missing/%d", i);
		open(path, O_RDONLY);
		strcpy(path, "/wiped");
	}
}

FRAME static void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 120000000 }, NULL);
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		close(open(argv[1], O_RDONLY));
		return 0;
	}
	for (int i = 0; i < 1000; i++)
		syscall(SYS_getppid);
	open_missing(7);
	int file = open("made \"here\"", O_WRONLY | O_CREAT | O_CLOEXEC, 0640);
	dup2(file, 40);
	fsync(40);
	close(40);
	fsync(40);
	signal(SIGUSR1, ignore);
	kill(getpid(), SIGUSR1);
	(void)access("two\nlines", F_OK);
	memfd_create("a constant", 0);
	nap();
	return 3;
}
