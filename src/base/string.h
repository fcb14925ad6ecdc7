/* Strings that came from outside. */
#pragma once

#include "base/language.h"
#include "base/text.h"

/* Turns control characters and invalid UTF-8 into '?', in place; tabs and newlines into spaces. */
void nml_string_make_printable(char *text);

/* Replaces *slot by a printable copy of value, or by NULL if value is NULL. */
int nml_string_set(char **slot, const char *value);

/* Drops leading and trailing white space and shortens inner runs of it to one space, in place. */
void nml_string_squeeze(char *text);

bool nml_string_starts_with(const char *text, const char *prefix);

/* Whether word is one of the items of list, which any of the separators divide. */
bool nml_string_has_word(const char *list, const char *separators, const char *word);

/* Reads decimal digits at *cursor and steps over them. -EINVAL: no digit; -ERANGE: too many. */
int nml_string_take_number(const char **cursor, int64_t *value);

/* Terminal columns that the text takes. */
size_t nml_string_width(const char *text);

/* Appends a word as a POSIX shell needs it: quoted, if it has special characters. */
void nml_text_add_shell_word(struct nml_text *text, const char *word);

/* The same as a phrase, to name a file in a message. A command to paste needs the one above. */
struct nml_phrase nml_string_shell_word(const char *text);

/* vsnprintf, but text that does not fit ends in "...". */
void nml_format_within(char *buffer, size_t size_bytes, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

struct nml_phrase nml_phrase_of(const char *format, ...) NML_PRINTF(1);

/* The pattern with value in place of its first "%s": for a pattern that comes from a table. */
struct nml_phrase nml_phrase_fill(const char *pattern, const char *value);

/* Like strcmp, with NULL before everything else. */
int nml_string_compare(const char *a, const char *b);

/* Adds an item to a list, after separator unless it is the first. A full list ends in "...". */
void nml_phrase_append(struct nml_phrase *list, const char *separator, const char *item);

/* The names of an enum's values. Value 0 has none: it stands for unknown. */
struct nml_names {
    const char *const *first;
    size_t count;
    size_t stride_bytes;
};

/* From an array of names; and from a table whose rows have a member `name`. */
/* clang-format off */
#define NML_NAMES(array) {(array), NML_COUNT(array), sizeof((array)[0])}
#define NML_NAMES_OF_ROWS(table) {&(table)[0].name, NML_COUNT(table), sizeof((table)[0])}
/* clang-format on */

/* NULL for a value without a name. */
const char *nml_names_get(const struct nml_names *names, unsigned value);

/* 0 for a name that is not there. */
unsigned nml_names_find(const struct nml_names *names, const char *name);

/* "a, b or c" */
struct nml_phrase nml_names_phrase(const struct nml_names *names);
