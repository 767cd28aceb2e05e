/* Calls on descriptors that have no path, with commands and flags that have names. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAMELESS_IOCTL 0x7e7e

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
	return access("/", F_OK);
}
