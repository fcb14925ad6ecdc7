#include "measure/kernels/stream.h"

#include <string.h>

const double nml_write_pattern[] = {1.01, 1.13, 1.17, 1.19, 1.23, 1.29, 1.31, 1.37,
                                    1.41, 1.43, 1.47, 1.53, 1.59, 1.61, 1.67, 1.71};

const struct nml_kernel_set *nml_kernel_set(size_t index)
{
    const struct {
        const struct nml_kernel_set *set;
        bool runs_here;
    } sets[] = {
#if defined(__x86_64__)
        /* These ask the operating system too, which may not save the wide registers. */
        {&nml_avx512_kernels, __builtin_cpu_supports("avx512f")},
        {&nml_avx2_kernels, __builtin_cpu_supports("avx2")},
        {&nml_sse2_kernels, true},
#elif defined(__aarch64__)
        {&nml_neon_kernels, true},
#endif
        {&nml_portable_kernels, true},
    };

    for (size_t i = 0; i < NML_COUNT(sets); i++) {
        if (sets[i].runs_here && index-- == 0) {
            return sets[i].set;
        }
    }
    return NULL;
}

const struct nml_kernel_set *nml_kernel_set_named(const char *name)
{
    size_t index = 0;

    while (nml_kernel_set(index) && strcmp(nml_kernel_set(index)->name, name) != 0) {
        index++;
    }
    return nml_kernel_set(index);
}

#if defined(__x86_64__)

static uint64_t move_strings(const struct nml_streams *streams, size_t from, size_t bytes,
                             bool copies)
{
    uint64_t word;

    memcpy(&word, nml_write_pattern, sizeof(word));
    for (size_t length; bytes > 0; bytes -= length, from = 0) {
        char *to = streams->data + from;
        const char *source = to + streams->stream_bytes;
        size_t count;

        length = NML_MIN(bytes, streams->stream_bytes - from);
        count = copies ? length : length / sizeof(word);
        if (copies) {
            __asm__ volatile("rep movsb" : "+D"(to), "+S"(source), "+c"(count) : : "memory");
        } else {
            __asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(word) : "memory");
        }
    }
    return 0;
}

static uint64_t write_strings(const struct nml_streams *streams, size_t from, size_t bytes)
{
    return move_strings(streams, from, bytes, false);
}

static uint64_t copy_strings(const struct nml_streams *streams, size_t from, size_t bytes)
{
    return move_strings(streams, from, bytes, true);
}

const struct nml_kernel_set *nml_string_kernels(void)
{
    static const struct nml_kernel_set set = {
        "rep", {[NML_TRAFFIC_WRITE] = write_strings, [NML_TRAFFIC_COPY] = copy_strings}};

    return &set;
}

#else

const struct nml_kernel_set *nml_string_kernels(void)
{
    return NULL;
}

#endif
