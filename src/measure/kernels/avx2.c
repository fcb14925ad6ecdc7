#include <immintrin.h>

typedef __m256d vector;

static inline void store_pair(double *to, vector first, vector second)
{
    _mm256_stream_pd(to, first);
    _mm256_stream_pd(to + 4, second);
}

static inline void finish_stores(void)
{
    _mm_sfence();
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_avx2_kernels = NML_KERNEL_SET("avx2");
