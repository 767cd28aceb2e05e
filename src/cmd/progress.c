#include "cmd/progress.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/amount.h"
#include "base/clock.h"
#include "base/file_stamp.h"
#include "base/text.h"
#include "base/threads.h"
#include "cmd/console.h"

#define PATIENCE NS_PER_SECOND
#define INTERVAL (200 * NS_PER_MS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ending = PTHREAD_COND_INITIALIZER;
static pthread_t painter;
static bool is_painting, has_ended;
static struct reading_place {
	const char *name; /* NULL between files, and after the last */
	int fd;
	size_t index, count;
} place;

static char *describe(u64 seconds)
{
	if (!place.name)
		return text_format("sear: putting the result together, %" PRIu64 " s", seconds);
	double share = percent_of(lseek(place.fd, 0, SEEK_CUR), file_stamp_of(place.fd).size);
	return text_format("sear: read %d%% in %" PRIu64 " s, at %s",
			   (int)((100.0 * (double)place.index + share) / (double)place.count),
			   seconds, place.name);
}

static void *paint(void *argument)
{
	const u64 start = clock_now();
	HOLD_LOCK(&lock);
	while (!has_ended) {
		u64 elapsed = clock_now() - start;
		if (elapsed >= PATIENCE) {
			AUTO_FREE char *text = describe(elapsed / NS_PER_SECOND);
			console_progress(text);
		}
		u64 until = clock_read(CLOCK_REALTIME) + INTERVAL;
		pthread_cond_timedwait(&ending, &lock,
				       &(struct timespec){ (time_t)(until / NS_PER_SECOND),
							   (long)(until % NS_PER_SECOND) });
	}
	return NULL;
}

static void start_painting(void)
{
	struct error *error = thread_start(&painter, "sear-progress", paint, NULL);
	is_painting = !error;
	error_destroy(error);
	/* What reads a pipe may be drawing on this terminal too. */
	struct stat status;
	if (isatty(STDOUT_FILENO) ||
	    (fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode)))
		output_before_standard(progress_end);
}

void progress_begin_file(const struct stream *stream, size_t index, size_t count)
{
	/* A recorder at the other end has a line of its own. */
	if (!stream->is_file)
		progress_end();
	HOLD_LOCK(&lock);
	place = (struct reading_place){ stream->name, stream->fd, index, count };
	if (!is_painting && !has_ended && isatty(STDERR_FILENO))
		start_painting();
}

void progress_end_file(void)
{
	HOLD_LOCK(&lock);
	place.name = NULL;
}

void progress_end(void)
{
	pthread_mutex_lock(&lock);
	bool was_painting = is_painting;
	has_ended = true;
	is_painting = false;
	pthread_cond_signal(&ending);
	pthread_mutex_unlock(&lock);
	if (!was_painting)
		return;
	pthread_join(painter, NULL);
	console_progress("");
}
