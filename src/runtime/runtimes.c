#include "runtime/runtimes.h"

void runtimes_create(const struct runtime_context *context, runtime_list *runtimes)
{
}
