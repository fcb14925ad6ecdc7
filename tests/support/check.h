/* cmocka, with the assertions that it lacks. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/idset.h"
#include "base/units.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_ok(call) assert_int_equal((call), 0)
#define assert_ids(set, list) assert_string_equal(nml_idset_phrase(set).text, (list))

#define assert_near(value, expected, tolerance)                                        \
    do {                                                                               \
        if (!(fabs((double)(value) - (expected)) <= (tolerance))) {                    \
            fail_msg("%s is %g, not %g", #value, (double)(value), (double)(expected)); \
        }                                                                              \
    } while (0)

#define assert_contains(text, part)                                                 \
    do {                                                                            \
        if (!(text) || !strstr((text), (part))) {                                   \
            fail_msg("'%s' is not in:\n%s", (part), (text) ? (text) : "(nothing)"); \
        }                                                                           \
    } while (0)

/* Stops the program, which tells the static analyser what assert_non_null cannot. */
#define REQUIRE(pointer)                      \
    do {                                      \
        if (!(pointer)) {                     \
            fail_msg("%s is NULL", #pointer); \
            abort();                          \
        }                                     \
    } while (0)

static inline struct nml_idset ids(const char *list)
{
    struct nml_idset set = {0};

    assert_ok(nml_idset_parse_list(list, &set));
    return set;
}
