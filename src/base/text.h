/* Growing text. A failed allocation sticks, so callers check once, at the end. */
#pragma once

#include <stdarg.h>

#include "base/common.h"

/* Starts as {0}. */
struct nml_text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

void nml_text_add(struct nml_text *text, const char *bytes, size_t length);
void nml_text_puts(struct nml_text *text, const char *string);
void nml_text_repeat(struct nml_text *text, const char *string, size_t times);
void nml_text_printf(struct nml_text *text, const char *format, ...) NML_PRINTF(2);
void nml_text_vprintf(struct nml_text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Drops the spaces at the end and adds a newline. */
void nml_text_end_line(struct nml_text *text);

/* Ends the line at *cursor, which may be NULL, and steps past it. NULL when none is left. */
char *nml_take_line(char **cursor);

/* Never NULL. */
const char *nml_text_string(const struct nml_text *text);

/* Frees the content and leaves the text empty. Returns -ENOMEM if any addition had failed. */
int nml_text_release(struct nml_text *text);
