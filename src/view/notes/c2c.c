/* Notes on core-to-core latency: by the reported topology, and by the figures alone. */
#include "view/notes/notes.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"
#include "view/captions.h"

static const char *const relation_names[] = {
    [NML_SMT_SIBLINGS] = TR_LATER("SMT siblings"), [NML_SAME_L3] = TR_LATER("same L3"),
    [NML_SAME_NODE] = TR_LATER("same node"),       [NML_SAME_SOCKET] = TR_LATER("same socket"),
    [NML_OTHER_SOCKET] = TR_LATER("other socket"), [NML_UNRELATED] = TR_LATER("unknown"),
};

/* values has room for all the points. */
static void add_group(struct nml_pair_groups *groups, const struct nml_measurement *c2c,
                      const struct nml_place *places, enum nml_relation relation, double *values)
{
    const char *mark = " ";
    double least = INFINITY;
    double most = 0;
    size_t count = 0;

    NML_FOR_EACH (point, c2c->points) {
        if (nml_relation_of(&places[point->cpu_a], &places[point->cpu_b]) == relation) {
            const bool moved = point->unsteady == NML_YES;

            values[count++] = point->value;
            least = fmin(least, moved ? point->low : point->value);
            most = fmax(most, moved ? point->high : point->value);
            mark = nml_point_is_reliable(point) && *mark != ' ' ? mark : nml_point_mark(point);
        }
    }
    if (count > 0) {
        groups->items[groups->count++] = (struct nml_pair_group){
            TR(relation_names[relation]),
            nml_phrase_of("%s%s", nml_figure_phrase(nml_summarize(values, count).median).text,
                          mark),
            nml_range_phrase(least, most), count};
    }
}

int nml_group_pairs(const struct nml_machine *machine, const struct nml_measurement *c2c,
                    struct nml_pair_groups *groups)
{
    struct nml_place *places = nml_places_new(machine);
    double *values = calloc(c2c->points.count, sizeof(*values));
    const int rc = places && values ? 0 : -ENOMEM;

    groups->count = 0;
    for (unsigned relation = 0; rc == 0 && relation < NML_COUNT(relation_names); relation++) {
        add_group(groups, c2c, places, relation, values);
    }
    free(places);
    free(values);
    return rc;
}

void nml_explain_clusters(struct nml_notes *notes, const struct nml_machine *machine,
                          const struct nml_measurement *c2c)
{
    struct nml_text line = {0};

    (void)machine;
    if (c2c->points.count < 2 || c2c->clusters.unknown) {
        return;
    }
    NML_FOR_EACH (cluster, c2c->clusters) {
        nml_text_puts(&line, line.length ? "  " : "");
        nml_idset_write(&cluster->cpus, &line);
    }
    nml_text_puts(&line, line.length ? "" : TR("none"));
    nml_notes_add_text(notes, TR("Measured CPU clusters:"), &line);
}
