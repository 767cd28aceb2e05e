#include "os/perf_open.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "os/probe_event.h"
#include "os/proc.h"

#define SYSCTL(name) "/proc/sys/kernel/" name
/* These only save the kernel some work. */
#define BRANCH_SHORTCUTS ((u64)PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES)

void raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	/* Root may pass its hard limit, up to the kernel's own. */
	rlim_t most = file_number("/proc/sys/fs/nr_open", 0);
	if (most > limit.rlim_max && setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most }) == 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static bool is_denial(int code)
{
	return code == EACCES || code == EPERM;
}

static int open_once(const struct perf_event_attr *attr, const struct scope *scope, int cpu,
		     int leader)
{
	bool is_cgroup = scope->cgroup_fd >= 0;
	return (int)syscall(SYS_perf_event_open, attr, is_cgroup ? scope->cgroup_fd : scope->tid,
			    cpu, leader,
			    PERF_FLAG_FD_CLOEXEC | (is_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

/* Gives up one optional thing that may have caused the failure. False if there is none. */
static bool give_way(const struct event *event, struct perf_event_attr *attr, int code)
{
	bool is_rejected = code == EINVAL || code == EOPNOTSUPP;
	if (is_denial(code) && !attr->exclude_kernel && !event->has_privilege_modifier &&
	    attr->type != PERF_TYPE_TRACEPOINT && !event->probe_target)
		attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = true;
	else if (code == EINVAL && attr->inherit && attr->sample_type & PERF_SAMPLE_READ)
		attr->inherit = false;
	else if (code == EINVAL && attr->read_format & PERF_FORMAT_LOST)
		attr->read_format &= ~(u64)PERF_FORMAT_LOST;
	else if (code == EINVAL && attr->build_id)
		attr->build_id = false;
	else if (code == EINVAL && attr->ksymbol)
		attr->ksymbol = false;
	else if (code == EINVAL && attr->branch_sample_type & BRANCH_SHORTCUTS)
		attr->branch_sample_type &= ~BRANCH_SHORTCUTS;
	else if (is_rejected && event->wants_most_precise && attr->precise_ip)
		attr->precise_ip--;
	else if (is_rejected && attr->exclude_guest)
		attr->exclude_guest = false;
	else
		return false;
	return true;
}

int perf_open(struct event *event, const struct scope *scope, int cpu, int leader)
{
	if (event->probe_target)
		probe_event_prepare(event, scope->tid >= 0);
	struct perf_event_attr attr = event->attr;
	attr.size = sizeof attr;
	if (event->probe_target)
		attr.config1 = (uintptr_t)event->probe_target;
	int fd;
	while ((fd = open_once(&attr, scope, cpu, leader)) < 0)
		if (!give_way(event, &attr, errno))
			return -1;
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0) {
		close_indirect(&fd);
		return -1;
	}
	if (event->attr.inherit && !attr.inherit && leader < 0)
		warning("before Linux 6.12, :S leaves out children and later threads; -a or -G has them");
	if (attr.exclude_kernel && !event->attr.exclude_kernel) {
		AUTO_FREE char *name = event->name;
		bool has_modifiers = strchr(name, ':') || text_ends_with(name, "/");
		event->name = text_format("%s%su", name, has_modifiers ? "" : ":");
	}
	attr.config1 = event->attr.config1;
	event->attr = attr;
	return fd;
}

bool perf_open_is_unsupported(int code)
{
	return code == ENOENT || code == EOPNOTSUPP || code == ENXIO || code == ENODEV;
}

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };
	syscall(SYS_capget, &header, data);
	u64 effective = (u64)data[1].effective << 32 | data[0].effective;
	return effective >> capability & 1;
}

static struct error *explain_sandbox(struct error *error)
{
	error = error_hint(error,
			   "a sandbox (seccomp or a security module) denies perf_event_open");
	error = error_hint(error,
			   "Docker, podman: add --cap-add PERFMON (older ones: SYS_ADMIN), or "
			   "--security-opt seccomp=unconfined");
	return error_hint(error, "Kubernetes: add the PERFMON capability; systemd: add "
				 "perf_event_open to SystemCallFilter=");
}

/* The kernel itself answers a missing attr with EFAULT, or with EACCES where paranoia is above 2.
 */
static bool is_sandboxed(int code)
{
	return syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) < 0 && errno == code &&
	       (code != EACCES || file_number(SYSCTL("perf_event_paranoid"), 0) <= 2);
}

static struct error *explain_denial(struct error *error, const struct event *event,
				    const struct scope *scope, int code)
{
	if (is_sandboxed(code))
		return explain_sandbox(error);
	s64 paranoid = file_number(SYSCTL("perf_event_paranoid"), 2);
	s64 owner = scope->tid > 0 ? proc_status_number(scope->tid, "Uid") : -1;
	/* No sysctl opens the probe PMUs, and newer kernels keep uprobes from CAP_PERFMON too. */
	if (event->probe_target && geteuid() != 0)
		return error_hint(error, "making a probe needs root: run sear with sudo");
	if (paranoid > 2 && has_capability(CAP_PERFMON) && !has_capability(CAP_SYS_ADMIN))
		return error_hint(
			error,
			"CAP_PERFMON is not enough while kernel.perf_event_paranoid is %d: sudo sysctl kernel.perf_event_paranoid=2",
			(int)paranoid);
	if (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN))
		return error_hint(error, "the kernel or a security module forbids this even with "
					 "privileges; see dmesg");
	if (owner >= 0 && owner != getuid())
		return error_hint(error, "it belongs to another user: run sear with sudo");
	int needed = 2;
	const char *what = "profiling";
	if (event->attr.type == PERF_TYPE_TRACEPOINT) {
		needed = -1;
		what = "tracing";
	} else if (scope->tid < 0) {
		needed = 0;
		what = "watching whole CPUs";
	} else if (event->has_privilege_modifier && !event->attr.exclude_kernel) {
		needed = 1;
		what = "measuring the kernel";
	}
	if (paranoid <= needed)
		return error_hint(error, "run sear with sudo, or give it CAP_PERFMON");
	error = error_hint(error, "kernel.perf_event_paranoid is %d, and %s needs %d or less",
			   (int)paranoid, what, needed);
	return error_hint(
		error, "run sear with sudo, or: sudo sysctl kernel.perf_event_paranoid=%d", needed);
}

static char *describe_scope(const struct scope *scope, int cpu)
{
	if (scope->cgroup)
		return text_format("in cgroup %s", scope->cgroup);
	if (scope->tid < 0)
		return text_format("on CPU %d", cpu);
	return scope->tid && scope->pid != getpid() ? text_format("for process %d", scope->pid) :
						      text_copy("on this machine");
}

struct error *perf_open_error(const struct event *event, const struct scope *scope, int cpu,
			      int code)
{
	AUTO_FREE char *where = describe_scope(scope, cpu);
	if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    (code == EOPNOTSUPP || code == EINVAL))
		return error_hint(
			error_new("this machine cannot record branches with %s", event->name),
			"-b, -j and --call-graph lbr need a hardware event, on a processor that keeps its last branches (LBR, BRBE)");
	if (perf_open_is_unsupported(code)) {
		struct error *error =
			error_new("this machine does not support the event %s", event->name);
		error->code = code;
		return error_hint(error, "virtual machines often have no hardware counters; "
					 "-e cpu-clock works everywhere");
	}
	struct error *error = error_system(code, "cannot open %s %s", event->name, where);
	struct rlimit limit = { 0 };
	switch (code) {
	case EACCES:
	case EPERM:
		return explain_denial(error, event, scope, code);
	case ENOSYS:
		return explain_sandbox(
			error_hint(error, "the kernel lacks CONFIG_PERF_EVENTS, or"));
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		error = error_hint(error,
				   "each event needs a descriptor for each thread and CPU, "
				   "and the limit is %" PRIu64,
				   (u64)limit.rlim_cur);
		return error_hint(error,
				  "raise it (sudo prlimit --nofile=1048576 --pid $$), or name "
				  "fewer threads or events");
	case ESRCH:
		return error_hint(error, "it has exited");
	case EBUSY:
		return error_hint(error,
				  "another profiler holds the counters; -e cpu-clock needs none");
	case ENOSPC:
		return error_hint(error,
				  "the processor has no free breakpoint register; watch fewer");
	case EINVAL:
		if (event->attr.type == PERF_TYPE_BREAKPOINT)
			return error_hint(
				error,
				"processors watch 1, 2, 4 or 8 bytes at an address that is a multiple of that; x86 cannot watch reads alone, so use :rw");
		if (event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR)
			return error_hint(error, "--phys-data needs Linux 4.14; leave it out");
		if (event->filter)
			return error_hint(error, "check the filter '%s'", event->filter);
		return error_hint(error, "the kernel rejects these settings for this event; try it "
					 "without modifiers, or with -a");
	default:
		return error;
	}
}
