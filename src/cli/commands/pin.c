#include "cli/options/target.h"
#include "cli/placing.h"
#include "cli/terminal.h"
#include "view/text/moves.h"

struct options {
    struct nml_move_request move;
    struct nml_place_request request;
    const char *undo_path;
};

/* Ctrl-C must not leave half of the threads moved, with no word on how to undo it. */
static const struct options defaults = {.move.pin.before_moving = terminal_finish_undisturbed};

static const struct option_spec options[] = {
    {"each", NULL, TR_LATER("give each thread a core of its own"),
     OPTION_FLAG(options, move.pin.each)},
    {"match", "GLOB", TR_LATER("move only the threads whose names match"),
     OPTION_TEXT(options, move.pin.match)},
    {"migrate", NULL, TR_LATER("move the pages too, if they fit, and count them afterwards"),
     OPTION_FLAG(options, move.migrate)},
    {"dry-run", NULL, TR_LATER("show what would be done"), OPTION_FLAG(options, move.pin.dry_run)},
    {"undo", "FILE", TR_LATER("take back the move that pin saved in this file"),
     OPTION_TEXT(options, undo_path)},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"each", "threads", "--each uses as many cores as the process has threads"},
    {"undo", "each match migrate dry-run", "the file says what to do"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;

    if (own->undo_path &&
        (invocation->target.kind || first_given_of(invocation, &placing_options))) {
        return NML_FAIL(error, -EINVAL,
                        "--undo takes no process and no placement: the file says what to do");
    }
    if (!own->undo_path && !invocation->target.kind) {
        return NML_FAIL(error, -EINVAL,
                        "pin needs a process id, or --name, --unit, --cgroup or --container");
    }
    return placing_check(invocation, &own->request, error);
}

static int undo(struct session *session, const char *path)
{
    struct nml_moves moves = {0};
    struct nml_undone undone = {0};
    struct nml_root root;
    int rc = nml_root_open_live(&root);

    if (rc < 0) {
        return rc;
    }
    rc = nml_moves_load(&root, path, &moves, session->error);
    if (rc == 0) {
        terminal_finish_undisturbed();
        rc = nml_undo(&root, &moves, &undone, session->error);
        nml_view_undone(&session->page, &moves, &undone);
    }
    nml_moves_release(&moves);
    nml_root_close(&root);
    return rc;
}

static int run(struct session *session)
{
    struct options own = *(const struct options *)session->invocation->options;
    struct nml_plan *plan = &session->snapshot->plan;
    struct nml_move_result result = {0};
    struct nml_strings warnings = {0};
    int rc;

    if (own.undo_path) {
        return undo(session, own.undo_path);
    }
    own.move.target = session->invocation->target;
    own.move.count_pages = session->invocation->common.format->contents & NML_CONTENT_SNAPSHOT;
    own.request.warnings = &warnings;
    rc = nml_place_running(session->snapshot, &own.request, &own.move, &result, session->error);
    placing_say_warnings(&warnings);
    if (result.moves.path && terminal_offer_undo(result.moves.path, &session->undo) < 0) {
        rc = -ENOMEM;
    }
    rc = rc < 0 ? rc : nml_string_set(&plan->undo, session->undo);
    if (rc == 0) {
        session->failed_partly = result.migration_failed;
        nml_view_moves(
            &session->page,
            &(struct nml_pin_report){&own.move, plan, own.request.plan.near.names[0], &result});
    }
    nml_move_result_release(&result);
    return rc;
}

const struct command pin_command = {
    .name = "pin",
    .summary =
        TR_LATER("Move a running process or service, and its pages, and say how to undo it."),
    .examples = "  numalens pin --unit postgresql@15-main --nodes 1 --migrate\n"
                "  numalens pin 4242 --tree --near mlx5_0 --migrate\n"
                "  numalens pin 4242 --match 'worker-*' --each --dry-run\n",
    COMMAND_OPTIONS(defaults),
    /* All but --memory: only a process itself can set its memory policy. */
    .groups = {TARGET_OPTIONS,
               PLACING_OPTIONS(options, request,
                               "threads instances instance smt goal near cpus nodes cpu-nodes "
                               "memory-nodes avoid sample-load measurements"),
               {.group = &group},
               OUTPUT_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"threads",
             TR_LATER(
                 "use one CPU of each of N cores, in the fewest L3 groups (default: all the "
                 "CPUs of --near, --cpus or --nodes; without those, a service gets whole nodes, "
                 "and a PID alone one CPU for each thread that it has now)")},
            {0},
        },
    .operands = {.kind = OPERAND_PID, .usage = "[PID]"},
    .discovery = DISCOVER_CPUS,
    .contents = PLAIN_CONTENTS,
    .check = check,
    .run = run,
};
