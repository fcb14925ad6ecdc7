#include "cli/placing.h"
#include "cli/terminal.h"
#include "view/text/moves.h"

struct options {
    struct nml_pin_request pin;
    struct nml_place_request request;
};

/* Ctrl-C must not leave half of the threads moved, with no word on how to undo it. */
static const struct options defaults = {.pin.before_moving = terminal_finish_undisturbed};

static const struct option_spec options[] = {
    {"each", NULL, TR_LATER("give each thread a core of its own"), OPTION_FLAG(options, pin.each)},
    {"match", "GLOB", TR_LATER("move only the threads whose names match"),
     OPTION_TEXT(options, pin.match)},
    {"migrate", NULL, TR_LATER("move the pages too, and count them afterwards"),
     OPTION_FLAG(options, pin.migrate)},
    {"dry-run", NULL, TR_LATER("show what would be done"), OPTION_FLAG(options, pin.dry_run)},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"each", "threads", "--each uses as many cores as the process has threads"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;

    return placing_check(invocation, &own->request, error);
}

static void say_undo(const struct nml_moves *moves, int pid)
{
    struct nml_text undo = {0};

    nml_write_undo(&undo, moves, pid, false);
    terminal_say("some threads were moved and could not be put back; to undo that, run: %s",
                 nml_text_string(&undo));
    nml_text_release(&undo);
}

static int run(struct session *session)
{
    struct options own = *(const struct options *)session->invocation->options;
    struct nml_snapshot *snapshot = session->snapshot;
    struct nml_pin_result result = {0};
    struct nml_strings warnings = {0};
    int rc;

    own.pin.pid = session->invocation->pid;
    own.pin.count_pages = session->invocation->common.format->contents & NML_CONTENT_SNAPSHOT;
    own.request.warnings = &warnings;
    rc = nml_place_process(snapshot, &own.request, &own.pin, &result, session->error);
    placing_say_warnings(&warnings);
    if (rc == 0) {
        const bool migrated = own.pin.migrate && !own.pin.dry_run;

        session->failed_partly = result.migration_failed;
        nml_view_moves(&session->page, &(struct nml_pin_report){
                                           &own.pin, snapshot->plan.instances.items,
                                           own.request.plan.near, &result.moves, &result.before,
                                           migrated ? snapshot->processes.items : NULL});
    } else if (result.moves.threads.count > 0 && !own.pin.dry_run) {
        say_undo(&result.moves, own.pin.pid);
    }
    nml_pin_result_release(&result);
    return rc;
}

const struct command pin_command = {
    .name = "pin",
    .summary = TR_LATER("Move a running process's threads, and its pages, and say how to undo it."),
    .examples = "  numalens pin 4242 --near mlx5_0 --migrate\n"
                "  numalens pin 4242 --match 'worker-*' --each --dry-run\n",
    COMMAND_OPTIONS(defaults),
    /* All but --memory: only a process itself can set its memory policy. */
    .groups = {PLACING_OPTIONS(options, request,
                               "threads instances instance smt goal near cpus nodes cpu-nodes "
                               "memory-nodes avoid sample-load measurements"),
               {.group = &group},
               OUTPUT_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"threads",
             TR_LATER("use N whole cores, in the fewest L3 groups (default: all the cores of "
                      "--near, --cpus or --nodes; without those, one for each thread)")},
            {0},
        },
    .operands = {OPERAND_PID, "PID", "a process id"},
    .discovery = DISCOVER_CPUS,
    .contents = PLAIN_CONTENTS,
    .check = check,
    .run = run,
};
