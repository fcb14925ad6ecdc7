/* Records to and from JSON values, by their schemas. */
#pragma once

#include "base/error.h"
#include "model/schema.h"

/* Appends a whole document, which begins with "format". */
void nml_record_to_json(const struct nml_schema *schema, const char *format, const void *record,
                        struct nml_text *out);

/*
 * Fills a record whose fields are all unknown. What a later release added is kept in it, for
 * nml_record_to_json. An error names the key by its path, as jq does.
 */
int nml_record_from_json(const struct nml_schema *schema, struct json_t *object, void *record,
                         struct nml_error *error);

/*
 * The same from a whole document, which begins with "format" and has a zero byte after it. After
 * false the record is partly filled, and the document may still be valid.
 */
bool nml_record_scan(const struct nml_schema *schema, const char *format, const char *text,
                     size_t length, void *record);
