/*
 * Usage: stall SECONDS
 * A small service whose workers stop for 200 ms, a little after half-time, while its index is
 * rebuilt. Prints when that began and ended, by the clock of a recording.
 */
#include <fcntl.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#define WORKERS 4
#define RECORDS 2000

static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static double end_time;

struct request {
	unsigned seed;
	int log;
	regex_t route;
	int prices[RECORDS];
	char text[RECORDS * 16];
};

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline unsigned checksum(const char *text, size_t size)
{
	unsigned sum = 1;
	for (size_t i = 0; i < size; i++)
		sum = sum * 31 + (unsigned char)text[i];
	return sum;
}

static FRAME void match_route(struct request *request)
{
	regmatch_t parts[3];
	for (int i = 0; i < 25; i++)
		request->seed += regexec(&request->route, "/orders/20931/items", 3, parts, 0);
}

static FRAME void parse_body(struct request *request)
{
	for (int i = 0; i < RECORDS / 2; i++)
		request->seed += (unsigned)strtod("1249.95", NULL);
}

static FRAME void read_request(struct request *request)
{
	match_route(request);
	parse_body(request);
	KEEP_FRAME();
}

static int compare_prices(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static FRAME void load_orders(struct request *request)
{
	for (int i = 0; i < RECORDS; i++)
		request->prices[i] = rand_r(&request->seed) % 100000;
}

static FRAME void run_query(struct request *request)
{
	pthread_rwlock_rdlock(&index_lock);
	load_orders(request);
	qsort(request->prices, RECORDS, sizeof *request->prices, compare_prices);
	pthread_rwlock_unlock(&index_lock);
}

static FRAME void render_json(struct request *request)
{
	for (size_t i = 0; i < RECORDS / 4; i++)
		snprintf(request->text + 16 * i, 16, "%.2f,", request->prices[i] / 100.0);
}

static FRAME void send_reply(struct request *request)
{
	render_json(request);
	request->seed += checksum(request->text, sizeof request->text);
	for (int i = 0; i < 200; i++)
		request->seed += (unsigned)write(request->log, request->text, 100);
}

static FRAME void handle_request(struct request *request)
{
	read_request(request);
	run_query(request);
	send_reply(request);
	KEEP_FRAME();
}

static FRAME void *serve_requests(void *argument)
{
	struct request *request = argument;
	pthread_setname_np(pthread_self(), "worker");
	request->log = open("/dev/null", O_WRONLY);
	regcomp(&request->route, "^/(orders|users)/([0-9]+)/", REG_EXTENDED);
	while (now() < end_time) {
		handle_request(request);
		usleep(rand_r(&request->seed) % 20000);
	}
	return NULL;
}

static FRAME void rebuild_index(void)
{
	pthread_rwlock_wrlock(&index_lock);
	double began = now();
	work_ms(200);
	printf("%f %f\n", began, now());
	pthread_rwlock_unlock(&index_lock);
}

int main(int argc, char **argv)
{
	static struct request requests[WORKERS];
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	end_time = now() + seconds;
	pthread_t workers[WORKERS];
	for (int i = 0; i < WORKERS; i++) {
		requests[i].seed = i;
		pthread_create(&workers[i], NULL, serve_requests, &requests[i]);
	}
	usleep((useconds_t)((seconds / 2 + 0.3) * 1e6));
	rebuild_index();
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
