#include "object/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/library.h"
#include "base/text.h"
#include "base/threads.h"

#define CLIENT_FUNCTIONS(F)           \
	F(debuginfod_begin)           \
	F(debuginfod_end)             \
	F(debuginfod_find_debuginfo)  \
	F(debuginfod_find_executable) \
	F(debuginfod_set_progressfn)
DEFINE_OPTIONAL_LIBRARY(client, "libdebuginfod.so.1", "libdebuginfod1", CLIENT_FUNCTIONS);

#define USUAL_PATIENCE (3 * NS_PER_SECOND)
#define PROGRESS_INTERVAL (100 * NS_PER_MS)

struct download {
	const char *name;
	u64 patience;
	bool is_hurried; /* the patience is for the whole file, not for each byte */
	u64 waiting_since, shown_at;
	long received;
	bool timed_out;
};

/* One download at a time, so that one line shows it and one timeout ends all waiting. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct download download;
static bool has_given_up;
static void (*show_progress)(const char *text);

void debuginfod_on_progress(void (*show)(const char *text))
{
	show_progress = show;
}

static int follow_progress(debuginfod_client *session, long received, long size)
{
	u64 now = clock_now();
	if (received != download.received && !download.is_hurried)
		download.waiting_since = now;
	download.received = received;
	if (show_progress && now - download.shown_at > PROGRESS_INTERVAL) {
		AUTO_FREE char *total =
			size > 0 ? text_format(" of %.1f", (double)size / MIB) : text_copy("");
		AUTO_FREE char *line = text_format("downloading symbols for %s: %.1f%s MiB",
						   download.name, (double)received / MIB, total);
		show_progress(line);
		download.shown_at = now;
	}
	download.timed_out = now - download.waiting_since > download.patience;
	return download.timed_out;
}

static u64 patience(void)
{
	const char *chosen = getenv("DEBUGINFOD_TIMEOUT");
	u64 nanoseconds;
	if (chosen && parse_duration(chosen, NS_PER_SECOND, &nanoseconds) && nanoseconds)
		return nanoseconds;
	return USUAL_PATIENCE;
}

static void give_up(const struct build_id *id, int code)
{
	char text[BUILD_ID_TEXT_SIZE];
	has_given_up = true;
	warning("debuginfod: %s for %s; no more files are asked for. "
		"To fetch it for next time: debuginfod-find debuginfo %s",
		download.timed_out || code == ETIME ? "timed out waiting" : strerror(code),
		download.name, build_id_text(id, text));
}

static char *fetch(const struct build_id *id, enum download_kind kind)
{
	debuginfod_client *session = client.debuginfod_begin();
	if (!session)
		return NULL;
	client.debuginfod_set_progressfn(session, follow_progress);
	char *path = NULL;
	int fd = kind == DOWNLOAD_BINARY ?
			 client.debuginfod_find_executable(session, id->bytes, id->size, &path) :
			 client.debuginfod_find_debuginfo(session, id->bytes, id->size, &path);
	client.debuginfod_end(session);
	if (show_progress)
		show_progress("");
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (download.timed_out || fd == -ETIME || fd == -ECONNREFUSED || fd == -EHOSTUNREACH)
		give_up(id, -fd);
	return NULL;
}

char *debuginfod_fetch(const struct build_id *id, enum download_kind kind, const char *name,
		       bool is_hurried)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!servers || !servers[strspn(servers, " ")] || !id->size)
		return NULL;
	HOLD_LOCK(&lock);
	if (has_given_up)
		return NULL;
	struct error *error = client_load();
	if (error) {
		warning("DEBUGINFOD_URLS is ignored: %s", error->message);
		error_destroy(error);
		has_given_up = true;
		return NULL;
	}
	download = (struct download){ .name = path_base(name),
				      .patience = patience(),
				      .is_hurried = is_hurried,
				      .waiting_since = clock_now() };
	return fetch(id, kind);
}
