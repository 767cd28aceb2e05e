#include "microbench/report.h"

#include <math.h>

#include "base/escape.h"

void series_add(struct series *series, double value)
{
	double step = value - series->mean;
	series->mean += step / (double)++series->count;
	series->squares += step * (value - series->mean);
}

double series_error(const struct series *series)
{
	if (series->count < 2 || series->mean == 0)
		return 0;
	double count = (double)series->count;
	return 100 * sqrt(series->squares / (count - 1) / count) / series->mean;
}

double per_second(u64 count, u64 nanoseconds)
{
	return (double)count * 1e9 / (double)MAX(nanoseconds, 1);
}

void bench_print(struct bench_report *report, const char *format, ...)
{
	if (report->format == BENCH_JSON)
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	output_text(report->out, text);
	/* The output keeps its failure for the last flush. */
	error_destroy(output_flush(report->out));
}

void bench_report_start(struct bench_report *report, const char *name)
{
	if (report->format == BENCH_DEFAULT)
		bench_print(report, "%s# Running '%s' benchmark:\n", report->name ? "\n" : "",
			    name);
	report->name = name;
}

void bench_report_finish(struct bench_report *report)
{
	if (report->format == BENCH_JSON)
		output_text(report->out, report->result_count ? "}\n]\n" : "[]\n");
}

void bench_result(struct bench_report *report)
{
	if (report->format == BENCH_JSON)
		output_format(report->out, "%s\n  {\"benchmark\": \"%s\"",
			      report->result_count++ ? "}," : "[", report->name);
}

void bench_number(struct bench_report *report, const char *key, double value)
{
	if (report->format == BENCH_JSON)
		output_format(report->out, ", \"%s\": %.12g", key, value);
}

void bench_word(struct bench_report *report, const char *key, const char *value)
{
	if (report->format != BENCH_JSON)
		return;
	output_format(report->out, ", \"%s\": ", key);
	output_json_string(report->out, value);
}

void bench_total_time(struct bench_report *report, u64 nanoseconds, u64 operations)
{
	double seconds = (double)nanoseconds / 1e9;
	bench_number(report, "seconds", seconds);
	if (report->format == BENCH_SIMPLE) {
		bench_print(report, "%.3f\n", seconds);
		return;
	}
	bench_print(report, "     Total time: %.3f [sec]\n", seconds);
	if (!operations)
		return;
	double rate = per_second(operations, nanoseconds);
	bench_number(report, "operations", (double)operations);
	bench_number(report, "microseconds_per_operation", 1e6 / rate);
	bench_number(report, "operations_per_second", rate);
	bench_print(report, "\n %14f usecs/op\n %14.0f ops/sec\n", 1e6 / rate, rate);
}

void bench_average_rate(struct bench_report *report, const struct series *rates, u64 nanoseconds,
			bool silent)
{
	double seconds = (double)nanoseconds / 1e9;
	bench_print(report, "%sAveraged %.0f operations/sec (+- %.2f%%), total secs = %.0f\n",
		    silent ? "" : "\n", rates->mean, series_error(rates), seconds);
	bench_result(report);
	bench_number(report, "threads", (double)rates->count);
	bench_number(report, "seconds", seconds);
	bench_number(report, "operations_per_second", rates->mean);
	bench_number(report, "error_percent", series_error(rates));
}
