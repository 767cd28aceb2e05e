/* USDT markers: the notes that <sys/sdt.h> leaves in a program. */
#pragma once

#include "probe/binary.h"

/* One place where a marker is. The texts belong to the binary. */
struct marker {
	const char *provider, *name;
	const char *operands; /* "-4@%eax 8@16(%rsp)" */
	u64 address;
	u64 semaphore; /* its address, or 0 */
};

typedef VECTOR(struct marker) marker_list;

void markers_read(const struct binary *binary, marker_list *markers);
/* Appends "arg1=%ax:s32" and so on, less the operands that the kernel's syntax cannot express. */
void marker_arguments(struct binary *binary, const struct marker *marker, text_vector *arguments);

/* Appends "usdt:PATH:PROVIDER:NAME" once for each marker in a file. */
MUST_USE struct error *markers_name_in(const char *path, text_vector *names);
/* The same for the system's programs and libraries. */
void markers_name_installed(text_vector *names);
