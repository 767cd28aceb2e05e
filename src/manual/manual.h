/* sear-manual runs during the build, and writes what a shell or man needs to know of each command.
 */
#pragma once

#include "cmd/command.h"

/* The commands directly under `group`, or the main ones for "". */
void commands_under(const char *group, command_list *found);
/* "latency" for "sched latency". */
const char *command_last_word(const struct command *command);

/* sear.1, and sear-COMMAND.1 with its subcommands for each main command. */
MUST_USE struct error *man_pages_write(const char *folder);

/* Each defines _sear_describe, which the script of packaging/completion calls. */
void bash_table_write(struct output *out);
void zsh_table_write(struct output *out);
