/* Made-up servers, as snapshots. */
#pragma once

#include "model/snapshot.h"

struct server_shape {
    int sockets;
    /* Totals. Nodes and L3 groups each divide the cores evenly, in order. */
    int nodes;
    int l3_groups;
    int cores;
    /* Siblings are numbered n and n + cores. */
    bool smt;
};

/* An x86 machine of no known make, with 64 GiB per node, 32 MiB per L3 and 1 MiB per L2. */
struct nml_snapshot *server_new(struct server_shape shape);

void server_set_processor(struct nml_snapshot *server, const char *vendor, int family, int model);
void server_set_gib(struct nml_snapshot *server, const double *gib_of_each_node);
void server_set_command_line(struct nml_snapshot *server, const char *line);

struct nml_measurement *server_add_measurement(struct nml_snapshot *server,
                                               enum nml_measurement_kind kind);

/* Cells must come in sorted order. The spread is 1 % either way. */
struct nml_point *server_add_cell(struct nml_measurement *matrix, int cpu_node, int memory_node,
                                  double value);
