#include <arm_neon.h>

typedef float64x2_t vector;

static inline void store_pair(double *to, vector first, vector second)
{
    double(*pair)[4] = (double(*)[4])to;

    /* The non-temporal store has no intrinsic. */
    __asm__ volatile("stnp %q1, %q2, %0" : "=Q"(*pair) : "w"(first), "w"(second));
}

static inline void finish_stores(void)
{
    __asm__ volatile("dmb ishst" ::: "memory");
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_neon_kernels = NML_KERNEL_SET("neon");
