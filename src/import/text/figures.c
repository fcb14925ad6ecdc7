/* Breaks within and between figures. */
#include <stdlib.h>
#include <string.h>

#include "import/text/clean.h"
#include "import/text/cut.h"
#include "import/text/pattern.h"

/* "0-7,32-3" goes on, since no list runs backwards; "8-15" need not. */
static enum nml_break judge_list(const struct nml_cut *cut)
{
    const char *last = nml_word_before(cut->word, cut->end, ",-");
    const char *previous = nml_word_before(cut->word, last - 1, ",-:");
    const size_t digits = strspn(cut->after, "0123456789");

    if (strtoull(last, NULL, 10) <= strtoull(previous, NULL, 10)) {
        return NML_BREAK_IN_WORD;
    }
    if ((size_t)(cut->end - last) + digits > NML_MAX((size_t)(last - previous), 3)) {
        return NML_BREAK_OWN;
    }
    return digits < cut->right || nml_is_field(nml_cut_line_after(cut, 2)) ? NML_BREAK_ODD
                                                                           : NML_BREAK_NUMBER;
}

bool nml_cut_continues_numbers(const struct nml_cut *cut)
{
    static const char *const rows[] = {"%_node %d %d", "%_%d: %d %d", "%_node %d cpus: %d",
                                       "%_Numa node %d"};

    return !cut->after[strspn(cut->after, "0123456789 \t")] &&
           nml_match(cut->after, "%_%d %d", NULL) &&
           NML_MATCH_ANY(nml_behind_prefixes(cut->head), rows);
}

/* In a row of whole numbers, neighbours have about as many digits. */
static enum nml_break judge_whole_numbers(const struct nml_cut *cut, size_t previous_digits)
{
    if (cut->left + cut->right == previous_digits) {
        return NML_BREAK_IN_WORD;
    }
    if (cut->left + cut->right > previous_digits + 1 &&
        cut->left + cut->right != strspn(nml_skip_blanks(cut->after + cut->right), "0123456789") &&
        cut->left + cut->right < NML_TAB_COLUMNS) {
        return nml_cut_continues_numbers(cut) ? NML_BREAK_BETWEEN_WORDS : NML_BREAK_OPEN;
    }
    return NML_BREAK_ODD;
}

enum nml_break nml_cut_judge_digits(const struct nml_cut *cut)
{
    const char *previous_end = cut->word;
    const char *previous;
    const char *point = memchr(cut->word, '.', cut->left);
    const bool point_after = memchr(cut->after, '.', cut->right);
    const char *number = nml_word_before(cut->word, cut->end, ",-;");

    if (number > cut->word + 1 && nml_is_digit(number[-2])) {
        if (point) {
            return NML_BREAK_ODD;
        }
        return point_after ? NML_BREAK_OWN : judge_list(cut);
    }
    while (previous_end > cut->before && strchr(" \t", previous_end[-1])) {
        previous_end--;
    }
    previous = nml_word_before(cut->before, previous_end, " \t");
    if (!nml_is_digit(*cut->word) || !nml_is_digit(*previous) || previous == previous_end) {
        return point && point_after ? NML_BREAK_OPEN : NML_BREAK_ODD;
    }
    if (point && point_after) {
        return nml_match(previous, "%d.%d%b", NULL) && nml_match(cut->after, "%d.%d%b", NULL)
                   ? NML_BREAK_BETWEEN_WORDS
                   : NML_BREAK_OPEN;
    }
    if (point || point_after) {
        return point_after && memchr(previous, '.', (size_t)(previous_end - previous))
                   ? NML_BREAK_IN_WORD
                   : NML_BREAK_ODD;
    }
    return judge_whole_numbers(cut, (size_t)(previous_end - previous));
}

bool nml_cut_splits_figure(const struct nml_cut *cut)
{
    const char last = cut->end[-1];

    if (nml_is_digit(last)) {
        return *cut->after && strchr(".,-", *cut->after) &&
               (nml_is_digit(cut->after[1]) || cut->after[1] == ',');
    }
    return cut->left >= 2 && strchr(".,-", last) && nml_is_digit(cut->end[-2]) &&
           nml_is_digit(*cut->after) && (last != '.' || nml_match(cut->after, "%d%b", NULL));
}

enum nml_break nml_cut_judge_cells(const struct nml_cut *cut)
{
    const char *cell = nml_word_before(cut->word, cut->end, ",");

    if (*cut->after == ',') {
        return *cut->word == ',' && cut->right == cut->left ? NML_BREAK_ODD : NML_BREAK_IN_WORD;
    }
    return (cell == cut->end && cell[-2] == ',') ||
                   (strchr(cell, '.') && cut->after[strcspn(cut->after, ".,")] == '.')
               ? NML_BREAK_OWN
               : NML_BREAK_IN_WORD;
}

static size_t count_commas(const char *text)
{
    size_t count = 0;

    for (; (text = strchr(text, ',')); text++) {
        count++;
    }
    return count;
}

bool nml_cut_parts_rows(const struct nml_cut *cut)
{
    return nml_is_digit(*cut->after) && !cut->after[cut->right] && !strchr(cut->word, '.') &&
           strchr(cut->after, ',') && cut->head == cut->before &&
           (count_commas(cut->word) == count_commas(cut->after) ||
            (strstr(cut->word, ",,") && strstr(cut->after, ",,"))) &&
           (cut->word == nml_skip_blanks(cut->before) || strstr(cut->before, "# "));
}

bool nml_cut_is_in_cells(const struct nml_cut *cut)
{
    static const char characters[] = "0123456789.,";

    return cut->left >= NML_SHORTEST_PIECE && !cut->word[strspn(cut->word, characters)] &&
           !cut->after[strspn(cut->after, characters)] && strchr(cut->after, ',') &&
           (strchr(cut->word, '.') || strstr(cut->word, ",,,,"));
}
