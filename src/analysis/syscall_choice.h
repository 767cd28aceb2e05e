/* Which system calls `trace -e` asks for: "openat,read", "*stat*", "!futex,poll". */
#pragma once

#include "arch/syscalls.h"
#include "base/error.h"
#include "base/vector.h"

/* Zeroed, it chooses every call. */
struct syscall_choice {
	text_vector wanted, unwanted; /* globs */
};

/*
 * Adds the calls of one -e. What names no call is appended to `others`, as a list of events.
 * A '!' holds for the rest of its list.
 */
void syscall_choice_add(struct syscall_choice *choice, const char *list, text_vector *others);
void syscall_choice_deinit(struct syscall_choice *choice);
/* `call` is NULL for a number that has no name. */
bool syscall_choice_has(const struct syscall_choice *choice, const struct syscall *call);
/* The call whose name is nearest to this mistyped one, or NULL. */
const char *syscall_nearest(const char *typed);
