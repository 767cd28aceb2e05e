/* The runtimes that are known by the files they map. */
#pragma once

#include "base/types.h"

enum language {
	LANGUAGE_OTHER,
	LANGUAGE_NODE,
	LANGUAGE_PYTHON, /* 3.12 or later */
	LANGUAGE_OLD_PYTHON,
	LANGUAGE_PHP,
	LANGUAGE_DOTNET,
	LANGUAGE_COUNT,
};

enum language language_of_file(const char *path);
/* A sentence on how to have it name its code; NULL for LANGUAGE_OTHER. */
const char *language_advice(enum language language);
