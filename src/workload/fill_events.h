/* The events with which each processor tells where the lines of its L1 came from. */
#pragma once

#include "model/host/machine.h"
#include "model/proof.h"
#include "os/counters.h"

#define NML_MOST_FILL_EVENTS 7

struct nml_fill_event {
    /* Unknown ends the list. Events of one origin follow each other, and are added up. */
    enum nml_origin origin;
    struct nml_event event;
    /* perf's. */
    const char *name;
};

struct nml_fill_events {
    const struct nml_fill_event *items;
    /* perf has no table for this processor, so they are those of a relative. */
    bool assumed;
    /* They count retired loads, not fills. */
    bool counts_loads;
    /* A core may lack any of them, and would then count nothing without a word; sysfs lists those
     * it has. */
    bool optional;
};

/* Without items if none are known. */
struct nml_fill_events nml_fill_events_of(const struct nml_machine *machine);
