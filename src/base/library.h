/*
 * Libraries that few commands need are loaded on first use, because linking them slows every start.
 *
 *   #define PFM_FUNCTIONS(F) F(pfm_initialize) F(pfm_get_event_info)
 *   DEFINE_OPTIONAL_LIBRARY(pfm, "libpfm.so.4", "libpfm4", PFM_FUNCTIONS);
 *   ...
 *   TRY(pfm_load());
 *   pfm.pfm_initialize();
 *
 * A static build can load nothing. It links those of DEFINE_LIBRARY, and does without those of
 * DEFINE_OPTIONAL_LIBRARY.
 */
#pragma once

#include "base/error.h"

struct library_function {
	const char *name;
	void *slot; /* the function pointer to fill */
};

struct library {
	const char *file;
	const char *package; /* Debian's, for the hint */
	bool is_loaded;
};

/* Any thread may call it, any number of times. */
MUST_USE struct error *library_load(struct library *library,
				    const struct library_function *functions, size_t count);

static inline struct error *library_left_out(const char *file)
{
	return error_hint(error_new("a static build of sear cannot load %s", file),
			  "install sear from its .deb or from source");
}

#define LIBRARY_ADDRESS(function) function,
#define LIBRARY_MEMBER(function) __typeof__(function) *function;
#define LIBRARY_SLOT(function) { #function, &table->function },

#define DEFINE_LOADED_LIBRARY(name, file, package, FUNCTIONS)                            \
	static struct {                                                                  \
		FUNCTIONS(LIBRARY_MEMBER)                                                \
	} name;                                                                          \
	static struct error *name##_load(void)                                           \
	{                                                                                \
		static struct library library = { file, package, false };                \
		__typeof__(name) *table = &name;                                         \
		const struct library_function functions[] = { FUNCTIONS(LIBRARY_SLOT) }; \
		return library_load(&library, functions, ARRAY_SIZE(functions));         \
	}                                                                                \
	struct library

#ifdef SEAR_STATIC
#define DEFINE_LIBRARY(name, file, package, FUNCTIONS) \
	static const struct {                          \
		FUNCTIONS(LIBRARY_MEMBER)              \
	} name = { FUNCTIONS(LIBRARY_ADDRESS) };       \
	static struct error *name##_load(void)         \
	{                                              \
		return NULL;                           \
	}                                              \
	struct library
#define DEFINE_OPTIONAL_LIBRARY(name, file, package, FUNCTIONS) \
	static struct {                                         \
		FUNCTIONS(LIBRARY_MEMBER)                       \
	} name;                                                 \
	static struct error *name##_load(void)                  \
	{                                                       \
		return library_left_out(file);                  \
	}                                                       \
	struct library
#else
#define DEFINE_LIBRARY DEFINE_LOADED_LIBRARY
#define DEFINE_OPTIONAL_LIBRARY DEFINE_LOADED_LIBRARY
#endif
