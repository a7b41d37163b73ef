/* The flags: one row each, from which both the parsing and the help follow. */
#pragma once

#include "clients/cli/command.h"

/* `verbs` ends with one that has no name. Call command_fini() even if it fails. */
bool command_parse(command *c, const verb *verbs, int argc, char **argv, fault *f);
void command_print_help(const command *c, const verb *verbs);
void command_fini(command *c);
