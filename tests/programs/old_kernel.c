/*
 * old_kernel MAJOR.MINOR COMMAND...: runs it so that the system calls and the parts of
 * perf_event_attr that came after that Linux fail as they did there. Static programs are held to it
 * too. The count of refusals goes to stderr.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINUX(major, minor) ((major)*100 + (minor))
#define COUNT(array) (sizeof(array) / sizeof *(array))
/* From here on, calls have the same number on every processor, in order of age. */
#define FIRST_SHARED_NUMBER 403

/* The first of something that a version brought. */
struct novelty {
	int version;
	unsigned first;
};

static const struct novelty shared_calls[] = {
	{ LINUX(5, 1), FIRST_SHARED_NUMBER }, { LINUX(5, 2), SYS_open_tree },
	{ LINUX(5, 3), SYS_pidfd_open },      { LINUX(5, 6), SYS_close_range },
	{ LINUX(5, 11), SYS_epoll_pwait2 },   { LINUX(6, 5), 451 },
};
static const struct novelty older_calls[] = {
	{ LINUX(4, 5), SYS_copy_file_range }, { LINUX(4, 6), SYS_preadv2 },
	{ LINUX(4, 6), SYS_pwritev2 },	      { LINUX(4, 11), SYS_statx },
	{ LINUX(4, 18), SYS_rseq },
};
/* Bit numbers among the flags, from write_backward to sigtrap. */
static const struct novelty flags[] = {
	{ LINUX(4, 7), 27 }, { LINUX(4, 12), 28 }, { LINUX(5, 1), 29 },	 { LINUX(5, 4), 31 },
	{ LINUX(5, 7), 32 }, { LINUX(5, 9), 33 },  { LINUX(5, 12), 34 }, { LINUX(5, 13), 35 },
};
static const struct novelty sample_types[] = {
	{ LINUX(4, 14), PERF_SAMPLE_PHYS_ADDR },     { LINUX(5, 5), PERF_SAMPLE_AUX },
	{ LINUX(5, 7), PERF_SAMPLE_CGROUP },	     { LINUX(5, 11), PERF_SAMPLE_DATA_PAGE_SIZE },
	{ LINUX(5, 12), PERF_SAMPLE_WEIGHT_STRUCT },
};
static const struct novelty branch_types[] = {
	{ LINUX(4, 5), PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ LINUX(4, 14), PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ LINUX(5, 7), PERF_SAMPLE_BRANCH_HW_INDEX },
};
static const struct novelty sizes[] = {
	{ LINUX(5, 5), PERF_ATTR_SIZE_VER5 },
	{ LINUX(5, 13), PERF_ATTR_SIZE_VER6 },
	{ LINUX(6, 3), PERF_ATTR_SIZE_VER7 },
};

static int version, listener;
static sem_t is_listening;
static atomic_int refusals;

/* The oldest that this version lacks, or 0. */
static unsigned first_unknown(const struct novelty *novelties, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (novelties[i].version > version)
			return novelties[i].first;
	return 0;
}

#define FIRST_UNKNOWN(novelties) first_unknown(novelties, COUNT(novelties))

static int reaches(__u64 value, __u64 limit)
{
	return limit && value >= limit;
}

static int verdict_on_attr(pid_t pid, __u64 address)
{
	union {
		struct perf_event_attr fields;
		__u64 words[sizeof(struct perf_event_attr) / 8];
	} copy;
	const struct perf_event_attr *attr = &copy.fields;
	struct iovec here = { &copy, sizeof copy };
	struct iovec there = { (void *)(size_t)address, sizeof copy };
	if (process_vm_readv(pid, &here, 1, &there, 1, 0) != sizeof copy)
		return 0;
	for (size_t i = FIRST_UNKNOWN(sizes) / 8; i && i < COUNT(copy.words); i++)
		if (copy.words[i] && i < attr->size / 8)
			return E2BIG;
	__u64 flag_bits = copy.words[offsetof(struct perf_event_attr, read_format) / 8 + 1];
	if ((FIRST_UNKNOWN(flags) && flag_bits >> FIRST_UNKNOWN(flags)) ||
	    reaches(attr->sample_type, FIRST_UNKNOWN(sample_types)) ||
	    reaches(attr->branch_sample_type, FIRST_UNKNOWN(branch_types)) ||
	    (version < LINUX(6, 0) && attr->read_format & PERF_FORMAT_LOST) ||
	    (version < LINUX(6, 12) && attr->inherit && attr->sample_type & PERF_SAMPLE_READ))
		return EINVAL;
	if (version < LINUX(5, 13) && attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config >= PERF_COUNT_SW_CGROUP_SWITCHES)
		return ENOENT;
	return 0;
}

static void *answer(void *unused)
{
	sem_wait(&is_listening);
	for (;;) {
		struct seccomp_notif call = { 0 };
		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
			continue;
		int code = verdict_on_attr((pid_t)call.pid, call.data.args[0]);
		refusals += code != 0;
		struct seccomp_notif_resp reply = { call.id, 0, -code,
						    code ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE };
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
	}
	return unused;
}

static struct sock_filter filter[64];
static unsigned short length;

static void add_rule(int comparison, unsigned number, unsigned action)
{
	filter[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | comparison, number, 0, 1);
	filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET, action);
}

static int install_filter(void)
{
	filter[length++] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
							offsetof(struct seccomp_data, nr));
	add_rule(BPF_JEQ, SYS_perf_event_open, SECCOMP_RET_USER_NOTIF);
	/* ARM's private calls, such as set_tls, are old. */
	add_rule(BPF_JGE, 0xf0000, SECCOMP_RET_ALLOW);
	if (FIRST_UNKNOWN(shared_calls))
		add_rule(BPF_JGE, FIRST_UNKNOWN(shared_calls), SECCOMP_RET_ERRNO | ENOSYS);
	for (size_t i = 0; i < COUNT(older_calls); i++)
		if (older_calls[i].version > version)
			add_rule(BPF_JEQ, older_calls[i].first, SECCOMP_RET_ERRNO | ENOSYS);
	add_rule(BPF_JGE, 0, SECCOMP_RET_ALLOW);
	filter[length] = filter[length - 1];
	struct sock_fprog program = { length + 1, filter };
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			    &program);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 99;
	char *dot;
	version = (int)LINUX(strtol(argv[1], &dot, 10), 0);
	version += (int)strtol(dot + 1, NULL, 10);
	pthread_t answerer;
	sem_init(&is_listening, 0, 0);
	pthread_create(&answerer, NULL, answer, NULL);
	if ((listener = install_filter()) < 0) {
		perror("old_kernel: seccomp");
		return 99;
	}
	sem_post(&is_listening);
	pid_t child = fork();
	if (child == 0) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	int status = 0;
	waitpid(child, &status, 0);
	fprintf(stderr, "old_kernel: %d attrs refused\n", refusals);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
