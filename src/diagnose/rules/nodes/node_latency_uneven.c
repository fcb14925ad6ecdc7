/* Nodes whose own memory answers more slowly than that of comparable nodes. */
#include "base/units.h"
#include "diagnose/facts.h"
#include "diagnose/rules/nodes/sizes.h"
#include "hardware/expected_text.h"
#include "model/host/topology.h"

/* The dies of a Hygon 7380 differ by 11 %, the most in any published run. */
#define TOLERATED_RATIO 1.2

struct comparison {
    struct nml_idset slow;
    struct nml_idset fast;
    struct nml_range slow_ns;
    struct nml_range fast_ns;
    struct nml_range excess_percent;
    /* How many slow nodes are slow towards their peer too, and how many as seen from it. */
    int slow_outwards;
    int slow_inwards;
    int pairs;
    bool is_too_noisy;
};

static const struct nml_point *reliable_cell(const struct nml_measurement *matrix, int from, int to)
{
    const struct nml_point *point = nml_measurement_cell(matrix, from, to);

    return nml_point_is_reliable(point) ? point : NULL;
}

static const struct nml_point *find_fastest_peer(const struct nml_machine *machine,
                                                 const struct nml_measurement *matrix,
                                                 const struct nml_node *node)
{
    const struct nml_point *fastest = NULL;

    NML_FOR_EACH (peer, machine->nodes) {
        const struct nml_point *point = reliable_cell(matrix, peer->id, peer->id);

        if (point && peer != node && (!fastest || point->value < fastest->value) &&
            nml_nodes_are_comparable(node, peer)) {
            fastest = point;
        }
    }
    return fastest;
}

static void add_slow_node(const struct nml_measurement *matrix, const struct nml_point *own,
                          const struct nml_point *peer, struct comparison *comparison)
{
    const struct nml_point *outwards = reliable_cell(matrix, own->cpu_node, peer->cpu_node);
    const struct nml_point *inwards = reliable_cell(matrix, peer->cpu_node, own->cpu_node);
    const double half_gap_ns = (own->value - peer->value) / 2;

    nml_idset_add(&comparison->slow, own->cpu_node);
    nml_idset_add(&comparison->fast, peer->cpu_node);
    nml_range_add(&comparison->slow_ns, own->value);
    nml_range_add(&comparison->fast_ns, peer->value);
    nml_range_add(&comparison->excess_percent, 100 * (own->value / peer->value - 1));
    if (outwards && inwards) {
        comparison->slow_outwards += outwards->value - inwards->value > half_gap_ns;
        comparison->slow_inwards += inwards->value - outwards->value > half_gap_ns;
    }
}

static void compare(const struct nml_machine *machine, const struct nml_measurement *matrix,
                    struct comparison *comparison)
{
    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_point *own = reliable_cell(matrix, node->id, node->id);
        const struct nml_point *peer = own ? find_fastest_peer(machine, matrix, node) : NULL;

        comparison->pairs += peer != NULL;
        if (!peer || own->value <= TOLERATED_RATIO * peer->value) {
            continue;
        }
        if (nml_gap_is_noise(peer, own)) {
            comparison->is_too_noisy = true;
        } else {
            add_slow_node(matrix, own, peer, comparison);
        }
    }
}

static void name_cause(struct nml_check *check, const struct comparison *comparison)
{
    const int count = comparison->slow_ns.count;

    if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("On the host, pin each virtual node's vCPUs and memory to one host node, "
                         "and check whether other guests use that node."));
        return;
    }
    if (comparison->slow_outwards == count) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Those CPUs are slower to other nodes' memory too, so the DIMMs are not "
                         "the cause."));
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is a lower clock of the cores or the fabric there: "
                         "compare the nodes' clocks, temperatures and power limits."));
    } else if (comparison->slow_inwards == count) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("That memory is slower from other nodes' CPUs too, so the cores are not "
                         "the cause."));
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is slower DIMMs there, or a program that was using "
                         "them. To compare the DIMMs, give numalens the output of:"));
        nml_check_add_command(check, "sudo dmidecode -t 4,16,17");
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is other work on that node, or test memory that "
                         "spilled to another node because this one was full."));
    }
    nml_check_say(check, NML_REMEDY, TR("To rule out other work, measure on the idle host:"));
    nml_check_add_command(check, "numalens latency");
}

static void report(struct nml_check *check, const struct comparison *comparison)
{
    const struct nml_phrase slow = nml_idset_told("node", &comparison->slow);

    nml_check_report(check, NML_ADVICE, NML_LIKELY, &comparison->slow);
    nml_check_say(check, NML_SUMMARY,
                  TRN("%s has a higher local latency than comparable nodes",
                      "%s have a higher local latency than comparable nodes",
                      comparison->slow_ns.count),
                  slow.text);
    nml_check_say(check, NML_EVIDENCE, TR("%s: %s ns; %s: %s ns."), slow.text,
                  nml_range_phrase(comparison->slow_ns.low, comparison->slow_ns.high).text,
                  nml_idset_told("node", &comparison->fast).text,
                  nml_range_phrase(comparison->fast_ns.low, comparison->fast_ns.high).text);
    nml_check_say(
        check, NML_COST,
        TR("Measured: on a slower node, each load that misses the caches takes %s %% longer."),
        nml_span_phrase(comparison->excess_percent.low, comparison->excess_percent.high).text);
    name_cause(check, comparison);
}

static void run(struct nml_check *check)
{
    const struct nml_measurement *matrix = nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX);
    struct comparison comparison = {0};

    if (!nml_check_has_comparable_nodes(check, matrix)) {
        return;
    }
    if (matrix) {
        compare(check->machine, matrix, &comparison);
    }
    if (comparison.pairs == 0) {
        nml_check_skip(check, TR("no two comparable nodes have an undisturbed local latency"));
    } else if (comparison.slow_ns.count > 0 && matrix->conditions.host_busy == NML_YES) {
        nml_check_skip(check, TR("other programs were using the host's memory bandwidth"));
    } else if (comparison.slow_ns.count > 0) {
        report(check, &comparison);
    } else if (comparison.is_too_noisy) {
        nml_check_skip(check, TR("the nodes' figures differ, but are too noisy to tell"));
    }
}

const struct nml_rule nml_node_latency_uneven_rule = {
    .id = "node-latency-uneven",
    .category = NML_CATEGORY_NODES,
    .run = run,
};
