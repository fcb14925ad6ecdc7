#include "base/string.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Returns the length of the character at text; an invalid byte gives 1 and a negative code. */
static size_t decode(const char *text, utf8proc_int32_t *code)
{
    const utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), code);

    return length > 0 ? (size_t)length : 1;
}

static bool is_printable(utf8proc_int32_t code)
{
    /* Direction overrides would let a name rearrange the line around it. */
    const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

    return code >= 0 && !reorders && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;
}

/* Nearly all text is printable ASCII, which needs no look-up. */
static size_t plain_length(const char *text)
{
    size_t length = 0;

    while (text[length] >= ' ' && text[length] <= '~') {
        length++;
    }
    return length;
}

void nml_string_make_printable(char *text)
{
    char *out = text + plain_length(text);

    for (text = out; *text;) {
        utf8proc_int32_t code;
        const size_t length = decode(text, &code);

        if (is_printable(code)) {
            memmove(out, text, length);
            out += length;
        } else {
            *out++ = code == '\t' || code == '\n' || code == '\r' ? ' ' : '?';
        }
        text += length;
    }
    *out = '\0';
}

int nml_string_set(char **slot, const char *value)
{
    char *copy = NULL;

    if (value) {
        copy = strdup(value);
        if (!copy) {
            return -ENOMEM;
        }
        nml_string_make_printable(copy);
    }
    free(*slot);
    *slot = copy;
    return 0;
}

void nml_string_squeeze(char *text)
{
    char *out = text;
    bool gap = false;

    for (const char *in = text; *in; in++) {
        if (isspace((unsigned char)*in)) {
            gap = out != text;
            continue;
        }
        if (gap) {
            *out++ = ' ';
            gap = false;
        }
        *out++ = *in;
    }
    *out = '\0';
}

bool nml_string_starts_with(const char *text, const char *prefix)
{
    while (*prefix && *prefix == *text) {
        prefix++;
        text++;
    }
    return !*prefix;
}

bool nml_string_has_word(const char *list, const char *separators, const char *word)
{
    const size_t word_length = strlen(word);

    while (*list) {
        const size_t length = strcspn(list, separators);

        if (length == word_length && strncmp(list, word, length) == 0) {
            return true;
        }
        list += length;
        list += strspn(list, separators);
    }
    return false;
}

int nml_string_take_number(const char **cursor, int64_t *value)
{
    char *end;
    long long number;

    if (!isdigit((unsigned char)**cursor)) {
        return -EINVAL;
    }
    errno = 0;
    number = strtoll(*cursor, &end, 10);
    if (errno == ERANGE) {
        return -ERANGE;
    }
    *cursor = end;
    *value = number;
    return 0;
}

size_t nml_string_width(const char *text)
{
    size_t width = plain_length(text);

    for (text += width; *text;) {
        utf8proc_int32_t code;

        text += decode(text, &code);
        width += code < 0 ? 1 : (size_t)utf8proc_charwidth(code);
    }
    return width;
}

void nml_text_add_shell_word(struct nml_text *text, const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@";
    const char *quote = *word && word[strspn(word, plain)] == '\0' ? "" : "'";

    nml_text_puts(text, quote);
    for (size_t length; *word; word += length) {
        length = NML_MAX(strcspn(word, "'"), 1);
        if (*word == '\'') {
            nml_text_puts(text, "'\\''");
        } else {
            nml_text_add(text, word, length);
        }
    }
    nml_text_puts(text, quote);
}

struct nml_phrase nml_string_shell_word(const char *text)
{
    struct nml_text word = {0};
    struct nml_phrase phrase;

    nml_text_add_shell_word(&word, text);
    phrase = nml_phrase_of("%s", word.failed ? "..." : nml_text_string(&word));
    nml_text_release(&word);
    return phrase;
}

void nml_format_within(char *buffer, size_t size_bytes, const char *format, va_list arguments)
{
    static const char mark[] = "...";

    if (vsnprintf(buffer, size_bytes, format, arguments) >= (int)size_bytes) {
        size_t end = size_bytes - sizeof(mark);

        /* A cut must not leave part of a character. */
        while (end > 0 && ((unsigned char)buffer[end] & 0xc0) == 0x80) {
            end--;
        }
        memcpy(buffer + end, mark, sizeof(mark));
    }
}

struct nml_phrase nml_phrase_of(const char *format, ...)
{
    struct nml_phrase phrase;
    va_list arguments;

    va_start(arguments, format);
    nml_format_within(phrase.text, sizeof(phrase.text), format, arguments);
    va_end(arguments);
    return phrase;
}

void nml_phrase_append(struct nml_phrase *list, const char *separator, const char *item)
{
    static const char more[] = "...";
    /* Leaves room for the sentence that the list goes into. */
    const size_t room = sizeof(list->text) * 3 / 4;
    const size_t length = strlen(list->text);

    if (length < strlen(more) || strcmp(list->text + length - strlen(more), more) != 0) {
        snprintf(list->text + length, sizeof(list->text) - length, "%s%s", length ? separator : "",
                 length + strlen(item) < room ? item : more);
    }
}

const char *nml_names_get(const struct nml_names *names, unsigned value)
{
    return value < names->count
               ? *(const char *const *)((const char *)names->first + value * names->stride_bytes)
               : NULL;
}

unsigned nml_names_find(const struct nml_names *names, const char *name)
{
    for (unsigned value = 1; value < names->count; value++) {
        if (strcmp(nml_names_get(names, value), name) == 0) {
            return value;
        }
    }
    return 0;
}

struct nml_phrase nml_names_phrase(const struct nml_names *names)
{
    struct nml_phrase phrase = nml_phrase_of("%s", nml_names_get(names, 1));

    for (unsigned i = 2; i < names->count; i++) {
        phrase = nml_phrase_of("%s%s%s", phrase.text, i + 1 < names->count ? ", " : " or ",
                               nml_names_get(names, i));
    }
    return phrase;
}

struct nml_phrase nml_phrase_fill(const char *pattern, const char *value)
{
    const char *gap = strstr(pattern, "%s");

    return gap ? nml_phrase_of("%.*s%s%s", (int)(gap - pattern), pattern, value, gap + 2)
               : nml_phrase_of("%s", pattern);
}

int nml_string_compare(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}
