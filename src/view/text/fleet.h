/* The words about a fleet that the terminal and the page share. */
#pragma once

#include "view/view.h"

/* "16 hosts, 2 hardware groups, 1 outlier. 2 problems.", and what keeps it from being clear. */
struct nml_phrase nml_fleet_tally(const struct nml_fleet *fleet);

/* "median 245 GB/s on 16 hosts (most 243-247); outliers are below 210" */
struct nml_phrase nml_norm_phrase(const struct nml_norm *norm);

/* Appends "Kernel: 5.10 (usually 4.19)". */
void nml_describe_oddity(const struct nml_oddity *oddity, struct nml_text *line);

/* The finding's summary. If it differs between hosts, the host that it describes is named. */
struct nml_phrase nml_common_summary(const struct nml_common_finding *common);
