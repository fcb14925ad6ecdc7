#include "view/export/syntax.h"

#include <stdlib.h>
#include <string.h>

#include "model/host/topology.h"

#define HOST_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static const char *const numactl_options[] = {
    [NML_POLICY_PREFERRED] = "--preferred=",
    [NML_POLICY_BIND] = "--membind=",
    [NML_POLICY_INTERLEAVE] = "--interleave=",
};

void nml_export_set(const struct nml_export *export, const char *before,
                    const struct nml_idset *set, const char *after)
{
    nml_text_puts(export->out, before);
    nml_idset_write(set, export->out);
    nml_text_puts(export->out, after);
}

void nml_export_warn(const struct nml_export *export, const char *warning)
{
    if (!nml_strings_contain(export->warnings, warning)) {
        export->out->failed |= nml_strings_add(export->warnings, warning) < 0;
    }
}

static void put_cpulist(const struct nml_export *export, const struct nml_instance *instance)
{
    nml_export_set(export, "", &instance->cpus, "\n");
}

static void put_taskset(const struct nml_export *export, const struct nml_instance *instance)
{
    nml_export_set(export, "taskset -c ", &instance->cpus, "\n");
}

static void put_numactl(const struct nml_export *export, const struct nml_instance *instance)
{
    /* Without --all, numactl refuses CPUs outside its own affinity, such as isolated ones. */
    nml_text_puts(export->out,
                  nml_idset_meets(&instance->cpus, &export->snapshot->settings.isolated_cpus)
                      ? "numactl --all"
                      : "numactl");
    nml_export_set(export, " --physcpubind=", &instance->cpus, " ");
    if (instance->memory_policy == NML_POLICY_LOCAL) {
        nml_text_puts(export->out, "--localalloc\n");
    } else {
        nml_export_set(export, numactl_options[instance->memory_policy], &instance->memory_nodes,
                       "\n");
    }
}

/* An empty value first, since systemd would add a drop-in's mask to the unit's. */
static void put_systemd(const struct nml_export *export, const struct nml_instance *instance)
{
    nml_export_set(export, "[Service]\nCPUAffinity=\nCPUAffinity=", &instance->cpus, "\n");
    nml_text_printf(export->out, "NUMAPolicy=%s\nNUMAMask=\n",
                    nml_names_get(&nml_policy_names, instance->memory_policy));
    if (instance->memory_policy != NML_POLICY_LOCAL) {
        nml_export_set(export, "NUMAMask=", &instance->memory_nodes, "\n");
    }
}

static void put_docker(const struct nml_export *export, const struct nml_instance *instance)
{
    nml_export_set(export, "--cpuset-cpus=", &instance->cpus, "");
    /* A cpuset's nodes are a hard limit, so they are given only for the bind policy. */
    if (instance->memory_policy == NML_POLICY_BIND) {
        nml_export_set(export, " --cpuset-mems=", &instance->memory_nodes, "");
    }
    nml_text_puts(export->out, "\n");
}

static void put_omp(const struct nml_export *export, const struct nml_instance *instance)
{
    const char *before = " OMP_PLACES=";

    nml_text_printf(export->out, "OMP_NUM_THREADS=%d OMP_PROC_BIND=close",
                    nml_idset_count(&instance->cpus));
    NML_FOR_EACH_ID (cpu, &instance->cpus) {
        nml_text_printf(export->out, "%s{%d}", before, cpu);
        before = ",";
    }
    nml_text_puts(export->out, "\n");
}

/* "0x1f00", from a set that is not empty. */
static void put_mask(struct nml_text *out, const char *before, const struct nml_idset *set)
{
    int last = 0;

    NML_FOR_EACH_ID (id, set) {
        last = id;
    }
    nml_text_printf(out, "%s0x", before);
    for (int first = last - last % 4; first >= 0; first -= 4) {
        unsigned digit = 0;

        for (int bit = 0; bit < 4; bit++) {
            digit |= (unsigned)nml_idset_has(set, first + bit) << bit;
        }
        nml_text_printf(out, "%x", digit);
    }
}

/* Slurm has one policy for all tasks, and its "local" is strict, unlike the kernel's default. */
static enum nml_policy slurm_policy(const struct nml_plan *plan)
{
    const enum nml_policy policy = plan->instances.items->memory_policy;

    NML_FOR_EACH (instance, plan->instances) {
        if (instance->memory_policy != policy) {
            return NML_POLICY_UNKNOWN;
        }
    }
    return policy == NML_POLICY_PREFERRED || policy == NML_POLICY_BIND ? policy
                                                                       : NML_POLICY_UNKNOWN;
}

/* One line for all: srun gives the Nth mask to the Nth task of each node. */
static void put_slurm(const struct nml_export *export, const struct nml_instance *first)
{
    const struct nml_plan *plan = &export->snapshot->plan;
    const enum nml_policy policy = slurm_policy(plan);

    NML_FOR_EACH (instance, plan->instances) {
        put_mask(export->out, instance == first ? "--cpu-bind=mask_cpu:" : ",", &instance->cpus);
    }
    nml_text_puts(export->out, policy == NML_POLICY_PREFERRED ? " --mem-bind=prefer,map_mem:"
                               : policy == NML_POLICY_BIND    ? " --mem-bind=mask_mem:"
                                                              : " --mem-bind=none");
    NML_FOR_EACH (instance, plan->instances) {
        if (policy == NML_POLICY_PREFERRED) {
            nml_text_printf(export->out, "%s%d", instance == first ? "" : ",",
                            nml_idset_first(&instance->memory_nodes));
        } else if (policy == NML_POLICY_BIND) {
            put_mask(export->out, instance == first ? "" : ",", &instance->memory_nodes);
        }
    }
    nml_text_puts(export->out, "\n");
}

/* The first CPU of each part that contains a core, the largest part first. */
struct core_key {
    int first_cpus[4];
};

static int compare_keys(const void *left, const void *right)
{
    const int *a = ((const struct core_key *)left)->first_cpus;
    const int *b = ((const struct core_key *)right)->first_cpus;
    size_t at = 0;

    while (at < 3 && a[at] == b[at]) {
        at++;
    }
    return a[at] - b[at];
}

int nml_order_cores(const struct nml_machine *machine, int order[NML_MAX_CPUS])
{
    struct nml_place *places = nml_places_new(machine);
    struct core_key *keys = calloc(NML_MAX_CPUS, sizeof(*keys));
    int count = places && keys ? 0 : -ENOMEM;

    for (int cpu = 0; count >= 0 && cpu < NML_MAX_CPUS; cpu++) {
        const struct nml_place *at = &places[cpu];

        if (at->node >= 0 &&
            (at->core < 0 || nml_idset_first(&machine->cores.items[at->core].cpus) == cpu)) {
            const int node = nml_idset_first(&machine->nodes.items[at->node].cpus);
            const int l3 = at->l3_group < 0
                               ? node
                               : nml_idset_first(&machine->l3_groups.items[at->l3_group].cpus);

            /* Either of a node and an L3 group may contain the other. */
            keys[count++] = (struct core_key){
                {at->package < 0 ? 0 : nml_idset_first(&machine->packages.items[at->package].cpus),
                 NML_MIN(node, l3), NML_MAX(node, l3), cpu}};
        }
    }
    if (count > 0) {
        qsort(keys, (size_t)count, sizeof(*keys), compare_keys);
    }
    for (int i = 0; i < count; i++) {
        order[i] = keys[i].first_cpus[3];
    }
    free(places);
    free(keys);
    return count;
}

/* Slots are whole cores, by hwloc's logical numbers: the one form that Open MPI 4 and 5 share. */
static void put_rankfile(const struct nml_export *export, const struct nml_instance *first)
{
    const struct nml_machine *machine = &export->snapshot->machine;
    const char *host = export->snapshot->host.name;
    const bool is_plain = host && *host && !host[strspn(host, HOST_NAME_LETTERS)];
    int order[NML_MAX_CPUS];
    const int count = nml_order_cores(machine, order);
    struct nml_idset taken = {0};

    export->out->failed |= count < 0;
    NML_FOR_EACH (instance, export->snapshot->plan.instances) {
        struct nml_idset slots = {0};

        /* The cores outside Open MPI's cpuset have no number. */
        for (int i = 0, number = 0; i < count; i++) {
            const struct nml_core *core = nml_core_of_cpu(machine, order[i]);
            const struct nml_idset cpus = core ? core->cpus : nml_idset_of(order[i]);

            nml_idset_add(&slots, nml_idset_meets(&cpus, &instance->cpus) ? number : NML_UNKNOWN);
            number +=
                nml_idset_is_empty(&export->cpuset) || nml_idset_meets(&cpus, &export->cpuset);
        }
        if (nml_idset_meets(&slots, &taken)) {
            nml_export_warn(export, "a rankfile names whole cores, so two ranks share one; leave "
                                    "out --smt");
        }
        taken = nml_idset_or(&taken, &slots);
        nml_text_printf(export->out, "rank %td=%s", instance - first,
                        is_plain ? host : "localhost");
        nml_export_set(export, " slot=", &slots, "\n");
    }
}

#define POLICY(name) (1U << NML_POLICY_##name)
#define EVERY_POLICY (POLICY(PREFERRED) | POLICY(BIND) | POLICY(INTERLEAVE) | POLICY(LOCAL))

static const struct {
    const char *name;
    void (*put)(const struct nml_export *export, const struct nml_instance *instance);
    /* For a syntax of several lines: what introduces each of several instances. */
    const char *heading;
    /* The memory policies that it can express. Every syntax leaves the kernel's default. */
    unsigned policies;
    /* It writes all instances in one call. */
    bool is_joint;
} syntaxes[] = {
    [NML_AS_CPULIST] = {"cpulist", .put = put_cpulist},
    [NML_AS_TASKSET] = {"taskset", .put = put_taskset},
    [NML_AS_NUMACTL] = {"numactl", put_numactl, .policies = EVERY_POLICY},
    [NML_AS_SYSTEMD] = {"systemd", put_systemd, "# instance %s\n", .policies = EVERY_POLICY},
    [NML_AS_DOCKER] = {"docker", put_docker, .policies = POLICY(BIND)},
    [NML_AS_OMP] = {"omp", .put = put_omp},
    [NML_AS_LIBVIRT] = {"libvirt", nml_export_libvirt, "<!-- instance %s -->\n",
                        .policies = EVERY_POLICY},
    [NML_AS_SLURM] = {"slurm", put_slurm, .policies = POLICY(PREFERRED) | POLICY(BIND),
                      .is_joint = true},
    [NML_AS_RANKFILE] = {"rankfile", put_rankfile, .is_joint = true},
};
const struct nml_names nml_plan_syntax_names = NML_NAMES_OF_ROWS(syntaxes);

/* Preferring the CPUs' own node is what the kernel does anyway, so only a request for it counts. */
static bool loses_policy(const struct nml_export *export, enum nml_plan_syntax syntax,
                         const struct nml_instance *instance)
{
    const enum nml_policy policy = instance->memory_policy;
    const bool expressed = syntaxes[syntax].policies >> policy & 1 &&
                           (syntax != NML_AS_SLURM || slurm_policy(&export->snapshot->plan));

    return !expressed &&
           (export->request->memory_policy || !export->request->memory_nodes.unknown ||
            policy == NML_POLICY_INTERLEAVE);
}

int nml_export_plan(const struct nml_export *export, enum nml_plan_syntax syntax,
                    struct nml_error *error)
{
    const struct nml_machine *machine = &export->snapshot->machine;
    const struct nml_plan *plan = &export->snapshot->plan;

    if (syntax == NML_AS_RANKFILE && !nml_knows_cores(machine)) {
        return NML_FAIL(error, -EINVAL,
                        "a rankfile names cores, but the input does not say which CPUs share one; "
                        "add the output of lscpu -e");
    }
    NML_FOR_EACH (instance, plan->instances) {
        const ptrdiff_t index = instance - plan->instances.items;

        if (plan->instances.count > 1 && syntaxes[syntax].heading) {
            nml_text_printf(
                export->out, "%s%s", index ? "\n" : "",
                nml_phrase_fill(syntaxes[syntax].heading, nml_phrase_of("%td", index).text).text);
        }
        if (index == 0 || !syntaxes[syntax].is_joint) {
            syntaxes[syntax].put(export, instance);
        }
        if (loses_policy(export, syntax, instance)) {
            nml_export_warn(export, nml_phrase_of("%s cannot express that memory policy, so it is "
                                                  "left out",
                                                  syntaxes[syntax].name)
                                        .text);
        }
    }
    return 0;
}
