#include <immintrin.h>

typedef __m256d vector;

static inline void store_line(double *to, const vector *line)
{
    _mm256_stream_pd(to, line[0]);
    _mm256_stream_pd(to + 4, line[1]);
}

static inline void finish_stores(void)
{
    _mm_sfence();
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_avx2_kernels = NML_KERNEL_SET("avx2");
