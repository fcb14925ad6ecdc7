/* Measurements as text. measurement.c adds the title and the notes. */
#pragma once

#include "view/captions.h"
#include "view/text/layout.h"

/* The measurement has at least one point. */
typedef void nml_picture(const struct nml_page *page, const struct nml_machine *machine,
                         const struct nml_measurement *measurement);

/* A bar for each point, with its label. It suits any kind that has a label for its axis. */
nml_picture nml_view_bars;

nml_picture nml_view_matrix;
nml_picture nml_view_sweep;
nml_picture nml_view_by_cpu;
nml_picture nml_view_distribution;
nml_picture nml_view_loaded;
nml_picture nml_view_scaling;
nml_picture nml_view_c2c;
nml_picture nml_view_transfers;
nml_picture nml_view_rdma;
nml_picture nml_view_queue;
nml_picture nml_view_trial;
nml_picture nml_view_fills;
