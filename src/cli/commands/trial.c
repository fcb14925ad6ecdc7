#include "workload/trial.h"

#include <stdlib.h>

#include "analyze/ranking.h"
#include "cli/placing.h"
#include "cli/terminal.h"

struct options {
    struct nml_trial_request trial;
    struct nml_place_request request;
};

static const struct options defaults = {
    .trial = {.rounds = NML_UNKNOWN, .timeout_ns = NML_UNKNOWN}};

static const struct option_spec options[] = {
    {"metric", "REGEX",
     TR_LATER("compare a number in the program's output, instead of wall time: the last match of "
              "REGEX (as for grep -E), or of its first group"),
     OPTION_TEXT(options, trial.metric)},
    {"higher-is-better", NULL, TR_LATER("a higher --metric is better, as with requests per second"),
     OPTION_FLAG(options, trial.higher_is_better)},
    {"rounds", "N",
     TR_LATER("run each placement N times (default: 10 to 50, fewer for a slow program)"),
     OPTION_INT(options, trial.rounds, NML_LEAST_ROUNDS, NML_MOST_ROUNDS)},
    {"timeout", "TIME",
     TR_LATER("kill a run after this long (default: 50 times the first run, and at least 1m)"),
     OPTION_TIME(options, trial.timeout_ns)},
    {0},
};

static const struct option_group group = {.options = options};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;

    return own->trial.higher_is_better && !own->trial.metric
               ? NML_FAIL(
                     error, -EINVAL,
                     "--higher-is-better needs a --metric, since less wall time is always better")
               : 0;
}

static int run(struct session *session)
{
    struct options own = *(const struct options *)session->invocation->options;
    struct nml_snapshot *snapshot = session->snapshot;
    struct nml_candidates candidates = {0};
    int rc = nml_place_prepare(snapshot, &own.request, session->error);

    own.trial.words = session->invocation->program;
    rc =
        rc < 0 ? rc : nml_list_candidates(snapshot, &own.request.plan, &candidates, session->error);
    if (rc == 0) {
        const struct nml_observer observer = terminal_begin_measuring();

        rc = nml_run_trial(snapshot, &candidates, &own.trial, &observer, session->error);
        session->interrupted = terminal_end_measuring();
    }
    free(candidates.items);
    NML_FOR_EACH (measurement, snapshot->measurements) {
        session->failed_partly = measurement->incomplete && !session->interrupted;
    }
    session_show_all(session);
    return rc == -EINTR ? 0 : rc;
}

const struct command trial_command = {
    .name = "trial",
    .summary = TR_LATER("Run a program many times in each placement, and say which is best."),
    .examples = "  numalens trial --threads 3 -- ./pipeline\n"
                "  numalens trial --near eth0 --metric '([0-9.]+) requests per second' \\\n"
                "      --higher-is-better -- redis-benchmark -h db07 -t get -q\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               PLACING_OPTIONS(options, request, "threads smt near cpus nodes avoid sample-load"),
               OUTPUT_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"threads",
             TR_LATER("give each placement N cores (default: a whole L3 group, or a whole node)")},
            {"near", TR_LATER("also try next to this device, and far from it")},
            {0},
        },
    .operands = {OPERAND_PROGRAM, PROGRAM_USAGE, "a program, after --"},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS,
    .check = check,
    .run = run,
};
