/* A benchmark's results, as perf's text or as one JSON array. Each result is given both ways. */
#pragma once

#include "base/output.h"

enum bench_format { BENCH_DEFAULT, BENCH_SIMPLE, BENCH_JSON };

struct bench_report {
	struct output *out;
	enum bench_format format;
	const char *name; /* of the running benchmark: "sched/pipe" */
	size_t result_count;
};

/* The mean of a series, and how sure it is. */
struct series {
	u64 count;
	double mean, squares;
};

void series_add(struct series *series, double value);
/* The standard error of the mean, in percent of the mean. */
double series_error(const struct series *series);

void bench_report_start(struct bench_report *report, const char *name);
/* After the last benchmark. */
void bench_report_finish(struct bench_report *report);
/* Text, which is left out of JSON. It is shown at once. */
PRINTF_LIKE(2, 3) void bench_print(struct bench_report *report, const char *format, ...);

/* Begins a JSON object, which the next two add to. */
void bench_result(struct bench_report *report);
void bench_number(struct bench_report *report, const char *key, double value);
void bench_word(struct bench_report *report, const char *key, const char *value);

/* The total time, both ways; with `operations`, their cost and rate too. */
void bench_total_time(struct bench_report *report, u64 nanoseconds, u64 operations);
/* perf's last line for threads' rates. */
void bench_average_rate(struct bench_report *report, const struct series *rates, u64 nanoseconds,
			bool silent);
double per_second(u64 count, u64 nanoseconds);
