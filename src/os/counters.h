/* perf_event_open: one event, summed over some threads and all that they start from then on. */
#pragma once

#include "os/tasks.h"

struct nml_event {
    /* PERF_TYPE_RAW or PERF_TYPE_SOFTWARE. */
    uint32_t type;
    uint64_t config;
    /* Most users may not count in the kernel, but migrations happen only there. */
    bool in_kernel_too;
};

struct nml_counter {
    NML_LIST(int) descriptors;
};

struct nml_reading {
    uint64_t count;
    /* With more events than counters, the events take turns. */
    uint64_t enabled_ns;
    uint64_t running_ns;
};

struct perf_event_attr;

/* Every event takes a descriptor for every thread. */
void nml_allow_all_descriptors(void);

/* Returns a descriptor. Either the thread or the CPU is NML_UNKNOWN, for any. */
int nml_event_open(struct perf_event_attr *attributes, int thread, int cpu);

/* Threads that have gone are skipped. With at_exec, counting begins when they exec. */
int nml_counter_open(struct nml_counter *counter, const struct nml_event *event,
                     const struct nml_ids *threads, bool at_exec);

struct nml_reading nml_counter_read(const struct nml_counter *counter);

/* The count scaled up to the whole time; NaN if the event never had a counter. */
double nml_scaled_count(struct nml_reading reading);

/* Harmless on a zeroed or closed counter. */
void nml_counter_close(struct nml_counter *counter);
