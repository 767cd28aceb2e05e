/* Joins a sample's parts: the kernel's chain, then the user stack from a chain or from the copy. */
#include "unwind/unwinder.h"

#include "base/text.h"
#include "event/decode.h"
#include "unwind/arm64_chain.h"

enum chain_end { END_UNKNOWN, END_ORDINARY, END_MAIN, END_START };

void unwinder_deinit(struct unwinder *unwinder)
{
	rule_map_deinit(&unwinder->rules.rules);
	rule_map_deinit(&unwinder->compat_rules.rules);
	id_map_deinit(&unwinder->chain_ends);
}

static inline struct raw_frame frame_in(const struct address_space *space, u64 address,
					enum code_kind kind, bool is_return)
{
	const struct mapping *mapping = space_find(space, address - is_return);
	if (!mapping)
		return (struct raw_frame){ address, 0, kind, is_return };
	if (kind == CODE_NATIVE && !mapping_is_native(mapping))
		kind = CODE_JIT;
	return (struct raw_frame){ address - mapping->bias, mapping->image->id, kind, is_return };
}

struct raw_frame unwind_locate(const struct unwinder *unwinder, const struct unwind_input *input,
			       u64 address)
{
	const struct arch *arch = unwinder->arch ? unwinder->arch : &arch_x86_64;
	if (address >= arch->kernel_start && !space_find(input->space, address))
		return frame_in(input->kernel, address, CODE_KERNEL, false);
	return frame_in(input->space, address, CODE_NATIVE, false);
}

/* One address that the kernel gave, in the context that `mode` names. */
static inline void add_address(struct walk *walk, const struct unwind_input *input, u8 mode,
			       u64 address, bool is_return)
{
	struct raw_frame frame = { address, 0, CODE_GUEST, is_return };
	if (mode == PERF_RECORD_MISC_KERNEL) {
		frame = frame_in(input->kernel, address, CODE_KERNEL, is_return);
	} else if (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN) {
		frame = frame_in(input->space, address, CODE_NATIVE, is_return);
		if (UNLIKELY(input->space->attachments.count) &&
		    (frame.kind == CODE_JIT || !frame.image)) {
			walk_return(walk, address, 0, 0);
			walk->pc_is_exact = !is_return;
			if (unwind_ask_steppers(walk) != STEP_NOT_MINE)
				return;
		}
	}
	vector_push(walk->frames, frame);
}

static u8 mode_of_context(u64 context)
{
	switch (context) {
	case (u64)PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case (u64)PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case (u64)PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	default:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	}
}

static enum chain_end classify(const struct arch *arch, struct image *image, u64 offset)
{
	/* C libraries are mostly built without frame pointers, so a good chain ends in one of
	 * these. */
	static const char *const starters[] = {
		"__libc_start_call_main", "__libc_start_main", "libc_start_main_stage2",
		"start_thread",		  "__libc_init",       "__start_thread",
	};
	const char *name = image_symbol_at(image, offset);
	if (name && text_equal(name, "main"))
		return END_MAIN;
	for (size_t i = 0; name && i < ARRAY_SIZE(starters); i++)
		if (text_starts_with(name, starters[i]))
			return END_START;
	bool is_outermost = arch && rule_compute(arch, image, offset, false).kind == RULE_OUTERMOST;
	return is_outermost ? END_START : END_ORDINARY;
}

static enum chain_end chain_end_at(struct unwinder *unwinder, const struct address_space *space,
				   u64 address)
{
	const struct mapping *mapping = space_find(space, address);
	if (!mapping_is_native(mapping) || (address - mapping->bias) >> RULE_OFFSET_BITS)
		return END_ORDINARY;
	u64 offset = address - mapping->bias;
	u32 *end = id_map_insert(&unwinder->chain_ends,
				 (u64)mapping->image->id << RULE_OFFSET_BITS | offset, NULL);
	if (*end == END_UNKNOWN)
		*end = classify(unwinder->arch, mapping->image, offset);
	return *end;
}

/* Whether the user part of a chain, from index `first`, came to the code that starts a thread. */
static bool chain_is_whole(struct unwinder *unwinder, const struct unwind_input *input,
			   size_t first, size_t past)
{
	const u8 *chain = input->sample->chain;
	while (past > first && !space_find(input->space, load_u64(chain + 8 * (past - 1))))
		past--;
	/* A lone address proves nothing, and looking into each would cost a lookup for every leaf.
	 */
	if (past - first < 2)
		return false;
	if (chain_end_at(unwinder, input->space, load_u64(chain + 8 * (past - 1)) - 1) !=
	    END_ORDINARY)
		return true;
	return past - first > 2 && chain_end_at(unwinder, input->space,
						load_u64(chain + 8 * (past - 2)) - 1) == END_MAIN;
}

static bool load_registers(const struct arch *kernel, const struct unwind_input *input,
			   struct walk *walk)
{
	const struct arch *arch = walk->arch;
	u64 mask = input->attr->sample_regs_user;
	walk->registers.known = 0;
	for (unsigned i = 0; i < arch->register_count; i++) {
		u64 bit = UINT64_C(1) << arch->perf_numbers[i];
		/* arm64 has a 32-bit program's r0 to r14 in x0 to x14, and its pc apart. */
		if (UNLIKELY(arch != kernel) && (i == arch->pc || i == arch->sp)) {
			u8 apart = kernel->perf_numbers[i == arch->pc ? kernel->pc : kernel->sp];
			bit = mask >> apart & 1 ? UINT64_C(1) << apart : bit;
		}
		size_t index = __builtin_popcountll(mask & (bit - 1));
		u64 value = mask & bit ? load_u64(input->sample->registers + 8 * index) : 0;
		walk->registers.values[i] = arch->word_size == 4 ? (u32)value : value;
		walk->registers.known |= (u64)((mask & bit) != 0) << i;
	}
	return walk->registers.known >> arch->pc & walk->registers.known >> arch->sp & 1;
}

/* After the first address of the chain's kernel part or user part, which is at `index`. */
static void add_missing_caller(const struct unwind_input *input, struct walk *walk, u8 mode,
			       size_t index)
{
	const struct sample_record *sample = input->sample;
	u64 pc = load_u64(sample->chain + 8 * index);
	u64 caller = 0;
	if (mode == PERF_RECORD_MISC_KERNEL && index + 1 < sample->chain_length) {
		caller = arm64_missing_kernel_caller(input, pc,
						     load_u64(sample->chain + 8 * (index + 1)));
	} else if (mode == PERF_RECORD_MISC_USER && sample->registers &&
		   walk->arch == &arch_arm64) {
		load_registers(&arch_arm64, input, walk);
		caller = arm64_missing_user_caller(walk, pc);
	}
	if (caller)
		add_address(walk, input, mode, caller, true);
}

static void add_chain(struct unwinder *unwinder, const struct unwind_input *input,
		      struct walk *walk, bool stops_at_user)
{
	const struct sample_record *sample = input->sample;
	u8 mode = input->mode;
	bool is_return = false;
	size_t first_user = 0;
	size_t past_user = 0;
	for (size_t i = 0; i < sample->chain_length; i++) {
		u64 address = load_u64(sample->chain + 8 * i);
		if (address >= (u64)PERF_CONTEXT_MAX) {
			mode = mode_of_context(address);
			is_return = false;
			continue;
		}
		if (mode == PERF_RECORD_MISC_USER) {
			/* Past the first address in no mapping, the frame pointer was something
			 * else. */
			if (stops_at_user || (unwinder->is_live && is_return &&
					      !space_find(input->space, address - 1)))
				break;
			first_user = past_user ? first_user : i;
			past_user = i + 1;
		}
		add_address(walk, input, mode, address, is_return);
		if (is_return && unwinder->merges_stray_callers &&
		    !vector_last(walk->frames)->image)
			vector_last(walk->frames)->offset = 1;
		if (!is_return && unwinder->arch == &arch_arm64)
			add_missing_caller(input, walk, mode, i);
		is_return = true;
	}
	if (past_user && !chain_is_whole(unwinder, input, first_user, past_user))
		walk_mark_truncated(walk, TRUNCATED_CHAIN, 0);
}

/*
 * With --call-graph lbr the processor keeps the newest calls that have not returned. After a kernel
 * part, all that is known of the user's pc is the function that the last of them went to.
 */
static void add_branch_calls(struct unwinder *unwinder, const struct unwind_input *input,
			     struct walk *walk, size_t start)
{
	struct sample_extras extras;
	decode_details(input->attr, input->raw, &extras);
	if (walk->frames->count == start)
		add_address(walk, input, input->mode, input->sample->ip, false);
	if (input->mode != PERF_RECORD_MISC_USER && !extras.branch_count)
		return;
	if (input->mode != PERF_RECORD_MISC_USER)
		add_address(walk, input, PERF_RECORD_MISC_USER,
			    load_u64(extras.branches + offsetof(struct perf_branch_entry, to)),
			    false);
	u64 call = 0;
	for (size_t i = 0; i < extras.branch_count; i++) {
		call = load_u64(extras.branches + i * sizeof(struct perf_branch_entry));
		add_address(walk, input, PERF_RECORD_MISC_USER, call, false);
	}
	if (chain_end_at(unwinder, input->space, call) == END_ORDINARY)
		walk_mark_truncated(walk, TRUNCATED_BRANCHES, 0);
}

/*
 * A signature fills the bits that the kernel's address space leaves free. Nothing records its size,
 * but the vDSO and the libraries are mapped near its top.
 */
static u64 arm64_code_mask(const struct address_space *space)
{
	u64 highest = (UINT64_C(1) << 39) - 1;
	if (space->mappings.count)
		highest |= vector_last(&space->mappings)->end - 1;
	if (space->settled)
		highest |= vector_last(&space->settled->mappings)->end - 1;
	return UINT64_MAX >> __builtin_clzll(highest);
}

static void choose_arch(struct unwinder *unwinder, const struct unwind_input *input,
			struct walk *walk)
{
	walk->arch = unwinder->arch ? unwinder->arch : &arch_x86_64;
	walk->rules = &unwinder->rules;
	walk->code_mask = UINT64_MAX;
	if (walk->arch == &arch_x86_64)
		return;
	if (walk->arch == &arch_arm64 && input->sample->registers && input->sample->is_32_bit) {
		walk->arch = &arch_armv7;
		walk->rules = &unwinder->compat_rules;
	}
	walk->code_mask =
		walk->arch == &arch_arm64 ? arm64_code_mask(input->space) : UINT32_MAX - 1;
}

static void add_user_stack(struct unwinder *unwinder, const struct unwind_input *input,
			   struct walk *walk, size_t start)
{
	const struct sample_record *sample = input->sample;
	bool has_kernel_part = walk->frames->count > start;
	walk->first_frame = walk->frames->count;
	if (!unwinder->arch || sample->is_32_bit != (walk->arch->word_size == 4) ||
	    !load_registers(unwinder->arch, input, walk)) {
		if (!has_kernel_part)
			add_address(walk, input, input->mode, sample->ip, false);
		walk_mark_truncated(walk, TRUNCATED_NO_REGISTERS, 0);
		return;
	}
	/* Inside execve the registers are still the old program's, which is gone. */
	if (has_kernel_part && !sample->stack_size && !space_find(input->space, walk_pc(walk)))
		return;
	walk->stack = (struct bytes){ sample->stack, sample->stack_size };
	walk->stack_start = walk_sp(walk);
	walk->pc_is_exact = true;
	unwind_copy(walk, sample->stack_is_full);
}

const char *unwind_sample(struct unwinder *unwinder, const struct unwind_input *input,
			  raw_frames *frames)
{
	const struct sample_record *sample = input->sample;
	const size_t start = frames->count;
	/* The registers are large, and are filled before they are read. */
	struct walk walk;
	choose_arch(unwinder, input, &walk);
	walk.space = input->space;
	walk.time = input->time;
	walk.pid = input->pid;
	walk.tid = input->tid;
	walk.stack = (struct bytes){ 0 };
	walk.stack_start = 0;
	walk.frames = frames;
	walk.first_frame = start;
	walk.ran_off_copy = false;
	walk.thread_name = NULL;

	bool has_copy = !unwinder->ignores_stacks && sample->registers &&
			input->attr->sample_type & PERF_SAMPLE_STACK_USER;
	bool has_calls = !unwinder->ignores_stacks && !has_copy &&
			 input->attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
			 input->attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	if (!unwinder->ignores_stacks)
		add_chain(unwinder, input, &walk, has_copy || has_calls);
	if (UNLIKELY(has_calls))
		add_branch_calls(unwinder, input, &walk, start);
	if (frames->count == start && (!has_copy || input->mode != PERF_RECORD_MISC_USER))
		add_address(&walk, input, input->mode, sample->ip, false);
	if (has_copy)
		add_user_stack(unwinder, input, &walk, start);
	else if (UNLIKELY(input->space->attachments.count))
		unwind_finish_steppers(&walk, STEP_OUTERMOST);
	return walk.thread_name;
}
