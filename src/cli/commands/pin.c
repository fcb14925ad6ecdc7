#include "cli/placement.h"

#include "cli/terminal.h"
#include "view/text/moves.h"

#define SIZING_OPTIONS                                                                   \
    (OPTION(THREADS) | OPTION(NEAR) | OPTION(CPUS) | OPTION(NODES) | OPTION(CPU_NODES) | \
     OPTION(INSTANCES))

struct job {
    struct session *session;
    struct nml_root root;
    struct nml_pin_request request;
    struct nml_process before;
    struct nml_moves moves;
};

static int count_threads(const struct job *job, int *count)
{
    struct nml_phrase names = {{0}};

    *count = 0;
    NML_FOR_EACH (thread, job->before.threads) {
        *count += nml_thread_matches(&job->request, thread->name);
        if (!nml_string_has_word(names.text, " ", thread->name)) {
            nml_phrase_append(&names, " ", thread->name);
        }
    }
    return *count > 0
               ? 0
               : NML_FAIL(
                     job->session->error, -EINVAL,
                     "no thread of process %d matches %s; their names, cut to 15 bytes, are: %s",
                     job->request.pid, nml_string_shell_word(job->request.match).text, names.text);
}

static int plan_move(struct job *job)
{
    const struct invocation *invocation = job->session->invocation;
    const struct nml_node_pages *home = nml_fullest_node(&job->before, NULL);
    struct nml_plan_request request = placement_request(invocation);
    int count;
    const int rc = count_threads(job, &count);

    if (job->request.each || !(invocation->given & SIZING_OPTIONS)) {
        request.threads = count;
        request.at_most = !job->request.each;
    }
    /* Near its memory, so that few pages are left behind, or have to move. */
    if (home && !request.near && !(invocation->given & OPTION(INSTANCE))) {
        request.home_node = home->node;
    }
    return rc < 0 ? rc : placement_make(job->session, &request);
}

static int move_threads(struct job *job)
{
    struct nml_error *error = job->session->error;
    struct nml_text undo = {0};
    int rc;

    /* Ctrl-C must not leave half of the threads moved, or the way back untold. */
    terminal_finish_undisturbed();
    rc = nml_pin(&job->root, &job->request, &job->session->snapshot->plan.instances.items->cpus,
                 &job->moves, error);
    if (rc < 0 && job->moves.threads.count > 0 && !job->request.dry_run) {
        nml_write_undo(&undo, &job->moves, job->request.pid, false);
        terminal_say("these threads were moved and could not be put back; to undo: %s",
                     nml_text_string(&undo));
        nml_text_release(&undo);
    } else if (rc < 0) {
        nml_error_set(error, "%s; every thread is where it was", error->message);
    }
    return rc;
}

/* The process as it is now becomes the snapshot's, for --json. */
static int report(struct job *job)
{
    struct session *session = job->session;
    const struct nml_instance *instance = session->snapshot->plan.instances.items;
    const bool migrates = (session->invocation->given & OPTION(MIGRATE)) && !job->request.dry_run;
    struct nml_process *after = NML_LIST_ADD(&session->snapshot->processes);
    int rc;

    if (migrates && nml_migrate(&job->before, &instance->memory_nodes, session->error) < 0) {
        terminal_say("the threads have moved, but %s", session->error->message);
        session->fell_short = true;
    }
    rc = after ? nml_read_process(&job->root, job->request.pid, after, session->error) : -ENOMEM;
    if (rc == 0 && (migrates || session->invocation->format == FORMAT_JSON)) {
        rc = nml_read_pages(&job->root, after);
    }
    if (rc == 0) {
        nml_view_moves(&session->page,
                       &(struct nml_pin_report){&job->request, instance,
                                                session->invocation->placement.near, &job->moves,
                                                &job->before, migrates ? after : NULL});
    }
    return rc;
}

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    struct job job = {
        .session = session,
        .request = {invocation->pid, invocation->match, invocation->given & OPTION(EACH),
                    invocation->given & OPTION(DRY_RUN)},
    };
    int rc = nml_root_open_live(&job.root);

    if (rc < 0) {
        return rc;
    }
    rc = nml_read_process(&job.root, invocation->pid, &job.before, session->error);
    rc = rc < 0 ? rc : nml_read_pages(&job.root, &job.before);
    if (rc == 0) {
        const int turn = placement_wait_turn(session);

        rc = plan_move(&job);
        rc = rc < 0 ? rc : move_threads(&job);
        placement_end_turn(turn);
    }
    rc = rc < 0 ? rc : report(&job);
    nml_moves_release(&job.moves);
    nml_record_release(&nml_process_schema, &job.before);
    nml_root_close(&job.root);
    return rc;
}

const struct command pin_command = {
    .name = "pin",
    .summary = TR_LATER("Move a running process's threads, and its pages, and say how to undo it."),
    .examples = "  numalens pin 4242 --near mlx5_0 --migrate\n"
                "  numalens pin 4242 --match 'worker-*' --each --dry-run\n",
    .options = (COMMON_OPTIONS & ~OPTION(FROM)) | PLACING_OPTIONS | OPTION(EACH) | OPTION(MATCH) |
               OPTION(MIGRATE) | OPTION(DRY_RUN),
    .operand = REQUIRED_PID,
    .run = run,
};
