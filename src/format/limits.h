/* The limits that all kinds of recording share. docs/limits.md states them. */
#pragma once

#define DEEPEST_STACK 1000000
/* Some views take time and memory by the square of this. */
#define MOST_EVENTS 10000
