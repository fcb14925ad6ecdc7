/* A row for each host, and then for each host or file that was left out. */
#include <string.h>

#include "view/export/csv.h"
#include "view/view.h"

/* Scripts rely on the order. The gauges are named by their keys. */
enum column {
    STATUS,
    HOST,
    HARDWARE,
    SUMMARY,
    CAUSES,
    FINDINGS,
    FIRST_GAUGE,
    VERDICT = FIRST_GAUGE + NML_GAUGE_COUNT,
    COLUMN_COUNT,
};

static const char *const names[] = {
    [STATUS] = "status", [HOST] = "host",         [HARDWARE] = "hardware", [SUMMARY] = "summary",
    [CAUSES] = "causes", [FINDINGS] = "findings", [VERDICT] = "verdict",
};
_Static_assert(NML_COUNT(names) == COLUMN_COUNT, "every column needs a name");

static void put_header(struct nml_text *out)
{
    struct nml_csv_cell row[COLUMN_COUNT] = {{0}};

    for (unsigned i = 0; i < COLUMN_COUNT; i++) {
        row[i].text = names[i] ? names[i] : nml_gauge_key(i - FIRST_GAUGE);
    }
    nml_csv_put_row(out, row, COLUMN_COUNT);
}

static const char *join(const struct nml_strings *words, struct nml_text *storage)
{
    NML_FOR_EACH (word, *words) {
        nml_text_puts(storage, word == words->items ? "" : " ");
        nml_text_puts(storage, *word);
    }
    return nml_text_string(storage);
}

/* outlier is NULL for an ordinary host. */
static void put_host(struct nml_text *out, const struct nml_host_group *group,
                     const struct nml_member *member, const struct nml_outlier *outlier)
{
    struct nml_text causes = {0};
    struct nml_text findings = {0};
    struct nml_csv_cell row[COLUMN_COUNT] = {
        [STATUS].text = outlier ? "outlier" : "ordinary",
        [HOST].text = member->name,
        [HARDWARE].text = group->hardware,
        [SUMMARY].text = outlier ? outlier->summary : NULL,
        [CAUSES].text = outlier ? join(&outlier->causes, &causes) : NULL,
        [FINDINGS].text = join(&member->findings, &findings),
        [VERDICT].text = nml_names_get(&nml_verdict_names, member->verdict),
    };

    for (size_t gauge = 0; gauge < NML_GAUGE_COUNT; gauge++) {
        row[FIRST_GAUGE + gauge].figure = &member->figures.of[gauge];
    }
    nml_csv_put_row(out, row, COLUMN_COUNT);
    out->failed |= nml_text_release(&causes) < 0;
    out->failed |= nml_text_release(&findings) < 0;
}

static void put_omission(struct nml_text *out, const struct nml_omission *omission)
{
    const struct nml_csv_cell row[COLUMN_COUNT] = {
        [STATUS].text = "left-out",
        [HOST].text = omission->name,
        [SUMMARY].text = omission->reason,
    };

    nml_csv_put_row(out, row, COLUMN_COUNT);
}

void nml_view_fleet_csv(struct nml_text *out, const struct nml_fleet *fleet)
{
    put_header(out);
    NML_FOR_EACH (group, fleet->groups) {
        /* The hosts and the outliers are both sorted by name. */
        size_t next = 0;

        NML_FOR_EACH (member, group->hosts) {
            const bool is_outlier = next < group->outliers.count &&
                                    strcmp(group->outliers.items[next].host, member->name) == 0;

            put_host(out, group, member, is_outlier ? &group->outliers.items[next++] : NULL);
        }
    }
    NML_FOR_EACH (omission, fleet->left_out) {
        put_omission(out, omission);
    }
}
