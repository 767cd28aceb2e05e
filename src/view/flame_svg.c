#include "view/flame_svg.h"

#include <math.h>

#include "base/embedded.h"
#include "base/escape.h"
#include "view/number_text.h"

/* web/flame.js has the same figures. */
#define ROW_HEIGHT 18
#define HEADER_HEIGHT 64
#define FOOTER_HEIGHT 34
#define CHARACTER_WIDTH 6.65
#define TEXT_INSET 4

/* In a large graph, a narrow frame is drawn as a plain stroke until the script takes over. */
#define FEW_FRAMES 2000
#define MIN_FULL_WIDTH 6
#define MIN_STROKE_WIDTH 0.5
/* A tower of strokes may be thousands of rows high; the picture ends this far past the full frames.
 */
#define STROKE_ROWS 8
/* XML parsers limit the length of an attribute. */
#define STROKES_PER_PATH 1024

struct drawing {
	struct output *out;
	const struct flame *flame;
	const struct flame_style *style;
	const struct graph_node *nodes;
	size_t count;
	double width, pixels_per_weight;
	double min_full_width;
	double *lefts; /* by node */
	u32 rows;
};

static double width_of(const struct drawing *drawing, u32 node)
{
	return (double)drawing->nodes[node].total.weight * drawing->pixels_per_weight;
}

static void lay_out(struct drawing *drawing)
{
	AUTO_FREE double *next_left = NEW_ARRAY(double, drawing->count);
	drawing->lefts[0] = next_left[0] = FLAME_MARGIN;
	drawing->rows = 1;
	for (u32 i = 1; i < drawing->count; i++) {
		double width = width_of(drawing, i);
		drawing->lefts[i] = next_left[i] = next_left[drawing->nodes[i].parent];
		next_left[drawing->nodes[i].parent] += width;
		if (width >= drawing->min_full_width)
			drawing->rows = MAX(drawing->rows, drawing->nodes[i].depth + 1);
	}
	drawing->rows += drawing->min_full_width > 0 ? STROKE_ROWS : 0;
}

static u64 top_of(const struct drawing *drawing, u32 node)
{
	u32 depth = drawing->nodes[node].depth;
	u64 row = drawing->style->is_inverted ? depth : drawing->rows - 1 - depth;
	return HEADER_HEIGHT + row * ROW_HEIGHT;
}

static void write_pixels(struct output *out, double value)
{
	u64 tenths = (u64)(value * 10 + 0.5);
	output_decimal(out, tenths / 10, 0);
	if (tenths % 10) {
		output_char(out, '.');
		output_char(out, (char)('0' + tenths % 10));
	}
}

static void write_grouped(struct output *out, u64 value)
{
	u64 unit = 1;
	while (value / unit >= 1000)
		unit *= 1000;
	output_decimal(out, value / unit, 0);
	while (unit /= 1000) {
		output_char(out, ',');
		output_zero_padded(out, value / unit % 1000, 3);
	}
}

static void write_amount(const struct drawing *drawing, struct amount amount)
{
	struct output *out = drawing->out;
	const struct event *event = drawing->style->event;
	write_grouped(out, amount.samples);
	output_text(out, amount.samples == 1 ? " sample" : " samples");
	if (!event)
		return;
	output_text(out, ", ");
	if (!event_counts_time(event)) {
		write_grouped(out, amount.weight);
		output_char(out, ' ');
		output_xml(out, event->name);
		return;
	}
	bool in_seconds = amount.weight >= NS_PER_SECOND;
	output_hundredths(
		out, (double)amount.weight / (double)(in_seconds ? NS_PER_SECOND : NS_PER_MS), 0);
	output_text(out, in_seconds ? " s" : " ms");
}

static void write_class(const struct drawing *drawing, u32 node)
{
	if (!drawing->flame->changes) {
		flame_write_label_class(drawing->out, drawing->flame, drawing->nodes[node].label);
		return;
	}
	int level = flame_change_level(drawing->flame, node);
	output_char(drawing->out, level < 0 ? 'l' : 'm');
	output_decimal(drawing->out, abs(level), 0);
}

static void write_tooltip(const struct drawing *drawing, u32 node)
{
	struct output *out = drawing->out;
	struct amount total = drawing->nodes[node].total;
	output_text(out, "<title>");
	output_xml(out, flame_name(drawing->flame, drawing->nodes[node].label));
	output_text(out, " (");
	write_amount(drawing, total);
	output_text(out, ", ");
	output_hundredths(out, percent_of(total.weight, drawing->nodes->total.weight), 0);
	output_char(out, '%');
	if (drawing->flame->changes)
		output_format(out, "; %+.2f points", drawing->flame->changes[node].change.delta);
	output_text(out, ")</title>");
}

/* "java.util.HashMap.get" says more in a narrow frame as "HashMap.get". */
static const char *without_package(const char *name)
{
	const char *rest = name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_./");
	return rest > name && strchr("./", rest[-1]) && *rest >= 'A' && *rest <= 'Z' ? rest : name;
}

static void write_caption(const struct drawing *drawing, u32 node)
{
	struct output *out = drawing->out;
	double room = (width_of(drawing, node) - TEXT_INSET - 2) / CHARACTER_WIDTH;
	if (room < 3)
		return;
	const char *name = flame_name(drawing->flame, drawing->nodes[node].label);
	if ((double)strlen(name) > room)
		name = without_package(name);
	size_t length = 0, last_start = 0;
	for (size_t characters = 0; name[length] && characters < (size_t)room; characters++) {
		u32 code;
		size_t size = utf8_decode(name + length, &code);
		last_start = length;
		length += MAX(size, 1);
	}
	AUTO_FREE char *shown = text_copy_sized(name, name[length] ? last_start : length);
	output_text(out, "<text x=\"");
	write_pixels(out, drawing->lefts[node] + TEXT_INSET);
	output_text(out, "\" y=\"");
	output_decimal(out, top_of(drawing, node) + ROW_HEIGHT - 5, 0);
	output_text(out, "\">");
	output_xml(out, shown);
	output_text(out, name[length] ? "\u2026</text>" : "</text>");
}

static void write_frame(const struct drawing *drawing, u32 node)
{
	struct output *out = drawing->out;
	double width = width_of(drawing, node);
	output_text(out, "<g>");
	write_tooltip(drawing, node);
	output_text(out, "<rect class=\"");
	write_class(drawing, node);
	output_text(out, "\" x=\"");
	write_pixels(out, drawing->lefts[node]);
	output_text(out, "\" y=\"");
	output_decimal(out, top_of(drawing, node), 0);
	output_text(out, "\" width=\"");
	write_pixels(out, width > 3 ? width - 1 : width);
	output_text(out, "\" height=\"17\"/>");
	write_caption(drawing, node);
	output_text(out, "</g>\n");
}

/* The letter of the class that draws the node as a stroke, or 0 if it is not drawn as one. */
static char stroke_letter(const struct drawing *drawing, u32 node)
{
	const struct flame *flame = drawing->flame;
	double width = width_of(drawing, node);
	if (width < MIN_STROKE_WIDTH || width >= drawing->min_full_width ||
	    drawing->nodes[node].depth >= drawing->rows)
		return 0;
	if (!flame->changes)
		return flame_kind_letter(flame->labels.items[drawing->nodes[node].label].kind);
	int level = flame_change_level(flame, node);
	return (char)(level > 1 ? 'm' : level < -1 ? 'l' : 'u');
}

static void write_strokes(const struct drawing *drawing, const char *letters, char letter)
{
	struct output *out = drawing->out;
	size_t count = 0;
	for (u32 node = 0; node < drawing->count; node++) {
		if (letters[node] != letter)
			continue;
		if (count++ % STROKES_PER_PATH == 0)
			output_format(out, "%s<path class=\"%c\" d=\"", count > 1 ? "\"/>\n" : "",
				      letter);
		output_char(out, 'M');
		write_pixels(out, drawing->lefts[node]);
		output_char(out, ' ');
		output_decimal(out, top_of(drawing, node) + ROW_HEIGHT / 2, 0);
		output_char(out, 'h');
		write_pixels(out, width_of(drawing, node) * 0.8);
	}
	output_text(out, count ? "\"/>\n" : "");
}

static void write_frames(const struct drawing *drawing)
{
	output_text(drawing->out, "<g id=\"frames\">\n");
	AUTO_FREE char *letters = allocate(drawing->count);
	for (u32 node = 0; node < drawing->count; node++) {
		if (width_of(drawing, node) >= drawing->min_full_width)
			write_frame(drawing, node);
		letters[node] = stroke_letter(drawing, node);
	}
	for (int letter = 'a'; letter <= 'z'; letter++)
		if (memchr(letters, letter, drawing->count))
			write_strokes(drawing, letters, (char)letter);
	output_text(drawing->out, "</g>\n");
}

static void write_header(const struct drawing *drawing)
{
	struct output *out = drawing->out;
	output_format(out,
		      "<g id=\"header\"><rect class=\"bar\" width=\"100%%\" height=\"%d\"/>"
		      "<text id=\"title\" x=\"%d\" y=\"26\">",
		      HEADER_HEIGHT - 6, FLAME_MARGIN);
	output_xml(out, drawing->style->title);
	output_format(out, "</text><text id=\"subtitle\" x=\"%d\" y=\"46\">", FLAME_MARGIN);
	write_amount(drawing, drawing->nodes->total);
	if (drawing->style->event && event_counts_time(drawing->style->event)) {
		output_text(out, " of ");
		output_xml(out, drawing->style->event->name);
	}
	if (drawing->style->note) {
		output_text(out, " \u00b7 ");
		output_xml(out, drawing->style->note);
	}
	output_text(out, "</text></g>\n");
}

static void write_key(struct output *out, const char *class, const char *meaning, double *left)
{
	output_format(out,
		      "<rect class=\"%s\" x=\"%.0f\" y=\"12\" width=\"11\" height=\"11\"/>"
		      "<text x=\"%.0f\" y=\"22\">%s</text>",
		      class, *left, *left + 16, meaning);
	*left += 32 + CHARACTER_WIDTH * (double)strlen(meaning);
}

static void write_legend(const struct drawing *drawing)
{
	static const struct {
		const char *class, *meaning;
	} keys[FLAME_KIND_COUNT] = {
		[FLAME_THREAD] = { "t0", "thread" },
		[FLAME_TRUNCATED] = { "x0", "stack cut short" },
		[FLAME_KERNEL] = { "k1", "kernel" },
		[FLAME_JIT] = { "j1", "JIT-compiled" },
		[FLAME_INTERPRETED] = { "p1", "interpreted" },
		[FLAME_NATIVE] = { "n1", "native" },
		[FLAME_INLINED_JIT] = { "a1", "inlined by the JIT" },
		[FLAME_INLINED] = { "i1", "inlined" },
		[FLAME_UNNAMED] = { "u1", "no name" },
		[FLAME_BLOCKED] = { "b0", "blocked" },
		[FLAME_RUNNABLE] = { "w0", "waiting for a CPU" },
	};
	double left = FLAME_MARGIN;
	if (drawing->flame->changes) {
		write_key(drawing->out, "m4", "more", &left);
		write_key(drawing->out, "l4", "less", &left);
		write_key(drawing->out, "m1", "no finding", &left);
		return;
	}
	bool is_used[FLAME_KIND_COUNT] = { 0 };
	for (u32 node = 1; node < drawing->count; node++)
		is_used[drawing->flame->labels.items[drawing->nodes[node].label].kind] = true;
	for (size_t kind = 0; kind < FLAME_KIND_COUNT; kind++)
		if (is_used[kind])
			write_key(drawing->out, keys[kind].class, keys[kind].meaning, &left);
}

void flame_svg_write(struct output *out, const struct flame *flame, const struct flame_style *style)
{
	size_t count = flame->graph.nodes.count;
	AUTO_FREE double *lefts = NEW_ARRAY(double, count);
	struct drawing drawing = { out,
				   flame,
				   style,
				   flame->graph.nodes.items,
				   count,
				   .width = style->width ? style->width : FLAME_DEFAULT_WIDTH,
				   .min_full_width = count > FEW_FRAMES ? MIN_FULL_WIDTH : 0,
				   .lefts = lefts };
	drawing.pixels_per_weight =
		(drawing.width - 2 * FLAME_MARGIN) / fmax(1, (double)drawing.nodes->total.weight);
	lay_out(&drawing);
	u64 footer = HEADER_HEIGHT + (u64)drawing.rows * ROW_HEIGHT;
	output_format(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%" PRIu64
		      "\" viewBox=\"0 0 %.0f %" PRIu64 "\">\n<title>",
		      drawing.width, footer + FOOTER_HEIGHT, drawing.width, footer + FOOTER_HEIGHT);
	output_xml(out, style->title);
	output_text(out, "</title>\n<style>\n");
	output_text(out, EMBEDDED_TEXT(web_flame_css));
	output_text(out, "</style>\n<rect class=\"bar\" width=\"100%\" height=\"100%\"/>\n");
	write_frames(&drawing);
	write_header(&drawing);
	output_format(out,
		      "<g id=\"footer\" transform=\"translate(0 %" PRIu64 ")\">"
		      "<rect class=\"bar\" width=\"100%%\" height=\"%d\"/>",
		      footer, FOOTER_HEIGHT);
	write_legend(&drawing);
	output_text(out, "</g>\n");
	flame_write_data(out, flame, style);
	output_text(out, "<script><![CDATA[\n");
	output_text(out, EMBEDDED_TEXT(web_flame_js));
	output_text(out, "]]></script>\n</svg>\n");
}
