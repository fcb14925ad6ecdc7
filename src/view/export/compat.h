/* The layouts of MLC and lat_mem_rd. Programs parse them, so no byte may change. */
#pragma once

#include "measure/request.h"
#include "model/snapshot.h"

/* A complete measurement, and the request that it answers. */
struct nml_mlc_result {
    const struct nml_machine *machine;
    const struct nml_measurement *measurement;
    const struct nml_request *request;
    double base_ghz;
};

typedef void nml_mlc_view(struct nml_text *out, const struct nml_mlc_result *result);

/* version has three parts. arguments ends with NULL, and may have nothing else. */
void nml_view_mlc_banner(struct nml_text *out, const char *version, char *const *arguments);

nml_mlc_view nml_view_mlc_buffer;
nml_mlc_view nml_view_mlc_latency_matrix;
nml_mlc_view nml_view_mlc_bandwidth_matrix;
nml_mlc_view nml_view_mlc_idle;
nml_mlc_view nml_view_mlc_peak;
nml_mlc_view nml_view_mlc_maximum;
nml_mlc_view nml_view_mlc_loaded;
nml_mlc_view nml_view_mlc_transfers;

void nml_view_lat_mem_rd(struct nml_text *out, const struct nml_measurement *sweep);
