/* One row for each service. */
#pragma once

#include "view/view.h"

enum nml_top_order {
    NML_BY_CPU,
    NML_BY_MEMORY,
    NML_BY_REMOTE,
    NML_BY_FINDING,
};

struct nml_service_row {
    const struct nml_process *service;
    double remote_share;
    /* Its worst, or NULL. */
    const struct nml_finding *finding;
    double sort_key;
};

bool nml_finding_is_about(const struct nml_finding *finding, const struct nml_process *service);

/* A row for each of the snapshot's services, sorted, to be freed. NULL: no memory. */
struct nml_service_row *nml_service_rows_new(const struct nml_snapshot *snapshot,
                                             enum nml_top_order order);

/* A header and the rows. `selected` may be NULL. */
void nml_view_service_rows(const struct nml_page *page, const struct nml_machine *machine,
                           const struct nml_service_row *rows, size_t count,
                           const struct nml_service_row *selected);

/* "8s", "12m", "3h"; "?" if unknown. */
struct nml_phrase nml_age_phrase(double seconds);
