#include "base/library.h"

#include <dlfcn.h>

#include "base/threads.h"

static struct error *missing(const struct library *library)
{
	return error_hint(error_new("cannot load %s: %s", library->file, dlerror()),
			  "install it: sudo apt install %s", library->package);
}

struct error *library_load(struct library *library, const struct library_function *functions,
			   size_t count)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	HOLD_LOCK(&lock);
	if (library->is_loaded)
		return NULL;
	void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
	if (!handle)
		return missing(library);
	for (size_t i = 0; i < count; i++) {
		void *function = dlsym(handle, functions[i].name);
		if (!function)
			return missing(library);
		memcpy(functions[i].slot, &function, sizeof function);
	}
	library->is_loaded = true;
	return NULL;
}
