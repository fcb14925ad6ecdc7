#include <immintrin.h>

typedef __m128d vector;

static inline void store_line(double *to, const vector *line)
{
    _mm_stream_pd(to, line[0]);
    _mm_stream_pd(to + 2, line[1]);
    _mm_stream_pd(to + 4, line[2]);
    _mm_stream_pd(to + 6, line[3]);
}

static inline void finish_stores(void)
{
    _mm_sfence();
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_sse2_kernels = NML_KERNEL_SET("sse2");
