/* Pairs the measurements and points of two snapshots, and separates real changes from noise. */
#include "fleet/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/language.h"
#include "base/stats.h"
#include "fleet/method.h"

/* Runs on different days differ more than the rounds of one do, above all in a virtual machine. */
#define LEAST_NOISE 0.05
#define LEAST_NOISE_IN_GUEST 0.15
#define NOISE_WITHOUT_SPREAD 0.10
#define FALSE_CHANGES 0.05
/* So many that Student's t is the normal distribution. */
#define MANY_DEGREES 200

struct yardstick {
    bool in_guest;
    /* Each interval misses one rerun in 20, and this widens them so that all together do. */
    double widening;
};

struct entry {
    char *key;
    const struct nml_point *point;
    bool taken;
};

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->key, ((const struct entry *)right)->key);
}

/*
 * A short text of numbers and names that is equal for the matching points of two runs. It omits a
 * load's bandwidth and a queue's CPUs, which are results of the run and not settings.
 */
static struct nml_phrase key_of(const struct nml_coordinates *coordinates,
                                const struct nml_point *point)
{
    struct nml_phrase key = nml_phrase_of("%d", point->model ? point->threads : 0);

    for (size_t i = 0; i < coordinates->count; i++) {
        const struct nml_field *field = coordinates->fields[i];

        if (!nml_string_has_word("bandwidth_gbs cpus", " ", field->key)) {
            nml_phrase_append(&key, ",", nml_field_text(field, point).text);
        }
    }
    return key;
}

/* Whether the hypervisor had the two runs' CPUs at different distances from each other. */
static bool were_moved(const struct nml_ratio *ratio, struct yardstick yardstick)
{
    const bool is_pair = ratio->before.cpu_a >= 0 && !ratio->before.transfer;
    const double was_ns = is_pair ? ratio->before.value : ratio->before.c2c_ns;
    const double is_ns = is_pair ? ratio->after.value : ratio->after.c2c_ns;

    return yardstick.in_guest &&
           (was_ns >= NML_MOVED_RATIO * is_ns || is_ns >= NML_MOVED_RATIO * was_ns);
}

static void judge(struct nml_ratio *ratio, const struct nml_measurement *measurement,
                  bool comparable, struct yardstick yardstick)
{
    const struct nml_point *was = &ratio->before;
    const struct nml_point *is = &ratio->after;
    const double least_noise = yardstick.in_guest ? LEAST_NOISE_IN_GUEST : LEAST_NOISE;
    const double spread =
        nml_noise_between(was, is) * (was->rounds > 1 && is->rounds > 1 ? yardstick.widening : 1);
    const double quotient = is->value / was->value;

    ratio->verdict = NML_DOUBTFUL;
    if (!(quotient > 1e-12 && quotient < 1e12)) {
        return;
    }
    ratio->ratio = nml_round_figure(quotient);
    ratio->factor = nml_round_figure(fmax(quotient, 1 / quotient));
    ratio->noise = nml_round_figure(
        fmin(fmax(isnan(spread) ? NOISE_WITHOUT_SPREAD : spread, least_noise), 1e12));
    if (ratio->factor <= 1 + ratio->noise) {
        ratio->verdict = NML_WITHIN_NOISE;
    } else if (measurement->kind != NML_FILLS) {
        ratio->verdict =
            (quotient > 1) == nml_higher_is_better(measurement) ? NML_GOT_BETTER : NML_GOT_WORSE;
    }
    if (!comparable || was->disturbed || is->disturbed || was->unsteady == NML_YES ||
        is->unsteady == NML_YES || were_moved(ratio, yardstick) ||
        was->undersized != is->undersized ||
        (was->undersized && was->size_bytes != is->size_bytes)) {
        ratio->verdict = NML_DOUBTFUL;
    }
}

static int pair_points(const struct nml_measurement *before, const struct nml_measurement *after,
                       struct nml_pairing *pairing)
{
    const struct nml_coordinates coordinates = nml_coordinates_of(before->kind);
    const size_t count = after->points.count;
    struct entry *entries = calloc(count + 1, sizeof(*entries));
    int rc = entries ? 0 : -ENOMEM;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        entries[i].point = &after->points.items[i];
        rc = nml_string_set(&entries[i].key, key_of(&coordinates, entries[i].point).text);
    }
    if (rc == 0) {
        qsort(entries, count, sizeof(*entries), compare_keys);
    }
    for (size_t i = 0; rc == 0 && i < before->points.count; i++) {
        struct nml_phrase key = key_of(&coordinates, &before->points.items[i]);
        struct entry *entry = bsearch(&(struct entry){.key = key.text}, entries, count,
                                      sizeof(*entries), compare_keys);
        struct nml_ratio *ratio;

        if (entry && !entry->taken) {
            entry->taken = true;
            ratio = nml_record_add(&nml_ratio_schema, &pairing->points);
            rc = ratio ? nml_point_copy(&ratio->before, &before->points.items[i]) : -ENOMEM;
            rc = rc < 0 ? rc : nml_point_copy(&ratio->after, entry->point);
        }
    }
    for (size_t i = 0; entries && i < count; i++) {
        free(entries[i].key);
    }
    free(entries);
    return rc;
}

/* The number of threads may be the change under test, so it does not prevent a verdict. */
static int note_thread_counts(struct nml_pairing *pairing)
{
    const struct nml_ratio *first = pairing->points.count ? pairing->points.items : NULL;

    if (first && first->before.threads > 0 && first->after.threads > 0 &&
        first->before.threads != first->after.threads) {
        return nml_add_number_caveat(&pairing->caveats, TR("Threads"), first->before.threads,
                                     first->after.threads);
    }
    return 0;
}

/* Returns the number of nodes; 0 unless it is a matrix. */
static int sum_up_local(const struct nml_measurement *matrix, struct nml_point *sum)
{
    int nodes = 0;

    if (matrix->kind != NML_LATENCY_MATRIX && matrix->kind != NML_BANDWIDTH_MATRIX) {
        return 0;
    }
    sum->value = sum->low = sum->high = 0;
    NML_FOR_EACH (point, matrix->points) {
        if (point->cpu_node == point->memory_node) {
            sum->value += point->value;
            sum->low += point->low;
            sum->high += point->high;
            sum->rounds = point->rounds;
            sum->c2c_ns = point->c2c_ns;
            sum->disturbed |= !nml_point_is_reliable(point) || matrix->incomplete;
            nodes++;
        }
    }
    if (nodes > 0) {
        /* Latencies are averaged, and bandwidths add up. */
        const int divisor = matrix->kind == NML_LATENCY_MATRIX ? nodes : 1;

        sum->value = nml_round_figure(sum->value / divisor);
        sum->low = nml_round_figure(sum->low / divisor);
        sum->high = nml_round_figure(sum->high / divisor);
    }
    return nodes;
}

static int count_rows(const struct nml_measurement *matrix)
{
    struct nml_idset rows = {0};

    NML_FOR_EACH (point, matrix->points) {
        nml_idset_add(&rows, point->cpu_node);
    }
    return nml_idset_count(&rows);
}

/* If the number of nodes has changed, only the total over all nodes can be compared. */
static int compare_local(const struct nml_measurement *before, const struct nml_measurement *after,
                         struct yardstick yardstick, struct nml_pairing *pairing)
{
    const int was = sum_up_local(before, &pairing->local.before);
    const int is = sum_up_local(after, &pairing->local.after);

    if (was == 0 || is == 0 || was + is == 2) {
        nml_record_init(&nml_ratio_schema, &pairing->local);
        return 0;
    }
    judge(&pairing->local, before, pairing->comparable, yardstick);
    if (count_rows(before) == count_rows(after)) {
        return 0;
    }
    NML_FOR_EACH (ratio, pairing->points) {
        ratio->verdict = NML_DOUBTFUL;
    }
    return nml_add_number_caveat(&pairing->caveats, TR("Nodes"), count_rows(before),
                                 count_rows(after));
}

static struct nml_pairing *add_pairing(const struct nml_measurement *measurement,
                                       struct nml_diff *diff)
{
    struct nml_pairing *pairing = nml_record_add(&nml_pairing_schema, &diff->measurements);

    if (!pairing || nml_string_set(&pairing->unit, measurement->unit) < 0) {
        return NULL;
    }
    pairing->kind = measurement->kind;
    pairing->caveats.unknown = pairing->points.unknown = false;
    pairing->only_before = pairing->only_after = 0;
    return pairing;
}

static bool is_at_an_edge(const struct nml_measurement *sweep, const struct nml_point *point)
{
    NML_FOR_EACH (plateau, sweep->plateaus) {
        if (point->size_bytes >= plateau->from_bytes && point->size_bytes <= plateau->to_bytes) {
            return false;
        }
    }
    return sweep->plateaus.count > 0;
}

static int compare_pair(const struct nml_measurement *before, const struct nml_measurement *after,
                        struct yardstick yardstick, struct nml_pairing *pairing)
{
    int rc = nml_method_caveats(before, after, &pairing->caveats);

    pairing->comparable = pairing->caveats.count == 0;
    rc = rc < 0 ? rc : pair_points(before, after, pairing);
    rc = rc < 0 ? rc : note_thread_counts(pairing);
    NML_FOR_EACH (ratio, pairing->points) {
        const char *moved = TR("The hypervisor had the vCPUs at other distances from each other");

        judge(ratio, before, pairing->comparable, yardstick);
        /* Where a guest's cache ends depends on what the other guests are doing. */
        if (yardstick.in_guest &&
            (is_at_an_edge(before, &ratio->before) || is_at_an_edge(after, &ratio->after))) {
            ratio->verdict = NML_DOUBTFUL;
        }
        if (rc == 0 && were_moved(ratio, yardstick) &&
            !nml_strings_contain(&pairing->caveats, moved)) {
            rc = nml_strings_add(&pairing->caveats, moved);
        }
    }
    pairing->only_before = (int)(before->points.count - pairing->points.count);
    pairing->only_after = (int)(after->points.count - pairing->points.count);
    return rc < 0 ? rc : compare_local(before, after, yardstick, pairing);
}

struct candidate {
    uint64_t method;
    struct candidate *partner;
    const struct nml_measurement *measurement;
};

/* Pairs measurements of the same kind and method first, and then any of the same kind. */
static void match(struct candidate *first, struct candidate *second, const struct candidate *end)
{
    for (int by_method = 1; by_method >= 0; by_method--) {
        for (struct candidate *a = first; a < second; a++) {
            for (struct candidate *b = second; b < end && !a->partner; b++) {
                if (!b->partner && a->measurement->kind == b->measurement->kind &&
                    (!by_method || a->method == b->method)) {
                    a->partner = b;
                    b->partner = a;
                }
            }
        }
    }
}

static struct yardstick yardstick_of(const struct nml_snapshot *before,
                                     const struct nml_snapshot *after)
{
    double points = 0;

    NML_FOR_EACH (measurement, before->measurements) {
        points += (double)measurement->points.count;
    }
    return (struct yardstick){before->machine.virtual_machine == NML_YES ||
                                  after->machine.virtual_machine == NML_YES,
                              nml_critical_t(FALSE_CHANGES / fmax(points, 1), MANY_DEGREES) /
                                  nml_critical_t(FALSE_CHANGES, MANY_DEGREES)};
}

int nml_diff_measurements(const struct nml_snapshot *before, const struct nml_snapshot *after,
                          struct nml_diff *diff)
{
    const size_t earlier = before->measurements.count;
    const size_t count = earlier + after->measurements.count;
    const struct yardstick yardstick = yardstick_of(before, after);
    struct candidate *candidates = calloc(count + 1, sizeof(*candidates));
    int rc = 0;

    if (!candidates) {
        return -ENOMEM;
    }
    diff->measurements.unknown = false;
    for (size_t i = 0; i < count; i++) {
        candidates[i].measurement =
            i < earlier ? &before->measurements.items[i] : &after->measurements.items[i - earlier];
        candidates[i].method = nml_method_of(candidates[i].measurement);
    }
    match(candidates, candidates + earlier, candidates + count);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        const struct nml_measurement *own = candidates[i].measurement;
        const struct candidate *partner = candidates[i].partner;
        struct nml_pairing *pairing;

        if (partner && i >= earlier) {
            continue;
        }
        pairing = add_pairing(own, diff);
        if (!pairing) {
            rc = -ENOMEM;
        } else if (partner) {
            rc = compare_pair(own, partner->measurement, yardstick, pairing);
        } else {
            *(i < earlier ? &pairing->only_before : &pairing->only_after) = (int)own->points.count;
        }
    }
    free(candidates);
    return rc;
}
