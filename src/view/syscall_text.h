/* A system call's name, arguments and result in words. */
#pragma once

#include "analysis/syscall_tracer.h"

#define SYSCALL_NAME_ROOM 32

/* Its name, or "syscall_451" in `room`. */
const char *syscall_text_name(const struct syscall_abi *abi, s64 number,
			      char room[SYSCALL_NAME_ROOM]);
/* "ENOENT", or the number in `room`. */
const char *syscall_text_errno(const struct syscall_abi *abi, int error,
			       char room[SYSCALL_NAME_ROOM]);
/* `NAME: VALUE` with commas between; or as the members of a JSON object. */
void syscall_text_arguments(struct output *out, const struct traced_call *call,
			    const struct descriptors *descriptors, s32 pid, bool is_json);
/* "3", "0x7f00d000" or "-1 ENOENT (No such file or directory)". */
void syscall_text_result(struct output *out, const struct traced_call *call);
