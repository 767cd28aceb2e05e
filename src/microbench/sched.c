/* The cost of a system call, of a context switch, and of many tasks passing messages. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "microbench/crew.h"
#include "microbench/microbench.h"

#define GROUP_SIZE 20 /* senders, and as many receivers */
#define MESSAGE_SIZE 100

struct error *bench_syscall_basic(const struct bench_options *options, struct bench_report *report)
{
	u64 loops = or_default(options->loops, 10000000);
	u64 start = clock_now();
	for (u64 i = 0; i < loops; i++)
		syscall(SYS_getppid);
	u64 elapsed = clock_now() - start;
	if (report->format == BENCH_DEFAULT)
		bench_print(report, "# Executed %" PRIu64 " getppid() calls\n", loops);
	bench_result(report);
	bench_total_time(report, elapsed, loops);
	return NULL;
}

static void close_all(int_vector *descriptors)
{
	vector_each(fd, descriptors)
		close(*fd);
	vector_deinit(descriptors);
}

/* Data written to ends[1] comes out of ends[0]. */
static struct error *open_channel(bool is_pipe, int ends[2], int_vector *opened)
{
	if ((is_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) != 0)
		return error_system(errno, "cannot open a %s", is_pipe ? "pipe" : "socket pair");
	vector_push(opened, ends[0]);
	vector_push(opened, ends[1]);
	return NULL;
}

static int receive(int fd, void *data, size_t size)
{
	ssize_t got = file_read_all(fd, data, size);
	return got < 0 ? errno : (size_t)got < size ? EPIPE : 0;
}

struct player {
	int in, out;
	bool serves;
	u64 loops;
};

static int play_ping_pong(const struct crew *crew, void *argument)
{
	const struct player *player = argument;
	int ball = 0;
	int failure = 0;
	for (u64 i = 0; i < player->loops && !failure; i++) {
		if (player->serves)
			failure = file_write_all(player->out, &ball, sizeof ball);
		if (!failure)
			failure = receive(player->in, &ball, sizeof ball);
		if (!failure && !player->serves)
			failure = file_write_all(player->out, &ball, sizeof ball);
	}
	return failure;
}

struct error *bench_sched_pipe(const struct bench_options *options, struct bench_report *report)
{
	u64 loops = or_default(options->loops, 1000000);
	CLEANUP(close_all) int_vector opened = { 0 };
	int there[2], back[2];
	TRY(open_channel(true, there, &opened));
	TRY(open_channel(true, back, &opened));
	struct player players[] = { { back[0], there[1], true, loops },
				    { there[0], back[1], false, loops } };
	AUTO_CREW struct crew crew = { .uses_processes = !options->use_threads };
	TRY(crew_add(&crew, play_ping_pong, &players[0]));
	TRY(crew_add(&crew, play_ping_pong, &players[1]));
	u64 start = crew_release(&crew);
	TRY(crew_join(&crew));
	u64 elapsed = clock_now() - start;

	const char *tasks = options->use_threads ? "threads" : "processes";
	if (report->format == BENCH_DEFAULT)
		bench_print(report, "# Executed %" PRIu64 " pipe operations between two %s\n\n",
			    loops, tasks);
	bench_result(report);
	bench_word(report, "tasks", tasks);
	bench_total_time(report, elapsed, loops);
	return NULL;
}

struct mailbox {
	int ends[2];
	u64 loops;
};

static int receive_messages(const struct crew *crew, void *argument)
{
	const struct mailbox *mailbox = argument;
	char message[MESSAGE_SIZE];
	int failure = 0;
	for (u64 i = 0; i < mailbox->loops * GROUP_SIZE && !failure; i++)
		failure = receive(mailbox->ends[0], message, sizeof message);
	return failure;
}

static int send_messages(const struct crew *crew, void *argument)
{
	const struct mailbox *group = argument;
	const char message[MESSAGE_SIZE] = { 0 };
	int failure = 0;
	for (u64 i = 0; i < group->loops && !failure; i++)
		for (int to = 0; to < GROUP_SIZE && !failure; to++)
			failure = file_write_all(group[to].ends[1], message, sizeof message);
	return failure;
}

static struct error *add_group(struct crew *crew, struct mailbox *group,
			       const struct bench_options *options, int_vector *opened)
{
	for (int i = 0; i < GROUP_SIZE; i++) {
		group[i].loops = or_default(options->loops, 100);
		TRY(open_channel(options->use_pipes, group[i].ends, opened));
		TRY(crew_add(crew, receive_messages, &group[i]));
	}
	for (int i = 0; i < GROUP_SIZE; i++)
		TRY(crew_add(crew, send_messages, group));
	if (crew->uses_processes)
		close_all(opened);
	return NULL;
}

struct error *bench_sched_messaging(const struct bench_options *options,
				    struct bench_report *report)
{
	u64 groups = or_default(options->groups, 10);
	CLEANUP(close_all) int_vector opened = { 0 };
	AUTO_FREE struct mailbox *mailboxes = NEW_ARRAY(struct mailbox, groups * GROUP_SIZE);
	AUTO_CREW struct crew crew = { .uses_processes = !options->use_threads };
	for (u64 i = 0; i < groups; i++)
		TRY(add_group(&crew, &mailboxes[i * GROUP_SIZE], options, &opened));
	u64 start = crew_release(&crew);
	TRY(crew_join(&crew));
	u64 elapsed = clock_now() - start;

	const char *tasks = options->use_threads ? "threads" : "processes";
	if (report->format == BENCH_DEFAULT)
		bench_print(report,
			    "# %d sender and receiver %s per group\n"
			    "# %" PRIu64 " groups == %" PRIu64 " %s run\n\n",
			    GROUP_SIZE, tasks, groups, groups * 2 * GROUP_SIZE, tasks);
	bench_result(report);
	bench_word(report, "tasks", tasks);
	bench_number(report, "groups", (double)groups);
	bench_number(report, "messages",
		     (double)(groups * GROUP_SIZE * GROUP_SIZE) * (double)mailboxes->loops);
	bench_total_time(report, elapsed, 0);
	return NULL;
}
