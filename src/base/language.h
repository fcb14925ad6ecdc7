/* Text for people, in their language. English is the source; po/ has the rest. */
#pragma once

#include "base/common.h"

enum nml_language {
    NML_ENGLISH = 1,
    NML_CHINESE,
};

/* For the whole process, and before it starts threads. The library never calls it. */
void nml_language_set(enum nml_language language);
enum nml_language nml_language_in_use(void);

/* The text itself if it has no translation; NULL for NULL. */
const char *nml_translate(const char *text) __attribute__((format_arg(1)));

/* As ngettext: the form of the text that goes with count. */
const char *nml_translate_plural(const char *one, const char *many, int64_t count)
    __attribute__((format_arg(1), format_arg(2)));

/* xgettext collects these. TR_LATER only marks a table's text, for TR where it is used. */
#define TR(text) nml_translate(text)
#define TRN(one, many, count) nml_translate_plural((one), (many), (int64_t)(count))
#define TR_LATER(text) text

/* TRN for errors and warnings, which are not translated. */
#define NML_PLURAL(one, many, count) ((count) == 1 ? (one) : (many))
