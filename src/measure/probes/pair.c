#include "measure/probes/probes.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/probes/team.h"

#define PAGE_BYTES 4096
#define LINES_PER_SAMPLE 16
#define TRIPS_PER_LINE 24

/* PAUSE would add itself to the figure, so it comes only when the partner is clearly away. */
#define EAGER_SPINS 256
#define MOST_WAIT_NS (100 * NML_MS)

struct game {
    char *data;
    size_t samples;
    int64_t give_up_ns;
    /* By thread, and written only at the end of a sample. */
    bool clean[2][NML_MOST_PING_PONGS];
    double ns[NML_MOST_PING_PONGS];
};

/* Its place in the page decides which L3 slice or memory channel keeps track of a line. */
static atomic_uint *line_of(const struct game *game, size_t sample, size_t index)
{
    const size_t page = sample * LINES_PER_SAMPLE + index;

    return (atomic_uint *)(game->data + page * PAGE_BYTES +
                           nml_hash(page) % (PAGE_BYTES / NML_LINE_BYTES) * NML_LINE_BYTES);
}

/* Waits for the line to hold turn, and passes it on. Relaxed: no other data depends on it. */
static bool hit(atomic_uint *line, unsigned turn, int64_t give_up_ns)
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

/* Plays trips [first, first + trips) on each line, and returns how many hits were made. */
static size_t play_lap(const struct game *game, size_t sample, unsigned side, unsigned first,
                       unsigned trips)
{
    const int64_t give_up_ns = game->give_up_ns;
    size_t hits = 0;

    for (size_t index = 0; index < LINES_PER_SAMPLE; index++) {
        atomic_uint *line = line_of(game, sample, index);

        for (unsigned trip = first; trip < first + trips; trip++, hits++) {
            if (!hit(line, 2 * trip + side, give_up_ns)) {
                return hits;
            }
        }
    }
    return hits;
}

static void play(void *state, size_t thread)
{
    struct game *game = state;

    for (size_t sample = 0; sample < game->samples; sample++) {
        struct nml_stopwatch watch;
        int64_t elapsed_ns;
        size_t hits;
        bool clean;

        /* Untimed, to bring the lines into the caches and the pages into the TLBs. */
        play_lap(game, sample, (unsigned)thread, 0, 2);
        watch = nml_stopwatch_start();
        hits = play_lap(game, sample, (unsigned)thread, 2, TRIPS_PER_LINE);
        elapsed_ns = nml_stopwatch_read(watch, &clean);
        game->clean[thread][sample] = clean && hits == (size_t)LINES_PER_SAMPLE * TRIPS_PER_LINE;
        if (thread == 1) {
            game->ns[sample] = (double)elapsed_ns / (double)(2 * NML_MAX(hits, 1));
        }
    }
}

int nml_ping_pong(int cpu_a, int cpu_b, struct nml_timings *timings, struct nml_error *error)
{
    char *own = timings->buffer
                    ? NULL
                    : aligned_alloc(PAGE_BYTES, timings->count * LINES_PER_SAMPLE * PAGE_BYTES);
    struct game game = {.data = timings->buffer ? timings->buffer->data : own,
                        .samples = timings->count,
                        .give_up_ns = nml_now_ns() + MOST_WAIT_NS};
    struct nml_idset cpus = nml_idset_of(cpu_a);
    int rc;

    if (!game.data) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < game.samples * LINES_PER_SAMPLE; i++) {
        atomic_init(line_of(&game, i / LINES_PER_SAMPLE, i % LINES_PER_SAMPLE), 0);
    }
    nml_idset_add(&cpus, cpu_b);
    rc = nml_team_run(&cpus, play, &game, error);
    for (size_t i = 0; i < game.samples; i++) {
        timings->ns[i] = game.clean[0][i] && game.clean[1][i] ? game.ns[i] : -game.ns[i];
    }
    free(own);
    return rc;
}
