/*
 * The non-ASCII words and punctuation that the importers look for, as GBK and Windows-1252 spell
 * them. A static binary cannot convert from those, so packaging/legacy_words.cmake lists them at
 * build time.
 */
#pragma once

#include <stddef.h>

struct nml_legacy_word {
    const char *bytes;
    const char *utf8;
};

/* Sorted by bytes. */
extern const struct nml_legacy_word nml_legacy_words[];
extern const size_t nml_legacy_word_count;
