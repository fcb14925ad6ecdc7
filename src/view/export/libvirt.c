/* Elements of a domain that pin a guest, and show it the cores and nodes that it really has. */
#include "view/export/syntax.h"

#include "base/units.h"
#include "model/host/topology.h"

/* Without --memory-size: small enough not to crowd the host. */
#define DEFAULT_BYTES_PER_VCPU NML_GIB
#define HUGE_PAGE_BYTES (2 * NML_MIB)

static const char *const modes[] = {
    [NML_POLICY_PREFERRED] = "preferred",
    [NML_POLICY_BIND] = "strict",
    [NML_POLICY_INTERLEAVE] = "interleave",
    [NML_POLICY_LOCAL] = "preferred",
};

/* The vCPUs on one node of the host, which are numbered one after another. */
struct cell {
    int vcpus;
    int memory_node;
};

struct guest {
    /* By vCPU. A guest takes consecutive vCPUs for the siblings of a core. */
    int cpus[NML_MAX_CPUS];
    int vcpus;
    struct cell cells[NML_MAX_NODES];
    int cell_count;
    /* Of each core; 0 if they differ. */
    int threads;
};

static void add_core(struct guest *guest, const struct nml_idset *cpus)
{
    const int threads = nml_idset_count(cpus);

    guest->threads = guest->vcpus == 0 || guest->threads == threads ? threads : 0;
    NML_FOR_EACH_ID (cpu, cpus) {
        guest->cpus[guest->vcpus++] = cpu;
        guest->cells[guest->cell_count - 1].vcpus++;
    }
}

static int lay_out(const struct nml_machine *machine, const struct nml_instance *instance,
                   struct guest *guest)
{
    struct nml_idset left = instance->cpus;
    int order[NML_MAX_CPUS];
    const int cores = nml_order_cores(machine, order);

    NML_FOR_EACH (node, machine->nodes) {
        if (!nml_idset_meets(&node->cpus, &left) || guest->cell_count == NML_MAX_NODES) {
            continue;
        }
        guest->cells[guest->cell_count++].memory_node =
            nml_nearest_node(machine, node->id, &instance->memory_nodes);
        for (int i = 0; i < cores; i++) {
            const struct nml_core *core = nml_core_of_cpu(machine, order[i]);
            const struct nml_idset all = core ? core->cpus : nml_idset_of(order[i]);
            const struct nml_idset ours = nml_idset_and(&all, &left);

            if (nml_idset_meets(&ours, &node->cpus)) {
                add_core(guest, &ours);
                left = nml_idset_minus(&left, &ours);
            }
        }
    }
    return cores;
}

/* Interleaved memory is equally far from every vCPU, so such a guest rightly sees one node. */
static bool has_nodes(const struct guest *guest, const struct nml_instance *instance)
{
    struct nml_idset backed = {0};

    for (int i = 0; i < guest->cell_count; i++) {
        nml_idset_add(&backed, guest->cells[i].memory_node);
    }
    return instance->memory_policy != NML_POLICY_INTERLEAVE && nml_idset_count(&backed) > 1 &&
           nml_idset_equals(&backed, &instance->memory_nodes);
}

static void put_numatune(const struct nml_export *export, const struct nml_instance *instance,
                         const struct guest *guest)
{
    const bool several = nml_idset_count(&instance->memory_nodes) > 1;
    const bool nodes = has_nodes(guest, instance);
    const char *mode = modes[instance->memory_policy];

    nml_text_puts(export->out, "<numatune>\n");
    /* Before Linux 5.15, only one node can be preferred. */
    if (!several || instance->memory_policy != NML_POLICY_LOCAL) {
        nml_text_printf(export->out, "  <memory mode='%s'", mode);
        nml_export_set(export, " nodeset='", &instance->memory_nodes, "'/>\n");
    } else if (!nodes) {
        nml_export_set(export, "  <memory mode='interleave' nodeset='", &instance->memory_nodes,
                       "'/>\n");
        nml_export_warn(export, "libvirt cannot express the local policy for memory beyond the "
                                "vCPUs' nodes, so the memory is interleaved");
    }
    for (int i = 0; nodes && i < guest->cell_count; i++) {
        nml_text_printf(export->out, "  <memnode cellid='%d' mode='%s' nodeset='%d'/>\n", i, mode,
                        guest->cells[i].memory_node);
    }
    nml_text_puts(export->out, "</numatune>\n");
}

static int64_t node_bytes(const struct nml_machine *machine, const struct cell *cell)
{
    const struct nml_node *node = nml_node_by_id(machine, cell->memory_node);

    return node && node->memory_bytes > 0 ? node->memory_bytes : NML_UNKNOWN;
}

/* A given size is divided as the nodes' sizes are, since those are what it was fitted to. */
static int64_t cell_bytes(const struct nml_export *export, const struct guest *guest, int cell)
{
    const struct nml_machine *machine = &export->snapshot->machine;
    const int64_t own_bytes = node_bytes(machine, &guest->cells[cell]);
    int64_t bytes = guest->cells[cell].vcpus * DEFAULT_BYTES_PER_VCPU;
    double all_bytes = 0;

    for (int i = 0; i < guest->cell_count; i++) {
        all_bytes += (double)node_bytes(machine, &guest->cells[i]);
    }
    if (export->request->memory_bytes > 0) {
        bytes = (int64_t)((double)export->request->memory_bytes * (double)own_bytes / all_bytes);
    } else if (own_bytes > 0) {
        bytes = NML_MIN(bytes, own_bytes / 2);
    }
    return NML_MAX((bytes + HUGE_PAGE_BYTES / 2) / HUGE_PAGE_BYTES, 1) * HUGE_PAGE_BYTES;
}

static void put_cells(const struct nml_export *export, const struct guest *guest)
{
    int64_t total_bytes = 0;

    nml_text_puts(export->out, "  <numa>\n");
    for (int i = 0, first = 0; i < guest->cell_count; first += guest->cells[i++].vcpus) {
        struct nml_idset vcpus = {0};
        const int64_t bytes = cell_bytes(export, guest, i);

        nml_idset_add_range(&vcpus, first, first + guest->cells[i].vcpus - 1);
        nml_text_printf(export->out, "    <cell id='%d'", i);
        nml_export_set(export, " cpus='", &vcpus, "'");
        nml_text_printf(export->out, " memory='%lld' unit='MiB'/>\n", (long long)(bytes / NML_MIB));
        total_bytes += bytes;
    }
    nml_text_puts(export->out, "  </numa>\n");
    if (export->request->memory_bytes == 0) {
        nml_export_warn(export, nml_phrase_of("the guest's nodes add up to %s, which replaces the "
                                              "domain's <memory>; give its size with --memory-size",
                                              nml_size_phrase(total_bytes).text)
                                    .text);
    }
}

static int common_divisor(int a, int b)
{
    while (b > 0) {
        const int rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

static bool is_amd(const struct nml_machine *machine)
{
    return machine->vendor &&
           nml_string_has_word("AuthenticAMD HygonGenuine", " ", machine->vendor);
}

static void put_cpu(const struct nml_export *export, const struct nml_instance *instance,
                    const struct guest *guest)
{
    const int threads = NML_MAX(guest->threads, 1);
    int per_socket = guest->vcpus;

    /* All sockets have the same size, and none may span two nodes. */
    for (int i = 0; i < guest->cell_count; i++) {
        per_socket = common_divisor(per_socket, guest->cells[i].vcpus);
    }
    per_socket = NML_MAX(per_socket, 1);
    nml_text_printf(export->out,
                    "<cpu mode='host-passthrough'>\n"
                    "  <topology sockets='%d' cores='%d' threads='%d'/>\n",
                    guest->vcpus / per_socket, per_socket / threads, threads);
    /* Without it, a guest on these processors sees no SMT. */
    if (threads > 1 && is_amd(&export->snapshot->machine)) {
        nml_text_puts(export->out, "  <feature policy='require' name='topoext'/>\n");
    }
    if (has_nodes(guest, instance)) {
        put_cells(export, guest);
    }
    nml_text_puts(export->out, "</cpu>\n");
    if (guest->vcpus / per_socket > guest->cell_count) {
        nml_export_warn(export,
                        "the nodes give different numbers of vCPUs, so the guest sees many small "
                        "sockets; ask for a number of threads that fills whole nodes");
    }
    if (guest->threads == 0) {
        nml_export_warn(export, "the guest gets only a part of some cores, so it is not told which "
                                "vCPUs share one; ask for whole cores");
    }
}

void nml_export_libvirt(const struct nml_export *export, const struct nml_instance *instance)
{
    struct guest guest = {0};

    export->out->failed |= lay_out(&export->snapshot->machine, instance, &guest) < 0;
    nml_text_printf(export->out, "<vcpu placement='static'>%d</vcpu>\n<cputune>\n", guest.vcpus);
    for (int vcpu = 0; vcpu < guest.vcpus; vcpu++) {
        nml_text_printf(export->out, "  <vcpupin vcpu='%d' cpuset='%d'/>\n", vcpu,
                        guest.cpus[vcpu]);
    }
    nml_export_set(export, "  <emulatorpin cpuset='", &instance->cpus, "'/>\n</cputune>\n");
    put_numatune(export, instance, &guest);
    put_cpu(export, instance, &guest);
}
