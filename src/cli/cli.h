/* The command line: what was typed, and the table of commands. */
#pragma once

#include "measure/request.h"
#include "plan/plan.h"
#include "workload/perftest.h"
#include "workload/trial.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_FOUND = 3,
    /* As env(1) has them, for the commands that leave the status to a program. */
    EXIT_LAUNCH_FAILED = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_INTERRUPTED = 130,
};

enum format {
    FORMAT_TEXT = 1,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PROMETHEUS,
    FORMAT_HTML,
};

#define FORMAT(name) (1U << FORMAT_##name)
#define HOST_FORMATS (FORMAT(TEXT) | FORMAT(JSON) | FORMAT(PROMETHEUS))
#define MEASURED_FORMATS (HOST_FORMATS | FORMAT(CSV))

/* In the order of the help. */
enum option_id {
    OPTION_SWEEP,
    OPTION_BY_CPU,
    OPTION_DISTRIBUTION,
    OPTION_LOADED,
    OPTION_MIX,
    OPTION_SCALING,
    OPTION_ALL,
    OPTION_FULL,
    OPTION_PATTERN,
    OPTION_TRAFFIC,
    OPTION_MODEL,
    OPTION_STAGES,
    OPTION_CHAIN,
    OPTION_RING,
    OPTION_ITEMS,
    OPTION_WORK,
    OPTION_METRIC,
    OPTION_HIGHER_IS_BETTER,
    OPTION_ROUNDS,
    OPTION_PID,
    OPTION_TEST,
    OPTION_SERVE,
    OPTION_PEER,
    OPTION_PORT,
    OPTION_HOSTS,
    OPTION_SAVE,
    OPTION_MEASURE,
    OPTION_COPY,
    OPTION_TIMEOUT,
    OPTION_THREADS,
    OPTION_INSTANCES,
    OPTION_INSTANCE,
    OPTION_SMT,
    OPTION_GOAL,
    OPTION_NEAR,
    OPTION_NO_MEASURE,
    OPTION_FAIL_ON,
    OPTION_IGNORE,
    OPTION_AS,
    OPTION_CPUS,
    OPTION_NODES,
    OPTION_CPU_NODES,
    OPTION_MEMORY_NODES,
    OPTION_AVOID,
    OPTION_MEMORY,
    OPTION_SAMPLE_LOAD,
    OPTION_MEASUREMENTS,
    OPTION_EACH,
    OPTION_MATCH,
    OPTION_MIGRATE,
    OPTION_DRY_RUN,
    OPTION_SIZE,
    OPTION_PAGES,
    OPTION_BUDGET,
    OPTION_FORCE,
    OPTION_FROM,
    OPTION_FORMAT,
    OPTION_JSON,
    OPTION_OUTPUT,
    OPTION_LANG,
    OPTION_VERBOSE,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

typedef uint64_t option_set;
_Static_assert(OPTION_COUNT <= 64, "an option_set has a bit for each option");

#define OPTION(name) ((option_set)1 << OPTION_##name)

#define COMMON_OPTIONS                                                                 \
    (OPTION(FROM) | OPTION(FORMAT) | OPTION(JSON) | OPTION(OUTPUT) | OPTION(VERBOSE) | \
     OPTION(LANG) | OPTION(HELP) | OPTION(VERSION))

/* Those that only make sense when something is measured. */
#define MEASURING_OPTIONS                                                                     \
    (OPTION(CPUS) | OPTION(NODES) | OPTION(CPU_NODES) | OPTION(MEMORY_NODES) | OPTION(SIZE) | \
     OPTION(PAGES))

/* Those that each choose another experiment. */
#define MODE_OPTIONS                                                                        \
    (OPTION(SWEEP) | OPTION(BY_CPU) | OPTION(DISTRIBUTION) | OPTION(LOADED) | OPTION(MIX) | \
     OPTION(SCALING))

#define RUNNER_OPTIONS (MEASURING_OPTIONS | OPTION(BUDGET) | OPTION(FORCE))

#define QUEUE_OPTIONS \
    (OPTION(MODEL) | OPTION(STAGES) | OPTION(CHAIN) | OPTION(RING) | OPTION(ITEMS) | OPTION(WORK))

#define RDMA_OPTIONS (OPTION(TEST) | OPTION(SERVE) | OPTION(PEER) | OPTION(PORT) | OPTION(TIMEOUT))

/* A request for a placement. */
#define PLACING_OPTIONS                                                                       \
    (OPTION(THREADS) | OPTION(INSTANCES) | OPTION(INSTANCE) | OPTION(SMT) | OPTION(GOAL) |    \
     OPTION(NEAR) | OPTION(CPUS) | OPTION(NODES) | OPTION(CPU_NODES) | OPTION(MEMORY_NODES) | \
     OPTION(AVOID) | OPTION(SAMPLE_LOAD) | OPTION(MEASUREMENTS))

/* What a command takes besides options. */
enum operand {
    NO_OPERAND,
    OPTIONAL_PID,
    REQUIRED_PID,
    PROGRAM,
    DEVICE,
    /* With these two the command reads its own snapshots. */
    TWO_INPUTS,
    INPUTS,
};

struct invocation {
    const struct command *command;
    /* False when the command is only the default. */
    bool command_named;
    option_set given;
    struct nml_request request;
    /* But for what it shares with the request above; see placement_request(). */
    struct nml_plan_request placement;
    struct nml_trial_request trial;
    struct nml_rdma_request rdma;
    int64_t timeout_ns;
    int instance;
    int pid;
    /* The program and its arguments. */
    char **program;
    const char *match;
    const char *measurements_path;
    const char *hosts;
    const char *save_path;
    enum format format;
    /* 0 leaves it to the locale. */
    enum nml_language language;
    enum nml_severity fail_on;
    /* --as: as typed, and as a value of the command's syntaxes; 0 for its default. */
    const char *syntax_name;
    unsigned syntax;
    const char *output_path;
    /* These point into argv. */
    NML_LIST(const char *) inputs;
    NML_LIST(const char *) ignored;
};

struct session;

/* A word that a stand-in takes, in the other program's spelling. */
struct flag {
    const char *name;
    /* NULL if it takes no value. */
    const char *value_name;
    const char *help;
};

struct stand_in {
    const char *operands;
    /* Each in turn; then NULL. */
    const struct flag *(*flag_at)(size_t index);
    /* Takes the words after the command's name. Returns a negative errno, or an exit status. */
    int (*run)(char **words, struct nml_error *error);
    int misuse_status;
};

struct command {
    const char *name;
    const char *summary;
    const char *examples;
    option_set options;
    enum operand operand;
    /* The exit status is the program's, and our own failures are 125 to 127. */
    bool passes_status;
    /* It is about numalens itself, and looks at no host. */
    bool needs_no_snapshot;
    /* By option, where one means something else here; may be NULL. */
    const char *const *option_help;
    /* What --as takes. */
    const struct nml_names *syntaxes;
    /* A FORMAT() for each that it can write. 0 is text and JSON. */
    unsigned formats;
    /* Works on the session's snapshot, and writes the text view. */
    int (*run)(struct session *session);
    /* In place of the options and run, for a command that has another program's interface. */
    const struct stand_in *stand_in;
};

extern const struct command doctor_command;
extern const struct command topo_command;
extern const struct command latency_command;
extern const struct command bandwidth_command;
extern const struct command c2c_command;
extern const struct command tune_command;
extern const struct command plan_command;
extern const struct command run_command;
extern const struct command pin_command;
extern const struct command inspect_command;
extern const struct command queue_command;
extern const struct command trial_command;
extern const struct command stat_command;
extern const struct command rdma_command;
extern const struct command report_command;
extern const struct command diff_command;
extern const struct command fleet_command;
extern const struct command manual_command;
extern const struct command mlc_command;
extern const struct command lat_mem_rd_command;

static inline bool command_places(const struct command *command)
{
    return command->options & OPTION(NEAR);
}

static inline unsigned formats_of(const struct command *command)
{
    return command->formats ? command->formats : FORMAT(TEXT) | FORMAT(JSON);
}

static inline bool reads_own_inputs(const struct command *command)
{
    return command->operand == TWO_INPUTS || command->operand == INPUTS;
}

/* Each of a stand-in's flags in turn; then NULL. */
static inline const struct flag *flag_of(const struct command *command, size_t index)
{
    return command->stand_in ? command->stand_in->flag_at(index) : NULL;
}

/* Each command in turn, the default first; then NULL. */
const struct command *command_at(size_t index);

/* NULL if there is none. */
const struct command *command_named(const char *name);
