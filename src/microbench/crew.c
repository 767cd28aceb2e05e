#include "microbench/crew.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define STACK_SIZE (256 * KIB)

enum { GATE_CLOSED, GATE_OPEN, GATE_CANCELLED };

/* In memory that forked members share. */
struct crew_gate {
	atomic_uint arrived, state;
	atomic_int failure;
};

struct crew_member {
	const struct crew *crew;
	crew_job *job;
	void *argument;
	pthread_t thread;
	pid_t pid; /* 0 once it has been waited for */
};

long futex_call(void *word, int operation, u32 value, unsigned long count, void *second_word)
{
	return syscall(SYS_futex, word, operation, value, count, second_word, 0);
}

void sleep_for(u64 nanoseconds)
{
	struct timespec left = { (time_t)(nanoseconds / NS_PER_SECOND),
				 (long)(nanoseconds % NS_PER_SECOND) };
	while (nanosleep(&left, &left) != 0 && errno == EINTR) {
	}
}

u64 usable_cpu_count(void)
{
	cpu_set_t usable;
	return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) :
								   sysconf(_SC_NPROCESSORS_ONLN);
}

static void *run_member(void *argument)
{
	const struct crew_member *member = argument;
	struct crew_gate *gate = member->crew->gate;
	gate->arrived++;
	futex_call(&gate->arrived, FUTEX_WAKE, 1, 0, NULL);
	while (gate->state == GATE_CLOSED)
		futex_call(&gate->state, FUTEX_WAIT, GATE_CLOSED, 0, NULL);
	int failure = gate->state == GATE_OPEN ? member->job(member->crew, member->argument) : 0;
	if (failure)
		gate->failure = failure;
	return NULL;
}

static int start_process(struct crew_member *member)
{
	pid_t parent = getpid();
	member->pid = fork();
	if (member->pid != 0)
		return member->pid < 0 ? errno : 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent)
		run_member(member);
	_exit(member->crew->gate->failure != 0);
}

static void pin(pthread_attr_t *attributes, size_t turn)
{
	cpu_set_t usable, chosen;
	if (sched_getaffinity(0, sizeof usable, &usable) != 0)
		return;
	turn %= CPU_COUNT(&usable);
	CPU_ZERO(&chosen);
	for (int cpu = 0; cpu < CPU_SETSIZE && !CPU_COUNT(&chosen); cpu++)
		if (CPU_ISSET(cpu, &usable) && turn-- == 0)
			CPU_SET(cpu, &chosen);
	pthread_attr_setaffinity_np(attributes, sizeof chosen, &chosen);
}

static int start_thread(struct crew_member *member)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (member->crew->is_pinned)
		pin(&attributes, member->crew->members.count);
	int failure = pthread_create(&member->thread, &attributes, run_member, member);
	pthread_attr_destroy(&attributes);
	return failure;
}

struct error *crew_add(struct crew *crew, crew_job *job, void *argument)
{
	if (!crew->gate) {
		void *shared = mmap(NULL, sizeof *crew->gate, PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		if (shared == MAP_FAILED)
			return error_system(errno, "cannot map shared memory");
		crew->gate = shared;
	}
	struct crew_member *member = NEW(struct crew_member);
	*member = (struct crew_member){ crew, job, argument };
	int failure = crew->uses_processes ? start_process(member) : start_thread(member);
	if (failure) {
		free(member);
		return error_hint(error_system(failure, "cannot start %s number %zu",
					       crew->uses_processes ? "process" : "thread",
					       crew->members.count + 1),
				  "ask for fewer, or raise 'ulimit -u'");
	}
	vector_push(&crew->members, member);
	return NULL;
}

static void set_gate(struct crew_gate *gate, unsigned state)
{
	gate->state = state;
	futex_call(&gate->state, FUTEX_WAKE, INT_MAX, 0, NULL);
}

u64 crew_release(struct crew *crew)
{
	for (unsigned arrived; (arrived = crew->gate->arrived) < crew->members.count;)
		futex_call(&crew->gate->arrived, FUTEX_WAIT, arrived, 0, NULL);
	u64 start = clock_now();
	set_gate(crew->gate, GATE_OPEN);
	return start;
}

/* When one ends badly its partners would wait for ever, so they are ended too. */
static bool reap_processes(struct crew *crew)
{
	bool all_finished = true;
	int status;
	for (size_t left = crew->members.count; left;) {
		pid_t pid = wait(&status);
		if (pid < 0 && errno == EINTR)
			continue;
		if (pid < 0)
			break;
		bool is_member = false;
		vector_each(member, &crew->members) {
			if ((*member)->pid == pid) {
				(*member)->pid = 0;
				is_member = true;
			}
		}
		left -= is_member;
		if (!is_member || status == 0 || !all_finished)
			continue;
		all_finished = false;
		vector_each(member, &crew->members)
			if ((*member)->pid)
				kill((*member)->pid, SIGKILL);
	}
	return all_finished;
}

struct error *crew_join(struct crew *crew)
{
	bool all_finished = !crew->uses_processes || reap_processes(crew);
	vector_each(member, &crew->members) {
		if (!crew->uses_processes)
			pthread_join((*member)->thread, NULL);
		free(*member);
	}
	crew->members.count = 0;
	if (crew->gate->failure)
		return error_system(crew->gate->failure, "a worker failed");
	return all_finished ? NULL : error_new("a worker process was killed");
}

bool crew_has_failed(const struct crew *crew)
{
	return crew->gate->failure != 0;
}

struct error *crew_run_for(struct crew *crew, u64 runtime, u64 *elapsed)
{
	u64 start = crew_release(crew);
	sleep_for(runtime);
	crew->stopping = true;
	*elapsed = clock_now() - start;
	return crew_join(crew);
}

void crew_deinit(struct crew *crew)
{
	if (crew->gate) {
		crew->stopping = true;
		if (crew->gate->state == GATE_CLOSED)
			set_gate(crew->gate, GATE_CANCELLED);
		error_destroy(crew_join(crew));
		munmap(crew->gate, sizeof *crew->gate);
	}
	vector_deinit(&crew->members);
}
