/* Checks that count something of a known size. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "os/cgroup.h"
#include "os/event_parse.h"
#include "os/probe_event.h"
#include "os/proc.h"
#include "selftest/checks.h"
#include "selftest/meter.h"
#include "selftest/workloads.h"

#define PAGES 500
/* The code around the work may fault too. */
#define STRAY_FAULTS 100
#define SPIN_MILLISECONDS 20
#define LOOPS 10000000

static volatile int watched;

static void touch_pages(void)
{
	size_t page = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return;
	madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	munmap((void *)memory, PAGES * page);
}

static struct error *conclude_faults(struct finding *finding, u64 faults)
{
	return conclude(finding, faults >= PAGES && faults <= PAGES + STRAY_FAULTS,
			"%" PRIu64 " faults for %d new pages", faults, PAGES);
}

struct error *check_page_faults(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	TRY(meter_open_named(&meter, "page-faults:u"));
	meter_run(&meter, touch_pages);
	return conclude_faults(finding, meter_read(&meter, 0));
}

static void spin(void)
{
	workload_spin(SPIN_MILLISECONDS);
}

/* It has no upper bound: unlike the thread's own clock, it runs while a hypervisor steals time. */
struct error *check_task_clock(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	TRY(meter_open_named(&meter, "task-clock"));
	meter_run(&meter, spin);
	double counted = (double)meter_read(&meter, 0) / 1e6;
	return conclude(finding, counted >= 0.8 * SPIN_MILLISECONDS, "%.1f ms for %d ms of work",
			counted, SPIN_MILLISECONDS);
}

static void loop(void)
{
	for (unsigned i = 0; i < LOOPS; i++)
		__asm__ volatile("" : "+r"(i));
}

struct error *check_hardware(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	TRY(unavailable(finding, meter_open_named(&meter, "cycles:u,instructions:u")));
	meter_run(&meter, loop);
	/* A hybrid processor has each event once for each kind of core. */
	u64 totals[2] = { 0 };
	for (size_t i = 0; i < meter.events.count; i++)
		totals[2 * i / meter.events.count] += meter_read(&meter, i);
	struct error *error =
		conclude(finding, totals[0] && totals[1] >= LOOPS && totals[1] <= 20 * (u64)LOOPS,
			 "%" PRIu64 " cycles and %" PRIu64 " instructions for %d turns of a loop",
			 totals[0], totals[1], LOOPS);
	return error ? error_hint(error,
				  "another profiler or the hypervisor may hold the counters; "
				  "-e cpu-clock needs none") :
		       NULL;
}

/* Runs the work, and wants WORKLOAD_CALLS of each event. */
static struct error *count_exactly(struct finding *finding, const struct meter *meter,
				   void (*work)(void), const char *what)
{
	meter_run(meter, work);
	u64 first = meter_read(meter, 0), last = meter_read(meter, meter->events.count - 1);
	bool is_right = first == WORKLOAD_CALLS && last == WORKLOAD_CALLS;
	if (meter->events.count == 1)
		return conclude(finding, is_right, "%" PRIu64 " of %d %s", first, WORKLOAD_CALLS,
				what);
	return conclude(finding, is_right, "%" PRIu64 " entries and %" PRIu64 " returns for %d %s",
			first, last, WORKLOAD_CALLS, what);
}

static void write_watched(void)
{
	for (int i = 0; i < WORKLOAD_CALLS; i++)
		watched = i;
}

struct error *check_breakpoint(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	AUTO_FREE char *event = text_format("mem:%p/4:w:u", (void *)&watched);
	watched = 0; /* a first write would fault, and be tried again */
	struct error *error = meter_open_named(&meter, event);
	/* A 32-bit ARM kernel answers so where it cannot step over a write or tell it from a read.
	 */
	if (error && error->code == EINVAL && arch_of_host() == &arch_armv7) {
		error_destroy(error);
		error = error_new("the kernel cannot count writes on this processor");
	}
	TRY(unavailable(finding, error));
	return count_exactly(finding, &meter, write_watched, "writes");
}

struct error *check_tracepoint(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	TRY(unavailable(finding, meter_open_named(&meter, "syscalls:sys_enter_getpgid")));
	return count_exactly(finding, &meter, workload_calls, "system calls");
}

/* The first object is the program itself. This works where it has been stripped of symbols. */
static int find_step(struct dl_phdr_info *object, size_t size, void *offset)
{
	uintptr_t address = (uintptr_t)workload_step - object->dlpi_addr;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*(u64 *)offset = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static struct error *add_probe(struct meter *meter, bool is_kernel, bool is_return)
{
	/* getpgid() looks its argument up with this, once. */
	struct probe_line line = { is_kernel, is_return,
				   .target = is_kernel ? "find_task_by_vpid" : "/proc/self/exe" };
	if (!is_kernel)
		dl_iterate_phdr(find_step, &line.offset);
	TRY(probe_event_add(&line, 1, &meter->events));
	struct event *event = vector_last(&meter->events);
	free(event->name);
	event->name = text_format("a %c%sprobe", is_kernel ? 'k' : 'u', is_return ? "ret" : "");
	return NULL;
}

static struct error *check_probe_pair(struct finding *finding, bool is_kernel)
{
	AUTO_METER struct meter meter = { 0 };
	TRY(unavailable(finding, add_probe(&meter, is_kernel, false)));
	TRY(unavailable(finding, add_probe(&meter, is_kernel, true)));
	TRY(unavailable(finding, meter_open(&meter, &own_thread, -1)));
	return count_exactly(finding, &meter, workload_calls, "calls");
}

struct error *check_uprobes(struct finding *finding)
{
	return check_probe_pair(finding, false);
}

struct error *check_kprobes(struct finding *finding)
{
	return check_probe_pair(finding, true);
}

static void call_in_child(void)
{
	pid_t pid = fork();
	if (pid == 0) {
		workload_calls();
		_exit(0);
	}
	if (pid > 0)
		waitpid(pid, NULL, 0);
}

struct error *check_inherited_probe(struct finding *finding)
{
	AUTO_METER struct meter meter = { 0 };
	CLEANUP(probe_lines_deinit) probe_lines others = { 0 };
	TRY(unavailable(finding, dynamic_probes_list(&others)));
	TRY(unavailable(finding, add_probe(&meter, false, false)));
	meter.events.items->attr.inherit = true;
	TRY(unavailable(finding, meter_open(&meter, &own_thread, -1)));
	if (!meter.events.items->attr.inherit)
		return unavailable(finding, error_hint(error_new("tracefs cannot be written"),
						       "run sear as root"));
	return count_exactly(finding, &meter, call_in_child, "calls in a child");
}

static struct error *move_to_cgroup(const char *folder)
{
	AUTO_FREE char *path = text_format("%s/cgroup.procs", folder);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
	int code = fd < 0 ? errno : file_write_all(fd, "0", 1);
	return code ? error_system(code, "cannot move to the cgroup %s", folder) : NULL;
}

/* The pages are touched once outside the cgroup, which must not count, and once inside. */
static struct error *count_in_cgroup(struct finding *finding, const char *home, char *folder)
{
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "cannot open %s", folder);
	AUTO_METER struct meter meter = { 0 };
	AUTO_VECTOR int_vector cpus = { 0 };
	proc_online_cpus(&cpus);
	TRY(events_parse("page-faults:u", &meter.events));
	struct error *error = NULL;
	for (size_t i = 0; i < cpus.count && !error; i++)
		error = meter_open(&meter, &(struct scope){ -1, -1, fd, folder }, cpus.items[i]);
	if (error && error->code == ENOENT) {
		error_destroy(error);
		error = error_hint(error_new("new cgroups do not get the perf_event controller"),
				   "on version 2 it comes with the first other one: "
				   "echo +pids | sudo tee /sys/fs/cgroup/cgroup.subtree_control");
	}
	TRY(unavailable(finding, error));
	meter_run(&meter, touch_pages);
	TRY(unavailable(finding, move_to_cgroup(folder)));
	meter_run(&meter, touch_pages);
	TRY(move_to_cgroup(home));
	return conclude_faults(finding, meter_read(&meter, 0));
}

struct error *check_cgroup(struct finding *finding)
{
	CLEANUP(cgroup_tree_deinit) struct cgroup_tree tree = { 0 };
	AUTO_FREE char *home = cgroup_tree_init(&tree) ? cgroup_folder_of(&tree, getpid()) : NULL;
	if (!home)
		return unavailable(finding,
				   error_hint(error_new("sear's own cgroup is not mounted"),
					      "sudo mount -t cgroup2 none /sys/fs/cgroup"));
	AUTO_FREE char *folder = text_format("%s/sear-test-%d", home, getpid());
	if (mkdir(folder, 0700) != 0)
		return unavailable(
			finding,
			error_hint(error_system(errno, "cannot make a cgroup to test with"),
				   "run sear as root, outside any container"));
	struct error *error = count_in_cgroup(finding, home, folder);
	rmdir(folder);
	return error;
}
