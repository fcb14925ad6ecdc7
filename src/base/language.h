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

/* xgettext collects both. TR_LATER only marks a table's text, for TR where it is used. */
#define TR(text) nml_translate(text)
#define TR_LATER(text) text
