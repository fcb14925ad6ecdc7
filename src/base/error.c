#include "base/error.h"

#include <stdarg.h>

#include "base/string.h"

void nml_error_set(struct nml_error *error, const char *format, ...)
{
    struct nml_error fresh;
    va_list arguments;

    va_start(arguments, format);
    nml_format_within(fresh.message, sizeof(fresh.message), format, arguments);
    va_end(arguments);
    nml_string_make_printable(fresh.message);
    *error = fresh;
}
