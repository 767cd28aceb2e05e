/* What a bug report needs to know of the machine. Nothing in it names the host or a user. */
#pragma once

#include "base/vector.h"

struct machine_fact {
	const char *name;
	char *value;
};

typedef VECTOR(struct machine_fact) machine_facts;

void machine_describe(machine_facts *facts);
void machine_facts_deinit(machine_facts *facts);
