#include "view/html/html.h"

#include "fleet/facts.h"
#include "view/kinds.h"

/* A map with more rows than this takes the page's whole width. */
#define MOST_NARROW_ROWS 16

static bool is_wide(const struct nml_measurement *measurement)
{
    nml_drawing *const draw = nml_kind_view_of(measurement->kind)->page_picture;
    const size_t cells = measurement->points.count * (draw == nml_draw_c2c ? 2 : 1);

    return (draw == nml_draw_matrix || draw == nml_draw_c2c) &&
           cells > (size_t)MOST_NARROW_ROWS * MOST_NARROW_ROWS;
}

/* Releases the notes. */
static void put_notes(struct nml_text *out, struct nml_notes notes)
{
    NML_FOR_EACH (note, notes.list) {
        nml_html(out, "<p>");
        if (note->label.text[0]) {
            nml_html(out, "<span class=\"faint\">%s</span> ", note->label.text);
        }
        nml_html(out, note->is_command ? "<code class=\"command\">%s</code></p>\n" : "%s</p>\n",
                 nml_text_string(&note->text));
    }
    out->failed |= nml_notes_release(&notes) < 0;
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
    put_notes(out, nml_explanation_of(machine, measurement));
    nml_describe_conditions(measurement, &conditions);
    nml_html(out, "<small>%s</small>\n", nml_text_string(&conditions));
    for (const char *const *caution = cautions.items; *caution; caution++) {
        nml_html(out, "<p class=\"caution\">%s</p>\n", *caution);
    }
    put_notes(out, nml_conclusion_of(machine, measurement));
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

static void put_findings(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    const char *mood = snapshot->verdict == NML_CLEAR ? "good" : "note";
    /* The worst comes first. */
    const bool has_problem =
        snapshot->findings.count > 0 && snapshot->findings.items[0].severity == NML_PROBLEM;

    nml_html(out, "<p class=\"tally %s\">%s <small>%s</small></p>\n",
             has_problem ? "problem" : mood, nml_verdict_phrase(snapshot).text,
             nml_phrase_of(TR("Checks passed: %zu; skipped: %zu."), snapshot->passed_checks.count,
                           snapshot->skipped_checks.count)
                 .text);
    put_unread(out, &snapshot->settings);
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
            nml_html(out, "%s</dd>\n", check->needs_root ? TR(" (try as root)") : "");
        }
        nml_html(out, "</dl>\n</details>\n");
    }
}

void nml_html_report(struct nml_text *out, const struct nml_snapshot *snapshot)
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
    put_settings(&body, snapshot);
    nml_html(&body, "<footer>%s</footer>\n",
             TR("Made by numalens. Point at a cell, a dot or a part to see its values."));
    nml_html_page(out, title.text, &body);
}
