#include "view/web/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <strings.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"

#define MAX_PORT 65535

/* Splits "HOST:PORT" or "[HOST]:PORT". `port` is "" without one. */
static char *split_address(const char *address, const char **port)
{
	const char *close = *address == '[' ? strchr(address, ']') : NULL;
	const char *colon = strchrnul(close ? close : address, ':');
	*port = *colon ? colon + 1 : colon;
	return close && close + 1 == colon ? text_copy_sized(address + 1, close - address - 1) :
					     text_copy_sized(address, colon - address);
}

static bool is_number(const char *text)
{
	return !text[strspn(text, "0123456789")];
}

static int bind_socket(struct listener *listener, const struct addrinfo *place)
{
	int yes = 1;
	listener->fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener->fd < 0 ||
	    setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) < 0 ||
	    bind(listener->fd, place->ai_addr, place->ai_addrlen) < 0 ||
	    listen(listener->fd, SOMAXCONN) < 0)
		return errno;
	return 0;
}

static struct error *describe(struct listener *listener)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof bound;
	char host[NI_MAXHOST], port[NI_MAXSERV];
	struct utsname machine;
	if (getsockname(listener->fd, (struct sockaddr *)&bound, &size) < 0 ||
	    uname(&machine) < 0 ||
	    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
			NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return error_system(errno, "cannot tell where the server listens");
	listener->is_loopback = text_starts_with(host, "127.") || text_equal(host, "::1");
	const char *shown =
		text_equal(host, "0.0.0.0") || text_equal(host, "::") ? machine.nodename : host;
	listener->origin =
		text_format(strchr(shown, ':') ? "http://[%s]:%s" : "http://%s:%s", shown, port);
	return NULL;
}

struct error *listener_open(struct listener *listener, const char *address)
{
	const char *port = address ? address : "";
	*listener = (struct listener){ .fd = -1 };
	AUTO_FREE char *host = is_number(port) ? text_copy("") : split_address(port, &port);
	listener->host = text_copy(*host ? host : "127.0.0.1");
	u64 number = 0;
	if (*port && (!is_number(port) || !parse_unsigned(port, &number) || number > MAX_PORT))
		return error_usage("--listen takes PORT, HOST or HOST:PORT, not '%s'", address);
	struct addrinfo wanted = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
	int status = getaddrinfo(listener->host, *port ? port : "0", &wanted, &found);
	if (status)
		return error_new("cannot listen on %s: %s", listener->host, gai_strerror(status));
	int failure = bind_socket(listener, found);
	freeaddrinfo(found);
	if (failure)
		return error_hint(error_system(failure, "cannot listen on port %" PRIu64 " of %s",
					       number, listener->host),
				  "without --listen, sear takes a free port of 127.0.0.1");
	return describe(listener);
}

void listener_close(struct listener *listener)
{
	if (listener->fd >= 0)
		close(listener->fd);
	free(listener->host);
	free(listener->origin);
}

bool listener_accepts_host(const struct listener *listener, const char *header)
{
	const char *port;
	AUTO_FREE char *host = split_address(header, &port);
	struct in6_addr number;
	struct utsname machine;
	return is_number(port) &&
	       (inet_pton(AF_INET, host, &number) == 1 || inet_pton(AF_INET6, host, &number) == 1 ||
		strcasecmp(host, "localhost") == 0 || strcasecmp(host, listener->host) == 0 ||
		(!listener->is_loopback && uname(&machine) == 0 &&
		 strcasecmp(host, machine.nodename) == 0));
}
