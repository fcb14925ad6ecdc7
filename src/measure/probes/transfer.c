#include "measure/probes/probes.h"

#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/probes/chain.h"
#include "measure/probes/team.h"

/* 32 KiB of lines, which the smallest L2 keeps; none is the neighbour of another. */
#define LINES 512
#define MOST_WAIT_NS NML_SECOND

struct handover {
    const struct nml_timings *timings;
    size_t writer_thread;
    bool modified;
    int64_t give_up_ns;
    /*
     * An even number while it is the writer's turn. Sequentially consistent, so it also orders the
     * accesses to the lines.
     */
    atomic_size_t turn;
};

static bool wait_for(struct handover *handover, size_t turn)
{
    while (handover->turn != turn) {
        nml_cpu_relax();
        if (nml_now_ns() > handover->give_up_ns) {
            return false;
        }
    }
    return true;
}

/* Flushes the lines and loads them again, so that no other cache has a copy. */
static void take_lines(void *start, bool modify)
{
    void *volatile *line = start;

    for (size_t i = 0; i < LINES; i++) {
        void *next = *line;

        nml_flush_lines((char *)line, NML_LINE_BYTES);
        line = next;
    }
    line = start;
    for (size_t i = 0; i < LINES; i++, line = *line) {
        if (modify) {
            line[1] = start;
        }
    }
}

static void hand_over(void *state, size_t thread)
{
    struct handover *handover = state;
    const struct nml_timings *timings = handover->timings;
    void *start =
        nml_chain_describe(timings->buffer->data, NML_CHUNK_BYTES, NML_PATTERN_WINDOWED).position;
    const bool writes = thread == handover->writer_thread;

    for (size_t i = 0; i < timings->count && wait_for(handover, 2 * i + !writes); i++) {
        if (writes) {
            /* Other lines each time, since a line's address decides its path. */
            start = i > 0 ? nml_chase(start, LINES) : start;
            take_lines(start, handover->modified);
        } else {
            const struct nml_stopwatch watch = nml_stopwatch_start();
            bool clean;
            double ns;

            start = nml_chase(start, LINES);
            ns = (double)nml_stopwatch_read(watch, &clean) / LINES;
            timings->ns[i] = clean ? ns : -ns;
        }
        handover->turn++;
    }
}

int nml_time_transfers(int writer, int reader, bool modified, struct nml_timings *timings,
                       struct nml_error *error)
{
    struct handover handover = {timings, writer > reader, modified, nml_now_ns() + MOST_WAIT_NS, 0};
    struct nml_idset cpus = nml_idset_of(writer);

    for (size_t i = 0; i < timings->count; i++) {
        timings->ns[i] = 0;
    }
    nml_idset_add(&cpus, reader);
    return nml_team_run(&cpus, hand_over, &handover, error);
}
