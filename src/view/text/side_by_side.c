#include "view/text/side_by_side.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "fleet/method.h"
#include "fleet/profile.h"
#include "view/text/blocks.h"

#define GAP 2
/* More are better compared by fleet. */
#define MOST_COLUMNS 16
#define MOST_FINDINGS 3

static const enum nml_fact_id facts[] = {
    NML_FACT_MODEL,  NML_FACT_SOCKETS,  NML_FACT_CPUS,       NML_FACT_NODES,
    NML_FACT_MEMORY, NML_FACT_CHANNELS, NML_FACT_DIMM_SPEED,
};

/* Figures that a fleet has no gauge for: the least and the greatest of all runs. */
static const struct {
    const char *label;
    enum nml_measurement_kind kind;
    enum nml_traffic traffic;
} spans[] = {
    {TR_LATER("Latency by CPU"), NML_LATENCY_BY_CPU, NML_TRAFFIC_UNKNOWN},
    {TR_LATER("Latency at the largest size"), NML_LATENCY_SWEEP, NML_TRAFFIC_UNKNOWN},
    {TR_LATER("Triad bandwidth"), NML_BANDWIDTH_MIX, NML_TRAFFIC_TRIAD},
    {TR_LATER("Core-to-core latency"), NML_C2C, NML_TRAFFIC_UNKNOWN},
};

enum row {
    NUMBER_ROW,
    NAME_ROW,
    FIRST_FACT_ROW,
    FIRST_GAUGE_ROW = FIRST_FACT_ROW + NML_COUNT(facts),
    FIRST_SPAN_ROW = FIRST_GAUGE_ROW + NML_GAUGE_COUNT,
    VERDICT_ROW = FIRST_SPAN_ROW + NML_COUNT(spans),
    FIRST_FINDING_ROW,
    ROW_COUNT = FIRST_FINDING_ROW + MOST_FINDINGS,
};

struct column {
    /* Empty where nothing is known. */
    struct nml_phrase cells[ROW_COUNT];
    uint64_t methods[ROW_COUNT];
    size_t width;
};

struct grid {
    struct column columns[MOST_COLUMNS];
    size_t count;
    /* Empty for a row that is left out. */
    struct nml_phrase labels[ROW_COUNT];
    size_t label_width;
    bool methods_differ;
};

void nml_view_excerpt_title(const struct nml_page *page, const struct nml_excerpts *machines,
                            size_t index)
{
    const struct nml_excerpt *machine = &machines->items[index];
    struct nml_phrase title = nml_phrase_of(TR("Machine %zu of %zu"), index + 1, machines->count);
    const struct nml_phrase name = nml_excerpt_name(machine);

    if (name.text[0]) {
        nml_phrase_append(&title, TR(": "), name.text);
    }
    nml_text_puts(page->out, index > 0 ? "\n\n== " : "== ");
    nml_put(page, NML_BOLD, title.text);
    nml_text_printf(page->out, strpbrk(machine->lines, "-,") ? TR(" (lines %s)") : TR(" (line %s)"),
                    machine->lines);
    nml_text_puts(page->out, "\n\n");
}

/* "Xeon Gold 6342" for "Intel(R) Xeon(R) Gold 6342 CPU @ 2.80GHz" */
static struct nml_phrase shorten_model(const char *model)
{
    struct nml_phrase brief = {{0}};

    for (size_t length; *model && *model != '@'; model += length + (model[length] == ' ')) {
        const struct nml_phrase word = nml_phrase_of("%.*s", (int)strcspn(model, " ("), model);

        length = strcspn(model, " ");
        if (word.text[0] && !nml_string_has_word("Intel AMD CPU Processor", " ", word.text) &&
            !strcasestr(word.text, "-core")) {
            nml_phrase_append(&brief, " ", word.text);
        }
    }
    return brief;
}

static void read_span(const struct nml_snapshot *snapshot, size_t index, struct column *column)
{
    double least = INFINITY;
    double most = 0;

    NML_FOR_EACH (measurement, snapshot->measurements) {
        const size_t count = measurement->kind == spans[index].kind ? measurement->points.count : 0;

        for (size_t i = count && measurement->kind == NML_LATENCY_SWEEP ? count - 1 : 0; i < count;
             i++) {
            const struct nml_point *point = &measurement->points.items[i];

            if (point->traffic == spans[index].traffic && nml_point_is_reliable(point)) {
                least = fmin(least, point->value);
                most = fmax(most, point->value);
                column->methods[FIRST_SPAN_ROW + index] = nml_method_of(measurement);
            }
        }
    }
    if (most > 0) {
        column->cells[FIRST_SPAN_ROW + index] = nml_phrase_of(
            "%s %s", nml_range_phrase(least, most).text, nml_kind_of(spans[index].kind)->unit);
    }
}

static void read_verdict(const struct nml_snapshot *snapshot, struct column *column)
{
    struct nml_phrase *verdict = &column->cells[VERDICT_ROW];
    int problems = 0;
    int advice = 0;
    size_t listed = 0;

    NML_FOR_EACH (finding, snapshot->findings) {
        const bool repeated =
            finding > snapshot->findings.items && strcmp(finding[-1].id, finding->id) == 0;

        problems += finding->severity == NML_PROBLEM;
        advice += finding->severity == NML_ADVICE;
        if (finding->severity >= NML_ADVICE && !repeated && listed++ < MOST_FINDINGS) {
            column->cells[FIRST_FINDING_ROW + listed - 1] = nml_phrase_of("%s", finding->id);
        }
    }
    if (listed > MOST_FINDINGS) {
        column->cells[ROW_COUNT - 1] =
            nml_phrase_of(TR("and %zu more"), listed - MOST_FINDINGS + 1);
    }
    if (problems > 0) {
        *verdict = nml_phrase_of(TRN("%d problem", "%d problems", problems), problems);
    } else if (snapshot->verdict == NML_INCONCLUSIVE) {
        *verdict = nml_phrase_of("%s", nml_verdict_word(snapshot->verdict));
    } else if (advice > 0) {
        *verdict = nml_phrase_of(TRN("%d piece of advice", "%d pieces of advice", advice), advice);
    } else if (snapshot->verdict == NML_CLEAR) {
        *verdict = nml_phrase_of(TR("No problems"));
    }
}

static int read_column(const struct nml_excerpt *machine, size_t number, struct column *column)
{
    struct nml_fact known[NML_FACT_COUNT] = {0};
    struct nml_gauge_reading gauges[NML_GAUGE_COUNT];
    const int rc = nml_facts_read(machine->snapshot, known);

    column->cells[NUMBER_ROW] = nml_phrase_of("%zu", number);
    column->cells[NAME_ROW] = nml_excerpt_name(machine);
    for (size_t i = 0; i < NML_COUNT(facts); i++) {
        const char *text = known[facts[i]].text ? known[facts[i]].text : "";

        column->cells[FIRST_FACT_ROW + i] =
            facts[i] == NML_FACT_MODEL ? shorten_model(text) : nml_phrase_of("%s", text);
    }
    nml_facts_release(known);
    nml_gauges_read(machine->snapshot, gauges);
    for (enum nml_gauge gauge = 0; gauge < NML_GAUGE_COUNT; gauge++) {
        if (!isnan(gauges[gauge].value)) {
            column->methods[FIRST_GAUGE_ROW + gauge] = gauges[gauge].test;
            column->cells[FIRST_GAUGE_ROW + gauge] =
                nml_phrase_of("%s %s", nml_figure_phrase(gauges[gauge].value).text,
                              nml_gauge_is_latency(gauge) ? "ns" : "GB/s");
        }
    }
    for (size_t i = 0; i < NML_COUNT(spans); i++) {
        read_span(machine->snapshot, i, column);
    }
    read_verdict(machine->snapshot, column);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        column->width = NML_MAX(column->width, nml_string_width(column->cells[row].text));
    }
    return rc;
}

static const char *label_of(size_t row)
{
    if (row < FIRST_FACT_ROW) {
        return row == NUMBER_ROW ? TR("Machine number") : TR("Name");
    }
    if (row < FIRST_GAUGE_ROW) {
        return TR(nml_fact_kinds[facts[row - FIRST_FACT_ROW]].label);
    }
    if (row < FIRST_SPAN_ROW) {
        return nml_gauge_label((enum nml_gauge)(row - FIRST_GAUGE_ROW));
    }
    if (row < VERDICT_ROW) {
        return TR(spans[row - FIRST_SPAN_ROW].label);
    }
    return row == VERDICT_ROW ? TR("Verdict") : " ";
}

static void label_row(struct grid *grid, size_t row)
{
    const struct column *first = NULL;
    bool differ = false;

    for (const struct column *column = grid->columns; column < grid->columns + grid->count;
         column++) {
        if (column->cells[row].text[0]) {
            first = first ? first : column;
            differ |= column->methods[row] != first->methods[row];
        }
    }
    if (first) {
        grid->labels[row] = nml_phrase_of("%s%s", label_of(row), differ ? " *" : "");
        grid->label_width = NML_MAX(grid->label_width, nml_string_width(grid->labels[row].text));
        grid->methods_differ |= differ;
    }
}

static void put_columns(const struct nml_page *page, const struct grid *grid, size_t from,
                        size_t to)
{
    struct nml_table table = {0};

    for (size_t row = 0; row < ROW_COUNT; row++) {
        bool shown = row < FIRST_FINDING_ROW && grid->labels[row].text[0];

        for (size_t i = from; i < to; i++) {
            shown |= grid->columns[i].cells[row].text[0] != '\0';
        }
        for (size_t i = from; shown && i < to; i++) {
            const char *text = grid->columns[i].cells[row].text;

            if (i == from) {
                nml_table_add(&table, NML_LEFT, NML_PLAIN, grid->labels[row].text);
            }
            nml_table_add(&table, NML_LEFT, row == NUMBER_ROW ? NML_BOLD : NML_PLAIN,
                          *text || row >= FIRST_FINDING_ROW ? text : "-");
        }
        if (shown) {
            nml_table_end_row(&table);
        }
    }
    nml_put_table(page, &table, GAP);
}

void nml_view_side_by_side(const struct nml_page *page, const struct nml_excerpts *machines)
{
    struct grid *grid = calloc(1, sizeof(*grid));

    for (size_t i = 0; grid && i < NML_MIN(machines->count, MOST_COLUMNS); i++) {
        page->out->failed |= read_column(&machines->items[i], ++grid->count, &grid->columns[i]) < 0;
    }
    if (!grid) {
        page->out->failed = true;
        return;
    }
    for (size_t row = 0; row < ROW_COUNT; row++) {
        label_row(grid, row);
    }
    nml_text_puts(page->out, "\n\n== ");
    nml_put(page, NML_BOLD, TR("Side by side"));
    nml_text_puts(page->out, "\n");
    for (size_t from = 0, to; from < grid->count; from = to) {
        size_t width = GAP + grid->label_width + GAP + grid->columns[from].width;

        for (to = from + 1;
             to < grid->count && width + GAP + grid->columns[to].width <= page->style.width; to++) {
            width += GAP + grid->columns[to].width;
        }
        nml_text_puts(page->out, "\n");
        put_columns(page, grid, from, to);
    }
    nml_text_puts(page->out, "\n");
    if (grid->methods_differ) {
        nml_put_paragraph(page, NML_PLAIN, 0,
                          TR("* These figures come from different tests or settings, so compare "
                             "them with care."));
    }
    nml_put_paragraph(
        page, NML_FAINT, 0,
        machines->count > MOST_COLUMNS
            ? nml_phrase_of(
                  TR("These are the first %d machines; numalens fleet compares them all."),
                  MOST_COLUMNS)
                  .text
            : TR("Add --machine N to use only one of them."));
    free(grid);
}
