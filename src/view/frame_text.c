#include "view/frame_text.h"

#include "analysis/branch.h"
#include "base/escape.h"
#include "base/text.h"
#include "view/script_fields.h"

static const char *image_text(const struct profile *profile, u32 id)
{
	const struct profile_image *image = &profile->images.items[id];
	return profile_text(profile, image->kind == IMAGE_KERNEL ? image->name : image->path);
}

static void write_symbol(struct output *out, const struct profile *profile, u32 id, u32 offset)
{
	const struct function *function = &profile->functions.items[id];
	if (!function->is_named && function->kind != CODE_TRUNCATED) {
		output_text(out, "[unknown]");
		return;
	}
	output_printable(out, profile_text(profile, function->name));
	if (offset != NO_SYMBOL_OFFSET) {
		output_text(out, "+0x");
		output_hex(out, offset, 0);
	}
}

static void write_dso(struct output *out, const struct profile *profile, const struct frame *frame)
{
	output_char(out, '(');
	output_printable(out,
			 image_text(profile, frame->kind == CODE_TRUNCATED ? 0 : frame->image));
	output_char(out, ')');
}

static void write_source_line(struct output *out, const struct profile *profile,
			      const struct frame *frame, const struct location *location,
			      bool is_full)
{
	output_text(out, "\n  ");
	if (location->file) {
		const char *path = profile_text(profile, location->file);
		output_printable(out, is_full ? path : path_base(path));
		output_char(out, ':');
		output_decimal(out, location->line, 0);
	} else {
		output_printable(out,
				 profile_text(profile, profile->images.items[frame->image].name));
		output_format(out, "[%" PRIx64 "]", frame->offset);
	}
}

/* `function` names it and `location` gives its line. */
static void write_after_address(struct output *out, const struct profile *profile,
				const struct frame *frame, u32 function,
				const struct location *location, struct frame_style style)
{
	bool is_inlined = profile->functions.items[function].is_inlined;
	if (style.fields & SCRIPT_SYMBOL) {
		output_char(out, ' ');
		write_symbol(out, profile, function,
			     style.fields & SCRIPT_SYMBOL_OFFSET ? frame->symbol_offset :
								   NO_SYMBOL_OFFSET);
	}
	if (style.fields & SCRIPT_DSO && !is_inlined) {
		output_char(out, ' ');
		write_dso(out, profile, frame);
	}
	if (style.fields & SCRIPT_SOURCE_LINE && frame->image && frame->kind != CODE_TRUNCATED)
		write_source_line(out, profile, frame, location, style.full_source_path);
	if (is_inlined)
		output_text(out, " (inlined)");
}

void frame_text_in_stack(struct output *out, const struct profile *profile,
			 const struct frame *frame, struct frame_style style)
{
	struct frame shown = *frame;
	if (frame->kind == CODE_TRUNCATED) {
		shown.offset = 0;
		shown.symbol_offset = NO_SYMBOL_OFFSET;
	} else if (style.steps_back && frame->is_return_address && frame->kind != CODE_KERNEL) {
		shown.offset--;
		shown.symbol_offset -=
			shown.symbol_offset && shown.symbol_offset != NO_SYMBOL_OFFSET;
	}
	const struct location *locations = frame_locations(profile, frame);
	for (size_t i = 0; i < frame->location_count; i++) {
		output_char(out, '\t');
		output_hex(out, shown.offset, 16);
		write_after_address(out, profile, &shown, locations[i].function, &locations[i],
				    style);
		output_char(out, '\n');
	}
}

void frame_text_alone(struct output *out, const struct profile *profile, const struct frame *frame,
		      struct frame_style style)
{
	write_after_address(out, profile, frame, frame_function(profile, frame),
			    frame_locations(profile, frame), style);
}

static void write_branch_end(struct output *out, const struct profile *profile, u64 address, u32 id,
			     u32 form, bool with_dso)
{
	const struct frame *frame = &profile->frames.items[id];
	if (form == SCRIPT_BRANCH_SYMBOLS) {
		write_symbol(out, profile, frame_function(profile, frame), frame->symbol_offset);
	} else {
		output_text(out, "0x");
		output_hex(out, form == SCRIPT_BRANCH_OFFSETS && id ? frame->offset : address, 0);
	}
	if (with_dso)
		write_dso(out, profile, frame);
	output_char(out, '/');
}

static void write_branch_flags(struct output *out, u64 flags)
{
	static const char *const types[16] = { "",	 "COND",      "UNCOND",	  "IND",
					       "CALL",	 "IND_CALL",  "RET",	  "SYSCALL",
					       "SYSRET", "COND_CALL", "COND_RET", "ERET",
					       "IRQ",	 "SERROR",    "NO_TX",	  "" };
	const char *prediction = flags & BRANCH_PREDICTED    ? "P/" :
				 flags & BRANCH_MISPREDICTED ? "M/" :
							       "-/";
	output_text(out, prediction);
	output_text(out, flags & BRANCH_IN_TRANSACTION ? "X/" : "-/");
	output_text(out, flags & BRANCH_ABORTED ? "A/" : "-/");
	output_decimal(out, branch_cycles(flags), 0);
	output_char(out, '/');
	output_text(out, types[branch_type(flags)]);
	output_char(out, ' ');
}

void branches_text(struct output *out, const struct profile *profile, const struct payload *payload,
		   u32 fields)
{
	u32 form = fields & SCRIPT_BRANCHES	  ? SCRIPT_BRANCHES :
		   fields & SCRIPT_BRANCH_SYMBOLS ? SCRIPT_BRANCH_SYMBOLS :
						    fields & SCRIPT_BRANCH_OFFSETS;
	bool with_dso = fields & SCRIPT_DSO;
	for (size_t i = 0; form && i < payload->branch_count; i++) {
		const struct branch *branch = &payload->branches[i];
		if (form != SCRIPT_BRANCH_SYMBOLS)
			output_char(out, ' ');
		write_branch_end(out, profile, branch->from, branch->from_frame, form, with_dso);
		write_branch_end(out, profile, branch->to, branch->to_frame, form, with_dso);
		write_branch_flags(out, branch->flags);
	}
}
