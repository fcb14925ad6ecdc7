/* A row for each change, and then for each pair of figures. */
#include "view/captions.h"
#include "view/export/csv.h"
#include "view/view.h"

/* Scripts rely on the order: new columns go at the end. */
enum column {
    SECTION,
    KEY,
    LABEL,
    BEFORE,
    AFTER,
    UNIT,
    RATIO,
    NOISE,
    VERDICT,
    COLUMN_COUNT
};

static const struct nml_csv_cell header[] = {
    [SECTION].text = "section", [KEY].text = "key",     [LABEL].text = "label",
    [BEFORE].text = "before",   [AFTER].text = "after", [UNIT].text = "unit",
    [RATIO].text = "ratio",     [NOISE].text = "noise", [VERDICT].text = "verdict",
};
_Static_assert(NML_COUNT(header) == COLUMN_COUNT, "every column needs a name");

static void put_change(struct nml_text *out, const struct nml_change *change)
{
    const struct nml_csv_cell row[COLUMN_COUNT] = {
        [SECTION].text = nml_names_get(&nml_section_names, change->section),
        [KEY].text = change->key,
        [LABEL].text = change->label,
        [BEFORE].text = change->before,
        [AFTER].text = change->after,
    };

    nml_csv_put_row(out, row, COLUMN_COUNT);
}

static void put_ratio(struct nml_text *out, const struct nml_pairing *pairing,
                      const struct nml_ratio *ratio)
{
    const struct nml_phrase label = nml_point_label(pairing->kind, &ratio->after);
    const struct nml_csv_cell row[COLUMN_COUNT] = {
        [SECTION].text = "figures",
        [KEY].text = nml_kind_of(pairing->kind)->name,
        [LABEL].text = label.text,
        [BEFORE].figure = &ratio->before.value,
        [AFTER].figure = &ratio->after.value,
        [UNIT].text = pairing->unit,
        [RATIO].figure = &ratio->ratio,
        [NOISE].figure = &ratio->noise,
        [VERDICT].text = nml_names_get(&nml_diff_verdict_names, ratio->verdict),
    };

    nml_csv_put_row(out, row, COLUMN_COUNT);
}

void nml_view_diff_csv(struct nml_text *out, const struct nml_diff *diff)
{
    nml_csv_put_row(out, header, COLUMN_COUNT);
    NML_FOR_EACH (change, diff->changes) {
        put_change(out, change);
    }
    NML_FOR_EACH (pairing, diff->measurements) {
        NML_FOR_EACH (ratio, pairing->points) {
            put_ratio(out, pairing, ratio);
        }
    }
}
