/* The server's socket, and the names under which it may be asked. */
#pragma once

#include "base/error.h"

struct listener {
	int fd;
	char *host; /* as it was given */
	char *origin; /* "http://HOST:PORT" */
	bool is_loopback;
};

/* `address` is as for server_create(). It needs closing after an error too. */
MUST_USE struct error *listener_open(struct listener *listener, const char *address);
void listener_close(struct listener *listener);
/*
 * Whether a Host header names this machine. A stranger's page can point a name of its own at this
 * address, but not a numeric one. The port is not checked, because a tunnel changes it.
 */
bool listener_accepts_host(const struct listener *listener, const char *header);
