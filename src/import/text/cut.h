/* A line break that is being judged (import/text/breaks.h), and the clues to it. */
#pragma once

#include "import/text/breaks.h"
#include "import/text/prefix.h"

/* A shorter line did not reach the edge of any terminal, unless it ends in a key or has tabs. */
#define NML_SHORTEST_PIECE 11

struct nml_cut {
    const struct nml_line *lines;
    size_t count;
    size_t at;
    /* The line that `before` may be the last piece of, or its beginning. */
    struct nml_text whole;
    struct nml_prefix prefix;
    const char *head;
    const char *before;
    const char *after;
    const char *end;
    /* The last word of `before`, and the lengths of the word's two parts at the break. */
    const char *word;
    size_t left;
    size_t right;
    /* The lines before this one were searched for output. */
    size_t searched;
    size_t search_lines;
    bool in_output;
    /* The line before this one had the same kind of prefix. */
    bool in_log;
    struct nml_text scratch;
};

static inline bool nml_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A cell of nvidia-smi topo. */
bool nml_is_link(const char *word);

const char *nml_word_before(const char *line, const char *end, const char *separators);

bool nml_is_field(const char *line);

/* The line without the prefixes that it surely has. */
const char *nml_behind_prefixes(const char *line);

const char *nml_cut_line_after(const struct nml_cut *cut, size_t offset);

bool nml_has_option(const char *text);

/* A device and its first link, as nvidia-smi topo has them. */
bool nml_is_link_row(const char *line);

bool nml_cut_begins_line(struct nml_cut *cut);

/* The next command, unless this one is waiting for its program. */
bool nml_cut_begins_command(const struct nml_cut *cut);

/* Whether a row of node or CPU numbers goes on. One number alone may be another output. */
bool nml_cut_continues_numbers(const struct nml_cut *cut);

/* Both sides have a digit at the break. */
enum nml_break nml_cut_judge_digits(const struct nml_cut *cut);

/* Whether the break lies beside the punctuation within a figure or a list. */
bool nml_cut_splits_figure(const struct nml_cut *cut);

/* A row of the core-to-core CSV ends in empty cells, or in a whole figure. */
enum nml_break nml_cut_judge_cells(const struct nml_cut *cut);

/* lscpu -p, below its header. */
bool nml_cut_parts_rows(const struct nml_cut *cut);

bool nml_cut_is_in_cells(const struct nml_cut *cut);
