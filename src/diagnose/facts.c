#include "diagnose/facts.h"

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

void nml_add_item(struct nml_text *list, const char *separator, const char *item)
{
    nml_text_printf(list, "%s%s", list->length > 0 ? separator : "", item);
}
