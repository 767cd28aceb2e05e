#include "selftest/meter.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "os/event_parse.h"

const struct scope own_thread = { .cgroup_fd = -1 };

struct error *meter_open(struct meter *meter, const struct scope *scope, int cpu)
{
	vector_each(event, &meter->events) {
		event->attr.disabled = true;
		int fd = perf_open(event, scope, cpu, -1);
		if (fd < 0)
			return perf_open_error(event, scope, cpu, errno);
		vector_push(&meter->fds, fd);
	}
	return NULL;
}

struct error *meter_open_named(struct meter *meter, const char *events)
{
	TRY(events_parse(events, &meter->events));
	return meter_open(meter, &own_thread, -1);
}

void meter_run(const struct meter *meter, void (*work)(void))
{
	vector_each(fd, &meter->fds)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	work();
	vector_each(fd, &meter->fds)
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

u64 meter_read(const struct meter *meter, size_t event)
{
	u64 sum = 0;
	for (size_t i = event; i < meter->fds.count; i += meter->events.count) {
		u64 count = 0;
		file_read_all(meter->fds.items[i], &count, sizeof count);
		sum += count;
	}
	return sum;
}

void meter_deinit(struct meter *meter)
{
	vector_each(fd, &meter->fds)
		close(*fd);
	vector_deinit(&meter->fds);
	event_list_deinit(&meter->events);
}
