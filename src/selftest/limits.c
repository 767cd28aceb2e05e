/* Checks that the limits leave room for an ordinary recording, by taking that much. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "os/event_parse.h"
#include "os/proc.h"
#include "selftest/checks.h"
#include "selftest/meter.h"

#define DEFAULT_FREQUENCY 999
/* The kernel's default allowance for each CPU. It holds eight whole stack copies. */
#define RING_SIZE (512 * KIB)
/* An event is opened for each thread and CPU; this is a server of middling size. */
#define THREADS 128
#define MOST_DESCRIPTORS_TRIED 4096

struct error *check_sample_rate(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	TRY(events_parse("cpu-clock:u", &meter.events));
	meter.events.items->attr.freq = true;
	meter.events.items->attr.sample_freq = DEFAULT_FREQUENCY;
	s64 most = file_number("/proc/sys/kernel/perf_event_max_sample_rate", -1);
	struct error *error = meter_open(&meter, &own_thread, -1);
	if (!error || error->code != EINVAL)
		return error ? unavailable(finding, error) :
			       conclude(finding, true, "%d Hz opens; the limit is %" PRId64 " Hz",
					DEFAULT_FREQUENCY, most);
	error_destroy(error);
	return error_hint(
		error_new("%d Hz is refused; the limit is %" PRId64 " Hz", DEFAULT_FREQUENCY, most),
		"sudo sysctl kernel.perf_event_max_sample_rate=10000");
}

struct error *check_ring_memory(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	AUTO_VECTOR int_vector cpus = { 0 };
	proc_online_cpus(&cpus);
	TRY(events_parse("cpu-clock:u", &meter.events));
	vector_each(cpu, &cpus)
		TRY(unavailable(finding, meter_open(&meter, &own_thread, *cpu)));
	size_t size = RING_SIZE + sysconf(_SC_PAGESIZE);
	AUTO_VECTOR VECTOR(void *) rings = { 0 };
	vector_each(fd, &meter.fds) {
		void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
		if (ring != MAP_FAILED)
			vector_push(&rings, ring);
	}
	vector_each(ring, &rings)
		munmap(*ring, size);
	struct error *error = conclude(finding, rings.count == cpus.count,
				       "%zu KB could be locked for %zu of %zu CPUs",
				       RING_SIZE / KIB, rings.count, cpus.count);
	return error ? error_hint(error, "smaller rings lose samples: raise 'ulimit -l', or: "
					 "sudo sysctl kernel.perf_event_mlock_kb=8192") :
		       NULL;
}

struct error *check_descriptors(struct finding *finding)
{
	raise_descriptor_limit();
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	AUTO_METER struct meter meter = { 0 };
	TRY(events_parse("cpu-clock:u", &meter.events));
	u64 needed = THREADS * (u64)sysconf(_SC_NPROCESSORS_ONLN);
	while (meter.fds.count < MIN(needed, MOST_DESCRIPTORS_TRIED))
		TRY(unavailable(finding, meter_open(&meter, &own_thread, -1)));
	struct error *error =
		conclude(finding, limit.rlim_cur > needed,
			 "a process of %d threads needs %" PRIu64 "; the limit is %" PRIu64,
			 THREADS, needed, (u64)limit.rlim_cur);
	return error ? error_hint(error, "sudo prlimit --nofile=1048576 --pid $$") : NULL;
}
