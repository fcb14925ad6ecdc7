/*
 * What a later release wrote and this one cannot interpret: a name that an enum lacks, or a record
 * that depends on one. It stays JSON, in the `foreign` object of the record above it and under the
 * key of its field. So no rule or view sees it, and it is written out again where it was.
 */
#pragma once

#include "model/schema.h"

struct nml_aside {
    struct json_t *value;
    /* Its place in the list, counting the records that were set aside too. */
    size_t index;
    /* The key and the name that was not known: `settings.iommu "nested"`. */
    const char *cause;
};

/* Takes a reference to the value. A list's records must come in order. */
int nml_aside_add(const struct nml_schema *schema, void *record, const char *key,
                  struct nml_aside aside);

/* For a field that has been worked out afresh. */
void nml_aside_drop(const struct nml_schema *schema, void *record, const char *key);

size_t nml_aside_count(const struct nml_schema *schema, const void *record, const char *key);

/* What it returns is the record's. */
struct nml_aside nml_aside_get(const struct nml_schema *schema, const void *record, const char *key,
                               size_t number);

/* Adds the causes found anywhere in the record, each once, until there are `most`. */
int nml_aside_list_causes(const struct nml_schema *schema, const void *record, size_t most,
                          struct nml_strings *causes);
