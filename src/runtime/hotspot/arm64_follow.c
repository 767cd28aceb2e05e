/* Runs arm64 instructions for follow.c. Wherever code leaves, the return address is in lr. */
#include "arch/arm64_decode.h"
#include "runtime/hotspot/follow.h"

/* The interpreter dispatches through lower registers, and returns through these or lr. */
#define FIRST_CALLEE_SAVED 19

/* It has the caller's sp on the way into the interpreter. */
static u8 sender_register(const struct route *route)
{
	return route->version >= 20 ? 19 : 13;
}

static bool fetch(const struct search *search, u64 pc, u32 *word)
{
	struct bytes code = search_code(search, pc);
	*word = code.size >= 4 ? load_u32(code.data) : 0;
	return code.size >= 4;
}

static void assign(struct path *path, u8 number, u64 value)
{
	if (number != ARM64_NONE)
		path->values[number] = value;
}

/* What only the JVM's code does to the stack and to lr. False if it is something else. */
static bool run_special(struct path *path, u32 word)
{
	u64 *target = &path->values[word & 31];
	u64 *base = &path->values[word >> 5 & 31];
	if ((word & 0xfffffc00) == 0x927cec00) { /* and Xd, Xn, #-16 */
		*target = *base & ~UINT64_C(15);
	} else if ((word & 0xff00001f) == (0x10000000 | ARM64_LR)) { /* adr lr, to a whole word */
		*target = path->pc - 4 +
			  (u64)(4 * ((s64)((word >> 5 & 0x7ffff) ^ 0x40000) - 0x40000));
	} else if ((word & 0xbe800000) == 0x0c800000) { /* ld1 and st1, which then move the base */
		bool moves_by_four_vectors = (word & 0x011ff000) == 0x001f2000;
		*base = moves_by_four_vectors ? plus(*base, word >> 30 ? 64 : 32) : 0;
	} else {
		return false;
	}
	return true;
}

static void transfer(struct search *search, struct path *path, enum arm64_operation operation,
		     u8 number, u64 address)
{
	if (operation == ARM64_LOAD)
		assign(path, number, address ? path_load(search, path, address) : 0);
	else if (address && (number == ARM64_FP || number == ARM64_LR))
		path_store(path, address, path->values[number]);
}

static void run_data(struct search *search, struct path *path, const struct arm64_instruction *at)
{
	u64 base = path->values[at->base];
	u64 second = path->values[at->second];
	bool is_in_frame = at->base == ARM64_SP || at->base == ARM64_FP;
	u64 address = is_in_frame ? plus(base, at->immediate) : 0;
	switch (at->operation) {
	case ARM64_CONSTANT:
		assign(path, at->first, at->immediate);
		break;
	case ARM64_ADD:
		assign(path, at->first, plus(base, at->immediate));
		path->has_left_frame |= at->first == ARM64_SP && at->base == ARM64_FP;
		break;
	case ARM64_ADD_REGISTER:
		/* It may be the size of a large frame; other values may have been cut to 32 bits.
		 */
		assign(path, at->first,
		       second && second <= INT32_MAX ? plus(base, (s64)second * at->immediate) : 0);
		break;
	case ARM64_LOAD:
	case ARM64_STORE:
		transfer(search, path, at->operation, at->first, address);
		transfer(search, path, at->operation, at->second, plus(address, 8));
		break;
	default:
		assign(path, at->first, 0);
		assign(path, at->second, 0);
	}
	if (at->writeback)
		assign(path, at->base, plus(base, at->writeback));
}

/* An interpreted caller's sp may be below its callee's. */
static struct caller caller_of(const struct search *search, const struct path *path, u8 link, u8 sp)
{
	enum blob_kind kind = search->route->blob->kind;
	u64 value = path->values[sp];
	if (value && (kind == BLOB_INTERPRETER || kind == BLOB_ADAPTER))
		value = MAX(value, walk_sp(search->walk));
	return (struct caller){ path->values[link], value, path->values[ARM64_FP] };
}

/* An interpreter entry keeps lr and the caller's sp in their registers, but not fp. */
static void offer_entry(struct search *search, const struct path *path)
{
	const struct route *route = search->route;
	struct caller caller = caller_of(search, path, ARM64_LR, sender_register(route));
	u32 word;
	u64 pc = path->pc;
	while (pc < route->frame_start && fetch(search, pc, &word)) {
		struct arm64_instruction at = arm64_decode(word);
		if (at.operation == ARM64_ADD && at.first == ARM64_FP && at.immediate)
			break;
		pc += 4;
	}
	if (pc == route->frame_start)
		caller.fp = path_load(search, path, caller.fp);
	search_offer(search, EXIT_BY_RETURN, caller);
}

/* An adapter reads the method's entry from memory, and computes those of the handlers of a miss. */
static bool jumps_to_method(const struct search *search, const struct path *path,
			    const struct arm64_instruction *jump)
{
	u32 word;
	if (jump->base == ARM64_NONE || !fetch(search, path->pc - 8, &word))
		return false;
	enum arm64_operation before = arm64_decode(word).operation;
	return before == ARM64_LOAD || before == ARM64_STORE;
}

static void run_exit(struct search *search, struct path *path, const struct arm64_instruction *at)
{
	const struct route *route = search->route;
	bool is_return = at->operation == ARM64_RETURN;
	if (route->blob->kind == BLOB_INTERPRETER) {
		if (!path->has_left_frame && at->base >= FIRST_CALLEE_SAVED && at->base <= ARM64_LR)
			search_offer(search, EXIT_BY_RETURN,
				     caller_of(search, path, at->base, ARM64_SP));
	} else if (is_return) {
		search_return(search, path, caller_of(search, path, at->base, ARM64_SP));
	} else if (route->blob->kind == BLOB_ADAPTER && jumps_to_method(search, path, at)) {
		search_offer(search, EXIT_BY_RETURN,
			     caller_of(search, path, ARM64_LR, sender_register(route)));
	} else {
		search_offer(search, EXIT_BY_JUMP, caller_of(search, path, ARM64_LR, ARM64_SP));
	}
}

bool arm64_run(struct search *search, struct path *path)
{
	u32 word;
	if (search->route->frame_start) {
		offer_entry(search, path);
		return false;
	}
	if (!fetch(search, path->pc, &word))
		return false;
	struct arm64_instruction at = arm64_decode(word);
	u64 target = path->pc + (u64)at.immediate;
	path->pc += 4;
	switch (at.operation) {
	case ARM64_CALL:
		path->values[ARM64_LR] = 0;
		return search_call(search, path);
	case ARM64_BRANCH:
	case ARM64_JUMP:
	case ARM64_RETURN:
		if (at.base != ARM64_NONE || !search_branch(search, path, target))
			run_exit(search, path, &at);
		return at.operation == ARM64_BRANCH;
	case ARM64_TRAP:
		return false;
	default:
		if (!run_special(path, word))
			run_data(search, path, &at);
		return true;
	}
}
