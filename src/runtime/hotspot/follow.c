#include "runtime/hotspot/follow.h"

#define STEPS_IN_METHOD 400
#define STEPS_IN_INTERPRETER 80
#define STEPS_IN_STUB 1000
/* No epilogue is this long, so a method whose sp stays put for so many steps is in its body. */
#define STEPS_TO_SETTLE 16

static size_t store_index(const struct path *path, u64 address)
{
	size_t index = 0;
	while (index < path->store_count && path->stores[index].address != address)
		index++;
	return index;
}

void path_store(struct path *path, u64 address, u64 value)
{
	size_t index = store_index(path, address);
	if (index == MOST_STORES)
		return;
	path->stores[index].address = address;
	path->stores[index].value = value;
	path->store_count = MAX(path->store_count, index + 1);
}

u64 path_load(struct search *search, const struct path *path, u64 address)
{
	size_t index = store_index(path, address);
	u64 value = 0;
	if (index < path->store_count)
		return path->stores[index].value;
	walk_read(search->walk, address, &value);
	return value;
}

struct bytes search_code(const struct search *search, u64 pc)
{
	return read_window(search->route->memory, pc, search->walk->time);
}

void search_offer(struct search *search, enum exit_kind kind, struct caller caller)
{
	caller.pc &= search->walk->code_mask;
	if (kind > search->found && caller.pc && caller.sp >= walk_sp(search->walk)) {
		search->found = kind;
		*search->caller = caller;
	}
}

static u64 sp_of(const struct search *search, const struct path *path)
{
	return path->values[search->route->machine->sp];
}

static void offer_whole_frame(struct search *search, const struct path *path, u64 bottom)
{
	u64 sp = plus(bottom, search->route->blob->frame_size);
	bool was_whole =
		bottom == walk_sp(search->walk) && store_index(path, sp - 16) == path->store_count;
	search_offer(search, was_whole ? EXIT_OF_WHOLE_FRAME : EXIT_BY_RETURN,
		     (struct caller){ path_load(search, path, sp - 8), sp,
				      path_load(search, path, sp - 16) });
}

static bool has_method_frame(const struct blob *blob)
{
	return blob->kind == BLOB_METHOD && blob->frame_size >= 16;
}

void search_return(struct search *search, struct path *path, struct caller caller)
{
	const struct blob *blob = search->route->blob;
	u64 sp = walk_sp(search->walk);
	if (has_method_frame(blob) && caller.sp == sp + blob->frame_size)
		offer_whole_frame(search, path, sp);
	else
		search_offer(search, EXIT_BY_RETURN, caller);
}

bool search_call(struct search *search, const struct path *path)
{
	if (!pc_is_recorded(search->route->blob, path->pc))
		return true;
	offer_whole_frame(search, path, sp_of(search, path));
	return false;
}

bool search_branch(struct search *search, const struct path *path, u64 target)
{
	if (target < search->route->start || target >= search->route->end)
		return false;
	for (size_t i = 0; i < search->branch_count; i++)
		if (search->branches[i] == target)
			return true;
	if (search->branch_count == MOST_BRANCHES)
		return true;
	search->branches[search->branch_count++] = target;
	search->waiting_count -= search->waiting_count == MOST_WAITING;
	search->waiting[search->waiting_count] = *path;
	search->waiting[search->waiting_count++].pc = target;
	return true;
}

/* False where the path ends. */
static bool advance(struct search *search, struct path *path)
{
	const struct route *route = search->route;
	u64 sp = sp_of(search, path);
	if (has_method_frame(route->blob) && path->pc == route->blob->frame_complete) {
		offer_whole_frame(search, path, sp);
		return false;
	}
	if (path->pc >= route->end || !route->machine->run(search, path))
		return false;
	path->steps_at_sp = sp_of(search, path) == sp ? path->steps_at_sp + 1 : 0;
	if (path->steps_at_sp == STEPS_TO_SETTLE)
		search->settled_sp = MAX(search->settled_sp, sp);
	return true;
}

enum exit_kind machine_follow(struct walk *walk, const struct route *route, struct caller *caller)
{
	const struct machine *machine = route->machine;
	struct path path = { .pc = walk_pc(walk) };
	for (u8 i = 0; i < machine->register_count; i++)
		path.values[i] = register_value(
			walk, machine->dwarf_numbers ? machine->dwarf_numbers[i] : i);
	/* Its arrays are large, and are filled before they are read. */
	struct search search;
	search.walk = walk;
	search.route = route;
	search.waiting_count = search.branch_count = 0;
	search.settled_sp = 0;
	search.found = EXIT_NOT_FOUND;
	search.caller = caller;
	int steps = route->blob->kind == BLOB_METHOD	  ? STEPS_IN_METHOD :
		    route->blob->kind == BLOB_INTERPRETER ? STEPS_IN_INTERPRETER :
							    STEPS_IN_STUB;
	/* fp may hold anything, so a read past the copy says nothing of the stack's depth. */
	bool ran_off_copy = walk->ran_off_copy;
	while (steps-- && search.found < EXIT_BY_RETURN) {
		if (advance(&search, &path))
			continue;
		if (!search.waiting_count)
			break;
		path = search.waiting[--search.waiting_count];
	}
	if (!search.found && route->blob->kind == BLOB_METHOD && search.settled_sp > walk_sp(walk))
		offer_whole_frame(&search, &(struct path){ 0 }, search.settled_sp);
	walk->ran_off_copy = ran_off_copy;
	return search.found;
}
