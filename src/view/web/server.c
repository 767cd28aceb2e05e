#include "view/web/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <signal.h>
#include <sys/random.h>

#include "base/library.h"
#include "base/text.h"
#include "view/json.h"
#include "view/web/listener.h"
#include "view/web/page.h"

#define TOKEN_LENGTH 32
/* A request's line and headers must fit, and a zoom can name thousands of frames. */
#define CONNECTION_MEMORY MIB
#define MAX_CONNECTIONS 64U
#define IDLE_SECONDS 120U

#define HTTP_FUNCTIONS(F)                  \
	F(MHD_start_daemon)                \
	F(MHD_stop_daemon)                 \
	F(MHD_lookup_connection_value)     \
	F(MHD_create_response_from_buffer) \
	F(MHD_add_response_header)         \
	F(MHD_queue_response)              \
	F(MHD_destroy_response)
DEFINE_LIBRARY(http, "libmicrohttpd.so.12", "libmicrohttpd12", HTTP_FUNCTIONS);

struct server {
	struct listener listener;
	char token[TOKEN_LENGTH + 1];
	char *url;
	struct catalogue *catalogue;
	struct MHD_Daemon *daemon;
};

struct reply {
	unsigned status;
	const char *type;
	struct output body;
};

static const char *get_argument(void *connection, const char *name)
{
	const char *text =
		http.MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
	return text && *text ? text : NULL;
}

static struct error *write_files(struct catalogue *catalogue, struct output *out)
{
	AUTO_VECTOR served_file_vector files = { 0 };
	if (catalogue->list)
		TRY(catalogue->list(catalogue, &files));
	output_char(out, '{');
	json_flag(out, "is_folder", catalogue->list);
	json_open(out, "files", '[');
	vector_each(file, &files) {
		json_open_item(out);
		json_text(out, "name", file->name);
		json_number(out, "size", file->size);
		json_number(out, "modified", MAX(file->modified, 0));
		output_char(out, '}');
		free(file->name);
	}
	output_text(out, "]}");
	return NULL;
}

static struct error *answer_route(struct catalogue *catalogue, const char *route,
				  const struct parameters *parameters, struct output *out)
{
	if (text_equal(route, "files"))
		return write_files(catalogue, out);
	struct browsed *browsed;
	TRY(catalogue->open(catalogue, parameter(parameters, "file"),
			    parameter(parameters, "before"), &browsed));
	return routes_answer(browsed, route, parameters, out);
}

static void refuse(struct reply *reply, unsigned status, struct error *error)
{
	reply->status = status;
	reply->body.size = 0;
	output_char(&reply->body, '{');
	json_text(&reply->body, "error", error->message);
	if (error->hint)
		json_text(&reply->body, "hint", error->hint);
	output_char(&reply->body, '}');
	error_destroy(error);
}

/* What follows "/TOKEN", or NULL. Its time does not tell how much of a token was right. */
static const char *after_token(const struct server *server, const char *path)
{
	if (strnlen(path, TOKEN_LENGTH + 1) <= TOKEN_LENGTH)
		return NULL;
	int difference = path[0] ^ '/';
	for (size_t i = 0; i < TOKEN_LENGTH; i++)
		difference |= path[i + 1] ^ server->token[i];
	return difference ? NULL : path + TOKEN_LENGTH + 1;
}

static void decide(const struct server *server, struct MHD_Connection *connection,
		   const char *method, const char *url, struct reply *reply)
{
	const char *host = http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
	const char *path = after_token(server, url);
	if (!host || !listener_accepts_host(&server->listener, host)) {
		refuse(reply, MHD_HTTP_FORBIDDEN,
		       error_new("the Host header does not name this server: use its address"));
	} else if (!path) {
		refuse(reply, MHD_HTTP_FORBIDDEN,
		       error_new("the token is missing or wrong: use the URL that sear printed"));
	} else if (!text_equal(method, "GET") && !text_equal(method, "HEAD")) {
		refuse(reply, MHD_HTTP_METHOD_NOT_ALLOWED, error_new("only GET is answered"));
	} else if (text_equal(path, "/") || !*path) {
		reply->type = "text/html; charset=utf-8";
		page_write(&reply->body, &(struct page_options){ 0 });
	} else if (!text_starts_with(path, "/api/")) {
		refuse(reply, MHD_HTTP_NOT_FOUND, error_new("there is no such page"));
	} else {
		struct error *error = answer_route(server->catalogue, path + strlen("/api/"),
						   &(struct parameters){ get_argument, connection },
						   &reply->body);
		/* 422 has had two names. */
		if (error)
			refuse(reply,
			       error->is_usage	     ? MHD_HTTP_BAD_REQUEST :
			       error->code == ENOENT ? MHD_HTTP_NOT_FOUND :
						       422,
			       error);
	}
}

static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	/* An answer from the first call, which comes with the headers, would end the connection. */
	if (text_equal(method, "GET") && (!*request || *upload_size)) {
		*request = server;
		*upload_size = 0;
		return MHD_YES;
	}
	struct reply reply = { MHD_HTTP_OK, "application/json", OUTPUT_IN_MEMORY };
	decide(server, connection, method, url, &reply);
	struct MHD_Response *response = http.MHD_create_response_from_buffer(
		reply.body.size, reply.body.data, MHD_RESPMEM_MUST_FREE);
	if (!response)
		memory_exhausted();
	const char *const headers[][2] = {
		{ "Content-Type", reply.type },		 { "Cache-Control", "no-store" },
		{ "X-Content-Type-Options", "nosniff" }, { "Referrer-Policy", "no-referrer" },
		{ "X-Frame-Options", "DENY" },		 { "Allow", "GET, HEAD" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		http.MHD_add_response_header(response, headers[i][0], headers[i][1]);
	enum MHD_Result result = http.MHD_queue_response(connection, reply.status, response);
	http.MHD_destroy_response(response);
	return result;
}

static struct error *make_token(struct server *server)
{
	u8 random[TOKEN_LENGTH];
	if (getrandom(random, sizeof random, 0) != sizeof random)
		return error_system(errno, "cannot make a token");
	for (size_t i = 0; i < TOKEN_LENGTH; i++)
		server->token[i] = "0123456789abcdef"[random[i] & 15];
	server->url = text_format("%s/%s/", server->listener.origin, server->token);
	return NULL;
}

struct error *server_create(const char *address, struct server **result)
{
	TRY(http_load());
	struct server *server = NEW(struct server);
	struct error *error = listener_open(&server->listener, address);
	if (!error)
		error = make_token(server);
	if (error)
		server_destroy(server);
	else
		*result = server;
	return error;
}

struct error *server_start(struct server *server, struct catalogue *catalogue)
{
	server->catalogue = catalogue;
	/* The server's thread inherits this mask. SIGBUS is how a mapped file says that it shrank.
	 */
	sigset_t blocked, before;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	server->daemon = http.MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle, server,
		MHD_OPTION_LISTEN_SOCKET, server->listener.fd, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		CONNECTION_MEMORY, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	int failure = errno;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!server->daemon)
		return error_system(failure, "cannot start the server");
	server->listener.fd = -1;
	return NULL;
}

const char *server_url(const struct server *server)
{
	return server->url;
}

bool server_is_exposed(const struct server *server)
{
	return !server->listener.is_loopback;
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	if (server->daemon)
		http.MHD_stop_daemon(server->daemon);
	listener_close(&server->listener);
	free(server->url);
	free(server);
}
