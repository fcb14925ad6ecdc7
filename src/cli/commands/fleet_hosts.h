/* Collects a fleet's snapshots from its hosts, and saves each as it arrives. */
#pragma once

#include "cli/session.h"
#include "fleet/read_files.h"

struct hosts_request {
    const char *hosts;
    /* May be NULL. */
    const char *save_path;
    bool measure;
    bool copy;
    /* 0 for the default. */
    int64_t timeout_ns;
};

/* The hosts that give no snapshot are noted in the session's fleet. */
int fleet_collect(struct session *session, const struct hosts_request *request,
                  const struct nml_strings *ignored, struct nml_profiles *profiles);
