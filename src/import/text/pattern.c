#include "import/text/pattern.h"

#include <string.h>

#define NEAR_BYTES 120

size_t nml_blank_length(const char *text)
{
    if (*text == ' ' || *text == '\t') {
        return 1;
    }
    return text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

const char *nml_skip_blanks(const char *text)
{
    for (size_t length; (length = nml_blank_length(text)) > 0;) {
        text += length;
    }
    return text;
}

bool nml_is_listed(const char *list, const char *word, size_t length)
{
    for (const char *at = list; length > 0 && (at = strchr(at, *word)); at++) {
        if ((at == list || at[-1] == ' ') && strncmp(at, word, length) == 0 &&
            (at[length] == ' ' || !at[length])) {
            return true;
        }
    }
    return false;
}

static bool is_of_class(const char *text, char class)
{
    const unsigned char c = (unsigned char)*text;
    const bool digit = c >= '0' && c <= '9';
    const bool small = c >= 'a' && c <= 'z';
    const bool capital = c >= 'A' && c <= 'Z';
    const bool name = digit || small || capital || c == '.' || c == '-' || c == '_' || c == '@';

    switch (class) {
    case 'd':
        return digit;
    case 'l':
        return small;
    case 'u':
        return capital;
    case 'a':
        return small || capital;
    case 'n':
        return name;
    case 'p':
        return name || c == '/' || c == '~' || c == '+';
    case 'k':
        return name || c >= 0x80 || (c && strchr(" \t()/*'", c));
    default:
        return c && !nml_blank_length(text);
    }
}

/* "09:15:02", with any fraction and zone. lscpu's "10:10:10:1" is none. */
static const char *match_time(const char *text)
{
    static const char *const fractions[] = {".%d", ",%d"};
    static const char *const zones[] = {"Z",      "+%d:%d", "-%d:%d", "+%d",   "-%d",
                                        " +%d%b", " UTC",   " GMT",   " AM%b", " PM%b"};
    const char *end = nml_match(text, "%d:%d:%d", NULL);
    const char *more;

    if (!end || end - text != sizeof("09:15:02") - 1 || nml_match(end, ":%d", NULL)) {
        return NULL;
    }
    more = NML_MATCH_ANY(end, fractions);
    end = more ? more : end;
    more = NML_MATCH_ANY(end, zones);
    return more ? more : end;
}

static const char *match_class(const char *text, char class)
{
    const char *end = text;

    switch (class) {
    case '_':
        return nml_skip_blanks(text);
    case '$':
        return *text ? NULL : text;
    case 'b':
        return !*text || nml_blank_length(text) ? text : NULL;
    case 't':
        return match_time(text);
    default:
        while (end - text < NEAR_BYTES && is_of_class(end, class)) {
            end++;
        }
        return end > text ? end : NULL;
    }
}

const char *nml_match(const char *text, const char *pattern, struct nml_capture *capture)
{
    struct nml_capture unused;

    capture = capture ? capture : &unused;
    for (; text && *pattern; pattern++) {
        if (*pattern == ' ') {
            text = nml_blank_length(text) ? nml_skip_blanks(text) : NULL;
        } else if (*pattern != '%') {
            text = *text == *pattern ? text + 1 : NULL;
        } else if (*++pattern == '(') {
            capture->start = text;
        } else if (*pattern == ')') {
            capture->end = text;
        } else if (*pattern == '?') {
            text += *text == *++pattern;
        } else if (*pattern == '*') {
            text = memchr(text, *++pattern, strnlen(text, NEAR_BYTES));
            text = text ? text + 1 : NULL;
        } else {
            text = match_class(text, *pattern);
        }
    }
    return text;
}

const char *nml_match_any(const char *text, const char *const *patterns, size_t count)
{
    const char *rest = NULL;

    for (size_t i = 0; i < count && !rest; i++) {
        if (*patterns[i] == *text || *patterns[i] == '%' || *patterns[i] == ' ') {
            rest = nml_match(text, patterns[i], NULL);
        }
    }
    return rest;
}
