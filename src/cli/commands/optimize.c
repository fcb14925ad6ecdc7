#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/options/target.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "plan/placements.h"
#include "view/text/moves.h"
#include "workload/optimize/watch.h"

struct options {
    bool dry_run;
    bool keep;
    bool undo;
    bool watch;
    int64_t interval_ns;
    const char *metrics_path;
    const char *metric;
    bool higher_is_better;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"dry-run", NULL, TR_LATER("show the groups and the placement, and move nothing"),
     OPTION_FLAG(options, dry_run)},
    {"keep", NULL, TR_LATER("keep the placement without proving it"), OPTION_FLAG(options, keep)},
    {"undo", NULL, TR_LATER("take back what optimize did to the target or, without one, to any"),
     OPTION_FLAG(options, undo)},
    {"metric", "REGEX",
     TR_LATER("compare a number in the program's output, instead of wall time: the last match of "
              "REGEX (as for grep -E), or of its first group"),
     OPTION_TEXT(options, metric)},
    {"higher-is-better", NULL, TR_LATER("a higher --metric is better, as with requests per second"),
     OPTION_FLAG(options, higher_is_better)},
    {"watch", NULL,
     TR_LATER("keep the target placed or, without one, the whole host; undo it all at the end"),
     OPTION_FLAG(options, watch)},
    {"interval", "TIME", TR_LATER("with --watch, the time between looks (default: 1m)"),
     OPTION_TIME(options, interval_ns)},
    {"metrics-file", "FILE", TR_LATER("with --watch, write metrics for Prometheus after each look"),
     OPTION_TEXT(options, metrics_path)},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"dry-run", "keep", "a dry run moves nothing"},
    {"undo", "dry-run keep watch from", "it only takes back"},
    {"watch", "from json format output", "it logs its decisions on this host"},
    {"keep", "from", "a saved graph can only be planned"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;
    const char *for_watch = first_given(invocation, "interval metrics-file");
    const char *without_command = first_given(invocation, "undo watch from");
    const bool is_saved = invocation->common.from.count > 0;

    if (for_watch && !own->watch) {
        return NML_FAIL(error, -EINVAL, "--%s needs --watch", for_watch);
    }
    if (own->interval_ns && own->interval_ns < NML_SECOND) {
        return NML_FAIL(error, -EINVAL, "--interval takes at least 1s");
    }
    if (invocation->program && without_command) {
        return NML_FAIL(error, -EINVAL, "--%s takes no program", without_command);
    }
    if (own->higher_is_better && !own->metric) {
        return NML_FAIL(error, -EINVAL, "--higher-is-better needs a --metric");
    }
    if (own->metric && !invocation->program) {
        return NML_FAIL(error, -EINVAL, "--metric needs a program, after --");
    }
    if (is_saved && invocation->target.kind) {
        return NML_FAIL(error, -EINVAL, "--from plans for a saved graph, so it takes no target");
    }
    return invocation->target.kind || is_saved || own->undo || own->watch
               ? 0
               : NML_FAIL(
                     error, -EINVAL,
                     "optimize needs a process id, or --name, --unit, --cgroup or --container");
}

static enum nml_resolve resolve_of(const struct options *own)
{
    if (own->dry_run) {
        return NML_ONLY_PLAN;
    }
    return own->keep ? NML_KEEP_UNPROVEN : NML_KEEP_IF_FASTER;
}

static int undo(struct session *session)
{
    struct nml_undone undone = {0};
    int rc;

    terminal_finish_undisturbed();
    rc = nml_optimize_undo(&session->invocation->target, &undone, session->error);
    nml_view_unoptimized(&session->page, &undone);
    return rc;
}

static int replay(struct session *session)
{
    struct nml_snapshot *snapshot = session->snapshot;
    int rc;

    if (snapshot->sharing.threads.unknown) {
        return NML_FAIL(session->error, -EINVAL,
                        "the input does not say which threads share data; save that with: "
                        "numalens optimize PID --dry-run -o graph.json");
    }
    rc = nml_plan_placements(snapshot, NULL);
    if (!snapshot->optimization.doubt) {
        snapshot->optimization.doubt = NML_DOUBT_DRY_RUN;
    }
    nml_view_optimization(&session->page, snapshot);
    return rc;
}

static void log_line(void *context, const char *line)
{
    const time_t now = time(NULL);
    char stamp[sizeof("2000-01-01T00:00:00Z")];

    (void)context;
    strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    printf("%s %s\n", stamp, line);
    fflush(stdout);
}

/* A full disk is no reason to give up the placement. */
static void write_metrics(void *context, const struct nml_watch_counts *counts)
{
    const struct options *own = context;
    struct nml_error error = {"out of memory"};
    struct nml_text text = {0};

    nml_write_watch_metrics(&text, counts);
    if (own->metrics_path && output_write(own->metrics_path, STDOUT_FILENO, &text, &error) < 0) {
        terminal_say("warning: %s", error.message);
    }
    nml_text_release(&text);
}

static int watch(struct session *session, struct options *own)
{
    const struct nml_watch_request request = {session->invocation->target,
                                              resolve_of(own),
                                              own->interval_ns,
                                              log_line,
                                              write_metrics,
                                              own};
    struct nml_observer observer = terminal_begin_measuring();
    const int rc = output_check(own->metrics_path, session->error);

    observer.progress = NULL;
    return rc < 0 ? rc : nml_watch_and_optimize(&request, &observer, session->error);
}

static int offer_undo(struct session *session)
{
    struct nml_text command = {0};
    int rc;

    terminal_name_program(&command);
    nml_text_puts(&command, " optimize ");
    nml_selector_write(&session->invocation->target, false, &command);
    nml_text_puts(&command, " --undo");
    rc = nml_string_set(&session->undo, nml_text_string(&command));
    rc = rc < 0 ? rc : nml_string_set(&session->snapshot->optimization.undo, session->undo);
    return nml_text_release(&command) < 0 ? -ENOMEM : rc;
}

static int optimize(struct session *session, const struct options *own)
{
    const struct invocation *invocation = session->invocation;
    struct nml_snapshot *snapshot = session->snapshot;
    const struct nml_observer observer = terminal_begin_measuring();
    struct nml_meter meter = {.observer = &observer,
                              .words = invocation->program,
                              .pattern = own->metric,
                              .higher_is_better = own->higher_is_better};
    int rc = nml_meter_open(&meter, session->error);

    if (rc < 0) {
        return rc;
    }
    rc = nml_optimize(snapshot, &invocation->target, &meter, resolve_of(own), session->error);
    nml_meter_close(&meter);
    session->interrupted = terminal_end_measuring() && rc == -EINTR;
    if (rc == 0 && snapshot->optimization.kept == NML_YES) {
        rc = offer_undo(session);
    }
    if (snapshot->optimization.verdict) {
        nml_view_optimization(&session->page, snapshot);
    }
    return rc == -EINTR ? 0 : rc;
}

static int run(struct session *session)
{
    struct options own = *(const struct options *)session->invocation->options;

    if (own.undo || !session->live) {
        return own.undo ? undo(session) : replay(session);
    }
    terminal_stop_on_any_signal();
    return own.watch ? watch(session, &own) : optimize(session, &own);
}

const struct command optimize_command = {
    .name = "optimize",
    .summary = TR_LATER(
        "Learn which threads talk to each other, place them, and keep only a proven gain."),
    .examples = "  numalens optimize 4242 --dry-run\n"
                "  numalens optimize --unit pipeline\n"
                "  numalens optimize --unit redis --metric '([0-9.]+) requests per second' \\\n"
                "      --higher-is-better -- redis-benchmark -t get -n 20000 -q\n"
                "  numalens optimize --unit pipeline --watch\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group}, TARGET_OPTIONS, INPUT_OPTIONS, OUTPUT_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"from", TR_LATER("plan for the graph in a saved snapshot, and move nothing")},
            {0},
        },
    .operands = {.kind = OPERAND_PID, .usage = "[PID] [" PROGRAM_USAGE "]", .then_program = true},
    .discovery = DISCOVER_CPUS,
    .contents = PLAIN_CONTENTS | NML_CONTENT_SHARING,
    .check = check,
    .run = run,
};
