#include "runtime/runtimes.h"

#include "runtime/hotspot/hotspot.h"
#include "runtime/jit/runtime.h"

void runtimes_create(const struct runtime_context *context, runtime_list *runtimes)
{
	vector_push(runtimes, hotspot_runtime_create(context));
	vector_push(runtimes, jit_runtime_create(context));
}
