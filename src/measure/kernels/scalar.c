#include "measure/kernels/scalar.h"

#include <stdatomic.h>

void *nml_chase(void *start, size_t loads)
{
    void *at = start;

    for (size_t done = 0; done < loads; done += NML_UNROLL) {
#pragma GCC unroll 64
        for (size_t i = 0; i < NML_UNROLL; i++) {
            at = *(void *volatile *)at;
        }
    }
    return at;
}

uint64_t nml_add_serially(uint64_t step, size_t additions)
{
    uint64_t sum = 0;

    /* A register, not a constant: Intel's recent cores add constants while renaming, in no time. */
    __asm__ volatile("" : "+r"(step));
    for (size_t done = 0; done < additions; done += NML_UNROLL) {
#pragma GCC unroll 64
        for (size_t i = 0; i < NML_UNROLL; i++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum));
        }
    }
    return sum;
}

#if defined(__x86_64__)

#include <cpuid.h>
#include <x86intrin.h>

bool nml_addition_takes_one_cycle(void)
{
    return true;
}

/* Remembered, because in a virtual machine each CPUID traps to the host. */
static bool has_clflushopt(void)
{
    static _Atomic(enum nml_tristate) answer;

    if (answer == NML_MAYBE) {
        unsigned features = 0;
        unsigned unused;

        answer = nml_tristate_of(__get_cpuid_count(7, 0, &unused, &features, &unused, &unused) &&
                                 (features & bit_CLFLUSHOPT));
    }
    return answer == NML_YES;
}

__attribute__((target("clflushopt"))) void nml_flush_lines(char *data, size_t size_bytes)
{
    /* Unlike the older instruction, clflushopt lets many flushes overlap. */
    const bool overlapped = has_clflushopt();

    for (size_t i = 0; i < size_bytes; i += NML_LINE_BYTES) {
        if (overlapped) {
            _mm_clflushopt(data + i);
        } else {
            _mm_clflush(data + i);
        }
    }
    _mm_mfence();
}

void nml_cpu_relax(void)
{
    _mm_pause();
}

bool nml_can_time_lines(void)
{
    return true;
}

uint64_t nml_fenced_ticks(void)
{
    uint64_t ticks;

    _mm_lfence();
    ticks = __rdtsc();
    _mm_lfence();
    return ticks;
}

#elif defined(__aarch64__)

bool nml_addition_takes_one_cycle(void)
{
    return true;
}

void nml_flush_lines(char *data, size_t size_bytes)
{
    for (size_t i = 0; i < size_bytes; i += NML_LINE_BYTES) {
        __asm__ volatile("dc civac, %0" : : "r"(data + i) : "memory");
    }
    __asm__ volatile("dsb ish" ::: "memory");
}

void nml_cpu_relax(void)
{
    __asm__ volatile("yield");
}

bool nml_can_time_lines(void)
{
    return true;
}

uint64_t nml_fenced_ticks(void)
{
    uint64_t ticks;

    __asm__ volatile("dsb ld; isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
    return ticks;
}

#else

bool nml_addition_takes_one_cycle(void)
{
    return false;
}

/* With no such instruction, only the buffer's size keeps the caches out. */
void nml_flush_lines(char *data, size_t size_bytes)
{
    (void)data;
    (void)size_bytes;
}

void nml_cpu_relax(void)
{
}

bool nml_can_time_lines(void)
{
    return false;
}

uint64_t nml_fenced_ticks(void)
{
    return 0;
}

#endif
