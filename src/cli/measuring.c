#include "cli/measuring.h"

#include "base/units.h"
#include "cli/terminal.h"
#include "os/binding.h"

/* Longer than a full run. Any user can take the lock, so it must not block for good. */
#define LONGEST_WAIT_NS (180 * NML_SECOND)

static int read_nodes(const struct option_spec *spec, const char *value, void *member,
                      struct nml_error *error)
{
    struct nml_request *request = member;
    const int rc = option_read_idset(spec, value, &request->cpu_nodes, error);

    request->memory_nodes = request->cpu_nodes;
    return rc;
}

static const struct option_spec options[] = {
    {"cpus", "LIST", TR_LATER("measure only from these CPUs, as in 0-3,8"),
     OPTION_IDSET(nml_request, cpus), .measures = true},
    {"nodes", "LIST", TR_LATER("use only the CPUs and memory of these nodes"), .read = read_nodes,
     .measures = true},
    {"cpu-nodes", "LIST", TR_LATER("use only the CPUs of these nodes"),
     OPTION_IDSET(nml_request, cpu_nodes), .measures = true},
    {"memory-nodes", "LIST", TR_LATER("use only the memory of these nodes"),
     OPTION_IDSET(nml_request, memory_nodes), .measures = true},
    {"size", "SIZE",
     TR_LATER("the buffer size, as in 512M or 2G (default: 8 times the cache size)"),
     OPTION_SIZE(nml_request, size_bytes), .measures = true},
    {"pages", "KIND", TR_LATER("the page size: huge (default, if the kernel has them) or small"),
     OPTION_ENUM(nml_request, pages, nml_pages_names), .measures = true},
    {"budget", "TIME", TR_LATER("finish within this time, as in 500ms, 10s or 2m"),
     OPTION_TIME(nml_request, budget_ns)},
    {"force", NULL, TR_LATER("run every measurement, even if that slows other running work"),
     OPTION_FLAG(nml_request, force)},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"nodes", "cpu-nodes memory-nodes", "--nodes already sets both lists"},
    {0},
};

static void set_defaults(void *values)
{
    *(struct nml_request *)values = nml_request_default();
}

const struct option_group measuring_options = {options, conflicts, .init = set_defaults};

int option_read_mode(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    struct mode *mode = member;

    (void)value;
    if (mode->option && mode->option != spec->name) {
        return NML_FAIL(error, -EINVAL, "--%s cannot be used with --%s: choose one", mode->option,
                        spec->name);
    }
    *mode = (struct mode){(enum nml_measurement_kind)spec->least, spec->name};
    return 0;
}

int measure_live(struct nml_snapshot *snapshot, const struct nml_request *request,
                 nml_experiment *experiment, struct nml_error *error)
{
    struct nml_observer observer;
    struct nml_runner runner;
    struct nml_live_backend live;
    int rc = nml_live_backend_open(&live);

    if (rc < 0) {
        return rc;
    }
    /* Where a kill takes others along, being chosen first would only aim it at them. */
    if (!live.lookout.shares_fate) {
        nml_volunteer_for_oom_kill();
    }
    observer = terminal_begin_measuring();
    rc = nml_runner_start(&runner, &live.backend, snapshot, request, &observer, error);
    rc = rc < 0 ? rc : experiment(&runner);
    nml_live_backend_close(&live);
    return terminal_end_measuring() ? NML_FAIL(error, -EINTR, "interrupted") : rc;
}

/* Two runs at once would spoil each other's figures, and each count the same memory as free. */
static int await_turn(struct nml_snapshot *snapshot)
{
    int descriptor = nml_measuring_lock(0);

    if (descriptor == -ETIMEDOUT) {
        terminal_say("waiting for another run of numalens to finish measuring");
        descriptor = nml_measuring_lock(LONGEST_WAIT_NS);
    }
    if (descriptor == -ETIMEDOUT) {
        nml_snapshot_warn(snapshot, "another run was still measuring after 3 minutes, so this one "
                                    "went ahead; each may have disturbed the other");
    }
    return descriptor;
}

int session_measure(struct session *session, const struct nml_request *request,
                    nml_experiment *experiment)
{
    int rc = 0;

    if (session->live) {
        const int descriptor = await_turn(session->snapshot);

        rc = measure_live(session->snapshot, request, experiment, session->error);
        nml_unlock(descriptor);
    }
    session->interrupted = rc == -EINTR;
    return session->interrupted ? 0 : rc;
}

static void show_kind(struct session *session, const struct selection *selection,
                      enum nml_measurement_kind kind)
{
    NML_FOR_EACH (measurement, session->snapshot->measurements) {
        const struct nml_conditions *conditions = &measurement->conditions;

        if (measurement->kind == kind &&
            (!selection->pattern || conditions->pattern == selection->pattern) &&
            (!selection->traffic || conditions->traffic == selection->traffic)) {
            session_show_measurement(session, measurement);
        }
    }
}

static int refuse_selection(struct session *session, const struct selection *selection,
                            enum nml_measurement_kind kind)
{
    struct nml_text command = {0};

    nml_text_puts(&command, session->invocation->command->name);
    if (selection->mode.option) {
        nml_text_printf(&command, " --%s", selection->mode.option);
    }
    if (selection->pattern) {
        nml_text_printf(&command, " --pattern %s",
                        nml_names_get(&nml_pattern_names, selection->pattern));
    }
    if (selection->traffic) {
        nml_text_printf(&command, " --traffic %s",
                        nml_names_get(&nml_traffic_names, selection->traffic));
    }
    nml_error_set(session->error,
                  "the input has no %s%s, and --from measures nothing; on that machine, run: "
                  "numalens %s --json",
                  nml_experiment_title(kind),
                  selection->pattern || selection->traffic ? " of that type" : "",
                  nml_text_string(&command));
    return nml_text_release(&command) < 0 ? -ENOMEM : -EINVAL;
}

int session_show_selection(struct session *session, const struct nml_request *request,
                           const struct selection *selection)
{
    const char *option = selection->mode.option;
    const enum nml_measurement_kind kind = option ? selection->mode.kind : selection->kinds[0];
    struct nml_request own = request ? *request : nml_request_default();
    int rc;

    own.kind = kind;
    rc = session_measure(session, &own, nml_measure_one);
    if (rc < 0) {
        return rc;
    }
    nml_view_heading(&session->page, &session->snapshot->machine);
    show_kind(session, selection, kind);
    if (!session->live && !option) {
        for (size_t i = 1; selection->kinds[i]; i++) {
            show_kind(session, selection, selection->kinds[i]);
        }
    }
    if (session->result.measurements.count > 0 || session->interrupted) {
        return 0;
    }
    return refuse_selection(session, selection, kind);
}
