#include <immintrin.h>

typedef __m128d vector;

static inline void store_pair(double *to, vector first, vector second)
{
    _mm_stream_pd(to, first);
    _mm_stream_pd(to + 2, second);
}

static inline void finish_stores(void)
{
    _mm_sfence();
}

#include "measure/kernels/stream_loops.h"

const struct nml_kernel_set nml_sse2_kernels = NML_KERNEL_SET("sse2");
