/* Runs of one RDMA test on one adapter that differ widely, as from the near and the far socket. */
#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"

/* Repeated runs differ by about a tenth. */
#define UNEVEN_RATIO 1.3

/* One run's figure for one message size. `numalens rdma` has a run for each node. */
struct figure {
    const struct nml_measurement *run;
    const struct nml_point *point;
    /* The point's value, at hand for the search among all pairs. */
    double gbs;
    /* Two runs are compared at the largest size that they share. */
    bool is_largest;
};

struct pair {
    struct figure slow;
    struct figure fast;
    double ratio;
};

static bool is_by_node(const struct nml_point *point)
{
    return point->cpu_node >= 0;
}

static bool is_usable(const struct nml_measurement *run, const struct nml_point *point)
{
    const struct nml_rdma_settings *settings = &run->conditions.rdma;

    return point->message_bytes >= NML_LARGE_MESSAGE_BYTES && point->test &&
           nml_point_is_reliable(point) && settings->rate_limited != NML_YES &&
           (is_by_node(point) || settings->queue_pairs > 0);
}

/* 0 for the same adapter, test, number of queue pairs and message size. */
static int compare_tests(const struct figure *a, const struct figure *b)
{
    int order = nml_string_compare(a->point->device, b->point->device);

    order = order ? order : NML_ORDER(a->point->test, b->point->test);
    order =
        order ? order
              : NML_ORDER(a->run->conditions.rdma.queue_pairs, b->run->conditions.rdma.queue_pairs);
    return order ? order : NML_ORDER(a->point->message_bytes, b->point->message_bytes);
}

static int compare_figures(const void *left, const void *right)
{
    const struct figure *a = left;
    const struct figure *b = right;
    const int order = compare_tests(a, b);

    return order ? order : NML_ORDER(a->point->value, b->point->value);
}

static bool agree(int a, int b, bool either_may_lack_it)
{
    return a == b || (either_may_lack_it && (a == NML_UNKNOWN || b == NML_UNKNOWN));
}

static bool have_same_settings(const struct nml_rdma_settings *a, const struct nml_rdma_settings *b)
{
    /* Beside a whole output, one that was cut down to its table has only its command's options. */
    const bool one_is_cut = (a->dual_port == NML_MAYBE) != (b->dual_port == NML_MAYBE);

    /* A server does not print its TX depth. */
    return agree(a->path_id, b->path_id, true) &&
           agree(a->tx_depth, b->tx_depth, a->dual_port || b->dual_port) &&
           agree(a->mtu_bytes, b->mtu_bytes, one_is_cut) && a->post_list == b->post_list &&
           agree(a->outstanding_reads, b->outstanding_reads, one_is_cut) && a->gpu == b->gpu &&
           (one_is_cut ||
            (a->dual_port == b->dual_port && a->relaxed_ordering == b->relaxed_ordering)) &&
           nml_string_compare(a->connection ? a->connection : "RC",
                              b->connection ? b->connection : "RC") == 0;
}

static bool are_comparable(const struct figure *slow, const struct figure *fast)
{
    const struct nml_conditions *a = &slow->run->conditions;
    const struct nml_conditions *b = &fast->run->conditions;

    if (is_by_node(slow->point) || is_by_node(fast->point)) {
        return slow->run == fast->run;
    }
    return a->bidirectional == b->bidirectional && a->gpu_memory == b->gpu_memory &&
           (a->loopback == NML_YES) == (b->loopback == NML_YES) &&
           have_same_settings(&a->rdma, &b->rdma);
}

/*
 * Keeps in `widest` the most uneven pair of these figures, which are of one test and in rising
 * order. A short run's average includes its slow start, so the slower run's peak must lag too.
 */
static void find_widest(const struct figure *figures, size_t count, struct pair *widest,
                        bool *compared)
{
    for (const struct figure *slow = figures; slow < figures + count; slow++) {
        const double least_gbs = fmax(UNEVEN_RATIO * fmax(slow->point->value, slow->point->high),
                                      widest->ratio * slow->point->value);

        for (const struct figure *fast = figures + count - 1; fast > slow; fast--) {
            const bool is_wider = fast->gbs > least_gbs;

            if (*compared && !is_wider) {
                break;
            }
            if ((slow->is_largest || fast->is_largest) && are_comparable(slow, fast)) {
                *compared = true;
                if (is_wider) {
                    *widest = (struct pair){*slow, *fast, fast->point->value / slow->point->value};
                }
                break;
            }
        }
    }
}

/* "server: bound to node 6; client: not bound to a node", or as much of that as is known. */
static struct nml_phrase describe_place(const struct figure *figure)
{
    const struct nml_phrase server = nml_binding_phrase(&figure->run->conditions.server_binding);
    const struct nml_phrase client = nml_binding_phrase(&figure->run->conditions.binding);

    if (is_by_node(figure->point)) {
        struct nml_phrase node = nml_phrase_of("%d", figure->point->cpu_node);

        return nml_binding_phrase(&(struct nml_binding){.cpu_nodes = node.text});
    }
    if (server.text[0] && client.text[0]) {
        return nml_phrase_of(TR("server: %s; client: %s"), server.text, client.text);
    }
    if (server.text[0] || client.text[0]) {
        return server.text[0] ? nml_phrase_of(TR("server: %s"), server.text)
                              : nml_phrase_of(TR("client: %s"), client.text);
    }
    return nml_phrase_of("%s", TR("its command is unknown"));
}

static bool is_bound(const struct nml_binding *binding)
{
    return binding->cpu_nodes || binding->cpus || binding->near;
}

static void report(struct nml_check *check, const struct pair *pair)
{
    const struct nml_point *slow = pair->slow.point;
    const struct nml_point *fast = pair->fast.point;
    const struct nml_conditions *conditions = &pair->slow.run->conditions;
    const struct nml_phrase slow_place = describe_place(&pair->slow);
    const struct nml_phrase fast_place = describe_place(&pair->fast);

    nml_check_report_on(check, NML_PROBLEM, NML_LIKELY, fast->device ? "device" : "machine",
                        fast->device);
    nml_check_say(check, NML_SUMMARY,
                  TR("RDMA over %s is %.2f times as fast in one run as in another"),
                  fast->device ? fast->device : TR("the adapter"), pair->ratio);
    nml_check_say(check, NML_EVIDENCE, TR("Both runs are of the %s test, with messages of %s."),
                  nml_names_get(&nml_rdma_test_names, fast->test),
                  nml_size_phrase(fast->message_bytes).text);
    nml_check_say(check, NML_EVIDENCE, TR("The faster run reached %s Gbit/s (%s)."),
                  nml_figure_phrase(NML_BITS_PER_BYTE * fast->value).text, fast_place.text);
    nml_check_say(check, NML_EVIDENCE, TR("The slower run reached %s Gbit/s (%s)."),
                  nml_figure_phrase(NML_BITS_PER_BYTE * slow->value).text, slow_place.text);
    nml_check_say(check, NML_COST, TR("Measured: the slower run gets %.0f %% less bandwidth."),
                  100 * (1 - 1 / pair->ratio));
    if ((is_bound(&conditions->binding) || is_bound(&conditions->server_binding)) &&
        nml_string_compare(slow_place.text, fast_place.text) == 0) {
        nml_check_say(check, NML_REMEDY,
                      TR("Both runs were bound alike, so look for other traffic on the link, and "
                         "for an end that was not bound."));
    }
    nml_check_say(check, NML_REMEDY,
                  TR("On both hosts, run programs that use the adapter on the adapter's node:"));
    nml_check_add_command(check, "numalens run --near %s -- CMD",
                          fast->device ? nml_check_shell_word(check, fast->device) : "DEVICE");
}

/* Server and client print the same figures, each under the name of its own adapter. */
static bool is_other_end(const struct pair *a, const struct pair *b)
{
    return b->slow.run && a->slow.point->value == b->slow.point->value &&
           a->fast.point->value == b->fast.point->value &&
           a->slow.run->conditions.rdma.path_id == b->slow.run->conditions.rdma.path_id;
}

/* Returns whether any two runs could be compared. */
static bool judge(struct nml_check *check, const struct figure *figures, size_t count)
{
    struct pair widest = {0};
    struct pair reported = {0};
    bool compared = false;

    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && compare_tests(&figures[first], &figures[end]) == 0) {
            continue;
        }
        find_widest(figures + first, end - first, &widest, &compared);
        if (widest.slow.run && (end == count || nml_string_compare(figures[first].point->device,
                                                                   figures[end].point->device))) {
            if (!is_other_end(&widest, &reported)) {
                report(check, &widest);
            }
            reported = widest;
            widest = (struct pair){0};
        }
        first = end;
    }
    return compared;
}

static void run(struct nml_check *check)
{
    NML_LIST(struct figure) figures = {0};
    bool tested = false;

    NML_FOR_EACH (test, check->snapshot->measurements) {
        tested |= test->kind == NML_RDMA;
        for (size_t i = 0; test->kind == NML_RDMA && i < test->points.count; i++) {
            const struct nml_point *point = &test->points.items[i];
            const bool usable = is_usable(test, point);
            struct figure *figure = usable ? NML_LIST_ADD(&figures) : NULL;

            check->out_of_memory |= usable && !figure;
            if (figure) {
                *figure = (struct figure){test, point, point->value,
                                          is_by_node(point) || i + 1 == test->points.count};
            }
        }
    }
    NML_LIST_SORT(&figures, compare_figures);
    if (!judge(check, figures.items, figures.count)) {
        nml_check_skip(check, tested ? TR("no two RDMA runs are known to have the same adapter, "
                                          "test and settings, and messages of 64 KiB or more")
                                     : TR("there are no results of an RDMA test, such as "
                                          "ib_write_bw"));
    }
    free(figures.items);
}

const struct nml_rule nml_rdma_uneven_rule = {
    .id = "rdma-uneven",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
};
