#include "import/scan.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

/* As many digits as a double holds exactly. */
#define LARGEST_MANTISSA INT64_C(99999999999999)
#define LARGEST_WHOLE_PART INT64_C(999999999999)
#define LONGEST_KEY 64

static const char *scan_real(const char *text, double *value)
{
    int64_t mantissa;
    double scale = 1;

    if (nml_string_take_number(&text, &mantissa) < 0 || mantissa > LARGEST_WHOLE_PART) {
        return NULL;
    }
    if (text[0] == '.' && isdigit((unsigned char)text[1])) {
        for (text++; isdigit((unsigned char)*text); text++) {
            if (mantissa <= LARGEST_MANTISSA && scale <= (double)LARGEST_MANTISSA) {
                mantissa = 10 * mantissa + (*text - '0');
                scale *= 10;
            }
        }
    }
    *value = (double)mantissa / scale;
    return text;
}

static const char *scan_word(const char *text, struct nml_phrase *word)
{
    const size_t length = strcspn(text, " ");
    const size_t kept = NML_MIN(length, sizeof(word->text) - 1);

    memcpy(word->text, text, kept);
    word->text[kept] = '\0';
    return length > 0 ? text + length : NULL;
}

static const char *scan_value(const char *text, char kind, void *value)
{
    if (kind == 'd') {
        return nml_string_take_number(&text, value) == 0 ? text : NULL;
    }
    return kind == 'f' ? scan_real(text, value) : scan_word(text, value);
}

const char *nml_scan(const char *text, const char *pattern, ...)
{
    va_list values;

    /* Most lines are asked about many patterns, and differ from them at once. */
    if (!text || (*text != *pattern && *pattern != ' ' && *pattern != '%' && *pattern)) {
        return NULL;
    }
    va_start(values, pattern);
    for (; text && *pattern; pattern++) {
        if (*pattern == ' ') {
            while (*text == ' ') {
                text++;
            }
        } else if (*pattern == '%') {
            text = scan_value(text, *++pattern, va_arg(values, void *));
        } else {
            text = *text == *pattern ? text + 1 : NULL;
        }
    }
    va_end(values);
    return text;
}

bool nml_ends_word(const char *rest)
{
    return rest && (*rest == ' ' || *rest == '\0');
}

const char *nml_scan_figure(const char *text, double *value)
{
    const char *rest = nml_scan(text, " %f", value);

    return nml_ends_word(rest) && memchr(text, '.', (size_t)(rest - text)) ? rest : NULL;
}

bool nml_is_ellipsis(const char *line)
{
    const char *start = line + strspn(line, "[(< ");

    return nml_scan(start, ". . .") || nml_scan(start, "。。") || nml_scan(start, "snip") ||
           nml_scan(start, "省略");
}

const char *nml_split_field(const char *line, struct nml_phrase *key)
{
    const char *colon = memchr(line, ':', strnlen(line, LONGEST_KEY));
    size_t length = colon ? (size_t)(colon - line) : 0;

    length -= length > 0 && line[length - 1] == ' ';
    memcpy(key->text, line, length);
    key->text[length] = '\0';
    return length > 0 ? colon + 1 + (colon[1] == ' ') : NULL;
}
