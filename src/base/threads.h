/* Helper threads, and a lock that is released at the end of its scope. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* The CPUs that sear may use, up to 8, or what SEAR_THREADS says. */
unsigned thread_count(void);

/* The new thread has asynchronous signals blocked. */
MUST_USE struct error *thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
				    void *argument);

/* Calls `job` once for each index below `count`, taken in order by up to thread_count() threads. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);

static inline pthread_mutex_t *lock_for_scope(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void unlock_indirect(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

#define HOLD_LOCK(mutex)         \
	CLEANUP(unlock_indirect) \
	__attribute__((unused)) pthread_mutex_t *held_ = lock_for_scope(mutex)
