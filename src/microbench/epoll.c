/* Many threads waiting on, or changing, epoll instances full of eventfds. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "microbench/crew.h"
#include "microbench/microbench.h"

#define DEFAULT_RUNTIME (8 * NS_PER_SECOND)
#define MOST_NESTING 4 /* the kernel's EP_MAX_NESTS */

static const struct {
	int operation;
	const char *name, *key;
} changes[] = { { EPOLL_CTL_ADD, "ADD", "adds" },
		{ EPOLL_CTL_MOD, "MOD", "modifications" },
		{ EPOLL_CTL_DEL, "DEL", "deletions" } };

struct worker {
	const struct board *board;
	int queue;
	int_vector descriptors;
	unsigned seed;
	u64 done[ARRAY_SIZE(changes)]; /* waits use the first */
	char padding[CACHE_LINE];
};

struct board {
	const struct bench_options *options;
	u32 interest;
	VECTOR(struct worker) workers;
	int_vector opened;
	int finish_fd; /* readable once the waiters are to leave */
};

static void board_deinit(struct board *board)
{
	vector_each(fd, &board->opened)
		close(*fd);
	vector_deinit(&board->opened);
	vector_each(worker, &board->workers)
		vector_deinit(&worker->descriptors);
	vector_deinit(&board->workers);
}

static struct error *keep(struct board *board, int fd, int *slot)
{
	if (fd < 0)
		return error_hint(error_system(errno, "cannot open descriptor number %zu",
					       board->opened.count + 1),
				  "ask for fewer with -f or -t, or raise 'ulimit -n'");
	vector_push(&board->opened, fd);
	*slot = fd;
	return NULL;
}

static int control(int queue, int operation, int fd, u32 interest)
{
	struct epoll_event event = { .events = interest, .data.fd = fd };
	return epoll_ctl(queue, operation, fd, &event) == 0 ? 0 : errno;
}

static struct error *watch(int queue, int fd, u32 interest)
{
	int failure = control(queue, EPOLL_CTL_ADD, fd, interest);
	return failure ? error_system(failure, "cannot add to an epoll instance") : NULL;
}

static struct error *open_queue(struct board *board, int *queue)
{
	TRY(keep(board, epoll_create1(0), queue));
	int outer = *queue;
	for (u64 level = 0; level < board->options->nesting; level++) {
		int inner = -1;
		TRY(keep(board, epoll_create1(0), &inner));
		TRY(watch(outer, inner, EPOLLHUP));
		outer = inner;
	}
	return watch(*queue, board->finish_fd, EPOLLIN);
}

static struct error *board_init(struct board *board, u64 threads, struct bench_report *report,
				const char *activity)
{
	const struct bench_options *options = board->options;
	if (options->nesting > MOST_NESTING)
		return error_usage("-N: the kernel nests %d levels at most", MOST_NESTING);
	u64 descriptors = or_default(options->descriptors, 64);
	TRY(keep(board, eventfd(0, 0), &board->finish_fd));
	vector_resize(&board->workers, threads);
	int queue = -1;
	vector_each(worker, &board->workers) {
		if (queue < 0 || options->queue_each)
			TRY(open_queue(board, &queue));
		*worker = (struct worker){ board, queue, .seed = board->opened.count };
		for (u64 i = 0; i < descriptors; i++)
			TRY(keep(board, eventfd(0, EFD_NONBLOCK),
				 vector_at(&worker->descriptors, i)));
	}
	if (options->verbose)
		bench_print(report, "Using %s, %" PRIu64 " nested level(s), %s threads\n",
			    options->queue_each ? "a queue for each thread" : "a single queue",
			    options->nesting, options->no_affinity ? "unpinned" : "pinned");
	bench_print(report,
		    "Run summary [PID %d]: %" PRIu64 " threads %s %" PRIu64
		    " file-descriptors for %g secs.\n\n",
		    getpid(), threads, activity, descriptors,
		    (double)or_default(options->runtime, DEFAULT_RUNTIME) / 1e9);
	return NULL;
}

static void print_worker(struct bench_report *report, const struct worker *worker)
{
	bench_print(report, "[thread %2d] fdmap: %p ... %p ",
		    (int)(worker - worker->board->workers.items), (void *)worker->descriptors.items,
		    (void *)vector_last(&worker->descriptors));
}

static int take_events(const struct crew *crew, void *argument)
{
	struct worker *worker = argument;
	const struct board *board = worker->board;
	while (!crew_is_stopping(crew)) {
		struct epoll_event event;
		int ready =
			epoll_wait(worker->queue, &event, 1, board->options->nonblocking ? 0 : -1);
		if (ready < 0 && errno != EINTR)
			return errno;
		worker->done[0]++;
		if (ready <= 0 || event.data.fd == board->finish_fd)
			continue;
		/* Another thread may have been told of the same event, and have taken it. */
		eventfd_t value;
		if (eventfd_read(event.data.fd, &value) != 0 && errno != EAGAIN)
			return errno;
		if (board->options->oneshot &&
		    control(worker->queue, EPOLL_CTL_MOD, event.data.fd, board->interest))
			return errno;
	}
	return 0;
}

static size_t pick(const struct board *board, size_t in_turn, size_t count, unsigned *seed)
{
	return board->options->randomize ? rand_r(seed) % count : in_turn;
}

static int make_events(const struct crew *crew, void *argument)
{
	const struct board *board = argument;
	unsigned seed = 1;
	while (!crew_is_stopping(crew)) {
		vector_each(worker, &board->workers) {
			const int_vector *descriptors = &worker->descriptors;
			for (size_t i = 0; i < descriptors->count; i++)
				eventfd_write(descriptors->items[pick(board, i, descriptors->count,
								      &seed)],
					      1);
		}
		sleep_for(500);
	}
	return eventfd_write(board->finish_fd, 1) == 0 ? 0 : errno;
}

struct error *bench_epoll_wait(const struct bench_options *options, struct bench_report *report)
{
	CLEANUP(board_deinit) struct board board = { .options = options };
	board.interest = EPOLLIN | (options->oneshot ? EPOLLONESHOT : 0) |
			 (options->edge_triggered ? EPOLLET : 0);
	/* One CPU is left to the thread that makes the events. */
	u64 threads = or_default(options->threads, or_default(usable_cpu_count() - 1, 1));
	TRY(board_init(&board, threads, report,
		       options->oneshot ? "monitoring (EPOLLONESHOT semantics) on" :
					  "monitoring on"));
	AUTO_CREW struct crew crew = { .is_pinned = !options->no_affinity };
	vector_each(worker, &board.workers) {
		vector_each(fd, &worker->descriptors)
			TRY(watch(worker->queue, *fd, board.interest));
		TRY(crew_add(&crew, take_events, worker));
	}
	crew.is_pinned = false;
	TRY(crew_add(&crew, make_events, &board));
	u64 elapsed;
	TRY(crew_run_for(&crew, or_default(options->runtime, DEFAULT_RUNTIME), &elapsed));
	struct series rates = { 0 };
	vector_each(worker, &board.workers) {
		double rate = per_second(worker->done[0], elapsed);
		series_add(&rates, rate);
		print_worker(report, worker);
		bench_print(report, "[ %.0f ops/sec ]\n", rate);
	}
	bench_average_rate(report, &rates, elapsed, false);
	return NULL;
}

/* In random order many changes are refused, such as adding twice. Those are not counted. */
static void change(struct worker *worker, size_t index, size_t kind)
{
	u32 interest = changes[kind].operation == EPOLL_CTL_MOD ? EPOLLOUT : EPOLLIN;
	worker->done[kind] += !control(worker->queue, changes[kind].operation,
				       worker->descriptors.items[index], interest);
}

static int change_queue(const struct crew *crew, void *argument)
{
	struct worker *worker = argument;
	size_t count = worker->descriptors.count;
	do {
		if (worker->board->options->randomize) {
			size_t index = rand_r(&worker->seed) % count;
			change(worker, index, rand_r(&worker->seed) % ARRAY_SIZE(changes));
		} else {
			for (size_t i = 0; i < count * ARRAY_SIZE(changes); i++)
				change(worker, i / ARRAY_SIZE(changes), i % ARRAY_SIZE(changes));
		}
		sleep_for(250);
	} while (!crew_is_stopping(crew));
	return 0;
}

struct error *bench_epoll_ctl(const struct bench_options *options, struct bench_report *report)
{
	CLEANUP(board_deinit) struct board board = { .options = options };
	TRY(board_init(&board, or_default(options->threads, usable_cpu_count()), report,
		       "doing epoll_ctl ops"));
	AUTO_CREW struct crew crew = { .is_pinned = !options->no_affinity };
	vector_each(worker, &board.workers) {
		/* With half of them present, each kind of change is as likely to succeed. */
		for (size_t i = 0; options->randomize && i < worker->descriptors.count; i += 2)
			TRY(watch(worker->queue, worker->descriptors.items[i], EPOLLIN));
		TRY(crew_add(&crew, change_queue, worker));
	}
	u64 elapsed;
	TRY(crew_run_for(&crew, or_default(options->runtime, DEFAULT_RUNTIME), &elapsed));
	struct series totals[ARRAY_SIZE(changes)] = { 0 };
	vector_each(worker, &board.workers) {
		for (size_t kind = 0; kind < ARRAY_SIZE(changes); kind++)
			series_add(&totals[kind], (double)worker->done[kind]);
		print_worker(report, worker);
		bench_print(report,
			    "[ add: %" PRIu64 " ops; mod: %" PRIu64 " ops; del: %" PRIu64
			    " ops ]\n",
			    worker->done[0], worker->done[1], worker->done[2]);
	}
	bench_print(report, "\n");
	bench_result(report);
	bench_number(report, "threads", (double)board.workers.count);
	bench_number(report, "seconds", (double)elapsed / 1e9);
	for (size_t kind = 0; kind < ARRAY_SIZE(changes); kind++) {
		bench_print(report, "Averaged %.0f %s operations (+- %.2f%%)\n", totals[kind].mean,
			    changes[kind].name, series_error(&totals[kind]));
		bench_number(report, changes[kind].key, totals[kind].mean);
	}
	return NULL;
}
