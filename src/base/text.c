#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct nml_text *text, size_t more)
{
    const size_t needed = text->length + more + 1;

    if (!text->failed && (!text->data || needed > text->capacity)) {
        const size_t capacity = NML_MAX(needed, 2 * text->capacity);
        char *data = realloc(text->data, capacity);

        if (data) {
            text->data = data;
            text->capacity = capacity;
        } else {
            text->failed = true;
        }
    }
    return !text->failed;
}

void nml_text_add(struct nml_text *text, const char *bytes, size_t length)
{
    if (reserve(text, length)) {
        memcpy(text->data + text->length, bytes, length);
        text->length += length;
        text->data[text->length] = '\0';
    }
}

void nml_text_puts(struct nml_text *text, const char *string)
{
    nml_text_add(text, string, strlen(string));
}

void nml_text_repeat(struct nml_text *text, const char *string, size_t times)
{
    for (size_t i = 0; i < times; i++) {
        nml_text_puts(text, string);
    }
}

void nml_text_vprintf(struct nml_text *text, const char *format, va_list arguments)
{
    char *formatted;
    const int length = vasprintf(&formatted, format, arguments);

    if (length < 0) {
        text->failed = true;
        return;
    }
    nml_text_add(text, formatted, (size_t)length);
    free(formatted);
}

void nml_text_printf(struct nml_text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    nml_text_vprintf(text, format, arguments);
    va_end(arguments);
}

void nml_text_end_line(struct nml_text *text)
{
    while (text->length > 0 && text->data[text->length - 1] == ' ') {
        text->data[--text->length] = '\0';
    }
    nml_text_puts(text, "\n");
}

const char *nml_text_string(const struct nml_text *text)
{
    return text->data ? text->data : "";
}

int nml_text_release(struct nml_text *text)
{
    const bool failed = text->failed;

    free(text->data);
    *text = (struct nml_text){0};
    return failed ? -ENOMEM : 0;
}

char *nml_take_line(char **cursor)
{
    return *cursor && **cursor ? strsep(cursor, "\n") : NULL;
}
