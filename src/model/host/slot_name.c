#include "model/host/slot_name.h"

#include <string.h>

#define MOST_DIGITS 3

/* Not toupper, which follows the locale of the library's caller. */
static int capital(char c)
{
    return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return capital(c) >= 'A' && capital(c) <= 'Z';
}

/* A channel that is named by its controller too becomes "1.A". */
static void add_to_channel(struct nml_slot_name *parts, const char *text, size_t length)
{
    size_t used = strlen(parts->channel);

    if (used + length + 2 <= sizeof(parts->channel)) {
        if (used > 0) {
            parts->channel[used++] = '.';
        }
        for (size_t i = 0; i < length; i++) {
            parts->channel[used++] = (char)capital(text[i]);
        }
        parts->channel[used] = '\0';
    }
}

/* Returns what follows the field, or NULL. */
static const char *take_field(char field, const char *name, struct nml_slot_name *parts)
{
    const bool lettered = strchr("lcq@", field) != NULL;
    const size_t most = strchr("xyz", field) ? 1 : MOST_DIGITS;
    size_t length = lettered && is_letter(*name);
    int value = lettered ? capital(*name) - 'A' : 0;

    while (!lettered && length < most && is_digit(name[length])) {
        value = 10 * value + name[length++] - '0';
    }
    if (length == 0 || (field == 'q' && value > 2) || (field == 'z' && value > 3)) {
        return NULL;
    }
    if (strchr("slx", field)) {
        parts->socket = value;
    } else if (strchr("ncy", field)) {
        add_to_channel(parts, name, length);
    } else if (strchr("pqz", field)) {
        parts->position = value;
    } else if (field == '#') {
        parts->number = value;
    }
    return name + length;
}

static const char *take(char symbol, const char *name, struct nml_slot_name *parts)
{
    const char *rest = name;

    if ((symbol >= 'A' && symbol <= 'Z') || is_digit(symbol)) {
        return capital(*name) == symbol ? name + 1 : NULL;
    }
    if (symbol != ' ' && symbol != '_') {
        return take_field(symbol, name, parts);
    }
    while (*rest && !is_letter(*rest) && !is_digit(*rest)) {
        rest++;
    }
    return symbol == ' ' || rest > name ? rest : NULL;
}

static bool ends(const char *pattern)
{
    return !*pattern || *pattern == '|';
}

/* After a mismatch, the last star takes one more character. */
static bool matches(const char *pattern, const char *name, struct nml_slot_name *parts)
{
    struct nml_slot_name at_star = *parts;
    const char *after_star = NULL;
    const char *retry = NULL;

    while (!ends(pattern) || *name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
            at_star = *parts;
            continue;
        }
        name = ends(pattern) ? NULL : take(*pattern++, name, parts);
        if (!name) {
            if (!retry || !*retry) {
                return false;
            }
            name = ++retry;
            pattern = after_star;
            *parts = at_star;
        }
    }
    return true;
}

bool nml_slot_name_matches(const char *patterns, const char *name, struct nml_slot_name *parts)
{
    for (const char *pattern = patterns;; pattern++) {
        struct nml_slot_name found = *parts;

        if (matches(pattern, name ? name : "", &found)) {
            *parts = found;
            return true;
        }
        pattern = strchr(pattern, '|');
        if (!pattern) {
            return false;
        }
    }
}
