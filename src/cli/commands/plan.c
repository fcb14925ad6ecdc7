#include "view/text/plan.h"

#include "cli/placing.h"
#include "model/host/topology.h"
#include "os/cgroup.h"
#include "view/export/syntax.h"

struct options {
    enum nml_plan_syntax syntax;
    struct nml_place_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"as", "SYNTAX", TR_LATER("print the plan for another tool"),
     OPTION_SYNTAX(options, syntax, nml_plan_syntax_names)},
    {0},
};

static const struct option_group group = {.options = options};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;

    return placing_check(invocation, &own->request, error);
}

/* All cores of a guest have the same number of threads. */
static bool has_uneven_cores(const struct nml_snapshot *snapshot)
{
    const struct nml_idset *cpus = &snapshot->plan.instances.items->cpus;
    const int cores = nml_count_cores(&snapshot->machine, cpus);

    return cores > 0 && nml_idset_count(cpus) % cores != 0;
}

/* A guest that is told of its nodes places its own pages, which is better than interleaving. */
static void leave_pages_to_guest(struct nml_snapshot *snapshot)
{
    NML_FOR_EACH (instance, snapshot->plan.instances) {
        const struct nml_idset nodes = nml_nodes_of_cpus(&snapshot->machine, &instance->cpus);

        if (nml_idset_count(&nodes) > 1 && nml_idset_equals(&nodes, &instance->memory_nodes)) {
            instance->memory_policy = NML_POLICY_LOCAL;
        }
    }
}

/* A snapshot has only the CPUs that were allowed, which leave out the isolated ones. */
static struct nml_idset cpuset_of(const struct session *session)
{
    const struct nml_snapshot *snapshot = session->snapshot;
    struct nml_cpuset_cache cache = {0};
    struct nml_root root;

    if (session->live && nml_root_open_live(&root) == 0) {
        nml_cpuset_of_thread(&root, 0, &cache);
        nml_root_close(&root);
    } else if (!snapshot->machine.allowed.cpus.unknown) {
        cache.cpus =
            nml_idset_or(&snapshot->machine.allowed.cpus, &snapshot->settings.isolated_cpus);
    }
    return cache.cpus;
}

static int run(struct session *session)
{
    const struct options *own = session->invocation->options;
    struct nml_place_request request = own->request;
    struct nml_strings warnings = {0};
    int rc;

    request.offline = !session->live;
    request.warnings = &warnings;
    rc = nml_place_plan(session->snapshot, &request, session->error);
    if (rc == 0 && own->syntax == NML_AS_LIBVIRT && has_uneven_cores(session->snapshot)) {
        request.plan.whole_cores = true;
        nml_strings_release(&warnings);
        rc = nml_place_plan(session->snapshot, &request, session->error);
    }
    if (rc == 0 && own->syntax == NML_AS_LIBVIRT &&
        !first_given(session->invocation, "memory memory-nodes goal")) {
        leave_pages_to_guest(session->snapshot);
    }
    if (rc == 0 && own->syntax == NML_AS_TEXT) {
        nml_view_plan(&session->page, &session->snapshot->plan);
    } else if (rc == 0) {
        const struct nml_export export = {session->snapshot, &request.plan, session->page.out,
                                          &warnings, cpuset_of(session)};

        rc = nml_export_plan(&export, own->syntax, session->error);
    }
    placing_say_warnings(&warnings);
    return rc;
}

const struct command plan_command = {
    .name = "plan",
    .summary = TR_LATER("Choose CPUs and memory for a program, and say why."),
    .examples = "  numalens plan --threads 3 --near mlx5_0\n"
                "  numalens plan --instances 8 --threads 2 --as systemd\n"
                "  numalens plan --per gpu --as slurm\n"
                "  numalens plan --from db07.json --threads 16 --goal bandwidth --as numactl\n",
    COMMAND_OPTIONS(defaults),
    .groups = {PLACING_OPTIONS(options, request, NULL),
               {.group = &group},
               INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .discovery = DISCOVER_CPUS,
    .contents = PLAIN_CONTENTS,
    .check = check,
    .run = run,
};
