#include <math.h>

#include "base/escape.h"
#include "base/hash.h"
#include "view/flame_svg.h"
#include "view/number_text.h"

#define SHADES 4

char flame_kind_letter(enum flame_kind kind)
{
	static const char letters[FLAME_KIND_COUNT] = {
		[FLAME_THREAD] = 't',	   [FLAME_TRUNCATED] = 'x',   [FLAME_KERNEL] = 'k',
		[FLAME_JIT] = 'j',	   [FLAME_INTERPRETED] = 'p', [FLAME_NATIVE] = 'n',
		[FLAME_INLINED_JIT] = 'a', [FLAME_INLINED] = 'i',     [FLAME_UNNAMED] = 'u',
		[FLAME_BLOCKED] = 'b',	   [FLAME_RUNNABLE] = 'w',
	};
	return letters[kind];
}

void flame_write_label_class(struct output *out, const struct flame *flame, u32 label)
{
	const char *name = flame_name(flame, label);
	output_char(out, flame_kind_letter(flame->labels.items[label].kind));
	output_decimal(out, hash_bytes(name, strlen(name)) % SHADES, 0);
}

int flame_change_level(const struct flame *flame, u32 node)
{
	const struct change *change = &flame->changes[node].change;
	double points = fabs(change->delta);
	int level = points >= 0.005;
	if (change->finding)
		level = 2 + (points >= 2) + (points >= 5) + (points >= 10);
	return change->delta < 0 ? -level : level;
}

static u64 greatest_common_divisor(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

/* One line for each label that is drawn. Returns each label's line. */
static u32 *write_labels(struct output *out, const struct flame *flame)
{
	u32 *lines = NEW_ARRAY(u32, flame->labels.count), count = 0;
	output_text(out, "<metadata id=\"labels\">");
	vector_each(node, &flame->graph.nodes) {
		if (count && lines[node->label])
			continue;
		output_text(out, count ? "\n" : "");
		lines[node->label] = count++;
		flame_write_label_class(out, flame, node->label);
		output_char(out, ' ');
		output_decimal(out, flame->labels.items[node->label].weight, 0);
		output_char(out, ' ');
		output_xml(out, flame_name(flame, node->label));
	}
	output_text(out, "</metadata>\n");
	return lines;
}

/*
 * In preorder, each node as: how many levels it lies below the one after its predecessor, its
 * label, its weight in steps, and then whatever the settings announce.
 */
static void write_nodes(struct output *out, const struct flame *flame, const u32 *lines, u64 step,
			bool with_samples)
{
	output_text(out, "<metadata id=\"nodes\">");
	for (size_t i = 0; i < flame->graph.nodes.count; i++) {
		const struct graph_node *node = &flame->graph.nodes.items[i];
		output_text(out, !i ? "" : i % 32 ? " " : "\n");
		output_decimal(out, i ? node[-1].depth + 1 - node->depth : 0, 0);
		output_char(out, ',');
		output_decimal(out, lines[node->label], 0);
		output_char(out, ',');
		output_decimal(out, node->total.weight / step, 0);
		if (with_samples) {
			output_char(out, ',');
			output_decimal(out, node->total.samples, 0);
		}
		if (flame->changes) {
			output_char(out, ',');
			output_decimal(out, flame->changes[i].weight_before, 0);
			output_char(out, ',');
			output_signed(out, flame_change_level(flame, i), 0);
		}
	}
	output_text(out, "</metadata>\n");
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

void flame_write_data(struct output *out, const struct flame *flame,
		      const struct flame_style *style)
{
	/* A timer gives every sample one period, so that one small number says both. */
	u64 step = 0;
	vector_each(node, &flame->graph.nodes)
		step = greatest_common_divisor(node->total.weight, step);
	step = MAX(step, 1);
	bool with_samples = false;
	vector_each(node, &flame->graph.nodes)
		with_samples |= node->total.weight / step != node->total.samples;

	AUTO_FREE u32 *lines = write_labels(out, flame);
	write_nodes(out, flame, lines, step, with_samples);
	output_text(out, "<metadata id=\"event\">");
	output_xml(out, style->event ? style->event->name : "");
	output_format(out,
		      "</metadata>\n<metadata id=\"settings\">{\"step\":%" PRIu64
		      ",\"withSamples\":%s,\"isDiff\":%s,\"countsTime\":%s,\"hasDropped\":%s,"
		      "\"isInverted\":%s,\"width\":%u}</metadata>\n",
		      step, truth(with_samples), truth(flame->changes),
		      truth(style->event && event_counts_time(style->event)),
		      truth(flame->has_dropped_frames), truth(style->is_inverted), style->width);
}
