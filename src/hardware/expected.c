#include "hardware/expected.h"

#include <math.h>

#include "model/host/topology.h"

/* Firmware puts the nodes of one socket nearer than this, and those of others at least this far. */
#define OTHER_SOCKET_DISTANCE 20

static struct nml_idset find_nodes(const struct nml_machine *machine)
{
    const int count = machine->counts.nodes > 0 ? machine->counts.nodes : machine->counts.packages;
    struct nml_idset nodes = {0};
    int unlisted = count - (int)machine->nodes.count;

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_node_has_cpus(node) || (node->cpus.unknown && node->has_cpus != NML_NO)) {
            nml_idset_add(&nodes, node->id);
        }
    }
    for (int id = 0; unlisted > 0 && id < NML_MAX_NODES; id++) {
        if (!nml_node_by_id(machine, id)) {
            nml_idset_add(&nodes, id);
            unlisted--;
        }
    }
    return nodes;
}

/* A node that is only a column of MLC's matrix is CXL or HBM, unless its row was cut off. */
static void drop_extra_nodes(struct nml_yardstick *yardstick)
{
    const struct nml_idset certain = nml_nodes_with_cpus(yardstick->machine);
    const int least = nml_idset_count(&certain);
    const int most = nml_idset_count(&yardstick->nodes);
    const int sockets = yardstick->sockets;

    if (least == 0 || least == most || most == sockets) {
        return;
    }
    if (sockets > 0 && least % sockets == 0 && most % sockets != 0) {
        yardstick->nodes = certain;
    } else {
        yardstick->layout_assumed = true;
    }
}

/* NML_UNKNOWN without firmware's distances. */
static int count_nodes_in_first_socket(const struct nml_yardstick *yardstick)
{
    const struct nml_node *first =
        nml_node_by_id(yardstick->machine, nml_idset_first(&yardstick->nodes));
    int count = 0;

    NML_FOR_EACH_ID (id, &yardstick->nodes) {
        const int64_t distance = first ? nml_node_distance(first, id) : NML_UNKNOWN;

        if (distance < 0) {
            return NML_UNKNOWN;
        }
        count += distance < OTHER_SOCKET_DISTANCE;
    }
    return count;
}

/* Without a list of each package's CPUs, the nodes are taken to be numbered socket by socket. */
static int find_socket(const struct nml_yardstick *yardstick, int node_id, int index)
{
    const struct nml_machine *machine = yardstick->machine;
    const struct nml_node *node = nml_node_by_id(machine, node_id);

    for (size_t i = 0; node && i < machine->packages.count && i < NML_MAX_NODES; i++) {
        if (nml_idset_has(&machine->packages.items[i].cpus, nml_idset_first(&node->cpus))) {
            return (int)i;
        }
    }
    return index * yardstick->sockets / yardstick->node_count;
}

void nml_yardstick_init(struct nml_yardstick *yardstick, const struct nml_machine *machine)
{
    static const struct nml_healthy unknown = {0};
    const struct nml_platform *platform = nml_platform_of(machine);
    int index = 0;

    *yardstick = (struct nml_yardstick){
        .machine = machine,
        .platform = platform,
        .healthy = platform->healthy ? platform->healthy : &unknown,
        .mts = {nml_top_mts(machine, 1), nml_top_mts(machine, 2)},
        .nodes = find_nodes(machine),
        .sockets = NML_MIN(machine->counts.packages, NML_MAX_NODES),
    };
    if (nml_idset_is_empty(&yardstick->nodes)) {
        nml_idset_add(&yardstick->nodes, 0);
    }
    drop_extra_nodes(yardstick);
    yardstick->node_count = nml_idset_count(&yardstick->nodes);
    if (yardstick->sockets < 1) {
        const int in_socket = count_nodes_in_first_socket(yardstick);

        yardstick->layout_assumed |= in_socket < 1 && machine->counts.nodes != 1;
        yardstick->sockets = in_socket < 1 ? 1 : yardstick->node_count / in_socket;
    }
    NML_FOR_EACH_ID (id, &yardstick->nodes) {
        yardstick->socket_of_node[id] = (int16_t)find_socket(yardstick, id, index++);
    }
}

bool nml_crosses_sockets(const struct nml_yardstick *yardstick, int cpu_node, int memory_node)
{
    return nml_idset_has(&yardstick->nodes, cpu_node) &&
           nml_idset_has(&yardstick->nodes, memory_node) &&
           yardstick->socket_of_node[cpu_node] != yardstick->socket_of_node[memory_node];
}

static struct nml_idset parse(const char *list)
{
    struct nml_idset set = {0};

    return nml_idset_parse_list(list, &set) < 0 ? (struct nml_idset){0} : set;
}

static struct nml_idset find_cpu_nodes(const struct nml_yardstick *yardstick,
                                       const struct nml_binding *binding,
                                       const struct nml_point *point)
{
    const char *list = point->cpus ? point->cpus : binding->cpus;
    const struct nml_idset cpus = list ? parse(list) : nml_idset_of(point->cpu);

    if (point->cpu_node >= 0) {
        return nml_idset_of(point->cpu_node);
    }
    if (yardstick->node_count == 1) {
        return yardstick->nodes;
    }
    if (list || point->cpu >= 0) {
        return nml_nodes_of_cpus(yardstick->machine, &cpus);
    }
    if (binding->cpu_nodes) {
        return parse(binding->cpu_nodes);
    }
    return binding->bound == NML_YES && binding->memory_policy != NML_POLICY_LOCAL
               ? (struct nml_idset){0}
               : yardstick->nodes;
}

struct nml_idset nml_local_nodes_of(const struct nml_yardstick *yardstick,
                                    const struct nml_measurement *run,
                                    const struct nml_point *point)
{
    const struct nml_binding *binding = &run->conditions.binding;
    const struct nml_idset nodes = find_cpu_nodes(yardstick, binding, point);
    const struct nml_idset others = nml_idset_minus(&nodes, &yardstick->nodes);
    const bool spread =
        binding->memory_policy == NML_POLICY_INTERLEAVE && nml_idset_count(&nodes) > 1;
    struct nml_idset memory = {0};

    if (point->memory_node >= 0) {
        memory = nml_idset_of(point->memory_node);
    } else if (binding->memory_nodes) {
        memory = parse(binding->memory_nodes);
    } else if (!binding->memory_policy || binding->memory_policy == NML_POLICY_LOCAL ||
               yardstick->machine->counts.nodes == 1) {
        memory = nodes;
    }
    return !spread && nml_idset_is_empty(&others) && nml_idset_equals(&nodes, &memory)
               ? nodes
               : (struct nml_idset){0};
}

struct nml_expectation nml_no_expectation(void)
{
    return (struct nml_expectation){
        .low = NAN, .high = NAN, .peak_gbs = NAN, .alarm = NAN, .normal = NAN};
}

struct nml_expectation nml_expect(const struct nml_yardstick *yardstick,
                                  const struct nml_measurement *run, const struct nml_point *point)
{
    if (!nml_higher_is_better(run)) {
        struct nml_expectation expected = nml_expect_latency(yardstick, run, point);

        /* A guest is not judged. */
        expected.alarm =
            yardstick->machine->virtual_machine == NML_YES ? (double)NAN : expected.alarm;
        return expected;
    }
    return yardstick->layout_assumed ? nml_no_expectation()
                                     : nml_expect_bandwidth(yardstick, run, point);
}

void nml_mark_expected(const struct nml_machine *machine, struct nml_measurement *run)
{
    struct nml_yardstick yardstick;

    nml_yardstick_init(&yardstick, machine);
    NML_FOR_EACH (point, run->points) {
        const struct nml_expectation expected = nml_expect(&yardstick, run, point);

        point->healthy_low = expected.low;
        point->healthy_high = expected.high;
        point->peak_gbs = expected.peak_gbs;
    }
}
