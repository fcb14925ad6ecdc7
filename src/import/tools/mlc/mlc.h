/* What the two halves of the MLC importer share. */
#pragma once

#include "import/paste.h"

#define NML_MLC_MB_PER_GB 1000.0

/* What the lines so far say about the next table. Every one of them may be missing. */
struct nml_mlc_context {
    struct nml_phrase version;
    const char *arguments;
    int64_t buffer_bytes;
    enum nml_measurement_kind kind;
    enum nml_pattern pattern;
    enum nml_traffic traffic;
    enum nml_transfer transfer;
};

/* Adds a measurement with the context's conditions; `more` continues the last one of that kind. */
struct nml_measurement *nml_mlc_measurement(struct nml_paste *paste,
                                            const struct nml_mlc_context *context,
                                            enum nml_measurement_kind kind, bool more);

/* The node numbers of a matrix's header, or NULL if the line is not a header. */
const char *nml_mlc_matrix_header(const struct nml_paste *paste);

/* Whether the line is the header of a matrix whose nodes are not those of the part. */
bool nml_mlc_has_other_nodes(const struct nml_paste *paste);

int nml_mlc_read_matrix(struct nml_paste *paste, const struct nml_mlc_context *context);
