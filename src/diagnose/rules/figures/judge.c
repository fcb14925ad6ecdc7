#include "diagnose/rules/figures/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The figure that speaks for a node. */
struct witness {
    const struct nml_measurement *run;
    const struct nml_point *point;
    struct nml_expectation expected;
    /* It is the node's own, and not one of several nodes together. */
    bool own;
    /* Below 1, it is beyond the line. */
    double margin;
};

static bool has_run(const struct nml_snapshot *snapshot, bool bandwidth)
{
    NML_FOR_EACH (run, snapshot->measurements) {
        if (bandwidth ? run->kind == NML_BANDWIDTH_MATRIX || run->kind == NML_BANDWIDTH_MIX ||
                            run->kind == NML_BANDWIDTH_SCALING
                      : run->kind == NML_LATENCY_MATRIX || run->kind == NML_LATENCY_SWEEP ||
                            run->kind == NML_LATENCY_BY_CPU || run->kind == NML_LOADED_LATENCY) {
            return true;
        }
    }
    return false;
}

bool nml_was_found(const struct nml_check *check, const char *id)
{
    NML_FOR_EACH (finding, check->snapshot->findings) {
        if (strcmp(finding->id, id) == 0) {
            return true;
        }
    }
    return false;
}

bool nml_check_has_figures(struct nml_check *check, const struct nml_yardstick *yardstick,
                           bool bandwidth)
{
    const struct nml_machine *machine = check->machine;

    if (machine->virtual_machine == NML_YES) {
        nml_check_skip(check, TR("a virtual machine gets only a share of its host's memory"));
    } else if (!has_run(check->snapshot, bandwidth)) {
        nml_check_skip(check, bandwidth ? TR("memory bandwidth was not measured")
                                        : TR("memory latency was not measured"));
    } else if (!machine->model) {
        nml_check_skip(check, TR("the processor is unknown; add the output of:"));
        nml_check_add_command(check, "lscpu");
    } else if ((bandwidth ? yardstick->healthy->low_percent : yardstick->healthy->limit_ns) == 0) {
        nml_check_skip(check, nml_phrase_of(TR("no figures of healthy machines are known for this "
                                               "processor (%s)"),
                                            machine->model)
                                  .text);
    } else if (yardstick->node_count < yardstick->sockets || nml_was_found(check, "numa-off")) {
        nml_check_skip(check, TR("one node spans several sockets or dies, so no figure is local"));
    } else {
        return true;
    }
    return false;
}

/* Other work, or DRAM that is a cache for persistent memory, may explain a bad figure. */
static bool is_excused(const struct nml_machine *machine, const struct nml_measurement *run)
{
    NML_FOR_EACH (dimm, machine->dimms) {
        if (dimm->persistent) {
            return true;
        }
    }
    return run->conditions.host_busy == NML_YES;
}

/* NaN if the figure is neither normal nor abnormal. */
static double margin_of(const struct witness *witness, bool bandwidth, bool excused)
{
    const double value = witness->point->value;
    const struct nml_expectation *expected = &witness->expected;
    const double to_normal = bandwidth ? value / expected->normal : expected->normal / value;
    const double to_alarm = bandwidth ? value / expected->alarm : expected->alarm / value;

    if (to_normal >= 1) {
        return to_normal;
    }
    return to_alarm < 1 && !excused ? to_alarm : (double)NAN;
}

/* Other work can only make a figure worse, so the best counts. */
static void offer(struct witness *held, const struct witness *witness)
{
    if (!held->point || witness->own > held->own ||
        (witness->own == held->own && witness->margin > held->margin)) {
        *held = *witness;
    }
}

static void hear_run(const struct nml_yardstick *yardstick, const struct nml_measurement *run,
                     bool bandwidth, struct witness *local, struct witness *remote, bool *doubtful)
{
    nml_expecter *const expect = bandwidth ? nml_expect_bandwidth : nml_expect_latency;
    const bool excused = is_excused(yardstick->machine, run);

    NML_FOR_EACH (point, run->points) {
        struct witness witness = {run, point, expect(yardstick, run, point), true, NAN};
        struct nml_idset nodes;

        witness.margin = margin_of(&witness, bandwidth, excused);
        *doubtful |= witness.expected.peak_assumed && !excused && nml_point_is_reliable(point) &&
                     point->value >= witness.expected.alarm &&
                     point->value < fmin(witness.expected.low, witness.expected.normal);
        if (isnan(witness.margin) || !nml_point_is_reliable(point)) {
            continue;
        }
        if (witness.expected.remote) {
            offer(&remote[point->cpu_node], &witness);
            continue;
        }
        nodes = nml_local_nodes_of(yardstick, run, point);
        witness.own = nml_idset_count(&nodes) == 1;
        NML_FOR_EACH_ID (node, &nodes) {
            offer(&local[node], &witness);
        }
    }
}

static void collect(const struct witness *witnesses, int count, struct nml_abnormal *abnormal)
{
    double least_margin = 1;

    for (int node = 0; node < count; node++) {
        const struct witness *witness = &witnesses[node];

        if (!witness->point || witness->margin >= 1) {
            continue;
        }
        nml_idset_add(&abnormal->nodes, node);
        if (witness->margin < least_margin) {
            least_margin = witness->margin;
            abnormal->run = witness->run;
            abnormal->point = witness->point;
            abnormal->expected = witness->expected;
        }
    }
    /* Figures of one node and of several, or of two tests, make no range together. */
    NML_FOR_EACH_ID (node, &abnormal->nodes) {
        if (witnesses[node].point && witnesses[node].run == abnormal->run) {
            nml_range_add(&abnormal->values, witnesses[node].point->value);
        }
    }
}

void nml_judge_figures(struct nml_check *check, const struct nml_yardstick *yardstick,
                       bool bandwidth, struct nml_judgement *judgement)
{
    struct witness *local;
    int count = 1;

    NML_FOR_EACH_ID (node, &yardstick->nodes) {
        count = node + 1;
    }
    local = calloc(2 * (size_t)count, sizeof(*local));
    *judgement = (struct nml_judgement){0};
    if (!local) {
        check->out_of_memory = true;
        return;
    }
    NML_FOR_EACH (run, check->snapshot->measurements) {
        if (run->conditions.placement_verified != NML_NO && run->conditions.validated != NML_NO) {
            hear_run(yardstick, run, bandwidth, local, local + count, &judgement->doubtful);
        }
    }
    for (int node = 0; node < count; node++) {
        nml_idset_add(&judgement->judged, local[node].point ? node : NML_UNKNOWN);
    }
    collect(local, count, &judgement->local);
    collect(local + count, count, &judgement->remote);
    free(local);
}

void nml_report_abnormal(struct nml_check *check, const struct nml_yardstick *yardstick,
                         const struct nml_idset *nodes)
{
    nml_check_report(check, NML_PROBLEM, NML_LIKELY,
                     nml_idset_equals(nodes, &yardstick->nodes) ? NULL : nodes);
}

void nml_advise_repeating(struct nml_check *check, const char *command)
{
    if (check->machine->virtual_machine == NML_MAYBE) {
        nml_check_say(check, NML_REMEDY,
                      TR("If this is a virtual machine, the figure may be its normal share."));
    }
    nml_check_say(check, NML_REMEDY, TR("To rule out other work, measure on the idle host:"));
    nml_check_add_command(check, "%s", command);
}
