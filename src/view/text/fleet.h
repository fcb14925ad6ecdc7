/* The words about a fleet that the terminal and the page share. */
#pragma once

#include "view/view.h"

/* "16 hosts in 2 groups: 1 outlier, 2 problems." */
struct nml_phrase nml_fleet_tally(const struct nml_fleet *fleet);

/* "245 GB/s (243-247) on 16 hosts; an outlier is below 210" */
struct nml_phrase nml_norm_phrase(const struct nml_norm *norm);

/* "Kernel 5.10 (the others: 4.19)" */
struct nml_phrase nml_oddity_phrase(const struct nml_oddity *oddity);

/* The finding's summary, and whose it is if the hosts' differ. */
struct nml_phrase nml_common_summary(const struct nml_common_finding *common);
