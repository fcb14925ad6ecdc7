#include <immintrin.h>

typedef __m512d vector;

static inline void store_line(double *to, const vector *line)
{
    _mm512_stream_pd(to, line[0]);
}

static inline void finish_stores(void)
{
    _mm_sfence();
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_avx512_kernels = NML_KERNEL_SET("avx512");
