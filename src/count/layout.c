#include "count/layout.h"

#include <math.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/text.h"
#include "count/counters.h"

#define VALUE_WIDTH 18
#define NAME_WIDTH 25
#define COMMENT_WIDTH 35

static const struct place_style {
	const char *heading; /* over an interval's lines */
	const char *json_key;
	int width;
	int cpus_width; /* 0: the number of CPUs is not shown */
} place_styles[] = {
	[PER_TARGET] = { "", NULL },
	[PER_THREAD] = { "             comm-pid     ", "thread" },
	[PER_CPU] = { " CPU       ", "cpu", 10 },
	[PER_CORE] = { " core            cpus", "core", 15, 4 },
	[PER_DIE] = { " die          cpus", "die", 12, 4 },
	[PER_SOCKET] = { " socket cpus", "socket", 6, 4 },
	[PER_NODE] = { " node   cpus", "node", 6, 4 },
};

struct page {
	const struct layout *layout;
	struct output *out;
	enum aggregation aggregation;
	const char *time; /* NULL outside intervals */
	int name_width, unit_width;
};

static void write_padded(struct output *out, const char *text, int width)
{
	output_repeat(out, ' ', width - (s64)output_printable(out, text));
}

static void write_grouped(struct output *out, const struct count_line *line, const char *thousands)
{
	AUTO_FREE char *number = text_format("%.*f", line->is_whole_number ? 0 : 2, line->value);
	size_t digits = strspn(number, "0123456789");
	size_t marks = *thousands && digits ? (digits - 1) / 3 : 0;
	output_repeat(out, ' ', VALUE_WIDTH - (s64)(strlen(number) + marks));
	for (size_t i = 0; number[i]; i++) {
		if (i && i < digits && (digits - i) % 3 == 0)
			output_text(out, thousands);
		output_char(out, number[i]);
	}
}

static void write_text_place(const struct page *page, const struct count_line *line)
{
	const struct place_style *style = &place_styles[page->aggregation];
	const char *label = line->place->label;
	if (page->time)
		output_format(page->out, "%16s ", page->time);
	if (page->aggregation == PER_TARGET)
		return;
	int width = style->width;
	if (page->aggregation == PER_THREAD) {
		int name_length = (int)(strrchr(label, '-') - label);
		output_repeat(page->out, ' ', 16 - name_length);
		width = name_length + 9;
	}
	write_padded(page->out, label, width);
	output_char(page->out, ' ');
	if (style->cpus_width)
		output_format(page->out, "%*zu ", style->cpus_width, line->row->cpus.count);
}

static void write_text_comment(struct output *out, const struct comment *comment)
{
	if (!comment->label) {
		output_repeat(out, ' ', COMMENT_WIDTH);
		return;
	}
	AUTO_FREE char *text =
		text_format(" # %*.*f%s %s", 5 + comment->decimals, comment->decimals,
			    comment->value, comment->suffix, comment->label);
	write_padded(out, text, COMMENT_WIDTH);
}

static void write_text_line(const struct page *page, const struct count_line *line)
{
	struct output *out = page->out;
	write_text_place(page, line);
	if (line->absence)
		output_format(out, "%*s", VALUE_WIDTH, line->absence);
	else
		write_grouped(out, line, page->layout->thousands);
	output_char(out, ' ');
	write_padded(out, line->unit, page->unit_width);
	output_char(out, ' ');
	write_padded(out, line->event->name, page->name_width);
	if (*line->cgroup) {
		output_char(out, ' ');
		output_printable(out, line->cgroup);
	}
	output_repeat(out, ' ', line->absence || *line->cgroup ? 0 : 7);
	write_text_comment(out, &line->comment);
	if (line->second_comment.label) {
		output_char(out, '\n');
		output_repeat(out, ' ', VALUE_WIDTH + page->unit_width + page->name_width + 9);
		write_text_comment(out, &line->second_comment);
	}
	if (line->deviation > 0)
		output_format(out, "  ( +-%6.2f%% )", line->deviation);
	if (line->running_share < 100)
		output_format(out, "  (%.2f%%)", line->running_share);
	output_char(out, '\n');
}

/* A thread or a cgroup names itself: it must not add a column, or begin a formula. */
static void write_foreign_cell(const struct page *page, const char *text)
{
	const char *separator = page->layout->separator;
	AUTO_FREE char *copy = text_copy(text);
	for (char *at = copy; *separator && (at = strstr(at, separator)); at++)
		*at = *separator == '_' ? '?' : '_';
	for (char *at = copy; (at = strchr(at, '"'));)
		*at = '\'';
	if (*copy && strchr("=+-@", *copy))
		output_char(page->out, '\'');
	output_printable(page->out, copy);
	output_text(page->out, separator);
}

static void write_separated_place(const struct page *page, const struct count_line *line)
{
	const char *separator = page->layout->separator;
	if (page->time || page->layout->follows_intervals)
		output_format(page->out, "%16s%s", page->time ? page->time : "summary", separator);
	if (page->aggregation != PER_TARGET)
		write_foreign_cell(page, line->place->label);
	if (place_styles[page->aggregation].cpus_width)
		output_format(page->out, "%zu%s", line->row->cpus.count, separator);
}

static void write_separated_comment(const struct page *page, const struct comment *comment)
{
	if (comment->label)
		output_format(page->out, "%.*f", comment->decimals, comment->value);
	output_format(page->out, "%s%s\n", page->layout->separator,
		      comment->label ? comment->label : "");
}

static void write_separated_line(const struct page *page, const struct count_line *line)
{
	struct output *out = page->out;
	const char *separator = page->layout->separator;
	write_separated_place(page, line);
	if (line->absence)
		output_text(out, line->absence);
	else
		output_format(out, "%.*f", line->is_whole_number ? 0 : 2, line->value);
	output_format(out, "%s%s%s%s%s", separator, line->unit, separator, line->event->name,
		      separator);
	if (*line->cgroup)
		write_foreign_cell(page, line->cgroup);
	bool shows_deviation = page->layout->shows_deviation && !page->time;
	if (shows_deviation)
		output_format(out, "%.2f%%%s", line->deviation, separator);
	output_format(out, "%" PRIu64 "%s%.2f%s", line->running, separator, line->running_share,
		      separator);
	write_separated_comment(page, &line->comment);
	if (!line->second_comment.label)
		return;
	write_separated_place(page, line);
	for (int blanks = 4 + (*line->cgroup != 0); blanks; blanks--)
		output_text(out, separator);
	write_separated_comment(page, &line->second_comment);
}

static void write_json_text(struct output *out, const char *key, const char *text)
{
	output_format(out, "\"%s\" : ", key);
	output_json_string(out, text);
	output_text(out, ", ");
}

static void write_json_place(const struct page *page, const struct count_line *line)
{
	const struct place_style *style = &place_styles[page->aggregation];
	output_char(page->out, '{');
	if (page->time)
		output_format(page->out, "\"interval\" : %s, ", page->time);
	if (style->json_key)
		write_json_text(page->out, style->json_key,
				line->place->label +
					(page->aggregation == PER_CPU ? strlen("CPU") : 0));
	if (style->cpus_width)
		output_format(page->out, "\"aggregate-number\" : %zu, ", line->row->cpus.count);
}

static void write_json_comment(struct output *out, const struct comment *comment)
{
	output_format(out, "\"metric-value\" : %f, \"metric-unit\" : \"%s\"}\n",
		      comment->label ? comment->value : 0, comment->label ? comment->label : "");
}

static void write_json_line(const struct page *page, const struct count_line *line)
{
	struct output *out = page->out;
	write_json_place(page, line);
	AUTO_FREE char *value = text_format("%f", line->value);
	write_json_text(out, "counter-value", line->absence ? line->absence : value);
	write_json_text(out, "unit", line->unit);
	write_json_text(out, "event", line->event->name);
	if (*line->cgroup)
		write_json_text(out, "cgroup", line->cgroup);
	if (page->layout->shows_deviation && !page->time)
		output_format(out, "\"variance\" : %.2f, ", line->deviation);
	output_format(out, "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, ",
		      line->running, line->running_share);
	write_json_comment(out, &line->comment);
	if (line->second_comment.label) {
		write_json_place(page, line);
		write_json_comment(out, &line->second_comment);
	}
}

static bool is_text(const struct layout *layout)
{
	return !layout->separator && !layout->is_json;
}

static void write_lines(const struct layout *layout, const struct ledger *ledger, const char *time,
			u64 interval)
{
	AUTO_VECTOR count_lines lines = { 0 };
	count_lines_build(ledger, interval, &layout->metrics, &lines);
	struct page page = { layout, layout->output, ledger->aggregation, time, NAME_WIDTH, 4 };
	vector_each(line, &lines) {
		page.unit_width = MAX(page.unit_width, (int)strlen(line->unit));
		page.name_width = MAX(page.name_width, (int)strlen(line->event->name));
	}
	vector_each(line, &lines) {
		if (layout->hides_zeros && line->value == 0)
			continue;
		if (layout->is_json)
			write_json_line(&page, line);
		else if (layout->separator)
			write_separated_line(&page, line);
		else
			write_text_line(&page, line);
	}
}

void layout_write_interval(const struct layout *layout, const struct ledger *ledger, u64 time,
			   u64 length, bool with_heading)
{
	if (with_heading && is_text(layout))
		output_format(layout->output, "#           time%s             counts unit events\n",
			      place_styles[ledger->aggregation].heading);
	AUTO_FREE char *seconds =
		text_format("%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND);
	write_lines(layout, ledger, seconds, MAX(length, 1));
}

static void write_each_run(struct output *out, const struct ledger *ledger, int decimals)
{
	output_text(out, "          # Table of individual measurements:\n");
	vector_each(time, &ledger->run_times) {
		double away = (double)*time - ledger->elapsed.value;
		output_format(out, " %17.*f (%+.*f) ", decimals, (double)*time / NS_PER_SECOND,
			      decimals, away / NS_PER_SECOND);
		/* One mark for each 5% that the run is away from the mean. */
		output_repeat(out, '#', 1 + (s64)(20 * fabs(away) / MAX((double)*time, 1)));
		output_char(out, '\n');
	}
	output_text(out, "\n          # Final result:\n");
}

static void write_mean_time(const struct layout *layout, const struct ledger *ledger)
{
	double seconds = ledger->elapsed.value / NS_PER_SECOND;
	double error = mean_error(&ledger->elapsed) / NS_PER_SECOND;
	/* Three digits of the error are shown. */
	int decimals = error <= 1e-7 ? 9 : 2 + (error < 1 ? (int)ceil(-log10(error)) : 0);
	if (layout->shows_each_run)
		write_each_run(layout->output, ledger, decimals);
	output_format(layout->output, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n",
		      decimals, seconds, decimals, error, seconds > 0 ? 100 * error / seconds : 0);
}

static void write_times(struct output *out, const struct ledger *ledger, const struct rusage *usage)
{
	output_format(out, " %17.9f seconds time elapsed\n\n",
		      ledger->elapsed.value / NS_PER_SECOND);
	if (usage)
		output_format(out, " %17.9f seconds user\n %17.9f seconds sys\n\n\n",
			      (double)timeval_nanoseconds(usage->ru_utime) / NS_PER_SECOND,
			      (double)timeval_nanoseconds(usage->ru_stime) / NS_PER_SECOND);
}

void layout_write_totals(const struct layout *layout, const struct ledger *ledger,
			 const char *title, const struct rusage *usage)
{
	struct output *out = layout->output;
	if (!is_text(layout)) {
		write_lines(layout, ledger, NULL, 0);
		return;
	}
	output_text(out, "\n Performance counter stats for ");
	output_printable(out, title);
	if (layout->shows_deviation)
		output_format(out, " (%" PRIu64 " runs)", ledger->elapsed.count);
	output_text(out, ":\n\n");
	write_lines(layout, ledger, NULL, 0);
	if (ledger->rows.count)
		output_char(out, '\n');
	if (layout->shows_deviation)
		write_mean_time(layout, ledger);
	else
		write_times(out, ledger, usage);
}
