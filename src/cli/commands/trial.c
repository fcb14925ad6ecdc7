#include "workload/trial.h"

#include <stdlib.h>

#include "analyze/ranking.h"
#include "cli/options/target.h"
#include "cli/placing.h"
#include "cli/terminal.h"

struct options {
    struct nml_trial_request trial;
    struct nml_place_request request;
    bool migrate;
    struct nml_idset load_cpus;
};

static const struct options defaults = {.trial = {.rounds = NML_UNKNOWN, .timeout_ns = NML_UNKNOWN},
                                        .load_cpus.unknown = true};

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
    {"migrate", NULL,
     TR_LATER("move the server's pages to each placement too, and back at the end"),
     OPTION_FLAG(options, migrate)},
    {"load-cpus", "LIST",
     TR_LATER("run the load on these CPUs (default: a quarter of each node's cores)"),
     OPTION_IDSET(options, load_cpus)},
    {0},
};

static const struct option_group group = {.options = options};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;
    const char *for_server = first_given(invocation, "migrate load-cpus");

    if (for_server && !invocation->target.kind) {
        return NML_FAIL(
            error, -EINVAL,
            "--%s needs a running server: --pid, --name, --unit, --cgroup or --container",
            for_server);
    }
    return own->trial.higher_is_better && !own->trial.metric
               ? NML_FAIL(
                     error, -EINVAL,
                     "--higher-is-better needs a --metric, since less wall time is always better")
               : 0;
}

static int compare(struct session *session, const struct nml_candidates *candidates,
                   const struct nml_trial_request *request)
{
    const struct nml_observer observer = terminal_begin_measuring();
    const int rc = nml_run_trial(session->snapshot, candidates, request, &observer, session->error);

    session->interrupted = terminal_end_measuring();
    return rc;
}

static int try_program(struct session *session, struct options *own,
                       struct nml_candidates *candidates)
{
    int rc = nml_place_prepare(session->snapshot, &own->request, session->error);

    rc = rc < 0 ? rc
                : nml_list_candidates(session->snapshot, &own->request.plan, candidates,
                                      session->error);
    return rc < 0 ? rc : compare(session, candidates, &own->trial);
}

static int try_server(struct session *session, struct options *own,
                      struct nml_candidates *candidates)
{
    struct nml_server server = {.target = session->invocation->target,
                                .migrate = own->migrate,
                                .load_cpus = own->load_cpus};
    struct nml_trial_request request = own->trial;
    struct nml_place_request wishes = own->request;
    struct nml_strings warnings = {0};
    struct nml_error error = {{0}};
    int rc;

    wishes.warnings = &warnings;
    request.server = &server;
    terminal_stop_on_any_signal();
    rc = nml_server_open(&server, session->snapshot, &wishes, candidates, session->error);
    placing_say_warnings(&warnings);
    rc = rc < 0 ? rc : compare(session, candidates, &request);
    if (nml_server_close(&server, &error) < 0) {
        char *undo = NULL;

        terminal_offer_undo(server.moves.path, &undo);
        terminal_say("the server is not as it was: %s; to try again, run: %s", error.message,
                     undo ? undo : server.moves.path);
        session->failed_partly = true;
        free(undo);
    }
    nml_server_release(&server);
    return rc;
}

static int run(struct session *session)
{
    struct options own = *(const struct options *)session->invocation->options;
    struct nml_snapshot *snapshot = session->snapshot;
    struct nml_candidates candidates = {0};
    int rc;

    own.trial.words = session->invocation->program;
    rc = session->invocation->target.kind ? try_server(session, &own, &candidates)
                                          : try_program(session, &own, &candidates);
    free(candidates.items);
    NML_FOR_EACH (measurement, snapshot->measurements) {
        session->failed_partly |= measurement->incomplete && !session->interrupted;
    }
    session_show_all(session);
    return rc == -EINTR ? 0 : rc;
}

const struct command trial_command = {
    .name = "trial",
    .summary = TR_LATER(
        "Try a program, or a running server under a load, in each placement; say which is best."),
    .examples = "  numalens trial --threads 3 -- ./pipeline\n"
                "  numalens trial --unit redis --metric '([0-9.]+) requests per second' \\\n"
                "      --higher-is-better -- redis-benchmark -t get -q\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               TARGET_OPTIONS_WITH_PID,
               PLACING_OPTIONS(options, request, "threads smt near cpus nodes avoid sample-load"),
               OUTPUT_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"threads",
             TR_LATER("give each placement N cores (default: a whole L3 group, or a whole node)")},
            {"pid", TR_LATER("place this running server; the program is then only its load")},
            {"near", TR_LATER("also try next to this device, and far from it")},
            {0},
        },
    .operands = {.kind = OPERAND_PROGRAM,
                 .usage = PROGRAM_USAGE,
                 .required = "a program, after --"},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS,
    .check = check,
    .run = run,
};
