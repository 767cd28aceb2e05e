/* The page and its routes over HTTP, for whoever has the token. One thread gives all answers. */
#pragma once

#include "view/web/routes.h"

struct served_file {
	char *name;
	u64 size;
	s64 modified; /* seconds since 1970 */
};

typedef VECTOR(struct served_file) served_file_vector;

/* What is served. Both are called on the server's thread. */
struct catalogue {
	/* NULL unless there are files to choose from. The caller frees the names. */
	struct error *(*list)(struct catalogue *catalogue, served_file_vector *files);
	/* The names are a client's, or NULL. What it gives lasts until the next call. */
	struct error *(*open)(struct catalogue *catalogue, const char *file, const char *before,
			      struct browsed **browsed);
};

struct server;

/* Binds `address`: HOST, PORT or HOST:PORT. NULL is a free port of 127.0.0.1. */
MUST_USE struct error *server_create(const char *address, struct server **server);
MUST_USE struct error *server_start(struct server *server, struct catalogue *catalogue);
/* With the token. */
const char *server_url(const struct server *server);
/* Whether other machines can reach it. */
bool server_is_exposed(const struct server *server);
/* Waits for the answer in progress. */
void server_destroy(struct server *server);
