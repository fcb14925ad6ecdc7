/* The pictures of each kind of measurement, which measurement.c titles and annotates. */
#pragma once

#include "view/captions.h"
#include "view/text/layout.h"

/* The measurement has at least one point. */
typedef void nml_picture(const struct nml_page *page, const struct nml_machine *machine,
                         const struct nml_measurement *measurement);

nml_picture nml_view_matrix;
nml_picture nml_view_sweep;
nml_picture nml_view_by_cpu;
nml_picture nml_view_distribution;
nml_picture nml_view_loaded;
nml_picture nml_view_mix;
nml_picture nml_view_scaling;
nml_picture nml_view_c2c;
nml_picture nml_view_transfers;
nml_picture nml_view_rdma;
nml_picture nml_view_queue;
nml_picture nml_view_trial;
nml_picture nml_view_fills;

/* What comes last, after the conditions. Only fills may have no points. */
typedef void nml_conclusion(const struct nml_page *page, const struct nml_measurement *measurement);

nml_conclusion nml_conclude_queue;
nml_conclusion nml_conclude_trial;
nml_conclusion nml_conclude_fills;
