#include "view/notes/diff.h"

#include <math.h>
#include <string.h>

#include "view/captions.h"

/* A longer table shows only its largest changes. */
#define MOST_ROWS 24
#define MOST_CHANGES_SHOWN 12

#define VERDICT_COUNT (NML_DOUBTFUL + 1)

const char *nml_section_title(enum nml_section section)
{
    return (const char *[]){"", TR("Hardware"), TR("Settings"), TR("Findings")}[section];
}

void nml_describe_change(const struct nml_change *change, const char *arrow, struct nml_text *line)
{
    if (*change->before && *change->after) {
        nml_text_printf(line, "%s %s %s", change->before, arrow, change->after);
    } else {
        nml_text_printf(line, *change->after ? TR("added: %s") : TR("removed: %s"),
                        *change->after ? change->after : change->before);
    }
}

struct nml_finding_change nml_finding_change_of(const struct nml_change *change)
{
    const enum nml_severity was = nml_names_find(&nml_severity_names, change->before);
    const enum nml_severity is = nml_names_find(&nml_severity_names, change->after);
    const bool unchecked = strcmp(was ? change->after : change->before, "unchecked") == 0;
    const char *outcome = unchecked ? TR("Not checked in A") : TR("New");

    if (was && is) {
        outcome = is > was ? TR("More severe") : TR("Less severe");
    } else if (was) {
        outcome = unchecked ? TR("Not checked in B") : TR("Gone");
    }
    return (struct nml_finding_change){
        .outcome = outcome,
        .severity = is ? is : was,
        .is_in_b = is != NML_SEVERITY_UNKNOWN,
        .id = nml_phrase_of("%.*s", (int)strcspn(change->key, ":"), change->key),
    };
}

static struct nml_phrase verdict_phrase(const struct nml_ratio *ratio)
{
    switch (ratio->verdict) {
    case NML_GOT_BETTER:
        return nml_phrase_of(TR("%.2f times better"), ratio->factor);
    case NML_GOT_WORSE:
        return nml_phrase_of(TR("%.2f times worse"), ratio->factor);
    case NML_WITHIN_NOISE:
        return nml_phrase_of(TR("within noise"));
    default:
        return nml_phrase_of(TR("no verdict"));
    }
}

static struct nml_phrase marked_value(const struct nml_point *point)
{
    return nml_phrase_of("%s%s", nml_value_phrase(point->value).text, nml_point_mark(point));
}

static void write_row(const char *label, const struct nml_ratio *ratio, nml_ratio_row_writer *write,
                      void *table)
{
    const struct nml_phrase none = {"-"};
    const struct nml_ratio_row row = {
        .cells =
            {
                nml_phrase_of("%s", label),
                marked_value(&ratio->before),
                marked_value(&ratio->after),
                isnan(ratio->ratio) ? none : nml_phrase_of("%.2f", ratio->ratio),
                isnan(ratio->noise) ? none : nml_phrase_of("%.0f %%", 100 * ratio->noise),
                verdict_phrase(ratio),
            },
        .verdict = ratio->verdict,
    };

    write(table, &row);
}

static double size_of_change(const struct nml_ratio *ratio)
{
    return ratio->verdict == NML_WITHIN_NOISE ? 0 : fmax(ratio->factor, 1);
}

/* The smallest change that gets a row in a long table. */
static double threshold_of(const struct nml_pairing *pairing)
{
    double largest[MOST_CHANGES_SHOWN] = {0};

    NML_FOR_EACH (ratio, pairing->points) {
        double moving = size_of_change(ratio);

        for (size_t i = 0; i < MOST_CHANGES_SHOWN; i++) {
            const double smaller = fmin(largest[i], moving);

            largest[i] = fmax(largest[i], moving);
            moving = smaller;
        }
    }
    return fmax(largest[MOST_CHANGES_SHOWN - 1], 1);
}

static bool shows_all(const struct nml_pairing *pairing, bool verbose)
{
    return verbose || pairing->points.count <= MOST_ROWS;
}

void nml_list_ratios(const struct nml_pairing *pairing, bool verbose, nml_ratio_row_writer *write,
                     void *table)
{
    /* The spaces stand over the figures' marks. */
    const struct nml_ratio_row headings = {
        .cells = {{""}, {"A "}, {"B "}, {"B/A"}, nml_phrase_of("%s", TR("Noise"))}};
    const bool show_all = shows_all(pairing, verbose);
    const double threshold = show_all ? 0 : threshold_of(pairing);
    size_t rows = 0;

    if (pairing->local.verdict) {
        write(table, &headings);
        write_row(pairing->kind == NML_LATENCY_MATRIX ? TR("local, mean") : TR("local, total"),
                  &pairing->local, write, table);
    }
    NML_FOR_EACH (ratio, pairing->points) {
        if (size_of_change(ratio) < threshold || (!show_all && rows == MOST_ROWS)) {
            continue;
        }
        if (rows++ == 0 && !pairing->local.verdict) {
            write(table, &headings);
        }
        write_row(nml_point_label(pairing->kind, &ratio->after).text, ratio, write, table);
    }
}

struct nml_notes nml_pairing_cautions(const struct nml_pairing *pairing)
{
    struct nml_notes notes = {0};

    if (!pairing->comparable && pairing->caveats.count > 0) {
        nml_notes_add(
            &notes, "", "%s",
            TR("Warning: A and B were measured in different ways, so they are not comparable."));
    }
    NML_FOR_EACH (caveat, pairing->caveats) {
        nml_notes_add(&notes, "", "%s", *caveat);
    }
    return notes;
}

static void count_verdicts(const struct nml_pairing *pairing, size_t *counts)
{
    NML_FOR_EACH (ratio, pairing->points) {
        counts[ratio->verdict]++;
    }
}

struct nml_notes nml_pairing_remarks(const struct nml_pairing *pairing, bool verbose)
{
    struct nml_notes notes = {0};
    size_t counts[VERDICT_COUNT] = {0};

    if (!shows_all(pairing, verbose)) {
        count_verdicts(pairing, counts);
        nml_notes_add(&notes, "",
                      TR("Only the largest changes are listed; --verbose lists all. "
                         "Figures compared: %zu (%zu better, %zu worse, %zu within noise)."),
                      pairing->points.count, counts[NML_GOT_BETTER], counts[NML_GOT_WORSE],
                      counts[NML_WITHIN_NOISE]);
    }
    if (pairing->only_before > 0 || pairing->only_after > 0) {
        nml_notes_add(&notes, "", TR("Figures that are only in A: %d; only in B: %d."),
                      pairing->only_before, pairing->only_after);
    }
    return notes;
}

struct nml_notes nml_diff_summary(const struct nml_diff *diff)
{
    struct nml_notes notes = {0};
    size_t counts[VERDICT_COUNT] = {0};
    size_t figures = 0;

    NML_FOR_EACH (pairing, diff->measurements) {
        counts[pairing->local.verdict]++;
        count_verdicts(pairing, counts);
        figures += pairing->points.count;
    }
    if (diff->changes.count == 0) {
        nml_notes_add(&notes, "", "%s",
                      TR("Hardware, settings and findings are the same, as far as both A and B "
                         "describe them."));
    }
    if (figures == 0) {
        nml_notes_add(&notes, "", "%s", TR("A and B have no measurements in common."));
    } else {
        nml_notes_add(
            &notes, "",
            TR("Figures: %zu better, %zu worse, %zu within noise, %zu without a verdict."),
            counts[NML_GOT_BETTER], counts[NML_GOT_WORSE], counts[NML_WITHIN_NOISE],
            counts[NML_DOUBTFUL]);
    }
    return notes;
}
