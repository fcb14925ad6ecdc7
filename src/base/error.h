/*
 * Functions return 0 or a negative errno. Those that take an nml_error also say what failed, on
 * what, and what to try; -ENOMEM from an allocation needs no message. -EINVAL means that the
 * input or the request is at fault.
 */
#pragma once

#include <errno.h>

#include "base/common.h"

struct nml_error {
    char message[1024];
};

/* The message is made printable, so it may quote input. Arguments may point into the old one. */
void nml_error_set(struct nml_error *error, const char *format, ...) NML_PRINTF(2);

/* Sets the message and yields code, which must not read errno: it is evaluated last. */
#define NML_FAIL(error, code, ...) (nml_error_set((error), __VA_ARGS__), (code))

/* What to return after a failed call: -errno, and never 0. */
static inline int nml_errno(void)
{
    const int code = -errno;

    return code < 0 ? code : -EIO;
}
