#include "view/text/top/top.h"
#include "base/units.h"
#include "cli/options/target.h"
#include "cli/top/interact.h"
#include "cli/top/screen.h"
#include "os/cpu.h"

#define LIVE_INTERVAL_NS (2 * NML_SECOND)
#define ONCE_INTERVAL_NS (500 * NML_MS)
/* The kernel counts the CPUs' time in ticks of 10 ms. */
#define LEAST_INTERVAL_NS (100 * NML_MS)
#define MOST_INTERVAL_NS (3600 * NML_SECOND)

struct options {
    bool once;
    int64_t interval_ns;
    struct finding_options findings;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"once", NULL, TR_LATER("print one frame, as it does when the output is not a terminal"),
     OPTION_FLAG(options, once)},
    {"interval", "TIME", TR_LATER("the time that a frame covers (default: 2s; 500ms with --once)"),
     OPTION_TIME(options, interval_ns)},
    {0},
};

static const struct option_group group = {.options = options};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const int64_t interval_ns = ((const struct options *)invocation->options)->interval_ns;

    if (invocation->common.from.count > 0 && (invocation->target.kind || interval_ns)) {
        return NML_FAIL(
            error, -EINVAL,
            "--from shows a saved frame as it is, so it takes no target and no --interval");
    }
    return interval_ns && (interval_ns < LEAST_INTERVAL_NS || interval_ns > MOST_INTERVAL_NS)
               ? NML_FAIL(error, -EINVAL, "--interval takes a time from 100ms to 1h")
               : 0;
}

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    const struct options *own = invocation->options;
    const bool once = own->once || !session->live || invocation->common.output_path ||
                      !(invocation->common.format->contents & NML_CONTENT_TEXT) ||
                      !screen_is_available();
    const int64_t usual_ns = once ? ONCE_INTERVAL_NS : LIVE_INTERVAL_NS;
    struct top top = {session, NULL, &own->findings,
                      own->interval_ns ? own->interval_ns : usual_ns};
    int rc = session->live ? nml_monitor_new(session->snapshot, &invocation->target, &top.monitor,
                                             session->error)
                           : session_diagnose(session, &own->findings, NML_CATEGORY_PROCESSES);

    if (rc == 0 && session->live && once) {
        nml_sleep_ns(top.interval_ns);
        rc = top_update(&top, 0);
    }
    if (rc == 0 && once) {
        nml_view_top_once(&session->page, session->snapshot);
    } else if (rc == 0) {
        rc = top_interact(&top);
    }
    nml_monitor_free(top.monitor);
    return rc;
}

const struct command top_command = {
    .name = "top",
    .summary = TR_LATER("Watch the nodes, the L3 groups and the busiest services."),
    .examples = "  numalens top\n"
                "  numalens top --unit postgresql@15-main --interval 5s\n"
                "  numalens top --once --json\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               TARGET_OPTIONS,
               FINDING_OPTIONS(options, findings, "ignore"),
               INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .operands = {.kind = OPERAND_PID, .usage = "[PID]"},
    .discovery = DISCOVER_ALL,
    .contents = PLAIN_CONTENTS,
    .check = check,
    .run = run,
};
