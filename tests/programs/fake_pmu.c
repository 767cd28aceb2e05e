/*
 * Preloaded into sear or perf, this stands in for hardware counters. Opening an event of any type
 * but software, tracepoint or breakpoint appends its attr to attrs.jsonl, and then:
 *
 * - for counting, gives a file holding the reading that FAKE_COUNTS names for it, as words of
 *   "TYPE:CONFIG=VALUE,ENABLED,RUNNING" with CONFIG in hex. FAKE_COUNTS may name a software event
 *   too. An event that it does not name is not supported, unless it is not set at all.
 * - for sampling, opens cpu-clock instead, without what only hardware has.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void log_attr(const struct perf_event_attr *attr, int pid, int cpu, int leader)
{
	int log = open("attrs.jsonl", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	dprintf(log, "{\"pid\":%d,\"cpu\":%d,\"is_member\":%d", pid, cpu, leader >= 0);
#define LOG(name) dprintf(log, ",\"" #name "\":%llu", (unsigned long long)attr->name)
	LOG(type), LOG(config), LOG(config1), LOG(config2), LOG(precise_ip), LOG(pinned);
	LOG(exclude_user), LOG(exclude_kernel), LOG(exclude_hv), LOG(exclude_idle);
	LOG(exclude_guest), LOG(exclude_host), LOG(exclusive);
	LOG(sample_type), LOG(sample_period), LOG(freq), LOG(branch_sample_type);
	dprintf(log, "}\n");
	close(log);
}

static const char *find_reading(const struct perf_event_attr *attr)
{
	char key[64];
	snprintf(key, sizeof key, "%u:%llx=", attr->type, attr->config);
	const char *counts = getenv("FAKE_COUNTS");
	for (const char *at = counts; at && (at = strstr(at, key)); at++)
		if (at == counts || at[-1] == ' ')
			return at + strlen(key);
	return NULL;
}

static int open_reading(const char *text)
{
	unsigned long long reading[3];
	for (int i = 0; i < 3; i++) {
		char *end;
		reading[i] = strtoull(text, &end, 10);
		text = end + 1;
	}
	int fd = memfd_create("fake counter", MFD_CLOEXEC);
	return pwrite(fd, reading, sizeof reading, 0) < 0 ? -1 : fd;
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	va_list list;
	va_start(list, number);
	struct perf_event_attr *attr = va_arg(list, void *);
	long rest[5];
	for (int i = 0; i < 5; i++)
		rest[i] = va_arg(list, long);
	va_end(list);
	struct perf_event_attr clock;
	if (number == SYS_perf_event_open && attr) {
		const char *reading = find_reading(attr);
		if (reading ||
		    (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
		     attr->type != PERF_TYPE_BREAKPOINT)) {
			log_attr(attr, (int)rest[0], (int)rest[1], (int)rest[2]);
			if (!reading && getenv("FAKE_COUNTS")) {
				errno = ENOENT;
				return -1;
			}
			if (!attr->sample_period)
				return open_reading(reading ? reading : "1,1,1");
			clock = *attr;
			clock.type = PERF_TYPE_SOFTWARE;
			clock.config = PERF_COUNT_SW_CPU_CLOCK;
			clock.precise_ip = 0;
			clock.sample_type &= ~(unsigned long long)PERF_SAMPLE_BRANCH_STACK;
			attr = &clock;
		}
	}
	return real(number, attr, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
