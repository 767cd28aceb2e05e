/*
 * Ranges overlap and come in any order, so they are hashed, not sorted. Code of up to 2^N bytes is
 * in the bucket of start >> N, so whatever covers an address is in one of two buckets of each
 * class.
 */
#include "runtime/jit/code_table.h"

#define SMALLEST_SHIFT 8
#define SHIFT_STEP 3
#define MOST_CODES 4000000
#define MOST_LINES 16000000
#define LONGEST_TEXT 1024
#define MOST_STEPS 20000
/* A runtime may start code a moment before it announces it. */
#define GRACE_TIME (100 * NS_PER_MS)

void code_table_init(struct code_table *table)
{
	*table = (struct code_table){ 0 };
	string_pool_init(&table->texts);
}

void code_table_deinit(struct code_table *table)
{
	vector_deinit(&table->codes);
	vector_deinit(&table->lines);
	string_pool_deinit(&table->texts);
	id_map_deinit(&table->buckets);
}

u32 code_table_text(struct code_table *table, const char *text, size_t length)
{
	return string_pool_add_sized(&table->texts, text, strnlen(text, MIN(length, LONGEST_TEXT)));
}

static unsigned shift_of(unsigned level)
{
	return SMALLEST_SHIFT + level * SHIFT_STEP;
}

static u64 bucket_key(unsigned level, u64 number)
{
	return number << SMALLEST_SHIFT | level;
}

void code_table_add(struct code_table *table, struct code code)
{
	unsigned level = 0;
	while (code.size > UINT64_C(1) << shift_of(level))
		level++;
	table->levels |= 1U << level;
	u32 *newest = id_map_insert(&table->buckets,
				    bucket_key(level, code.start >> shift_of(level)), NULL);
	code.older = *newest;
	vector_push(&table->codes, code);
	*newest = table->codes.count;
}

bool code_table_is_full(const struct code_table *table)
{
	return table->codes.count >= MOST_CODES || table->lines.count >= MOST_LINES;
}

struct query {
	u64 address;
	u64 time; /* the code may have been born by then */
	const struct code *rival; /* or NULL; the code is older than this, and has another name */
	unsigned steps;
};

static bool answers(const struct code *code, const struct query *query)
{
	return query->address - code->start < code->size && code->born.earliest <= query->time &&
	       (!query->rival || (code < query->rival && code->name != query->rival->name));
}

static const struct code *newest_answer(const struct code_table *table, struct query query)
{
	u32 best = 0;
	for (unsigned level = 0; table->levels >> level; level++) {
		for (u64 back = 0; table->levels >> level & 1 && back < 2; back++) {
			const u32 *newest = id_map_find(
				&table->buckets,
				bucket_key(level, (query.address >> shift_of(level)) - back));
			u32 number = newest ? *newest : 0;
			while (number > best && !answers(&table->codes.items[number - 1], &query)) {
				if (++query.steps > MOST_STEPS)
					return NULL;
				number = table->codes.items[number - 1].older;
			}
			best = MAX(best, number);
		}
	}
	return best ? &table->codes.items[best - 1] : NULL;
}

struct code_match code_table_find(const struct code_table *table, u64 address, u64 time)
{
	/* Of a time that has been pruned, only what has stayed ever since is known. */
	if (time < table->horizon) {
		const struct code *last =
			newest_answer(table, (struct query){ address, UINT64_MAX });
		return (struct code_match){ last && last->born.latest <= time ? last : NULL };
	}
	const struct code *code = newest_answer(table, (struct query){ address, time });
	if (!code) {
		time += MIN(GRACE_TIME, UINT64_MAX - time);
		code = newest_answer(table, (struct query){ address, time });
		return (struct code_match){
			code, code && newest_answer(table, (struct query){ address, time, code })
		};
	}
	bool is_sure = time >= code->born.latest ||
		       !newest_answer(table, (struct query){ address, time, code });
	return (struct code_match){ code, !is_sure };
}

const struct code_line *code_table_line(const struct code_table *table, const struct code *code,
					u64 address)
{
	if (!code->line_count)
		return NULL;
	const struct code_line *found = &table->lines.items[code->first_line];
	for (size_t count = code->line_count; count > 1; count -= count / 2)
		found += found[count / 2].offset <= address - code->start ? count / 2 : 0;
	return found->offset <= address - code->start ? found : NULL;
}
