#include "runtime/runtimes.h"

#include "runtime/hotspot/hotspot.h"
#include "runtime/jit/runtime.h"

void runtimes_create(const struct runtime_context *context, runtime_list *runtimes)
{
	struct runtime *hotspot = hotspot_runtime_create(context);
	if (hotspot) /* a small build leaves it out */
		vector_push(runtimes, hotspot);
	vector_push(runtimes, jit_runtime_create(context));
}
