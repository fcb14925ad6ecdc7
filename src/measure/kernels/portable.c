/* For other processors. Its stores are ordinary ones, which may read each line first. */
#include <string.h>

typedef double vector __attribute__((vector_size(16)));

static inline void store_line(double *to, const vector *line)
{
    memcpy(to, line, 4 * sizeof(*line));
}

static inline void finish_stores(void)
{
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_portable_kernels = NML_KERNEL_SET("portable");
