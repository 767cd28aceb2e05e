/* Calls on descriptors that have no path, with commands and flags that have names. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMELESS_IOCTL 0x7e7e
#define FCHMODAT2 452

int main(void)
{
	int waiting = 0;
	int connection = socket(AF_UNIX, SOCK_STREAM, 0);
	ioctl(connection, FIONREAD, &waiting);
	ioctl(connection, NAMELESS_IOCTL, 0);
	fcntl(connection, F_SETFL, fcntl(connection, F_GETFL) | O_NONBLOCK);
	send(connection, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	close(connection);
	close(epoll_create1(0));
	syscall(FCHMODAT2, AT_FDCWD, "/missing", 0600, AT_SYMLINK_NOFOLLOW);
	if (fork() == 0)
		_exit(0);
	wait(NULL);
	return access("/", F_OK);
}
