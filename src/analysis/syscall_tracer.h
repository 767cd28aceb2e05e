/* A sink that pairs each system call's entry with its exit, and keeps totals by thread and call. */
#pragma once

#include "analysis/descriptors.h"
#include "analysis/grouping.h"
#include "analysis/known_tracepoints.h"
#include "analysis/syscall_choice.h"

#define LARGEST_ERRNO 4095
/* The fields of a probe that reports a path as the kernel copies it. */
#define COPIED_ADDRESS_FIELD "user_address"
#define COPIED_TEXT_FIELD "user_text"

struct traced_call {
	const struct syscall_abi *abi;
	const struct syscall *syscall; /* NULL if the number has no name */
	s64 number;
	u32 thread;
	u32 stack; /* 0 if none was recorded */
	bool has_entry, has_exit;
	u64 entry_time, exit_time;
	u64 arguments[SYSCALL_MOST_ARGUMENTS];
	const char *texts[SYSCALL_MOST_ARGUMENTS]; /* NULL unless it is known for sure */
	s64 result;
	int error; /* errno, or 0 */
};

struct tracer_hooks {
	/* NULL if only totals are wanted. It gets a call that takes long twice: first with no exit.
	 */
	void (*call)(void *context, const struct profile *profile, const struct traced_call *call);
	/* May be NULL. A sample of any other event. */
	void (*other)(void *context, const struct profile *profile, const struct sample *sample);
	void *context;
	/*
	 * May be NULL. A string that was read from the target, to be freed, if it cannot have
	 * changed since the call began. `exit_time` is 0 while the call lasts.
	 */
	char *(*take_text)(void *source, s32 tid, u64 entry_time, u32 argument, u64 exit_time);
	void *text_source;
};

/* A call's totals have the key (index in `threads`, number); errors add the errno to that. */
enum { TRACED_THREAD, TRACED_NUMBER, TRACED_ERRNO };

struct traced_thread {
	u32 row; /* the latest */
	const struct syscall_abi *abi;
	u64 major_faults, minor_faults;
	struct traced_call call; /* in progress, if it has an entry */
	bool was_announced;
	VECTOR(struct copied_text) texts;
};

struct syscall_tracer {
	struct sink sink;
	struct tracer_hooks hooks;
	const struct syscall_choice *choice;
	const int_vector *ignored_pids;
	bool follows_descriptors;

	VECTOR(struct traced_thread) threads; /* by identity */
	struct grouping calls, errors;
	struct descriptors descriptors;
	u64 first_time;

	struct known_tracepoints known;
	VECTOR(struct text_fields) text_fields; /* by event */
	struct id_map narrow_processes; /* 32-bit ones on a 64-bit kernel, by pid */
	bool has_abis;
	struct syscall_abi native, narrow;
	struct call_facts {
		bool is_known, is_chosen, is_signal_return;
		enum descriptor_effect effect;
	} facts[2][SYSCALL_DIRECT_NUMBERS];
};

/* The arguments outlive it. Set its `hooks` before reading. */
void syscall_tracer_init(struct syscall_tracer *tracer, const struct syscall_choice *choice,
			 const int_vector *ignored_pids);
void syscall_tracer_deinit(struct syscall_tracer *tracer);
/* Reports the calls that began before this time and have not returned, each only once. */
void syscall_tracer_announce(struct syscall_tracer *tracer, const struct profile *profile,
			     u64 before);
bool syscall_tracer_saw_events(struct syscall_tracer *tracer, const struct profile *profile);
bool event_is_page_fault(const struct event *event);
