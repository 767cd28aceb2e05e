#include "cmd/refresher.h"

#include <unistd.h>

#include "base/clock.h"

#define DEFAULT_INTERVAL NS_PER_SECOND
#define CLEAR_SCREEN "\033[H\033[J"

static struct sink *next_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct refresher, sink)->next;
}

static struct error *pass_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	return next_of(sink)->samples(next_of(sink), profile, samples, count);
}

static struct error *pass_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	return next_of(sink)->task_event(next_of(sink), profile, event);
}

struct error *refresher_draw(struct refresher *refresher, struct profile *profile)
{
	if (refresher->sink.is_done)
		return NULL;
	refresher->sink.is_done = ++refresher->drawn == refresher->iterations;
	refresher->next_time = clock_now() + refresher->interval;
	output_text(refresher->out, isatty(refresher->out->fd) ? CLEAR_SCREEN : "");
	refresher->draw(refresher, profile);
	output_char(refresher->out, '\n');
	return output_flush(refresher->out);
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct refresher *refresher = CONTAINER_OF(sink, struct refresher, sink);
	return clock_now() >= refresher->next_time ? refresher_draw(refresher, profile) : NULL;
}

void refresher_start(struct refresher *refresher)
{
	refresher->sink = *refresher->next;
	refresher->sink.samples = pass_samples;
	refresher->sink.task_event = refresher->next->task_event ? pass_task_event : NULL;
	refresher->sink.tick = tick;
	refresher->interval = refresher->interval ? refresher->interval : DEFAULT_INTERVAL;
	refresher->next_time = clock_now() + refresher->interval;
}
