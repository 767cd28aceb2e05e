#include "event/facts.h"

#include <time.h>

#include "base/text.h"

/* Keeps the search for repeats from growing with a damaged file. */
#define MOST_FACTS 4096

void facts_add(fact_list *facts, const char *name, const char *format, ...)
{
	if (facts->count >= MOST_FACTS)
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *value = text_vformat(format, arguments);
	va_end(arguments);
	vector_each(fact, facts)
		if (text_equal(fact->name, name) && text_equal(fact->value, value))
			return;
	vector_push(facts, (struct fact){ text_copy(name), text_copy(value) });
}

void facts_add_all(fact_list *facts, const fact_list *more)
{
	vector_each(fact, more)
		facts_add(facts, fact->name, "%s", fact->value);
}

void facts_set_captured(fact_list *facts)
{
	char date[32];
	ctime_r(&(time_t){ time(NULL) }, date);
	vector_each(fact, facts) {
		if (text_equal(fact->name, FACT_CAPTURED)) {
			free(fact->value);
			fact->value = text_format("%.24s", date);
			return;
		}
	}
	facts_add(facts, FACT_CAPTURED, "%.24s", date);
}

const char *facts_get(const fact_list *facts, const char *name)
{
	vector_each(fact, facts)
		if (text_equal(fact->name, name))
			return fact->value;
	return NULL;
}

void facts_deinit(fact_list *facts)
{
	vector_each(fact, facts) {
		free(fact->name);
		free(fact->value);
	}
	vector_deinit(facts);
}
