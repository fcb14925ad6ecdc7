#include "view/html/html.h"

#include "diagnose/commands.h"
#include "fleet/facts.h"
#include "view/kinds.h"
#include "view/notes/sharing.h"

/* A map with more rows than this takes the page's whole width. */
#define MOST_NARROW_ROWS 16

static bool is_wide(const struct nml_measurement *measurement)
{
    nml_drawing *const draw = nml_kind_view_of(measurement->kind)->page_picture;
    const size_t cells = measurement->points.count * (draw == nml_draw_c2c ? 2 : 1);

    return (draw == nml_draw_matrix || draw == nml_draw_c2c) &&
           cells > (size_t)MOST_NARROW_ROWS * MOST_NARROW_ROWS;
}

static void put_measurement(struct nml_text *out, const struct nml_machine *machine,
                            const struct nml_measurement *measurement)
{
    const struct nml_cautions cautions = nml_cautions_of(measurement);
    struct nml_text conditions = {0};

    nml_html(out, "<figure class=\"card%s\">\n<h3>%s <small>%s</small></h3>\n",
             is_wide(measurement) ? " wide" : "",
             nml_title_of(measurement->kind, measurement->unit).text,
             nml_subtitle_of(measurement).text);
    if (measurement->points.count > 0) {
        nml_kind_view_of(measurement->kind)->page_picture(out, machine, measurement);
    }
    nml_html(out, "<figcaption>\n");
    nml_html_notes(out, "", nml_explanation_of(machine, measurement));
    nml_describe_conditions(measurement, &conditions);
    nml_html(out, "<small>%s</small>\n", nml_text_string(&conditions));
    for (const char *const *caution = cautions.items; *caution; caution++) {
        nml_html(out, "<p class=\"caution\">%s</p>\n", *caution);
    }
    nml_html_notes(out, "", nml_conclusion_of(machine, measurement));
    nml_html(out, "</figcaption>\n</figure>\n");
    out->failed |= nml_text_release(&conditions) < 0;
}

static void put_measurements(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    nml_html(out, "<h2>%s</h2>\n", TR("Measurements"));
    if (snapshot->measurements.count == 0) {
        nml_html(out, "<p class=\"faint\">%s</p>\n", TR("Nothing was measured."));
    }
    nml_html(out, "<div class=\"pairs\">\n");
    for (size_t i = 0; nml_kind_view_at(i); i++) {
        NML_FOR_EACH (measurement, snapshot->measurements) {
            if (measurement->kind == nml_kind_view_at(i)->kind) {
                put_measurement(out, &snapshot->machine, measurement);
            }
        }
    }
    nml_html(out, "</div>\n");
}

static void put_unread(struct nml_text *out, const struct nml_settings *settings)
{
    struct nml_text text = {0};
    const struct nml_page page = nml_html_text_page(&text);

    nml_view_unread(&page, settings);
    if (text.length > 0) {
        nml_html(out, "<p><small>%s</small></p>\n", text.data);
    }
    out->failed |= nml_text_release(&text) < 0;
}

static void put_verdict(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    nml_html_open_verdict(out, snapshot->verdict, nml_verdict_phrase(snapshot).text);
    if (snapshot->verdict_reason) {
        nml_html(out, "<p>");
        nml_html_with_commands(out, snapshot->verdict_reason);
        nml_html(out, "</p>\n");
    }
    nml_html(out, "<p><small>%s</small></p>\n",
             nml_phrase_of(TR("Checks passed: %zu; skipped: %zu."), snapshot->passed_checks.count,
                           snapshot->skipped_checks.count)
                 .text);
    /* The reader did not see the command line. */
    NML_FOR_EACH (ignored, snapshot->ignored_findings) {
        nml_html(out, "<p><small>%s</small></p>\n",
                 nml_phrase_of(TR("Left out with --ignore: %s"), *ignored).text);
    }
    put_unread(out, &snapshot->settings);
    nml_html(out, "</div>\n");
}

static void put_findings(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    if (snapshot->findings.count > 0) {
        nml_html(out, "<h2>%s</h2>\n", TR("Findings"));
    }
    NML_FOR_EACH (finding, snapshot->findings) {
        nml_html_open_finding(out, finding, finding->summary,
                              (size_t)(finding - snapshot->findings.items));
        nml_html_close_finding(out);
    }
}

static void put_settings(struct nml_text *out, const struct nml_snapshot *snapshot)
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
            nml_html(out, "<dt>%s</dt><dd>", check->id);
            nml_html_with_commands(out, check->reason);
            nml_html(out, "%s</dd>\n",
                     check->needs_root && !nml_has_command(check->reason) ? TR(" (try as root)")
                                                                          : "");
        }
        nml_html(out, "</dl>\n</details>\n");
    }
}

static void put_origin(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    const struct nml_host *host = &snapshot->host;
    const char *name = host->name ? host->name : host->collected_as;
    const char *unsaid = TR("unknown");

    nml_html(out, "<p class=\"faint\">%s%s</p>\n<p class=\"faint\">%s%s%s · %s%s%s</p>\n",
             snapshot->machine.model ? snapshot->machine.model : TR("Unknown processor"),
             nml_heading_phrase(&snapshot->machine, " · ").text, TR("Host"), TR(": "),
             name ? name : unsaid, TR("Data taken"), TR(": "),
             host->taken_at ? nml_time_phrase(host->taken_at).text : unsaid);
}

struct nml_phrase nml_html_report(struct nml_text *out, const struct nml_result *result)
{
    const struct nml_snapshot *snapshot = result->snapshot;

    put_origin(out, snapshot);
    put_verdict(out, snapshot);
    put_findings(out, snapshot);
    nml_html_machine(out, snapshot);
    nml_html_sharing(out, snapshot);
    put_measurements(out, snapshot);
    put_settings(out, snapshot);
    nml_html(out, "<footer>%s</footer>\n",
             TR("Point at a cell, a dot or a part to see its values."));
    return snapshot->host.name ? nml_phrase_of(TR("NUMA report for %s"), snapshot->host.name)
                               : nml_phrase_of("%s", TR("NUMA report"));
}

struct nml_phrase nml_html_optimization(struct nml_text *out, const struct nml_result *result)
{
    put_origin(out, result->snapshot);
    nml_html_sharing(out, result->snapshot);
    NML_FOR_EACH (warning, result->snapshot->warnings) {
        nml_html(out, "<p class=\"caution\">%s</p>\n", *warning);
    }
    nml_html(out, "<footer>%s</footer>\n",
             TR("Point at a cell, a dot or a part to see its values."));
    return nml_sharing_title(&result->snapshot->sharing);
}
