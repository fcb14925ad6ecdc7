#include "diagnose/facts.h"

#include <string.h>

void nml_range_add(struct nml_range *range, double value)
{
    range->low = range->count ? NML_MIN(range->low, value) : value;
    range->high = range->count ? NML_MAX(range->high, value) : value;
    range->count++;
}

struct nml_range nml_local_range(const struct nml_measurement *matrix,
                                 const struct nml_idset *nodes)
{
    struct nml_range range = {0};

    NML_FOR_EACH_ID (node, nodes) {
        const struct nml_point *point = matrix ? nml_measurement_cell(matrix, node, node) : NULL;

        if (nml_point_is_reliable(point)) {
            nml_range_add(&range, point->value);
        }
    }
    return range;
}

/* What TRN() needs to know of a cpulist. */
static int one_or_more(const char *list)
{
    return strpbrk(list, ",-") ? 2 : 1;
}

static struct nml_phrase memory_phrase(const struct nml_binding *binding)
{
    const char *nodes = binding->memory_nodes;

    if (binding->memory_policy == NML_POLICY_INTERLEAVE) {
        return nodes ? nml_phrase_of(TR("memory interleaved over nodes %s"), nodes)
                     : nml_phrase_of("%s", TR("memory interleaved"));
    }
    if (!nodes) {
        return nml_phrase_of("%s",
                             binding->memory_policy == NML_POLICY_LOCAL ? TR("local memory") : "");
    }
    return nml_phrase_of(TRN("memory on node %s", "memory on nodes %s", one_or_more(nodes)), nodes);
}

struct nml_phrase nml_binding_phrase(const struct nml_binding *binding)
{
    const struct nml_phrase memory = memory_phrase(binding);
    const char *nodes = binding->cpu_nodes;
    const char *cpus = binding->cpus;
    struct nml_phrase phrase = {{0}};

    if (cpus) {
        phrase = nml_phrase_of(TRN("bound to CPU %s", "bound to CPUs %s", one_or_more(cpus)), cpus);
    } else if (nodes) {
        phrase =
            nml_phrase_of(TRN("bound to node %s", "bound to nodes %s", one_or_more(nodes)), nodes);
    } else if (binding->near) {
        phrase = nml_phrase_of(TR("bound to the node of %s"), binding->near);
    } else if (binding->bound == NML_NO) {
        phrase = nml_phrase_of("%s", TR("not bound to a node"));
    } else if (binding->bound == NML_YES && !memory.text[0]) {
        phrase = nml_phrase_of("%s", TR("bound to an unknown place"));
    }
    if (memory.text[0]) {
        nml_phrase_append(&phrase, TR(", "), memory.text);
    }
    return phrase;
}

void nml_add_item(struct nml_text *list, const char *separator, const char *item)
{
    nml_text_printf(list, "%s%s", list->length > 0 ? separator : "", item);
}
