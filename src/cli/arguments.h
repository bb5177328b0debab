/* The command line. */
#pragma once

#include "system/parameters.h"

typedef enum Command {
    COMMAND_RUN,
    COMMAND_INIT,
    COMMAND_BENCH,
    COMMAND_PROBLEMS,
    COMMAND_INFO,
    COMMAND_COMPARE,
    COMMAND_DEVICES,
    COMMAND_VERIFY,
    COMMAND_SOAK,
    COMMAND_HELP,
    COMMAND_VERSION
} Command;

typedef struct Arguments {
    Command command;
    const char *operands[2];
    Parameters options; /* only those given */
} Arguments;

bool arguments_parse(int count, char **words, Arguments *arguments, Problem *problem);

/* The seconds after which a stalled rank ends the job, or 0 if none does. */
double arguments_stall_timeout(const Arguments *arguments);

void arguments_print_help(void);
