/* Where the pages and the devices of the watched threads are, and pages that follow a gain. */
#pragma once

#include "model/snapshot.h"
#include "place/moves.h"

/* Sets memory_node and device_node for the threads of the chosen groups. chosen may be NULL. */
int nml_locate_groups(const struct nml_root *root, struct nml_snapshot *snapshot,
                      const bool *chosen);

/*
 * If the kept placement has left the node that has nearly all the pages, and there is room, they
 * follow it; the record is saved again first. What stands in the way becomes a warning.
 */
int nml_bring_pages(const struct nml_root *root, struct nml_snapshot *snapshot,
                    struct nml_moves *moves);
