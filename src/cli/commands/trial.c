#include "cli/placement.h"

#include <stdlib.h>

#include "cli/terminal.h"

static int list_candidates(struct session *session, struct nml_candidates *candidates)
{
    const struct nml_plan_request request = placement_request(session->invocation);
    const int rc = placement_prepare(session, &request);

    return rc < 0 ? rc
                  : nml_list_candidates(session->snapshot, &request, candidates, session->error);
}

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    struct nml_trial_request request = invocation->trial;
    struct nml_candidates candidates = {0};
    int rc;

    request.words = invocation->program;
    request.timeout_ns = invocation->timeout_ns;
    request.higher_is_better = invocation->given & OPTION(HIGHER_IS_BETTER);
    if (request.higher_is_better && !request.metric) {
        return NML_FAIL(session->error, -EINVAL,
                        "--higher-is-better needs a --metric: less wall time is better");
    }
    rc = list_candidates(session, &candidates);
    if (rc == 0) {
        const struct nml_observer observer = terminal_begin_measuring();

        rc = nml_run_trial(session->snapshot, &candidates, &request, &observer, session->error);
        session->interrupted = terminal_end_measuring();
    }
    free(candidates.items);
    NML_FOR_EACH (measurement, session->snapshot->measurements) {
        session->fell_short = measurement->incomplete && !session->interrupted;
    }
    session_show_all(session);
    return rc == -EINTR ? 0 : rc;
}

const struct command trial_command = {
    .name = "trial",
    .summary = TR_LATER("Run a program in each placement, again and again, and say which is best."),
    .examples = "  numalens trial --threads 3 -- ./pipeline\n"
                "  numalens trial --near eth0 --metric '([0-9.]+) requests per second' \\\n"
                "      --higher-is-better -- redis-benchmark -h db07 -t get -q\n",
    .options = (COMMON_OPTIONS & ~OPTION(FROM)) | OPTION(THREADS) | OPTION(SMT) | OPTION(NEAR) |
               OPTION(CPUS) | OPTION(NODES) | OPTION(AVOID) | OPTION(SAMPLE_LOAD) | OPTION(METRIC) |
               OPTION(HIGHER_IS_BETTER) | OPTION(ROUNDS) | OPTION(TIMEOUT),
    .operand = PROGRAM,
    .option_help =
        (const char *const[OPTION_COUNT]){
            [OPTION_THREADS] =
                TR_LATER("the cores that each placement has (default: a whole L3 group, or node)"),
            [OPTION_NEAR] = TR_LATER("also try next to this device, and far from it"),
        },
    .formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
    .run = run,
};
