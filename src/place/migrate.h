/* Moves the pages of running processes, but never so as to fill a node. */
#pragma once

#include "discover/processes/services.h"
#include "place/moves.h"

/* What may keep pages from moving, though there is room. */
struct nml_obstacles {
    /* Several processes map some of them, and we lack the right to move such pages. */
    bool shared_pages;
    bool huge_pages;
};

/*
 * Changes nothing but the usage of the machine's nodes, which it reads again. `record` has the
 * service's pages. -ENOSPC if they do not fit on `nodes`; -EACCES if they may not go there.
 */
int nml_check_migration(const struct nml_root *root, struct nml_machine *machine,
                        const struct nml_service *service, const struct nml_process *record,
                        const struct nml_idset *nodes, struct nml_obstacles *obstacles,
                        struct nml_error *error);

/*
 * Moves the pages that are on `from` or, given NULL, on any other node. It checks again before each
 * process, and skips those that have ended. Count the pages afterwards: the kernel silently leaves
 * some.
 */
int nml_migrate(const struct nml_root *root, struct nml_machine *machine,
                const struct nml_service *service, const struct nml_idset *from,
                const struct nml_idset *nodes, struct nml_error *error);

/* The node that has nearly all of its pages, or NML_UNKNOWN. Only then can a move be reversed. */
int nml_home_node(const struct nml_process *record);
