/* An annotation as text and as JSON, and the parts of its rows that the browser draws too. */
#pragma once

#include "analysis/annotation.h"
#include "base/output.h"

enum annotation_value { VALUE_LOCAL_PERCENT, VALUE_GLOBAL_PERCENT, VALUE_SAMPLES, VALUE_PERIOD };

struct annotation_style {
	enum arrangement arrangement;
	enum annotation_value value;
	double min_percent;
	bool by_samples; /* percentages count samples, not their periods */
	bool has_colour, has_full_paths, has_summary;
};

#define ANNOTATION_VALUE_WIDTH 8

void annotation_write(struct output *out, const struct annotation *annotation,
		      const struct annotation_style *style);
void annotation_write_json(struct output *out, const struct annotation *annotation);

/* These append text that is not yet safe to print. */
void annotation_write_title(struct output *out, const struct annotation *annotation);
const char *annotation_value_title(enum annotation_value value);
void annotation_write_value(struct output *out, const struct annotation *annotation,
			    const struct annotation_style *style, struct amount amount);
void annotation_write_place(struct output *out, const struct annotated_line *line,
			    bool has_full_path);
/* Without its indentation. */
void annotation_write_source(struct output *out, const struct annotated_line *line);
void annotation_write_inlining(struct output *out, const struct annotation_row *row);
void annotation_write_instruction(struct output *out, const struct annotation *annotation,
				  const struct annotated_instruction *instruction);
/* '^' or 'v' for a jump within the function, '>' for what leaves it, '<' for a return, or ' '. */
char annotation_flow_mark(const struct annotation *annotation,
			  const struct annotated_instruction *instruction);
