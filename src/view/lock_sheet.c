#include "view/lock_sheet.h"

#include <fnmatch.h>

const struct sheet_column lock_columns[] = {
	{ "acquired", "acquired", SHEET_COUNT },
	{ "contended", "contended", SHEET_COUNT },
	{ "wait_total", "total wait", SHEET_DURATION },
	{ "wait_max", "max wait", SHEET_DURATION },
	{ "wait_min", "min wait", SHEET_DURATION },
	{ "avg_wait", "avg wait", SHEET_DURATION },
	{ "type", "type", SHEET_TEXT },
	{ "caller", "caller", SHEET_TEXT },
	{ "address", "address", SHEET_ADDRESS },
	{ "name", "name", SHEET_TEXT },
	{ "tid", "tid", SHEET_COUNT, "pid" },
	{ "comm", "comm", SHEET_TEXT },
	{ 0 },
};

/* What the names say about a group of waits. The texts are strings of the profile. */
struct description {
	const struct group_total *waits;
	u32 type, caller, name;
};

const char *lock_rows_keys(enum lock_rows rows)
{
	static const char *const keys[] = {
		[LOCKS_BY_CALLER] = "type,caller", [LOCKS_BY_STACK] = "type,caller",
		[LOCKS_BY_THREAD] = "tid,comm",	   [LOCKS_BY_LOCK] = "type,address,name",
		[LOCKS_BY_NAME] = "type,name",
	};
	return keys[rows];
}

static bool is_wanted(const char *type, const text_vector *types)
{
	vector_each(glob, types)
		if (fnmatch(*glob, type, 0) == 0)
			return true;
	return !types->count && lock_type_is_contention(type);
}

/* The first stack that has the same functions and lines. */
static u32 plain_stack(const struct profile *profile, struct grouping *seen, u32 stack)
{
	AUTO_VECTOR u64_vector path = { 0 };
	vector_push(&path, 0);
	for (u32 at = stack; at; at = profile->stacks.items[at].parent) {
		const struct location *location =
			frame_locations(profile, stack_frame(profile, at));
		vector_push(&path, pair_key(location->function, location->line));
	}
	struct group_total *group = grouping_at(seen, path.items, path.count);
	group->marked = group->marked ? group->marked : stack;
	return group->marked;
}

static struct group_total *row_of(struct grouping *table, struct grouping *stacks,
				  const struct profile *profile, enum lock_rows rows,
				  const struct description *about)
{
	const u64 *key = about->waits->key;
	const struct thread *thread = &profile->threads.items[key[WAIT_THREAD]];
	switch (rows) {
	case LOCKS_BY_CALLER:
		return GROUP_AT(table, about->type, about->caller);
	case LOCKS_BY_STACK:
		return GROUP_AT(table, about->type, plain_stack(profile, stacks, key[WAIT_STACK]));
	case LOCKS_BY_THREAD:
		return GROUP_AT(table, thread->identity);
	case LOCKS_BY_LOCK:
		return GROUP_AT(table, key[WAIT_ADDRESS],
				key[WAIT_FLAGS] == WAIT_ON_FUTEX ? thread->process : 0);
	default:
		return GROUP_AT(table, about->type, about->name);
	}
}

/* What does not tell the rows apart is taken from the row's longest group of waits. */
static void add_row(struct sheet *sheet, const struct profile *profile,
		    const struct group_total *row, const struct description *about)
{
	const struct spread *spread = &row->spread;
	const u64 figures[] = { spread->count - row->marked,
				spread->count,
				spread->total,
				spread->most,
				spread->least,
				spread_mean(spread) };
	const struct thread *thread = &profile->threads.items[about->waits->key[WAIT_THREAD]];
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		sheet_add_number(sheet, figures[i]);
	sheet_add_text(sheet, profile_text(profile, about->type));
	sheet_add_text(sheet, profile_text(profile, about->caller));
	sheet_add_number(sheet, about->waits->key[WAIT_ADDRESS]);
	sheet_add_text(sheet, profile_text(profile, about->name));
	sheet_add_number(sheet, (u32)thread->tid);
	sheet_add_text(sheet, profile_text(profile, thread->name));
	vector_push(&sheet->stacks, about->waits->key[WAIT_STACK]);
}

u64 lock_sheet_fill(struct sheet *sheet, const struct lock_waits *locks, struct profile *profile,
		    enum lock_rows rows, const text_vector *types)
{
	CLEANUP(grouping_deinit) struct grouping table = { 0 }, stacks = { 0 };
	CLEANUP(u64_map_deinit) struct u64_map known = { 0 };
	AUTO_VECTOR VECTOR(struct description) longest = { 0 };
	u64 left_out = 0;
	vector_each(waits, &locks->waits.groups) {
		u64 flags = waits->key[WAIT_FLAGS];
		u64 *names = u64_map_insert(
			&known, pair_key(waits->key[WAIT_STACK], MIN(flags, UINT32_MAX)), NULL);
		if (!*names) {
			u32 type = string_pool_add(&profile->strings, lock_type(profile, waits));
			*names = pair_key(type, lock_caller(profile, waits));
		}
		u32 variable = locks->variables.items[waits - locks->waits.groups.items];
		struct description about = { waits, *names >> 32, (u32)*names,
					     variable ? variable : (u32)*names };
		if (!is_wanted(profile_text(profile, about.type), types)) {
			left_out += waits->spread.count;
			continue;
		}
		struct group_total *row = row_of(&table, &stacks, profile, rows, &about);
		spread_merge(&row->spread, &waits->spread);
		row->marked += waits->marked;
		struct description *best = vector_at(&longest, row - table.groups.items);
		if (!best->waits || best->waits->spread.total < waits->spread.total)
			*best = about;
	}
	for (size_t i = 0; i < longest.count; i++)
		add_row(sheet, profile, &table.groups.items[i], &longest.items[i]);
	sheet->profile = rows == LOCKS_BY_STACK ? profile : NULL;
	return left_out;
}
