#include "analysis/columns.h"

#include "base/text.h"

static const char *const measure_names[MEASURE_COUNT] = {
	[MEASURE_CHILDREN] = "overhead_children",
	[MEASURE_SELF] = "overhead",
	[MEASURE_SYSTEM] = "overhead_sys",
	[MEASURE_USER] = "overhead_us",
	[MEASURE_SAMPLES] = "sample",
	[MEASURE_PERIOD] = "period",
};

static void add_column(struct column_list *list, struct column column)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].measure == column.measure && list->items[i].key == column.key)
			return;
	list->items[list->count++] = column;
}

static void add_measure(struct column_list *list, enum measure measure, bool is_wanted)
{
	if (is_wanted)
		add_column(list, (struct column){ measure });
}

static void add_all(struct column_list *list, const struct column_list *more)
{
	for (size_t i = 0; i < more->count; i++)
		add_column(list, more->items[i]);
}

static struct error *parse_columns(struct column_list *list, struct sort_keys *keys,
				   struct profile *profile, const char *text)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	text_split(text + (*text == '+'), ',', &names);
	vector_each(name, &names) {
		struct column column = { MEASURE_COUNT - 1 };
		while (column.measure && !text_equal(*name, measure_names[column.measure]))
			column.measure--;
		if (text_equal(*name, "samples"))
			column.measure = MEASURE_SAMPLES;
		if (!column.measure)
			TRY(sort_keys_add(keys, profile, *name, &column.key));
		add_column(list, column);
	}
	return names.count ? NULL : error_usage("the list of keys is empty");
}

static const char *default_keys(const struct column_options *options, const struct profile *profile)
{
	if (options->by_branch)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	bool has_tracepoint = false;
	vector_each(event, &profile->events) {
		bool is_dummy = event->attr.type == PERF_TYPE_SOFTWARE &&
				event->attr.config == PERF_COUNT_SW_DUMMY;
		bool has_fields = event->format && event->attr.sample_type & PERF_SAMPLE_RAW;
		if (!has_fields && !is_dummy)
			return "comm,dso,symbol";
		has_tracepoint |= has_fields;
	}
	return has_tracepoint ? "trace" : "comm,dso,symbol";
}

struct error *columns_init(struct columns *columns, const struct column_options *options,
			   struct profile *profile)
{
	*columns = (struct columns){ .keys.full_source_path = options->full_source_path };
	bool fields_replace = options->fields && *options->fields != '+';
	struct column_list sorted = { 0 }, fields = { 0 };
	if (options->sort ? *options->sort == '+' : !fields_replace)
		TRY(parse_columns(&sorted, &columns->keys, profile,
				  default_keys(options, profile)));
	if (options->sort)
		TRY(parse_columns(&sorted, &columns->keys, profile, options->sort));
	if (options->fields)
		TRY(parse_columns(&fields, &columns->keys, profile, options->fields));
	if (!fields_replace) {
		add_measure(&columns->shown, MEASURE_CHILDREN, options->children);
		add_measure(&columns->shown, MEASURE_SELF, true);
		add_measure(&columns->shown, MEASURE_SYSTEM, options->cpu_modes);
		add_measure(&columns->shown, MEASURE_USER, options->cpu_modes);
		add_measure(&columns->shown, MEASURE_SAMPLES, options->samples);
		add_measure(&columns->shown, MEASURE_PERIOD, options->period);
		/* Naming "overhead" among the keys puts it there instead of first. */
		bool is_placed = columns_have(&sorted, MEASURE_SELF) ||
				 columns_have(&sorted, MEASURE_CHILDREN);
		add_measure(&columns->order, MEASURE_CHILDREN, options->children && !is_placed);
		add_measure(&columns->order, MEASURE_SELF, !is_placed);
	}
	add_all(&columns->shown, &fields);
	add_all(&columns->shown, &sorted);
	add_all(&columns->order, &sorted);
	add_all(&columns->order, &fields);
	return NULL;
}

bool columns_have(const struct column_list *list, enum measure measure)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].measure == measure)
			return true;
	return false;
}

bool columns_hide_key(struct columns *columns, const char *name)
{
	struct column_list *shown = &columns->shown;
	size_t shown_keys = 0;
	for (size_t i = 0; i < shown->count; i++)
		shown_keys += !shown->items[i].measure;
	/* Rows of figures alone would not say what they are about. */
	if (shown_keys == 1)
		return false;
	for (struct column *column = shown->items; column < shown->items + shown->count; column++) {
		if (column->measure || !text_equal(columns->keys.items[column->key].name, name))
			continue;
		shown->count--;
		memmove(column, column + 1,
			(shown->items + shown->count - column) * sizeof *column);
		return true;
	}
	return false;
}
