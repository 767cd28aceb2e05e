#include "profile/verdict.h"

#include "arch/arch.h"
#include "base/escape.h"
#include "base/text.h"

#define FEW_SAMPLES 100
#define MANY_THREADS 50
/* Smaller gaps get no advice. */
#define NOTABLE_SHARE 0.01

struct gap {
	double share;
	u64 count;
	u32 image;
	enum truncation reason;
};

/* How many samples pass through each stack. */
static u64 *count_through(const struct profile *profile)
{
	u64 *through = NEW_ARRAY(u64, profile->stacks.count);
	for (size_t stack = profile->stack_samples.count; stack-- > 1;) {
		through[stack] += profile->stack_samples.items[stack];
		through[profile->stacks.items[stack].parent] += through[stack];
	}
	return through;
}

static void measure(struct verdict *verdict, const struct profile *profile, struct gap *cut,
		    struct gap *unnamed)
{
	vector_each(totals, &profile->totals) {
		verdict->samples += totals->samples;
		verdict->has_stacks |= totals->has_stacks;
	}
	AUTO_FREE u64 *through = count_through(profile);
	AUTO_FREE u64 *by_frame = NEW_ARRAY(u64, profile->frames.count);
	AUTO_FREE u64 *unnamed_by_image = NEW_ARRAY(u64, profile->images.count);
	for (size_t stack = 1; stack < profile->stacks.count; stack++)
		by_frame[profile->stacks.items[stack].frame] += through[stack];
	const struct earlier_samples *earlier = &profile->earlier;
	verdict->whole_stacks = verdict->samples - MIN(earlier->cut_stacks, verdict->samples);
	verdict->frames = earlier->frames;
	verdict->named_frames = earlier->named_frames;
	unnamed_by_image[earlier->unnamed_image] = earlier->unnamed_alike;
	*cut = (struct gap){ 0, earlier->cut_alike, earlier->cut_image, earlier->cut_reason };
	for (size_t id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = &profile->frames.items[id];
		if (!by_frame[id])
			continue;
		if (frame->kind == CODE_TRUNCATED) {
			verdict->whole_stacks -= MIN(by_frame[id], verdict->whole_stacks);
			bool is_alike = frame->image == earlier->cut_image &&
					frame->offset == earlier->cut_reason;
			u64 count = by_frame[id] + (is_alike ? earlier->cut_alike : 0);
			if (count > cut->count)
				*cut = (struct gap){ 0, count, frame->image,
						     (enum truncation)frame->offset };
			continue;
		}
		verdict->frames += by_frame[id];
		if (profile->functions.items[frame_function(profile, frame)].is_named)
			verdict->named_frames += by_frame[id];
		else
			unnamed_by_image[frame->image] += by_frame[id];
	}
	cut->share = (double)cut->count / (double)MAX(verdict->samples, 1);
	for (size_t image = 0; verdict->frames && image < profile->images.count; image++) {
		double share = (double)unnamed_by_image[image] / (double)verdict->frames;
		if (share > unnamed->share)
			*unnamed = (struct gap){ share, unnamed_by_image[image], image };
	}
}

static u32 largest_copy(const struct profile *profile)
{
	u32 largest = 0;
	vector_each(event, &profile->events) {
		u32 size = event->attr.sample_stack_user;
		/* Where registers follow the copy, the largest is a little smaller. */
		bool is_largest = event->attr.sample_regs_intr && size > LARGEST_STACK_COPY / 4 * 3;
		largest = MAX(largest, is_largest ? LARGEST_STACK_COPY : size);
	}
	return largest;
}

/* There --call-graph fp reads the same copy. */
static bool is_from_armv7(const struct profile *profile)
{
	const char *machine = facts_get(&profile->facts, FACT_ARCH);
	return machine && arch_by_name(machine) == &arch_armv7;
}

static char *advise_on_cut(const struct profile *profile, const struct gap *gap)
{
	const char *image = profile_text(profile, profile->images.items[gap->image].name);
	AUTO_FREE char *start = text_format("%.1f%% of stacks", 100 * gap->share);
	switch (gap->reason) {
	case TRUNCATED_COPY_FULL:
		if (largest_copy(profile) < LARGEST_STACK_COPY)
			return text_format(
				"%s are deeper than the %u-byte copy: record with --call-graph dwarf,%u",
				start, largest_copy(profile), LARGEST_STACK_COPY);
		if (is_from_armv7(profile))
			return text_format(
				"%s are deeper than the 64 KB that the kernel can copy; their inner frames are right",
				start);
		return text_format(
			"%s are deeper than the 64 KB that the kernel can copy: for their roots, build with -fno-omit-frame-pointer and use --call-graph fp",
			start);
	case TRUNCATED_COPY_SHORT:
		return text_format(
			"%s end at a stack page that was never touched, where the kernel stops copying: in your own code, -fstack-clash-protection touches each",
			start);
	case TRUNCATED_NO_TABLES:
		if (profile->images.items[gap->image].kind == IMAGE_ANONYMOUS)
			return text_format(
				"%s end in generated code without frame pointers: tell its runtime to keep them",
				start);
		return text_format(
			"%s end in %s, which has no unwind tables there: build it with -fasynchronous-unwind-tables",
			start, image);
	case TRUNCATED_NO_FILE:
		return text_format(
			"%s end in %s, which could not be opened: record as root, or read where the file is (or with --symfs)",
			start, image);
	case TRUNCATED_CHAIN:
		return text_format(
			"%s end early, for want of frame pointers: record with sear's --call-graph dwarf, which needs none",
			start);
	case TRUNCATED_BRANCHES:
		return text_format(
			"%s lack the calls that the processor did not keep: 'sear record' without --call-graph lbr finds them",
			start);
	case TRUNCATED_NOT_SAMPLED:
		return text_format(
			"%s are missing, as no switch or look at /proc caught that time: record as root, or for longer",
			start);
	case TRUNCATED_NO_REGISTERS:
		return text_format(
			"%s are of programs for another processor or word size: use --call-graph fp for them",
			start);
	case TRUNCATED_RUNTIME:
		if (profile->images.items[gap->image].kind != IMAGE_ELF)
			return text_format(
				"%s end in generated code whose caller could not be found, as when a JVM deoptimises or exits; their inner frames are right",
				start);
		return text_format(
			"%s end at a frame of a runtime whose caller could not be found: for Go, try --call-graph fp",
			start);
	default:
		return text_format(
			"%s end at a frame in %s whose unwind tables lead outside the copy, as some hand-written assembly's do: try --call-graph fp",
			start, image);
	}
}

static char *advise_on_names(const struct profile *profile, const struct gap *gap)
{
	const struct profile_image *image = &profile->images.items[gap->image];
	AUTO_FREE char *start = text_format("%.1f%% of frames are unnamed in %s", 100 * gap->share,
					    profile_text(profile, image->name));
	const char *fix =
		"install its debug symbols (Debian: its -dbgsym package), or read with --debug-dir";
	if (image->kind == IMAGE_NONE)
		return text_format(
			"%.1f%% of frames are in no known mapping: if they come from frame pointers, record with --call-graph dwarf",
			100 * gap->share);
	if (image->kind == IMAGE_ANONYMOUS || image->kind == IMAGE_GENERATED)
		fix = "that is generated code; have its runtime write /tmp/perf-PID.map";
	else if (image->trouble == IMAGE_RESTRICTED)
		fix = "kernel addresses are hidden; run as root, with sysctl kernel.kptr_restrict=0";
	else if (image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE)
		fix = "give that kernel's symbols with --kallsyms or --vmlinux";
	else if (image->kind == IMAGE_VDSO)
		fix = "the vDSO's inner functions have no symbols; their callers are named";
	else if (image->trouble == IMAGE_MISSING)
		fix = "the file could not be opened; record as root, or point --symfs at a copy";
	else if (image->trouble == IMAGE_MISMATCHED)
		fix = "the file has changed since it ran; point --symfs at the one that did";
	return text_format("%s: %s", start, fix);
}

/* Then nothing was sampled, and counts are exact however small. */
static bool has_every_hit(const struct profile *profile)
{
	vector_each(event, &profile->events)
		if (event->attr.freq || event->attr.sample_period != 1)
			return false;
	return profile->events.count && profile->origin == ORIGIN_LIVE;
}

static const char *way_to_fewer_samples(const struct profile *profile)
{
	vector_each(event, &profile->events)
		if (event->attr.freq)
			return "lower -F";
	return "take fewer with -c or --filter";
}

static void advise_on_largest_gap(struct verdict *verdict, const struct profile *profile,
				  const struct gap *cut, const struct gap *unnamed)
{
	double lost = (double)verdict->lost / (double)(verdict->lost + verdict->samples + 1);
	double largest = MAX(lost, MAX(cut->share, unnamed->share));
	if (largest < NOTABLE_SHARE) {
		if (verdict->throttles)
			vector_push(&verdict->advice,
				    text_copy("the kernel throttled sampling: lower -F"));
	} else if (lost >= largest) {
		vector_push(
			&verdict->advice,
			text_format("%.1f%% of samples were lost: %s, or enlarge the rings with -m",
				    100 * lost, way_to_fewer_samples(profile)));
	} else {
		vector_push(&verdict->advice, cut->share >= largest ?
						      advise_on_cut(profile, cut) :
						      advise_on_names(profile, unnamed));
	}
}

/* The threads that had counters of their own, each of which starts a period afresh. */
static u64 count_timed_threads(const struct profile *profile)
{
	vector_each(event, &profile->events)
		if (!event->attr.inherit || !event->attr.freq)
			return 0;
	u64 count = 0;
	for (size_t row = 1; row < profile->threads.count; row++)
		count += profile->threads.items[row].identity == row;
	return profile->origin == ORIGIN_LIVE ? count : 0;
}

/* NULL if there are enough. */
static char *advise_on_samples(const struct profile *profile, u64 samples)
{
	if (has_every_hit(profile))
		return samples ? NULL : text_copy("none of the events happened in the target");
	u64 threads = count_timed_threads(profile);
	if (threads >= MANY_THREADS && threads / 2 > samples)
		return text_copy(
			"most threads were idle, or ran for less than the time between two samples: raise -F, or sample whole CPUs with -a");
	if (!samples)
		return text_copy(
			"the target was idle, or ended too soon: record for longer, or raise -F");
	if (samples < FEW_SAMPLES)
		return text_copy(
			"with so few samples, percentages are rough: record for longer, or raise -F");
	return NULL;
}

void verdict_init(struct verdict *verdict, const struct profile *profile)
{
	*verdict = (struct verdict){ .lost = profile->lost, .throttles = profile->throttles };
	struct gap cut = { 0 };
	struct gap unnamed = { 0 };
	measure(verdict, profile, &cut, &unnamed);
	vector_each(fact, &profile->facts)
		if (text_equal(fact->name, FACT_ADVICE))
			vector_push(&verdict->advice, text_copy(fact->value));
	advise_on_largest_gap(verdict, profile, &cut, &unnamed);
	char *on_samples = advise_on_samples(profile, verdict->samples);
	if (on_samples)
		vector_push(&verdict->advice, on_samples);
}

void verdict_carry_over(struct profile_copier *copier)
{
	struct verdict verdict = { 0 };
	struct gap cut = { 0 };
	struct gap unnamed = { 0 };
	measure(&verdict, copier->from, &cut, &unnamed);
	copier->to->earlier = (struct earlier_samples){
		.cut_stacks = verdict.samples - verdict.whole_stacks,
		.frames = verdict.frames,
		.named_frames = verdict.named_frames,
		.cut_alike = cut.count,
		.unnamed_alike = unnamed.count,
		.cut_image = profile_copy_image(copier, cut.image),
		.unnamed_image = profile_copy_image(copier, unnamed.image),
		.cut_reason = cut.reason,
	};
}

void verdict_deinit(struct verdict *verdict)
{
	text_vector_deinit(&verdict->advice);
}

/* Rounded down, so that 100% means all. */
static void write_share(struct output *output, u64 part, u64 whole, const char *what)
{
	u64 tenths = part == whole ? 1000 : MIN((u64)(1000 * (double)part / (double)whole), 999);
	output_format(output, ", %" PRIu64 ".%" PRIu64 "%% %s", tenths / 10, tenths % 10, what);
}

void verdict_write(const struct verdict *verdict, const char *prefix, struct output *output)
{
	output_format(output, "%s%" PRIu64 " sample%s", prefix, verdict->samples,
		      verdict->samples == 1 ? "" : "s");
	if (verdict->samples && verdict->has_stacks)
		write_share(output, verdict->whole_stacks, verdict->samples, "whole stacks");
	if (verdict->frames)
		write_share(output, verdict->named_frames, verdict->frames, "named frames");
	output_format(output, ", %" PRIu64 " lost", verdict->lost);
	if (verdict->throttles)
		output_format(output, ", throttled %" PRIu64 " times", verdict->throttles);
	output_char(output, '\n');
	vector_each(advice, &verdict->advice) {
		output_text(output, prefix);
		output_printable(output, *advice);
		output_char(output, '\n');
	}
}
