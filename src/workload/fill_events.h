/* For each processor, the events that count where its L1 cache lines came from. */
#pragma once

#include "model/host/machine.h"
#include "model/proof.h"
#include "os/counters.h"

#define NML_MOST_FILL_EVENTS 7

struct nml_fill_event {
    /* Unknown ends the list. Events of one origin follow each other, and are added up. */
    enum nml_origin origin;
    struct nml_event event;
    /* The event's name in perf. */
    const char *name;
};

struct nml_fill_events {
    const struct nml_fill_event *items;
    /* perf has no table for this processor, so the events are those of a related one. */
    bool assumed;
    /* They count retired loads, not fills. */
    bool counts_loads;
    /* A core may lack any of them, and would then silently count 0. sysfs lists those it has. */
    bool optional;
};

/* items is NULL if no events are known for this processor. */
struct nml_fill_events nml_fill_events_of(const struct nml_machine *machine);
