/* The drawing of the machine, on which each finding is written at the part that it concerns. */
#pragma once

#include "model/host/topology.h"
#include "view/html/html.h"

struct nml_machine_drawing {
    struct nml_text *out;
    const struct nml_snapshot *snapshot;
    const struct nml_machine *machine;
    const struct nml_place *places;
    struct nml_idset drawn_nodes;
    /* By finding: whether it has been written at some part. */
    bool *flagged;
};

/* Words about a finding, as a link to its card. detail may be "". */
void nml_draw_flag(struct nml_machine_drawing *drawing, const struct nml_finding *finding,
                   const char *words, const char *detail);

/* The DIMM slots of a socket, which may be NML_UNKNOWN. */
void nml_draw_slots(struct nml_machine_drawing *drawing, int socket);
