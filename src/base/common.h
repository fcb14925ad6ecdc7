/* Small definitions that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NML_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NML_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NML_MAX(a, b) ((a) > (b) ? (a) : (b))
#define NML_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* An id, count or size that nobody told us. Unknown reals are NaN and unknown strings NULL. */
#define NML_UNKNOWN (-1)

enum nml_tristate {
    NML_MAYBE,
    NML_NO,
    NML_YES,
};

static inline enum nml_tristate nml_tristate_of(bool value)
{
    return value ? NML_YES : NML_NO;
}

/*
 * Short text returned by value, so that f(x).text can be an argument of printf. What does not fit
 * ends in "...", so text that is saved, run or of the user's own length needs a struct nml_text.
 */
struct nml_phrase {
    char text[512];
};
