#include <arm_neon.h>

typedef float64x2_t vector;

static inline void store_line(double *to, const vector *line)
{
    double(*pairs)[4] = (double(*)[4])to;

    /* The non-temporal store has no intrinsic. */
    __asm__ volatile("stnp %q1, %q2, %0" : "=Q"(pairs[0]) : "w"(line[0]), "w"(line[1]));
    __asm__ volatile("stnp %q1, %q2, %0" : "=Q"(pairs[1]) : "w"(line[2]), "w"(line[3]));
}

static inline void finish_stores(void)
{
    __asm__ volatile("dmb ishst" ::: "memory");
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_neon_kernels = NML_KERNEL_SET("neon");
