/*
 * The walk up a copied stack. It keeps only pc, sp and fp, which nearly every rule needs and no
 * more. If a rule does ask for another register, the walk starts again and keeps them all.
 */
#include "unwind/processor.h"
#include "unwind/unwinder.h"

/* Frames without a stack of their own could otherwise go round for ever. */
#define MOST_STEPS_IN_PLACE 4
#define MOST_FRAMES 65000
/* How far above a frame of unknown size the thread's entry code may have left its address. */
#define NEAR_WORDS 8

struct walker {
	const struct processor *processor;
	struct walk *walk;
	bool keeps_all_registers;
	bool lacks_register;
	enum truncation reason;
	u32 culprit; /* image */
};

enum step walk_step_frame_pointer(struct walk *walk)
{
	u64 fp = walk_fp(walk);
	u64 word = walk->arch->word_size;
	u64 caller_fp;
	u64 pc;
	if (fp < walk_sp(walk) || fp % word || !walk_read(walk, fp, &caller_fp) ||
	    !walk_read(walk, fp + word, &pc))
		return STEP_FAILED;
	walk_return(walk, pc, fp + 2 * word, caller_fp);
	if (walk->arch->link != NO_REGISTER)
		walk_doubt_sp(walk);
	return STEP_TO_CALLER;
}

static inline u64 cfa_of(const struct walk *walk, struct rule rule)
{
	u64 base = rule.cfa_register == walk->arch->sp ? walk_sp(walk) : walk_fp(walk);
	return base + (u64)rule.cfa_offset;
}

static inline __attribute__((always_inline)) enum step return_to(struct walk *walk,
								 struct rule rule, u64 cfa, u64 pc)
{
	/* In an epilogue the slot may have been popped already, and the register is right.
	 * Go on arm64 has the slot under sp, where only a caller's is in the copy. */
	u64 fp = walk_fp(walk);
	u64 fp_slot = cfa + (u64)rule.fp_offset;
	if (rule.fp_offset && fp_slot >= (walk->pc_is_exact ? walk_sp(walk) : walk->stack_start) &&
	    !walk_read(walk, fp_slot, &fp))
		return STEP_FAILED;
	walk_return(walk, pc, cfa, fp);
	return STEP_TO_CALLER;
}

static inline __attribute__((always_inline)) enum step step_by_offsets(struct walk *walk,
								       struct rule rule)
{
	u64 cfa = cfa_of(walk, rule);
	u64 pc;
	if (!walk_read(walk, cfa + (u64)rule.return_offset, &pc))
		return STEP_FAILED;
	return return_to(walk, rule, cfa, pc);
}

static enum step step_by_rule(struct walk *walk, struct rule rule)
{
	if (rule.kind == RULE_OFFSETS)
		return step_by_offsets(walk, rule);
	if (rule.kind != RULE_IN_LINK || !walk_link(walk))
		return STEP_FAILED;
	return return_to(walk, rule, cfa_of(walk, rule), walk_link(walk));
}

enum step walk_restore_registers(struct walk *walk, u64 first, const u8 *numbers, size_t count)
{
	struct registers saved = { 0 };
	for (size_t i = 0; i < count; i++) {
		u8 number = numbers ? numbers[i] : i;
		if (!walk_read(walk, first + walk->arch->word_size * i, &saved.values[number]))
			return STEP_FAILED;
		saved.known |= UINT64_C(1) << number;
	}
	walk->registers = saved;
	walk->pc_is_exact = true;
	return STEP_TO_CALLER;
}

static struct rule rule_before(const struct walk *walk, const struct mapping *mapping, u64 pc)
{
	return rule_find(walk->rules, walk->arch, mapping->image, pc - 1 - mapping->bias, false);
}

static bool follows_call(const struct walker *walker, const struct mapping *mapping, u64 pc)
{
	return walker->processor->follows_call &&
	       walker->processor->follows_call(mapping->image, pc - mapping->bias);
}

/* For a step that no table vouches for: the new pc must be one that a call or a signal left. */
static enum step checked(struct walker *walker, enum step step)
{
	struct walk *walk = walker->walk;
	if (step != STEP_TO_CALLER)
		return step;
	u64 pc = walk_pc(walk);
	const struct mapping *mapping = space_find(walk->space, pc - 1);
	/* ARM's entry code may clear the link register and the frame pointer, and jump. */
	if (!pc && !walk_fp(walk) && walk->arch->link != NO_REGISTER && !walk_doubts_sp(walk))
		return STEP_OUTERMOST;
	if (!mapping)
		return STEP_FAILED;
	if (walk->pc_is_exact)
		return step;
	if (!mapping_is_native(mapping) || !image_tables(mapping->image) ||
	    follows_call(walker, mapping, pc))
		return step;
	enum rule_kind kind = rule_before(walk, mapping, pc).kind;
	return kind == RULE_FULL_ROW || kind == RULE_SIGRETURN ? step : STEP_FAILED;
}

/* A start routine never returns, but the first code address above it is its caller's. */
static enum step step_to_entry_code(struct walker *walker)
{
	struct walk *walk = walker->walk;
	u64 pc;
	for (u64 slot = walk_sp(walk); slot < walk_sp(walk) + UINT64_C(8) * NEAR_WORDS; slot += 8) {
		if (!walk_read(walk, slot, &pc))
			break;
		const struct mapping *mapping = space_find(walk->space, pc - 1);
		if (!mapping_is_native(mapping) || !follows_call(walker, mapping, pc))
			continue;
		if (rule_before(walk, mapping, pc).kind != RULE_OUTERMOST)
			break;
		walk_return(walk, pc, slot + 8, 0);
		return STEP_TO_CALLER;
	}
	return STEP_FAILED;
}

static enum step step_without_tables(struct walker *walker, enum rule_kind kind)
{
	struct walk *walk = walker->walk;
	walker->reason = kind == RULE_NO_FILE ? TRUNCATED_NO_FILE : TRUNCATED_NO_TABLES;
	if (kind == RULE_OTHER_STACK)
		walker->reason = TRUNCATED_RUNTIME;
	if ((kind == RULE_NEVER_RETURNS || kind == RULE_NO_TABLES) && walk->arch == &arch_x86_64 &&
	    !walk->pc_is_exact && step_to_entry_code(walker) == STEP_TO_CALLER)
		return STEP_TO_CALLER;
	/* The register may hold anything here, so a read past the copy says nothing of its size. */
	enum step step = checked(walker, walker->processor->step_frame_pointer(walk));
	walk->ran_off_copy = false;
	return step;
}

/* A thread that was read through /proc has no frame pointer until a frame restores it. */
static enum step step_without_frame_pointer(struct walker *walker, struct image *image, u64 offset,
					    struct rule rule)
{
	struct walk *walk = walker->walk;
	u64 distance;
	if (!walker->processor->frame_pointer_distance ||
	    !walker->processor->frame_pointer_distance(image, offset, &distance))
		return STEP_FAILED;
	walk_return(walk, walk_pc(walk), walk_sp(walk), walk_sp(walk) + distance);
	return checked(walker, step_by_offsets(walk, rule));
}

/* After a step that left only a lower bound for sp, the frame pointer must lead to the frame. */
static enum step step_without_sp(struct walker *walker, struct rule rule)
{
	struct walk *walk = walker->walk;
	if (rule.cfa_register != walk->arch->fp) {
		u64 sp = walk_fp(walk) - (u64)rule.fp_offset - (u64)rule.cfa_offset;
		if (!rule.has_record || sp < walk_sp(walk)) {
			walker->reason = TRUNCATED_CHAIN;
			return STEP_FAILED;
		}
		rule.cfa_register = walk->arch->fp;
		rule.cfa_offset = -rule.fp_offset;
	}
	return checked(walker, step_by_offsets(walk, rule));
}

/* Out of line, so that the usual step stays small. */
static __attribute__((noinline)) enum step step_unusual(struct walker *walker, struct image *image,
							u64 offset, struct rule rule)
{
	struct walk *walk = walker->walk;
	if (walk_doubts_sp(walk) && rule.kind == RULE_OFFSETS)
		return step_without_sp(walker, rule);
	if (rule.cfa_register == walk->arch->fp && rule.kind == RULE_OFFSETS && !walk_fp(walk))
		return step_without_frame_pointer(walker, image, offset, rule);
	struct frame_entry entry;
	struct cfi_row row;
	switch (rule.kind) {
	case RULE_OFFSETS:
	case RULE_IN_LINK:
	case RULE_FULL_ROW:
		if (rule.is_inferred) {
			walker->reason = TRUNCATED_NO_TABLES;
			return checked(walker, step_by_rule(walk, rule));
		}
		if ((rule.kind == RULE_FULL_ROW || walker->keeps_all_registers) &&
		    rule_find_row(walk->arch, image, offset, &entry, &row))
			return cfi_step(&entry, &row, walk, &walker->lacks_register);
		return step_by_rule(walk, rule);
	case RULE_OUTERMOST:
		return STEP_OUTERMOST;
	case RULE_SIGRETURN:
	case RULE_OWN:
		if (!rule.is_inferred)
			return walker->processor->step(walk, image, offset, rule);
		walker->reason = TRUNCATED_NO_TABLES;
		enum step step = walker->processor->step(walk, image, offset, rule);
		return step == STEP_NOT_MINE ? step_without_tables(walker, RULE_NO_TABLES) :
					       checked(walker, step);
	default:
		return step_without_tables(walker, rule.kind);
	}
}

static inline enum step step_native(struct walker *walker, struct image *image, u64 offset)
{
	struct walk *walk = walker->walk;
	struct rule rule = rule_find(walk->rules, walk->arch, image, offset, walk->pc_is_exact);
	bool has_base =
		!walk_doubts_sp(walk) && (rule.cfa_register == walk->arch->sp || walk_fp(walk));
	if (LIKELY(rule.kind == RULE_OFFSETS && has_base && !rule.is_inferred &&
		   !walker->keeps_all_registers))
		return step_by_offsets(walk, rule);
	return step_unusual(walker, image, offset, rule);
}

enum step unwind_ask_steppers(struct walk *walk)
{
	vector_each(attachment, &walk->space->attachments) {
		struct stepper *stepper = CONTAINER_OF(*attachment, struct stepper, attachment);
		enum step step = stepper->step(stepper, walk);
		if (step != STEP_NOT_MINE)
			return step;
	}
	return STEP_NOT_MINE;
}

enum step unwind_finish_steppers(struct walk *walk, enum step outcome)
{
	vector_each(attachment, &walk->space->attachments) {
		struct stepper *stepper = CONTAINER_OF(*attachment, struct stepper, attachment);
		if (stepper->finish && outcome != STEP_TO_CALLER)
			outcome = stepper->finish(stepper, walk, outcome);
	}
	return outcome;
}

static enum step step_once(struct walker *walker, const struct mapping *mapping, u64 address)
{
	struct walk *walk = walker->walk;
	walker->reason = TRUNCATED_BAD_FRAME;
	/* Some runtimes generate code in a mapped file. */
	if (UNLIKELY(!mapping_is_native(mapping) ||
		     (walk->space->attachments.count && !image_tables(mapping->image)))) {
		enum step step = unwind_ask_steppers(walk);
		if (step != STEP_NOT_MINE) {
			walker->reason = TRUNCATED_RUNTIME;
			return step;
		}
	}
	if (UNLIKELY(!mapping)) {
		/* A return address in no mapping is no frame at all. */
		if (walk->frames->count == walk->first_frame)
			vector_push(walk->frames,
				    (struct raw_frame){ address, 0, CODE_NATIVE, false });
		walker->reason = TRUNCATED_NO_MAPPING;
		return STEP_FAILED;
	}
	u64 offset = address - mapping->bias;
	walker->culprit = mapping->image->id;
	walk_add_frame(walk, mapping->image, offset,
		       mapping_is_native(mapping) ? CODE_NATIVE : CODE_JIT);
	if (UNLIKELY(!mapping_is_native(mapping)))
		return step_without_tables(walker, RULE_NO_TABLES);
	bool was_exact = walk->pc_is_exact;
	enum step step = step_native(walker, mapping->image, offset);
	/* No call precedes a signal trampoline: the return address is its first byte. */
	if (UNLIKELY(step == STEP_TO_CALLER && walk->pc_is_exact && !was_exact))
		vector_last(walk->frames)->offset++;
	return step;
}

static enum step walk_to_end(struct walker *walker)
{
	struct walk *walk = walker->walk;
	const struct mapping *mapping = NULL;
	for (unsigned in_place = 0; in_place < MOST_STEPS_IN_PLACE;) {
		u64 sp = walk_sp(walk);
		u64 address = walk_pc(walk) - !walk->pc_is_exact;
		if (!mapping || address < mapping->start || address >= mapping->end)
			mapping = space_find(walk->space, address);
		walk->ran_off_copy = false;
		enum step step = step_once(walker, mapping, address);
		if (step != STEP_TO_CALLER)
			return step;
		/* Coroutine libraries end their stacks with a null return address. */
		if (UNLIKELY(!walk_pc(walk) && walker->reason == TRUNCATED_BAD_FRAME))
			return STEP_OUTERMOST;
		/* Only a signal frame may lead to a lower stack, from an alternate one. */
		if (UNLIKELY((walk_sp(walk) < sp && !walk->pc_is_exact) ||
			     walk->frames->count - walk->first_frame > MOST_FRAMES))
			break;
		in_place = walk_sp(walk) > sp ? 0 : in_place + 1;
	}
	return STEP_FAILED;
}

void unwind_copy(struct walk *walk, bool copy_is_full)
{
	const struct processor *processor = processor_of(walk->arch);
	struct walker walker = { processor, walk, processor->keeps_all_registers };
	const struct registers sampled = walk->registers;
	enum step outcome = walk_to_end(&walker);
	if (UNLIKELY(outcome == STEP_FAILED && walker.lacks_register)) {
		walker.keeps_all_registers = true;
		walk->registers = sampled;
		walk->pc_is_exact = true;
		walk->frames->count = walk->first_frame;
		outcome = walk_to_end(&walker);
	}
	outcome = unwind_finish_steppers(walk, outcome);
	if (outcome == STEP_TO_CALLER)
		outcome = walk_to_end(&walker);
	if (outcome == STEP_OUTERMOST)
		return;
	if (walk->ran_off_copy)
		walk_mark_truncated(walk, copy_is_full ? TRUNCATED_COPY_FULL : TRUNCATED_COPY_SHORT,
				    0);
	else
		walk_mark_truncated(walk, walker.reason, walker.culprit);
}
