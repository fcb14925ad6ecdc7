#include <immintrin.h>

typedef __m512d vector;

static inline void store_pair(double *to, vector first, vector second)
{
    _mm512_stream_pd(to, first);
    _mm512_stream_pd(to + 8, second);
}

static inline void finish_stores(void)
{
    _mm_sfence();
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_avx512_kernels = NML_KERNEL_SET("avx512");
