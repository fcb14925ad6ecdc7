/* The loops and instructions that need no vectors. */
#pragma once

#include "base/common.h"

#define NML_LINE_BYTES 64

/* Both loops take their count in multiples of this. */
#define NML_UNROLL 64

/* Follows a chain of pointers for this many loads, and returns the last address. */
void *nml_chase(void *start, size_t loads);

/* Adds step this many times, each addition depending on the previous one, and returns the sum. */
uint64_t nml_add_serially(uint64_t step, size_t additions);

/* Whether such an addition is known to take one cycle, so that they count the core's clock. */
bool nml_addition_takes_one_cycle(void);

/* Writes back and evicts the lines from every cache of the machine, on x86-64 and aarch64. */
void nml_flush_lines(char *data, size_t size_bytes);

/* Whether this processor has that flush, and the timer below. */
bool nml_can_time_lines(void);

/* The finest counter there is, read after all earlier loads have arrived and before later ones. */
uint64_t nml_fenced_ticks(void);

/* For the body of a spin-wait. */
void nml_cpu_relax(void);
