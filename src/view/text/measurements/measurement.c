#include "view/text/measurements/pictures.h"

static const struct {
    nml_picture *draw;
    /* May be NULL. */
    nml_conclusion *conclude;
} pictures[] = {
    [NML_LATENCY_MATRIX] = {nml_view_matrix, NULL},
    [NML_LATENCY_SWEEP] = {nml_view_sweep, NULL},
    [NML_LATENCY_BY_CPU] = {nml_view_by_cpu, NULL},
    [NML_LATENCY_DISTRIBUTION] = {nml_view_distribution, NULL},
    [NML_LOADED_LATENCY] = {nml_view_loaded, NULL},
    [NML_BANDWIDTH_MATRIX] = {nml_view_matrix, NULL},
    [NML_BANDWIDTH_MIX] = {nml_view_mix, NULL},
    [NML_BANDWIDTH_SCALING] = {nml_view_scaling, NULL},
    [NML_BANDWIDTH_SWEEP] = {nml_view_sweep, NULL},
    [NML_C2C] = {nml_view_c2c, NULL},
    [NML_CACHE_TRANSFER] = {nml_view_transfers, NULL},
    [NML_RDMA] = {nml_view_rdma, NULL},
    [NML_QUEUE] = {nml_view_queue, nml_conclude_queue},
    [NML_TRIAL] = {nml_view_trial, nml_conclude_trial},
    [NML_FILLS] = {nml_view_fills, nml_conclude_fills},
};

void nml_view_measurement(const struct nml_page *page, const struct nml_machine *machine,
                          const struct nml_measurement *measurement)
{
    const struct nml_cautions cautions = nml_cautions_of(measurement);
    struct nml_text conditions = {0};

    nml_text_puts(page->out, "\n");
    nml_put(page, NML_BOLD, nml_title_of(measurement->kind, measurement->unit).text);
    nml_text_printf(page->out, "%s\n", nml_axes_of(measurement));
    if (measurement->points.count > 0) {
        pictures[measurement->kind].draw(page, machine, measurement);
    }
    nml_describe_conditions(measurement, &conditions);
    if (conditions.length > 0) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(page, NML_FAINT, 2, nml_text_string(&conditions));
    }
    page->out->failed |= nml_text_release(&conditions) < 0;
    for (const char *const *caution = cautions.items; *caution; caution++) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(page, NML_YELLOW, 4, *caution);
    }
    if (pictures[measurement->kind].conclude &&
        (measurement->points.count > 0 || measurement->kind == NML_FILLS)) {
        pictures[measurement->kind].conclude(page, measurement);
    }
}
