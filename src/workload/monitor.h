/* Keeps a snapshot of this host current, at a bounded cost in CPU time. */
#pragma once

#include "model/snapshot.h"

struct nml_monitor;

/*
 * Takes the readings that the first update is compared with, which takes a moment. The snapshot and
 * the target, whose kind may be NML_SELECT_NOTHING, must outlive the monitor.
 */
int nml_monitor_new(struct nml_snapshot *snapshot, const struct nml_selector *target,
                    struct nml_monitor **monitor, struct nml_error *error);
void nml_monitor_free(struct nml_monitor *monitor);

/*
 * Replaces the load, the nodes' usage, and the services: the target, or the busiest ones. The
 * service led by open_pid stays among them, and its pages are read however large it is.
 */
int nml_monitor_update(struct nml_monitor *monitor, int open_pid);
