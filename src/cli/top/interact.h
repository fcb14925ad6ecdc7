/* The live screen: it updates, draws, and acts on keys until the user quits. */
#pragma once

#include "cli/findings.h"
#include "cli/session.h"
#include "workload/monitor.h"

struct top {
    struct session *session;
    struct nml_monitor *monitor;
    const struct finding_options *findings;
    int64_t interval_ns;
};

/* Takes and judges the next frame. */
int top_update(const struct top *top, int open_pid);

int top_interact(const struct top *top);
