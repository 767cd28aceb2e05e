/* One compiled function with the share of each instruction and line. It owns all of its texts. */
#pragma once

#include "analysis/hot_bodies.h"
#include "object/disassembler.h"

struct annotation_options {
	enum syntax syntax;
	text_vector source_folders;
};

/* A line of source, in one function. */
struct annotated_line {
	struct amount amount;
	const char *file, *function;
	const char *text; /* NULL if it cannot be had */
	u32 number;
	bool is_inlined;
};

/* Without the code, there is one for each place that has samples, and its mnemonic is NULL. */
struct annotated_instruction {
	struct amount amount;
	u32 offset, size;
	u32 line; /* counted from 1; 0 if unknown */
	u32 jump; /* the instruction that it goes to, counted from 1; 0 if that is elsewhere */
	enum flow flow;
	bool is_jump_target;
	u64 target; /* an address that it calls, jumps to or refers to; or 0 */
	const char *mnemonic, *operands;
	const char *target_name; /* or NULL */
	const char *caller_file; /* where inlined code was called in the real function; else NULL */
	u32 caller_line;
};

struct annotation {
	const char *name, *image, *event;
	u64 address; /* of offset 0; 0 if it is not known */
	bool has_code, has_offsets;
	struct amount amount; /* all of its samples */
	struct amount whole; /* the event's */
	VECTOR(struct annotated_instruction) instructions;
	VECTOR(struct annotated_line) lines;
	text_vector notes; /* what is missing, and why */
	struct string_pool texts;
};

/* The profile must have a code store. */
void annotation_init(struct annotation *annotation, const struct profile *profile,
		     const struct tally *tally, u32 event, struct body_key key,
		     const struct annotation_options *options);
void annotation_deinit(struct annotation *annotation);

/* ---- The order in which it is shown ---- */

enum arrangement { ARRANGE_MIXED, ARRANGE_INSTRUCTIONS, ARRANGE_LINES, ARRANGEMENT_COUNT };

struct annotation_row {
	struct amount amount; /* among instructions, a line has that of the run below it */
	const struct annotated_line *line; /* NULL in an instruction's row */
	const struct annotated_instruction *instruction; /* for a line, the first of its run */
};

typedef VECTOR(struct annotation_row) annotation_rows;

/* Leaves out the rows below `min_percent` of the function. */
void annotation_arrange(const struct annotation *annotation, enum arrangement arrangement,
			double min_percent, annotation_rows *rows);
