#include "view/html/html.h"

#include "fleet/facts.h"
#include "view/captions.h"

#define MOST_BARS 32
#define LEAST_CURVE_POINTS 4

/* A map with more rows than this takes the page's whole width. */
#define MOST_NARROW_ROWS 16

static nml_drawing *drawing_for(const struct nml_measurement *measurement)
{
    const size_t count = measurement->points.count;

    switch (measurement->kind) {
    case NML_LATENCY_MATRIX:
    case NML_BANDWIDTH_MATRIX:
        return nml_draw_matrix;
    case NML_C2C:
        return nml_draw_c2c;
    case NML_LATENCY_BY_CPU:
        return count > MOST_BARS ? nml_draw_curve : nml_draw_bars;
    case NML_RDMA:
        return count >= LEAST_CURVE_POINTS && measurement->points.items[0].cpu_node < 0
                   ? nml_draw_curve
                   : nml_draw_bars;
    case NML_LATENCY_SWEEP:
    case NML_BANDWIDTH_SWEEP:
    case NML_LATENCY_DISTRIBUTION:
    case NML_LOADED_LATENCY:
    case NML_BANDWIDTH_SCALING:
        return count >= LEAST_CURVE_POINTS ? nml_draw_curve : nml_draw_bars;
    default:
        return nml_draw_bars;
    }
}

static void put_measurement(struct nml_text *out, const struct nml_machine *machine,
                            const struct nml_measurement *measurement)
{
    const struct nml_cautions cautions = nml_cautions_of(measurement);
    const size_t cells = measurement->points.count * (measurement->kind == NML_C2C ? 2 : 1);
    nml_drawing *const draw = drawing_for(measurement);
    const bool wide = (draw == nml_draw_matrix || draw == nml_draw_c2c) &&
                      cells > (size_t)MOST_NARROW_ROWS * MOST_NARROW_ROWS;
    struct nml_text conditions = {0};

    nml_html(out, "<figure class=\"card%s\">\n<h3>%s <small>%s</small></h3>\n", wide ? " wide" : "",
             nml_title_of(measurement->kind, measurement->unit).text, nml_axes_of(measurement));
    draw(out, machine, measurement);
    nml_describe_conditions(measurement, &conditions);
    nml_html(out, "<figcaption><small>%s</small>\n", nml_text_string(&conditions));
    for (const char *const *caution = cautions.items; *caution; caution++) {
        nml_html(out, "<p class=\"caution\">%s</p>\n", *caution);
    }
    nml_html(out, "</figcaption>\n</figure>\n");
    out->failed |= nml_text_release(&conditions) < 0;
}

static void put_measurements(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    /* Like beside like. */
    static const enum nml_measurement_kind order[] = {NML_LATENCY_MATRIX,
                                                      NML_BANDWIDTH_MATRIX,
                                                      NML_LATENCY_SWEEP,
                                                      NML_BANDWIDTH_SWEEP,
                                                      NML_LOADED_LATENCY,
                                                      NML_LATENCY_DISTRIBUTION,
                                                      NML_BANDWIDTH_MIX,
                                                      NML_BANDWIDTH_SCALING,
                                                      NML_LATENCY_BY_CPU,
                                                      NML_QUEUE,
                                                      NML_CACHE_TRANSFER,
                                                      NML_RDMA,
                                                      NML_TRIAL,
                                                      NML_FILLS,
                                                      NML_C2C};

    _Static_assert(NML_COUNT(order) == NML_FILLS, "every kind has its place");
    nml_html(out, "<h2>%s</h2>\n", TR("Measurements"));
    if (snapshot->measurements.count == 0) {
        nml_html(out, "<p class=\"faint\">%s</p>\n", TR("Nothing was measured."));
    }
    nml_html(out, "<div class=\"pairs\">\n");
    for (size_t i = 0; i < NML_COUNT(order); i++) {
        NML_FOR_EACH (measurement, snapshot->measurements) {
            if (measurement->kind == order[i] && measurement->points.count > 0) {
                put_measurement(out, &snapshot->machine, measurement);
            }
        }
    }
    nml_html(out, "</div>\n");
}

static void put_findings(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    const bool judged = snapshot->findings.count + snapshot->passed_checks.count > 0;
    const char *mood = judged ? "good" : "note";
    int counts[NML_PROBLEM + 1] = {0};

    NML_FOR_EACH (finding, snapshot->findings) {
        counts[finding->severity]++;
    }
    nml_html(out, "<p class=\"tally %s\">%s <small>%s</small></p>\n",
             counts[NML_PROBLEM] ? "problem" : mood,
             judged ? nml_tally_phrase(counts).text : TR("Too little is known for a verdict."),
             nml_phrase_of(TR("Checks passed: %zu; skipped: %zu."), snapshot->passed_checks.count,
                           snapshot->skipped_checks.count)
                 .text);
    if (snapshot->findings.count > 0) {
        nml_html(out, "<h2>%s</h2>\n", TR("Findings"));
    }
    NML_FOR_EACH (finding, snapshot->findings) {
        nml_html_open_finding(out, finding, finding->summary,
                              (size_t)(finding - snapshot->findings.items));
        nml_html_close_finding(out);
    }
}

static void put_circumstances(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    struct nml_fact facts[NML_FACT_COUNT];
    struct nml_text rows = {0};

    out->failed |= nml_facts_read(snapshot, facts) < 0;
    for (size_t id = 0; id < NML_FACT_COUNT; id++) {
        if (nml_fact_kinds[id].section == NML_SETTINGS && id != NML_FACT_MOUNTS) {
            nml_html_row(&rows, TR(nml_fact_kinds[id].label), facts[id].text);
        }
    }
    nml_facts_release(facts);
    NML_FOR_EACH (warning, snapshot->warnings) {
        nml_html_row(&rows, TR("Warning"), *warning);
    }
    if (rows.length > 0) {
        nml_html(out, "<h2>%s</h2>\n<dl class=\"card\">\n", TR("Settings"));
        nml_text_printf(out, "%s</dl>\n", rows.data);
    }
    out->failed |= nml_text_release(&rows) < 0;
    if (snapshot->skipped_checks.count > 0) {
        nml_html(out, "<details class=\"card\">\n<summary>%s</summary>\n<dl>\n",
                 TR("Skipped checks"));
        NML_FOR_EACH (check, snapshot->skipped_checks) {
            nml_html_row(out, check->id, check->reason);
        }
        nml_html(out, "</dl>\n</details>\n");
    }
}

void nml_view_report(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    const struct nml_host *host = &snapshot->host;
    const char *model = snapshot->machine.model ? snapshot->machine.model : TR("Unknown processor");
    const struct nml_phrase title = host->name ? nml_phrase_of(TR("NUMA report for %s"), host->name)
                                               : nml_phrase_of("%s", TR("NUMA report"));
    struct nml_text body = {0};

    nml_html(&body, "<header>\n<h1>%s</h1>\n<p class=\"faint\">%s%s%s%s</p>\n</header>\n",
             title.text, model, nml_heading_phrase(&snapshot->machine, " · ").text,
             host->taken_at ? " · " : "", host->taken_at ? host->taken_at : "");
    put_findings(&body, snapshot);
    nml_html_machine(&body, snapshot);
    put_measurements(&body, snapshot);
    put_circumstances(&body, snapshot);
    nml_html(&body, "<footer>%s</footer>\n",
             TR("Made by numalens. Point at a cell, a dot or a part to see its values."));
    nml_html_page(out, title.text, &body);
}
