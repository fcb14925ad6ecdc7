#include "import/split/group.h"

#include <stdlib.h>

#include "base/hash.h"
#include "model/merge.h"

/* What a tool's output says of a machine. */
enum trait {
    PROCESSOR = 1,
    NODE_CPUS = 2,
    NODE_SIZES = 4,
    DISTANCES = 8,
    DIMMS = 16,
    COMMAND_LINE = 32,
};

_Static_assert(NML_KIND_COUNT <= 32, "a group has a bit for each kind");

static uint8_t traits_of(const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    unsigned traits = (machine->model || machine->counts.cpus >= 0 ? PROCESSOR : 0) |
                      (machine->dimms_listed == NML_ALL_SLOTS ? DIMMS : 0) |
                      (snapshot->settings.kernel_command_line ? COMMAND_LINE : 0);

    /* Only the first node counts, so that a listing in two pieces repeats nothing. */
    if (machine->nodes.count > 0 && machine->nodes.items->id == 0) {
        const struct nml_node *node = machine->nodes.items;

        traits |= (node->cpus.unknown ? 0 : NODE_CPUS) | (node->memory_bytes < 0 ? 0 : NODE_SIZES) |
                  (node->distances.unknown ? 0 : DISTANCES);
    }
    return snapshot->measurements.count > 0 ? 0 : (uint8_t)traits;
}

struct nml_output_group nml_outputs_of(const struct nml_output *output)
{
    struct nml_output_group group = {.snapshot = output->snapshot,
                                     .first = *output,
                                     .last_line = output->last_line,
                                     .stretch_line = output->first_line};

    if (group.first.host.length == 0 && output->heading.kind == NML_HOST) {
        group.first.host = output->heading.words;
    }
    group.host_key = nml_name_key(group.first.host);
    group.heading_key = output->heading.kind >= NML_STATE ? nml_name_key(output->heading.words) : 0;
    group.title_key = output->heading.kind >= NML_TITLE ? nml_name_key(output->heading.words) : 0;
    group.traits[output->tool_index] = traits_of(output->snapshot);
    NML_FOR_EACH (measurement, output->snapshot->measurements) {
        const uint32_t bit = UINT32_C(1) << measurement->kind;

        /* The others come several at a time from one run: a sweep for each stride. */
        if (bit & NML_MATRIX_KINDS || (measurement->kind == NML_LATENCY_BY_CPU &&
                                       nml_measurement_is_from(measurement, "lat_mem_rd"))) {
            group.repeated_kinds |= group.kinds & bit;
        }
        group.kinds |= bit;
        NML_FOR_EACH (point, measurement->points) {
            group.figures_hash += nml_hash((uint64_t)(point->value * 1e3));
        }
    }
    return group;
}

void nml_outputs_release(struct nml_output_group *group)
{
    nml_snapshot_free(group->snapshot);
    nml_text_release(&group->lines);
    free(group->difference);
    *group = (struct nml_output_group){0};
}

bool nml_outputs_share_traits(const struct nml_output_group *a, const struct nml_output_group *b)
{
    uint8_t shared = 0;

    for (size_t i = 0; i < NML_MOST_IMPORTERS; i++) {
        shared |= a->traits[i] & b->traits[i];
    }
    return shared != 0;
}

bool nml_outputs_are_described(const struct nml_output_group *group)
{
    return nml_outputs_share_traits(group, group);
}

int nml_outputs_merge(struct nml_output_group *into, struct nml_output_group *from,
                      struct nml_error *error)
{
    int rc;

    if (!into->snapshot) {
        *into = *from;
        *from = (struct nml_output_group){0};
        return 0;
    }
    if (!into->loose_line && from->kinds && !nml_outputs_are_described(from) && !from->host_key &&
        from->first.heading.kind != NML_NO_HEADING) {
        into->loose_line = from->first.first_line;
    }
    into->loose_line = into->loose_line ? into->loose_line : from->loose_line;
    into->repeated_kinds |= from->repeated_kinds | (into->kinds & from->kinds);
    into->kinds |= from->kinds;
    into->figures_hash += from->figures_hash;
    into->last_line = NML_MAX(into->last_line, from->last_line);
    for (size_t i = 0; i < NML_MOST_IMPORTERS; i++) {
        into->traits[i] |= from->traits[i];
    }
    if (!into->host_key) {
        into->first.host = from->first.host;
        into->host_key = from->host_key;
    }
    if (!into->heading_key && from->heading_key) {
        into->first.heading = from->first.heading;
        into->heading_key = from->heading_key;
    } else if (into->first.heading.kind == NML_STATE && from->first.heading.kind == NML_STATE &&
               into->heading_key != from->heading_key) {
        /* It has both states now, so neither names it. */
        into->first.heading.kind = NML_TOPIC;
        into->heading_key = 0;
    }
    rc = nml_snapshot_merge(into->snapshot, from->snapshot, error);
    nml_outputs_release(from);
    return rc;
}
