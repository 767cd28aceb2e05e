/* Spans under a pixel wide are drawn as one bar for each pixel, split by their shares of it. */
#include <math.h>

#include "base/escape.h"
#include "base/text.h"
#include "view/number_text.h"
#include "view/sched_text.h"
#include "view/timechart.h"

#define LABEL_WIDTH 230
#define TOTALS_WIDTH 330
#define TOP 78
#define LANE_HEIGHT 20
#define BAR_HEIGHT 16
#define LETTER_WIDTH 6.6
#define PIXELS_FOR_A_TICK 90
#define MOST_WAKE_LINES 500

static const struct {
	const char *colour, *caption;
} looks[SPAN_KIND_COUNT] = {
	[SPAN_RUNNING] = { "#3b7dd8", "running" },
	[SPAN_WAITING] = { "#f2b01e", "waiting for a CPU" },
	[SPAN_SLEEPING] = { "#dde1e6", "sleeping" },
	[SPAN_BLOCKED] = { "#d1453b", "blocked" },
	[SPAN_IDLE_STATE] = { "#7cb98a", "idle state" },
	[SPAN_FREQUENCY] = { "#b39ddb", "frequency" },
	[SPAN_READ] = { "#2e9e6b", "read" },
	[SPAN_WRITE] = { "#8e5bc8", "write" },
	[SPAN_SYNC] = { "#8c5a3c", "sync" },
	[SPAN_RECEIVE] = { "#26a9bd", "receive" },
	[SPAN_SEND] = { "#dd6fa8", "send" },
	[SPAN_POLL] = { "#b8bf8a", "poll" },
	[SPAN_FAILED_IO] = { "#e02020", "failed" },
};

struct drawing {
	struct output *out;
	const struct timechart *chart;
	const struct schedule *schedule;
	const struct timechart_style *style;
	double scale; /* pixels for a nanosecond */
	struct output text;
	size_t y;
	/* The pixel that thin spans are being gathered in. */
	size_t pixel;
	double shares[SPAN_KIND_COUNT];
};

static double x_of(const struct drawing *drawing, u64 time)
{
	return LABEL_WIDTH + (double)(time - drawing->chart->start) * drawing->scale;
}

static void write_text(struct drawing *drawing)
{
	output_xml(drawing->out, output_contents(&drawing->text));
	drawing->text.size = 0;
}

static void write_attribute(struct output *out, const char *opening, double value)
{
	output_text(out, opening);
	output_hundredths(out, value, 0);
	output_char(out, '"');
}

static void open_bar(struct output *out, enum span_kind kind, bool stands_out, const double box[4])
{
	output_text(out, "<rect class=\"");
	output_text(out, span_kind_names[kind]);
	output_text(out, stands_out ? " highlight\"" : "\"");
	write_attribute(out, " x=\"", box[0]);
	write_attribute(out, " y=\"", box[1]);
	write_attribute(out, " width=\"", box[2]);
	write_attribute(out, " height=\"", box[3]);
}

/* Even the shortest run or call leaves a mark. */
static void draw_pixel(struct drawing *drawing)
{
	double bottom = (double)drawing->y + BAR_HEIGHT;
	for (size_t kind = 0; kind < SPAN_KIND_COUNT; kind++) {
		if (drawing->shares[kind] <= 0)
			continue;
		double height = fmin(fmax(drawing->shares[kind] * BAR_HEIGHT, 2),
				     bottom - (double)drawing->y);
		bottom -= height;
		open_bar(drawing->out, kind, false,
			 (double[]){ (double)drawing->pixel, bottom, 1, height });
		output_text(drawing->out, "/>\n");
		drawing->shares[kind] = 0;
	}
}

static void gather_thin_span(struct drawing *drawing, enum span_kind kind, double left,
			     double right)
{
	for (size_t pixel = (size_t)left; pixel <= (size_t)right; pixel++) {
		if (pixel != drawing->pixel)
			draw_pixel(drawing);
		drawing->pixel = pixel;
		drawing->shares[kind] += fmin(right, (double)pixel + 1) - fmax(left, (double)pixel);
	}
}

static void describe(struct drawing *drawing, const struct lane *lane, const struct span *span)
{
	struct output *text = &drawing->text;
	if (lane->kind == LANE_CPU)
		sched_task_write(text, drawing->schedule, span->task);
	else if (span->kind == SPAN_IDLE_STATE)
		output_format(text, "idle state %" PRIu64, span->value);
	else if (span->kind == SPAN_FREQUENCY)
		output_format(text, "%" PRIu64 " MHz", span->value / 1000);
	else if (span->kind == SPAN_FAILED_IO)
		output_format(text, "failed with errno %" PRIu64, span->value);
	else if (span->kind == SPAN_RUNNING)
		output_format(text, "running on CPU %d", span->cpu);
	else if (lane->kind == LANE_IO)
		output_format(text, "%s, which returned %" PRIu64, looks[span->kind].caption,
			      span->value);
	else
		output_text(text, looks[span->kind].caption);
}

static bool stands_out(const struct drawing *drawing, const struct lane *lane,
		       const struct span *span)
{
	const struct timechart_style *style = drawing->style;
	if (span->kind != SPAN_RUNNING)
		return false;
	if (style->highlight_name)
		return text_equal(style->highlight_name,
				  sched_task_name(drawing->schedule,
						  lane->kind == LANE_CPU ? span->task : lane->id));
	return style->highlight_length && span->end - span->start >= style->highlight_length;
}

static void draw_span(struct drawing *drawing, const struct lane *lane, const struct span *span)
{
	struct output *out = drawing->out;
	u64 length = span->end - span->start;
	u64 drawn = lane->kind == LANE_IO ? MIN(MAX(length, drawing->style->shortest_io),
						drawing->chart->end - span->start) :
					    length;
	double left = x_of(drawing, span->start);
	double width = (double)drawn * drawing->scale;
	bool is_highlighted = stands_out(drawing, lane, span);
	/* Calls that are drawn longer than they were could lie on each other by the million. */
	bool is_crowded = lane->kind == LANE_IO && lane->spans.count > drawing->style->width &&
			  (double)length * drawing->scale < 1;
	if ((width < 1 && !is_highlighted) || is_crowded) {
		gather_thin_span(drawing, span->kind, left, left + fmin(width, 1));
		return;
	}
	open_bar(out, span->kind, is_highlighted,
		 (double[]){ left, (double)drawing->y, fmax(width, 0.5), BAR_HEIGHT });
	output_text(out, "><title>");
	describe(drawing, lane, span);
	output_text(&drawing->text, ": ");
	output_milliseconds(&drawing->text, length, 0);
	output_text(&drawing->text, " ms");
	if (lane->kind == LANE_TASK && span->task) {
		output_text(&drawing->text, ", woken by ");
		sched_task_write(&drawing->text, drawing->schedule, span->task);
	}
	write_text(drawing);
	output_text(out, "</title></rect>\n");
	if (lane->kind >= LANE_TASK)
		return;
	describe(drawing, lane, span);
	if ((double)drawing->text.size * LETTER_WIDTH + 4 <= width) {
		output_format(out, "<text class=\"inside\" x=\"%.2f\" y=\"%zu\">", left + 2,
			      drawing->y + 12);
		write_text(drawing);
		output_text(out, "</text>\n");
	}
	drawing->text.size = 0;
}

static void write_totals(struct drawing *drawing, const struct lane *lane)
{
	output_format(drawing->out, "<text x=\"%.0f\" y=\"%zu\">",
		      x_of(drawing, drawing->chart->end) + 8, drawing->y + 12);
	size_t shown = 0;
	for (size_t kind = 0; kind < SPAN_KIND_COUNT && shown < 3; kind++) {
		if (!lane->totals[kind] || kind == SPAN_FREQUENCY || kind == SPAN_SLEEPING)
			continue;
		output_format(drawing->out, "%s%s %.1f", shown++ ? ", " : "", span_kind_names[kind],
			      (double)lane->totals[kind] / NS_PER_MS);
	}
	output_text(drawing->out, shown ? " ms</text>\n" : "</text>\n");
}

static void draw_lane(struct drawing *drawing, const struct lane *lane)
{
	static const char *const suffixes[LANE_KIND_COUNT] = { "", " idle", " frequency", "",
							       " I/O" };
	output_format(drawing->out, "<g class=\"lane\"><text class=\"label\" x=\"%d\" y=\"%zu\">",
		      LABEL_WIDTH - 8, drawing->y + 12);
	if (lane->kind >= LANE_TASK)
		sched_task_write(&drawing->text, drawing->schedule, lane->id);
	else
		output_format(&drawing->text, "CPU %u", lane->id);
	write_text(drawing);
	output_format(drawing->out, "%s</text>\n", suffixes[lane->kind]);
	vector_each(span, &lane->spans)
		draw_span(drawing, lane, span);
	draw_pixel(drawing);
	write_totals(drawing, lane);
	output_text(drawing->out, "</g>\n");
}

static void draw_axis(const struct drawing *drawing, size_t bottom)
{
	static const u8 factors[] = { 1, 2, 5 };
	const u64 length = drawing->chart->end - drawing->chart->start;
	u64 step = 1;
	for (u64 power = 1, i = 0;
	     (double)step * drawing->scale < PIXELS_FOR_A_TICK && power < UINT64_MAX / 100; i++) {
		step = power * factors[i % 3];
		power *= i % 3 == 2 ? 10 : 1;
	}
	bool in_seconds = step >= NS_PER_SECOND / 10;
	for (u64 tick = 0; tick <= length / step; tick++) {
		double x = x_of(drawing, drawing->chart->start + tick * step);
		output_format(
			drawing->out,
			"<line class=\"grid\" x1=\"%.2f\" x2=\"%.2f\" y1=\"%d\" y2=\"%zu\"/><text x=\"%.2f\" y=\"%d\">%g %s</text>\n",
			x, x, TOP - 16, bottom, x + 3, TOP - 6,
			(double)(tick * step) / (double)(in_seconds ? NS_PER_SECOND : NS_PER_MS),
			in_seconds ? "s" : "ms");
	}
}

static void draw_legend(struct output *out, const lane_list *lanes)
{
	double x = LABEL_WIDTH;
	for (size_t kind = 0; kind < SPAN_KIND_COUNT; kind++) {
		u64 total = 0;
		vector_each(lane, lanes)
			total += (*lane)->totals[kind];
		if (!total)
			continue;
		output_format(
			out,
			"<rect fill=\"%s\" x=\"%.0f\" y=\"34\" width=\"12\" height=\"12\"/><text x=\"%.0f\" y=\"44\">%s</text>\n",
			looks[kind].colour, x, x + 16, looks[kind].caption);
		x += 34 + LETTER_WIDTH * (double)strlen(looks[kind].caption);
	}
}

/* From the waker to the woken, unless there are so many that they would hide the bars. */
static void draw_wakeups(const struct drawing *drawing, const lane_list *lanes)
{
	AUTO_FREE size_t *middles = NEW_ARRAY(size_t, drawing->schedule->tasks.count);
	for (size_t i = 0; i < lanes->count; i++)
		if (lanes->items[i]->kind == LANE_TASK)
			middles[lanes->items[i]->id] = TOP + i * LANE_HEIGHT + BAR_HEIGHT / 2;
	AUTO_OUTPUT struct output lines = OUTPUT_IN_MEMORY;
	size_t count = 0;
	vector_each(lane, lanes)
		vector_each(span, &(*lane)->spans) {
			if ((*lane)->kind != LANE_TASK || !middles[span->task])
				continue;
			if (++count > MOST_WAKE_LINES)
				return;
			output_format(&lines, "<path class=\"wakeup\" d=\"M%.2f %zuV%zu\"/>\n",
				      x_of(drawing, span->start), middles[span->task],
				      middles[(*lane)->id]);
		}
	output_bytes(drawing->out, lines.data, lines.size);
}

static void write_head(const struct drawing *drawing, size_t height)
{
	struct output *out = drawing->out;
	u64 width = LABEL_WIDTH + drawing->style->width + TOTALS_WIDTH;
	output_format(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%" PRIu64
		      "\" height=\"%zu\" viewBox=\"0 0 %" PRIu64 " %zu\">\n<style>\n",
		      width, height, width, height);
	output_text(
		out,
		"svg{background:#fff}text{font:11px monospace;fill:#222}.label{text-anchor:end}\n"
		".inside{fill:#fff;pointer-events:none}.grid{stroke:#e8e8e8}.heading{font-size:14px}\n"
		".wakeup{stroke:#1b6e3c;stroke-width:.6;pointer-events:none}\n");
	for (size_t kind = 0; kind < SPAN_KIND_COUNT; kind++)
		output_format(out, ".%s{fill:%s}", span_kind_names[kind], looks[kind].colour);
	output_format(
		out,
		".highlight{fill:#c2189c}\n</style>\n<text class=\"heading\" x=\"%d\" y=\"20\">",
		LABEL_WIDTH);
	output_milliseconds(out, drawing->chart->end - drawing->chart->start, 0);
	output_text(out, " ms from ");
	output_seconds(out, drawing->chart->start, 0, false);
	if (drawing->style->hidden_tasks)
		output_format(out, "; tasks left out, as they hardly ran: %zu",
			      drawing->style->hidden_tasks);
	if (drawing->schedule->profile->lost)
		output_format(out, "; records lost: %" PRIu64, drawing->schedule->profile->lost);
	output_text(out, "</text>\n");
}

void timechart_write_svg(struct output *out, const struct timechart *chart,
			 const struct schedule *schedule, const lane_list *lanes,
			 const struct timechart_style *style)
{
	struct drawing drawing = { out,
				   chart,
				   schedule,
				   style,
				   (double)style->width / (double)MAX(chart->end - chart->start, 1),
				   OUTPUT_IN_MEMORY,
				   TOP };
	size_t bottom = TOP + lanes->count * LANE_HEIGHT;
	write_head(&drawing, bottom + LANE_HEIGHT);
	draw_legend(out, lanes);
	draw_axis(&drawing, bottom);
	vector_each(lane, lanes) {
		draw_lane(&drawing, *lane);
		drawing.y += LANE_HEIGHT;
	}
	draw_wakeups(&drawing, lanes);
	output_text(out, "</svg>\n");
	output_deinit(&drawing.text);
}
