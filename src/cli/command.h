/* A command: its options, what it needs to know of the host, and what it does. */
#pragma once

#include "cli/options/option.h"
#include "view/format.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_FOUND = 3,
    /* As in env(1), for the commands that exit with a program's status. */
    EXIT_LAUNCH_FAILED = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_INTERRUPTED = 130,
};

/* How much of this host is mapped before the command runs, unless --from is given. */
enum discovery {
    DISCOVER_ALL,
    /* For a quick launch. An option can ask for the devices too, and JSON output needs all. */
    DISCOVER_CPUS,
    DISCOVER_NOTHING,
};

enum operand_kind {
    OPERAND_NONE,
    OPERAND_PID,
    OPERAND_NAME,
    OPERAND_PATHS,
    /* The first word that is not an option, and all that follow it. */
    OPERAND_PROGRAM,
};

struct operands {
    enum operand_kind kind;
    /* As in "BEFORE AFTER". */
    const char *usage;
    /* Completes "COMMAND needs ..."; NULL if the operands may be left out. */
    const char *required;
    /* A program may follow "--" too. */
    bool then_program;
};

#define PROGRAM_USAGE "-- PROGRAM [ARGUMENT]..."

/* Another text for a shared option, where the usual one would mislead. */
struct option_help {
    const char *name;
    const char *help;
};

/* An option of a stand-in, in the other program's spelling. */
struct flag {
    const char *name;
    /* NULL if it takes no value. */
    const char *value_name;
    const char *help;
};

/* For a command that has another program's interface, and so reads its own command line. */
struct stand_in {
    const char *usage;
    /* Each flag in turn, then NULL. */
    const struct flag *(*flag_at)(size_t index);
    /* Takes the words after the command's name. Returns a negative errno, or an exit status. */
    int (*run)(char **words, struct nml_error *error);
    int bad_usage_status;
};

#define MOST_GROUPS 6

struct invocation;
struct session;

struct command {
    const char *name;
    const char *summary;
    const char *examples;
    /* The command's private struct, before any option is read; see COMMAND_OPTIONS. */
    const void *defaults;
    size_t options_bytes;
    /* Its own options and the shared ones, in the order of the help. */
    struct option_use groups[MOST_GROUPS];
    /* Ends with {0}; may be NULL. */
    const struct option_help *option_help;
    struct operands operands;
    enum discovery discovery;
    /* A set of enum nml_content, which decides the formats that it offers. */
    unsigned contents;
    /* Its text can show each machine of an input in turn. Otherwise one must be picked. */
    bool shows_each_machine;
    /* The exit status is the program's, and our own failures are 125 to 127. */
    bool passes_status;
    /* Refuses what the tables cannot, before any work is done. May be NULL. */
    int (*check)(const struct invocation *invocation, struct nml_error *error);
    /* Works on the session's snapshot, and writes the text view. */
    int (*run)(struct session *session);
    /* In place of all that follows the examples. */
    const struct stand_in *stand_in;
};

#define COMMAND_OPTIONS(initial) .defaults = &(initial), .options_bytes = sizeof(initial)

/* The contents of most results; and of those that have measurements. */
#define PLAIN_CONTENTS (NML_CONTENT_TEXT | NML_CONTENT_SNAPSHOT)
#define MEASURED_CONTENTS (PLAIN_CONTENTS | NML_CONTENT_MEASUREMENTS)

/* Each command in turn, the default first; then NULL. */
const struct command *command_at(size_t index);

/* NULL if there is none. */
const struct command *command_named(const char *name);

/* Each of a stand-in's flags in turn, then NULL. */
static inline const struct flag *flag_of(const struct command *command, size_t index)
{
    return command->stand_in ? command->stand_in->flag_at(index) : NULL;
}

/* Starts as {0}. */
struct option_cursor {
    const struct option_spec *spec;
    const struct option_use *use;
};

/* Steps to the command's next option. False after the last. */
bool next_option(const struct command *command, struct option_cursor *cursor);
