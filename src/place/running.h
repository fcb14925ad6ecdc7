/* Plans for a running process or service, and moves it. */
#pragma once

#include "place/migrate.h"
#include "place/pin.h"
#include "place/place.h"

struct nml_move_request {
    struct nml_selector target;
    struct nml_pin_request pin;
    /* Move the pages too (in a dry run, only check that they fit), and count them afterwards. */
    bool migrate;
    /* Count the pages afterwards even without migrating. */
    bool count_pages;
};

/* Starts as {0}. */
struct nml_move_result {
    struct nml_process before;
    /* In the snapshot. */
    const struct nml_process *after;
    /* After a failure it has threads only if some could not be put back. */
    struct nml_moves moves;
    struct nml_obstacles obstacles;
    /* The nodes of the new CPUs that have memory, but none that the cpuset allows. */
    struct nml_idset forbidden_nodes;
    /* The threads moved, but their pages could not; a warning says why. */
    bool migration_failed;
};

/* The members, and one record with their threads and pages. Release both in any case. */
int nml_read_target(const struct nml_root *root, const struct nml_selector *target,
                    struct nml_service *service, struct nml_process *record,
                    struct nml_error *error);

/* Makes the machine's allowed CPUs and nodes those that the cpusets of all the members have. */
int nml_allow_as_for(const struct nml_root *root, const struct nml_service *service,
                     struct nml_machine *machine, struct nml_error *error);

/* For a target that is a process id alone. */
void nml_warn_of_children(const struct nml_root *root, int parent,
                          const struct nml_place_request *request);

/*
 * Plans under the launch lock, near its memory, and moves it. Unless the request gives a size, one
 * process gets a core for each thread, and a service whole nodes. Nothing moves if pages that are
 * to move do not fit. Whatever it returns, the result must be released.
 */
int nml_place_running(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      const struct nml_move_request *move, struct nml_move_result *result,
                      struct nml_error *error);

void nml_move_result_release(struct nml_move_result *result);
