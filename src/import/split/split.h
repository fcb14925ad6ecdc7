/*
 * Sorts the outputs of a paste into machines. Outputs with nothing but commands between them form
 * a passage, and passages under one heading a section; a contradiction, another host's name or a
 * repeated description ends either early. Each section then joins a machine, or begins one.
 */
#pragma once

#include "import/import.h"
#include "import/split/heading.h"

#define NML_MOST_IMPORTERS 32

/* One tool's output, and what came between it and the output before. */
struct nml_output {
    /* Settled. The splitter takes it over. */
    struct nml_snapshot *snapshot;
    /* Its importer's place in the list. */
    size_t tool_index;
    int first_line;
    int last_line;
    /* From a prefix or a prompt. These words and the next must outlive the splitter. */
    struct nml_words host;
    /* The strongest one, and the last line of prose. */
    struct nml_heading heading;
    struct nml_words lead;
};

struct nml_splitter;

/* NULL: no memory. */
struct nml_splitter *nml_splitter_new(struct nml_strings *notes, struct nml_error *error);
int nml_splitter_add(struct nml_splitter *splitter, const struct nml_output *output);
int nml_splitter_finish(struct nml_splitter *splitter, struct nml_excerpts *machines);
void nml_splitter_free(struct nml_splitter *splitter);
