#include "analyze/distances.h"

#include <math.h>

bool nml_next_distance_class(const struct nml_machine *machine,
                             const struct nml_measurement *latency,
                             struct nml_distance_class *class)
{
    const int64_t after = class->distance;

    class->distance = INT64_MAX;
    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_point *local = nml_measurement_cell(latency, node->id, node->id);

        for (size_t i = 0; nml_point_is_reliable(local) && i < node->distances.count; i++) {
            const struct nml_distance *distance = &node->distances.items[i];
            const struct nml_point *remote =
                distance->value > after && distance->value <= class->distance
                    ? nml_measurement_cell(latency, node->id, distance->node)
                    : NULL;

            if (!nml_point_is_reliable(remote)) {
                continue;
            }
            if (distance->value < class->distance) {
                *class = (struct nml_distance_class){distance->value, INFINITY, 0};
            }
            class->least_ratio = fmin(class->least_ratio, remote->value / local->value);
            class->most_ratio = fmax(class->most_ratio, remote->value / local->value);
        }
    }
    return class->distance < INT64_MAX;
}
