#include "cli/arguments.h"

#include "init/generators.h"
#include "system/spelling.h"

#include <stdio.h>
#include <string.h>

typedef struct CommandForm {
    const char *word;
    int operands;
    int uses;
    const char *usage, *help;
} CommandForm;

static const CommandForm COMMANDS[] = {
    [COMMAND_RUN] = {"run", 1, FOR_RUN, "nbody INPUT.h5 [options]",
                     "run, or continue from a checkpoint"},
    [COMMAND_INIT] = {"init", 1, FOR_INIT, "nbody init SYSTEM -o INPUT.h5 [options]",
                      "make an input"},
    [COMMAND_BENCH] = {"bench", 1, FOR_BENCH, "nbody bench SYSTEM|PROBLEM [options]",
                       "make it in memory and time it after a warm-up"},
    [COMMAND_PROBLEMS] = {"problems", 0, 0, "nbody problems",
                          "the named problems, which bench also checks"},
    [COMMAND_INFO] = {"info", 1, FOR_INFO, "nbody info FILE [options]",
                      "what a file holds, its hash, whether it is valid"},
    [COMMAND_COMPARE] = {"compare", 2, FOR_COMPARE, "nbody compare A B [--tolerance DISTANCE]",
                         "identical, or how far apart and where"},
    [COMMAND_DEVICES] = {"devices", 0, FOR_DEVICES, "nbody devices [options]",
                         "each rank's host, cores, GPU and bandwidths"},
    [COMMAND_VERIFY] = {"verify", 0, FOR_VERIFY, "nbody verify [options]",
                        "the built-in acceptance suite"},
    [COMMAND_SOAK] = {"soak", 0, FOR_SOAK, "nbody soak --walltime TIME [options]",
                      "a burn-in that names the bad GPU, rank or link"},
    [COMMAND_HELP] = {"help", 0, 0, "nbody --help", "this text"},
    [COMMAND_VERSION] = {"version", 0, 0, "nbody --version", "versions of nbody and its libraries"},
};
enum { COMMAND_COUNT = sizeof COMMANDS / sizeof COMMANDS[0] };

static bool refuse_unknown(const char *label, const char *name, int uses, Problem *problem) {
    const Parameter *nearest = parameter_nearest(name, uses);
    if ((nearest->uses & uses) && spelling_is_near(name, nearest->name))
        return problem_set(problem, "unknown option %s; did you mean --%s? See nbody --help", label,
                           nearest->name);
    return problem_set(problem, "unknown option %s; see nbody --help%s", label,
                       name == label + 1 ? ", or put -- before a file of that name" : "");
}

/* Takes the option at words[*at], and its value if that is the next word. */
static bool parse_option(int count, char **words, int *at, Arguments *arguments, Problem *problem) {
    const CommandForm *command = &COMMANDS[arguments->command];
    const char *word = strcmp(words[*at], "-o") == 0 ? "--output" : words[*at];
    char label[VALUE_SIZE];
    snprintf(label, sizeof label, "%.*s", (int)strcspn(word, "="), word);
    const char *name = label + strspn(label, "-");
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;

    const Parameter *row = parameter_find(name);
    const Parameter *negated = strncmp(name, "no-", 3) == 0 ? parameter_find(name + 3) : NULL;
    if (!row && !value && negated && negated->type == VALUE_FLAG) {
        row = negated;
        value = "false";
    }
    if (!command->uses)
        return problem_set(problem, "%s takes no option %s; usage: %s", command->word, label,
                           command->usage);
    if (!row || name != label + 2)
        return refuse_unknown(label, name, command->uses, problem);
    if (!(row->uses & command->uses))
        return problem_set(problem, "%s does not apply to '%s'; see nbody --help", label,
                           command->usage);
    if (!value && row->type == VALUE_FLAG)
        value = "true";
    if (!value && (*at + 1 == count || strncmp(words[*at + 1], "--", 2) == 0))
        return problem_set(problem, "%s needs a value: %s %s", label, label, row->form);
    return parameter_parse(&arguments->options, row, value ? value : words[++*at], label, problem);
}

static bool check_slowdown(const Arguments *arguments, Problem *problem) {
    const Parameters *options = &arguments->options;
    return !parameters_have(options, "max-slowdown") || *options->baseline || options->each_gpu ||
           arguments->command == COMMAND_SOAK ||
           problem_set(problem,
                       "--max-slowdown has no effect without %s; add that, or leave it out",
                       arguments->command == COMMAND_VERIFY ? "--each-gpu" : "--baseline");
}

bool arguments_parse(int count, char **words, Arguments *arguments, Problem *problem) {
    *arguments = (Arguments){.command = COMMAND_RUN};
    int options_end = 1;
    while (options_end < count && strcmp(words[options_end], "--") != 0)
        options_end++;
    for (int at = 1; at < options_end; at++) {
        bool help = strcmp(words[at], "--help") == 0 || strcmp(words[at], "-h") == 0;
        if (help || strcmp(words[at], "--version") == 0) {
            arguments->command = help ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
    }
    int at = 1;
    for (int command = 0; command < COMMAND_COUNT && count > 1; command++)
        if (strcmp(words[1], COMMANDS[command].word) == 0) {
            arguments->command = (Command)command;
            at = 2;
        }
    const CommandForm *command = &COMMANDS[arguments->command];
    int operands = 0;
    for (; at < count; at++) {
        if (at == options_end)
            continue;
        if (at < options_end && words[at][0] == '-') {
            if (!parse_option(options_end, words, &at, arguments, problem))
                return false;
        } else if (operands < command->operands) {
            arguments->operands[operands++] = words[at];
        } else {
            return problem_set(problem, "unexpected '%s'; usage: %s; see nbody --help", words[at],
                               command->usage);
        }
    }
    if (operands < command->operands)
        return problem_set(problem, "usage: %s; see nbody --help", command->usage);
    return check_slowdown(arguments, problem);
}

double arguments_stall_timeout(const Arguments *arguments) {
    Parameters parameters = arguments->options;
    parameters_fill_defaults(&parameters);
    /* A short soak must name a rank that hangs before its time is up. */
    if (arguments->command == COMMAND_SOAK &&
        !parameters_have(&arguments->options, "stall-timeout"))
        return fmin(parameters.stall_timeout, fmax(10, parameters.walltime / 10));
    bool applies = parameter_find("stall-timeout")->uses & COMMANDS[arguments->command].uses;
    return applies ? parameters.stall_timeout : 0;
}

#define HELP_INDENT "                                  "

void arguments_print_help(void) {
    puts("nbody: n-body and molecular dynamics with the same bits on any rank count and device\n");
    for (int command = 0; command < COMMAND_COUNT; command++)
        printf("  %-42s%s\n", COMMANDS[command].usage, COMMANDS[command].help);
    puts("\nsystems:");
    for (const Generator *generator = GENERATORS; generator->name; generator++)
        printf("  %-32s%s\n", generator->name, generator->help);

    const char *group = "";
    EACH_PARAMETER(row) {
        if (strcmp(group, row->group) != 0)
            printf("\n%s:\n", row->group);
        group = row->group;
        char option[VALUE_SIZE];
        snprintf(option, sizeof option, "--%s %s", row->name, row->form);
        printf(strlen(option) > 31 ? "  %s\n" HELP_INDENT "%s" : "  %-31s %s", option, row->help);
        if (row->fallback && row->type != VALUE_FLAG)
            printf(" (%s)", row->fallback);
        putchar('\n');
    }
    puts("\nAn option overrides the input's attribute of that name; --no-shift turns a flag off.\n"
         "Words after -- are files, even if they begin with a dash.\n"
         "Exit status: 0 finished, 1 failed, 2 bad input or usage, 3 differs, 75 stopped early.");
}
