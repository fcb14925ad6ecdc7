#include "view/text/plan.h"

#include "view/text/blocks.h"

#define LABEL_COLUMN 9

static const char *const syntaxes[] = {
    [NML_AS_CPULIST] = "cpulist", [NML_AS_TASKSET] = "taskset", [NML_AS_NUMACTL] = "numactl",
    [NML_AS_SYSTEMD] = "systemd", [NML_AS_DOCKER] = "docker",   [NML_AS_OMP] = "omp",
    [NML_AS_LIBVIRT] = "libvirt",
};
const struct nml_names nml_plan_syntax_names = NML_NAMES(syntaxes);

static const struct {
    /* To be translated; "%s" stands for the nodes. */
    const char *description;
    const char *numactl;
    const char *systemd;
    const char *libvirt;
} policies[] = {
    [NML_POLICY_PREFERRED] = {TR_LATER("preferring %s"), "--preferred=", "preferred", "preferred"},
    [NML_POLICY_BIND] = {TR_LATER("only %s"), "--membind=", "bind", "strict"},
    [NML_POLICY_INTERLEAVE] = {TR_LATER("interleaved over %s"), "--interleave=", "interleave",
                               "interleave"},
    [NML_POLICY_LOCAL] = {TR_LATER("local to each thread, on %s"), NULL, "local", NULL},
};

struct nml_phrase nml_memory_phrase(const struct nml_instance *instance)
{
    return nml_phrase_fill(TR(policies[instance->memory_policy].description),
                           nml_idset_told("node", &instance->memory_nodes).text);
}

static void put_set(struct nml_text *out, const char *before, const struct nml_idset *set,
                    const char *after)
{
    nml_text_puts(out, before);
    nml_idset_write(set, out);
    nml_text_puts(out, after);
}

static void put_numactl(struct nml_text *out, const struct nml_snapshot *snapshot,
                        const struct nml_instance *instance)
{
    /* Without --all, numactl refuses CPUs outside its own affinity, such as isolated ones. */
    nml_text_puts(out, nml_idset_meets(&instance->cpus, &snapshot->settings.isolated_cpus)
                           ? "numactl --all"
                           : "numactl");
    put_set(out, " --physcpubind=", &instance->cpus, " ");
    if (instance->memory_policy == NML_POLICY_LOCAL) {
        nml_text_puts(out, "--localalloc\n");
    } else {
        put_set(out, policies[instance->memory_policy].numactl, &instance->memory_nodes, "\n");
    }
}

static void put_systemd(struct nml_text *out, const struct nml_instance *instance)
{
    put_set(out, "[Service]\nCPUAffinity=", &instance->cpus, "\n");
    nml_text_printf(out, "NUMAPolicy=%s\n", policies[instance->memory_policy].systemd);
    if (instance->memory_policy != NML_POLICY_LOCAL) {
        put_set(out, "NUMAMask=", &instance->memory_nodes, "\n");
    }
}

static void put_docker(struct nml_text *out, const struct nml_instance *instance)
{
    put_set(out, "--cpuset-cpus=", &instance->cpus, "");
    /* A cpuset's nodes are a hard limit, so they are given only for the bind policy. */
    if (instance->memory_policy == NML_POLICY_BIND) {
        put_set(out, " --cpuset-mems=", &instance->memory_nodes, "");
    }
    nml_text_puts(out, "\n");
}

static void put_omp(struct nml_text *out, const struct nml_instance *instance)
{
    const char *before = " OMP_PLACES=";

    nml_text_printf(out, "OMP_NUM_THREADS=%d OMP_PROC_BIND=close",
                    nml_idset_count(&instance->cpus));
    NML_FOR_EACH_ID (cpu, &instance->cpus) {
        nml_text_printf(out, "%s{%d}", before, cpu);
        before = ",";
    }
    nml_text_puts(out, "\n");
}

static void put_libvirt(struct nml_text *out, const struct nml_instance *instance)
{
    int vcpu = 0;

    nml_text_printf(out, "<vcpu placement='static'>%d</vcpu>\n<cputune>\n",
                    nml_idset_count(&instance->cpus));
    NML_FOR_EACH_ID (cpu, &instance->cpus) {
        nml_text_printf(out, "  <vcpupin vcpu='%d' cpuset='%d'/>\n", vcpu++, cpu);
    }
    put_set(out, "  <emulatorpin cpuset='", &instance->cpus, "'/>\n</cputune>\n");
    if (policies[instance->memory_policy].libvirt) {
        nml_text_printf(out, "<numatune>\n  <memory mode='%s'",
                        policies[instance->memory_policy].libvirt);
        put_set(out, " nodeset='", &instance->memory_nodes, "'/>\n</numatune>\n");
    }
}

static void put_text(const struct nml_page *page, const struct nml_instance *instance)
{
    struct nml_text cpus = {0};

    nml_idset_write(&instance->cpus, &cpus);
    nml_put_labelled_text(page, TR("CPUs"), LABEL_COLUMN, &cpus);
    nml_put_labelled(page, TR("Memory"), LABEL_COLUMN, nml_memory_phrase(instance).text);
    nml_put_labelled(page, TR("Why"), LABEL_COLUMN, instance->reason);
}

static void put_table(const struct nml_page *page, const struct nml_plan *plan)
{
    const char *const headings[] = {TR("Instance"), TR("CPUs"), TR("Memory"), TR("Why")};
    struct nml_table table = {0};

    for (size_t i = 0; i < NML_COUNT(headings); i++) {
        nml_table_add(&table, NML_LEFT, NML_BOLD, headings[i]);
    }
    NML_FOR_EACH (instance, plan->instances) {
        struct nml_text cpus = {0};

        nml_idset_write(&instance->cpus, &cpus);
        nml_table_end_row(&table);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN,
                      nml_phrase_of("%td", instance - plan->instances.items).text);
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_text_string(&cpus));
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_memory_phrase(instance).text);
        nml_table_add(&table, NML_LEFT, NML_PLAIN, instance->reason);
        table.failed |= nml_text_release(&cpus) < 0;
    }
    nml_put_table(page, &table, 2);
}

void nml_view_plan(const struct nml_page *page, const struct nml_snapshot *snapshot,
                   enum nml_plan_syntax syntax)
{
    const struct nml_plan *plan = &snapshot->plan;
    struct nml_text *out = page->out;

    if (syntax == NML_AS_TEXT && plan->instances.count > 1) {
        put_table(page, plan);
        return;
    }
    NML_FOR_EACH (instance, plan->instances) {
        if (plan->instances.count > 1 && (syntax == NML_AS_SYSTEMD || syntax == NML_AS_LIBVIRT)) {
            nml_text_printf(
                out, "%s%s instance %td%s\n", instance == plan->instances.items ? "" : "\n",
                syntax == NML_AS_SYSTEMD ? "#" : "<!--", instance - plan->instances.items,
                syntax == NML_AS_SYSTEMD ? "" : " -->");
        }
        switch (syntax) {
        case NML_AS_TEXT:
            put_text(page, instance);
            break;
        case NML_AS_CPULIST:
        case NML_AS_TASKSET:
            put_set(out, syntax == NML_AS_TASKSET ? "taskset -c " : "", &instance->cpus, "\n");
            break;
        case NML_AS_NUMACTL:
            put_numactl(out, snapshot, instance);
            break;
        case NML_AS_SYSTEMD:
            put_systemd(out, instance);
            break;
        case NML_AS_DOCKER:
            put_docker(out, instance);
            break;
        case NML_AS_OMP:
            put_omp(out, instance);
            break;
        case NML_AS_LIBVIRT:
            put_libvirt(out, instance);
            break;
        }
    }
}
