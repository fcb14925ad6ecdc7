#include "measure/probes/probes.h"

#include <math.h>

#include "base/hash.h"
#include "base/stats.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/probes/chain.h"
#include "measure/probes/team.h"

/* Half of a pass, which is an eighth of a lap. */
#define LOADS_PER_CHUNK 4096

#define TIMER_TRIALS 1024
/* Lets a flush drain from the fabric before the load follows it. */
#define SETTLING_CYCLES ((size_t)16 * NML_UNROLL)

static void time_chunks(void *state, size_t thread)
{
    const struct nml_timings *timings = state;

    (void)thread;
    for (size_t i = 0; i < timings->count; i++) {
        const struct nml_chain chain = nml_chain_describe(
            timings->buffer->data + i * NML_CHUNK_BYTES, NML_CHUNK_BYTES, NML_PATTERN_WINDOWED);
        struct nml_stopwatch watch;
        bool clean;
        int64_t elapsed_ns;

        nml_flush_lines(chain.data, chain.size_bytes);
        watch = nml_stopwatch_start();
        nml_chase(chain.position, LOADS_PER_CHUNK);
        elapsed_ns = nml_stopwatch_read(watch, &clean);
        timings->ns[i] = clean ? (double)elapsed_ns / LOADS_PER_CHUNK : (double)NAN;
    }
}

int nml_time_chunks(int cpu, struct nml_timings *timings, struct nml_error *error)
{
    const struct nml_idset cpus = nml_idset_of(cpu);

    return nml_team_run(&cpus, time_chunks, timings, error);
}

static double ticks_of_load(const volatile char *line)
{
    const uint64_t before = nml_fenced_ticks();

    (void)*line;
    return (double)(nml_fenced_ticks() - before);
}

/* The timer's cost around a load that hits L1: a trimmed mean, which is finer than the timer. */
static double timer_cost_ticks(void)
{
    const size_t kept = TIMER_TRIALS * 9 / 10;
    const char cached = 0;
    double ticks[TIMER_TRIALS];
    double sum = 0;

    for (size_t i = 0; i < TIMER_TRIALS; i++) {
        nml_add_serially(1, i % 7 * NML_UNROLL);
        ticks[i] = ticks_of_load(&cached);
    }
    nml_sort_values(ticks, TIMER_TRIALS);
    for (size_t i = 0; i < kept; i++) {
        sum += ticks[i];
    }
    return sum / (double)kept;
}

/* The timer's resolution: the widest gap among timed waits of every length. On Zen it is 10 ns. */
static double timer_step_ticks(void)
{
    double ticks[TIMER_TRIALS];
    double widest = 1;

    for (size_t i = 0; i < TIMER_TRIALS; i++) {
        const uint64_t before = nml_fenced_ticks();

        for (size_t wait = i / 2; wait > 0; wait--) {
            __asm__ volatile("");
        }
        ticks[i] = (double)(nml_fenced_ticks() - before);
    }
    nml_sort_values(ticks, TIMER_TRIALS);
    for (size_t i = TIMER_TRIALS / 10; i < TIMER_TRIALS * 7 / 10; i++) {
        widest = fmax(widest, ticks[i + 1] - ticks[i]);
    }
    return widest;
}

/* A line in one of count equal parts of the buffer. The order defeats prefetchers. */
static char *line_at(const struct nml_timings *timings, size_t index)
{
    const size_t lines_per_part = timings->buffer->size_bytes / NML_LINE_BYTES / timings->count;
    /* A prime above any count, so that every part comes once. */
    const size_t part = index * 1000003 % timings->count;

    return timings->buffer->data +
           (part * lines_per_part + nml_hash(part) % lines_per_part) * NML_LINE_BYTES;
}

static void time_lines(void *state, size_t thread)
{
    struct nml_timings *timings = state;
    const int64_t start_ns = nml_now_ns();
    const uint64_t start_ticks = nml_fenced_ticks();
    const double step_ticks = timer_step_ticks();
    const double cost_ticks = timer_cost_ticks();
    double ns_per_tick;

    (void)thread;
    for (size_t i = 0; i < timings->count; i++) {
        char *line = line_at(timings, i);

        /* The flush translates the address too, so the load finds it in the TLB. */
        nml_flush_lines(line, NML_LINE_BYTES);
        nml_add_serially(1, SETTLING_CYCLES);
        timings->ns[i] = ticks_of_load(line) - cost_ticks;
    }
    ns_per_tick = (double)(nml_now_ns() - start_ns) / (double)(nml_fenced_ticks() - start_ticks);
    for (size_t i = 0; i < timings->count; i++) {
        timings->ns[i] *= ns_per_tick;
    }
    timings->timer_cost_ns = cost_ticks * ns_per_tick;
    timings->timer_step_ns = step_ticks * ns_per_tick;
}

double nml_base_clock_ghz(void)
{
    const size_t additions = (size_t)NML_UNROLL << 14;
    double best_ghz = 0;

    /* The best of a few, since an interrupt can only make additions look slower. */
    for (int trial = 0; trial < 8; trial++) {
        const int64_t start_ns = nml_now_ns();
#if defined(__x86_64__)
        const uint64_t start_ticks = nml_fenced_ticks();
        const uint64_t cycles = (nml_add_serially(1, additions), nml_fenced_ticks() - start_ticks);
#else
        const uint64_t cycles = nml_add_serially(1, additions);
#endif
        const int64_t elapsed_ns = nml_now_ns() - start_ns;

        best_ghz = fmax(best_ghz, (double)cycles / (double)NML_MAX(elapsed_ns, 1));
    }
    return best_ghz;
}

int nml_time_lines(int cpu, struct nml_timings *timings, struct nml_error *error)
{
    const struct nml_idset cpus = nml_idset_of(cpu);

    return nml_team_run(&cpus, time_lines, timings, error);
}
