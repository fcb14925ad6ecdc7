/* A pasted command, word by word, as a shell would split it. Nothing is expanded. */
#pragma once

#include "import/paste.h"

/* A part of a line, without the quotes around it. Starts as {0}: absent. */
struct nml_word {
    const char *start;
    size_t length;
};

/* A place in a command line. */
struct nml_shell {
    const struct nml_paste *paste;
    int offset;
    const char *at;
    bool prompted;
};

/* The commands on a line, counted from the paste's own, and on those that backslashes join to it.
 */
struct nml_shell nml_shell_at(const struct nml_paste *paste, int offset);

/* False at the end of a command: at `;`, `|`, `&`, a redirection, a comment or the line's end. */
bool nml_next_word(struct nml_shell *shell, struct nml_word *word);

/* Steps to the start of the next command, if there is one. */
bool nml_next_command(struct nml_shell *shell);

bool nml_word_is(struct nml_word word, const char *text);

/* What follows the prefix; absent if the word does not begin with it. */
struct nml_word nml_word_after(struct nml_word word, const char *prefix);

/* The word as a whole number, or NML_UNKNOWN. */
int nml_word_number(struct nml_word word);

struct nml_phrase nml_word_phrase(struct nml_word word);

/*
 * The value of the option that `word` begins, in any of getopt's forms: "-N 1", "-N1", "--node 1"
 * and "--node=1". Absent for another option. letter may be 0.
 */
struct nml_word nml_option_value(struct nml_shell *shell, struct nml_word word, char letter,
                                 const char *name);
