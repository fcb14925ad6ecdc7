#include "measure/probes/probes.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/probes/team.h"

#define PAGE_BYTES 4096
#define LINES_PER_SAMPLE 16
#define TRIPS_PER_LINE 24

/* PAUSE would add to the measured time, so it is used only after this many spins. */
#define EAGER_SPINS 256
#define MOST_WAIT_NS (100 * NML_MS)

struct exchange {
    char *data;
    size_t samples;
    int64_t give_up_ns;
    /* By thread, and written only at the end of a sample. */
    bool clean[2][NML_MOST_PING_PONGS];
    double ns[NML_MOST_PING_PONGS];
};

/* Its place in the page decides which L3 slice or memory channel keeps track of a line. */
static atomic_uint *line_of(const struct exchange *exchange, size_t sample, size_t index)
{
    const size_t page = sample * LINES_PER_SAMPLE + index;

    return (atomic_uint *)(exchange->data + page * PAGE_BYTES +
                           nml_hash(page) % (PAGE_BYTES / NML_LINE_BYTES) * NML_LINE_BYTES);
}

/* Waits until the line contains turn, and increments it. Relaxed: no other data depends on it. */
static bool pass_line(atomic_uint *line, unsigned turn, int64_t give_up_ns)
{
    for (size_t spins = 1;; spins++) {
        unsigned expected = turn;

        if (atomic_compare_exchange_strong_explicit(line, &expected, turn + 1, memory_order_relaxed,
                                                    memory_order_relaxed)) {
            return true;
        }
        if (spins > EAGER_SPINS) {
            nml_cpu_relax();
            if (nml_now_ns() > give_up_ns) {
                return false;
            }
        }
    }
}

/* Makes round trips [first, first + trips) on each line, and returns how many this side made. */
static size_t run_lap(const struct exchange *exchange, size_t sample, unsigned side, unsigned first,
                      unsigned trips)
{
    const int64_t give_up_ns = exchange->give_up_ns;
    size_t passes = 0;

    for (size_t index = 0; index < LINES_PER_SAMPLE; index++) {
        atomic_uint *line = line_of(exchange, sample, index);

        for (unsigned trip = first; trip < first + trips; trip++, passes++) {
            if (!pass_line(line, 2 * trip + side, give_up_ns)) {
                return passes;
            }
        }
    }
    return passes;
}

static void run_side(void *state, size_t thread)
{
    struct exchange *exchange = state;

    for (size_t sample = 0; sample < exchange->samples; sample++) {
        struct nml_stopwatch watch;
        int64_t elapsed_ns;
        size_t passes;
        bool clean;

        /* Untimed, to bring the lines into the caches and the pages into the TLBs. */
        run_lap(exchange, sample, (unsigned)thread, 0, 2);
        watch = nml_stopwatch_start();
        passes = run_lap(exchange, sample, (unsigned)thread, 2, TRIPS_PER_LINE);
        elapsed_ns = nml_stopwatch_read(watch, &clean);
        exchange->clean[thread][sample] =
            clean && passes == (size_t)LINES_PER_SAMPLE * TRIPS_PER_LINE;
        if (thread == 1) {
            exchange->ns[sample] = (double)elapsed_ns / (double)(2 * NML_MAX(passes, 1));
        }
    }
}

int nml_ping_pong(int cpu_a, int cpu_b, struct nml_timings *timings, struct nml_error *error)
{
    char *own = timings->buffer
                    ? NULL
                    : aligned_alloc(PAGE_BYTES, timings->count * LINES_PER_SAMPLE * PAGE_BYTES);
    struct exchange exchange = {.data = timings->buffer ? timings->buffer->data : own,
                                .samples = timings->count,
                                .give_up_ns = nml_now_ns() + MOST_WAIT_NS};
    struct nml_idset cpus = nml_idset_of(cpu_a);
    int rc;

    if (!exchange.data) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < exchange.samples * LINES_PER_SAMPLE; i++) {
        atomic_init(line_of(&exchange, i / LINES_PER_SAMPLE, i % LINES_PER_SAMPLE), 0);
    }
    nml_idset_add(&cpus, cpu_b);
    rc = nml_team_run(&cpus, run_side, &exchange, error);
    for (size_t i = 0; i < exchange.samples; i++) {
        timings->ns[i] =
            exchange.clean[0][i] && exchange.clean[1][i] ? exchange.ns[i] : -exchange.ns[i];
    }
    free(own);
    return rc;
}
