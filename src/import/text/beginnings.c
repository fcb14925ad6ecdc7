/* How lines begin. What begins so is no piece of the line before it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "import/text/clean.h"
#include "import/text/cut.h"
#include "import/text/pattern.h"
#include "import/text/stages.h"

#define LINES_COMPARED 6
#define SMALLEST_VALUE_INDENT 12

/* How the lines of tools, prompts and prose begin, besides those that an importer claims. */
/* clang-format off */
static const char *const beginnings[] = {
    "node %d ", "node %d%$", "%_%d:%b", "core:%d", "Handle 0x",
    /* MLC and perftest */
    "%_Numa node", "Inject", "Delay", "Measuring ", "Using ", " %d %d.%d", " %d -%b",
    "%_%d %d %d.%d", "%_#bytes", "%_local address", "%_remote address", "%_GID", "%_ibv_wr",
    "%_rdma_cm", "%_Conflicting CPU",
    /* Prompts, headings and gaps */
    "$ ", "%_# %a", "#%l", "+ %l", "==> ", "%?[...",
};
/* clang-format on */

static const char commands[] =
    "cat grep lscpu numactl numastat dmidecode lspci lstopo mount uname nproc free uptime df top "
    "ls ip "
    "sudo taskset for echo dmesg ibstat mlc ./mlc ssh pdsh clush srun kubectl hostname nvidia-smi";

/* Whether two lines begin alike, but for their figures. Rows of figures alone tell nothing. */
static bool begin_alike(const char *a, const char *b)
{
    int signs = 0;
    int length = 0;

    for (; *a && *b && length < 12; length++) {
        if (nml_is_digit(*a) && nml_is_digit(*b)) {
            a += strspn(a, "0123456789");
            b += strspn(b, "0123456789");
        } else if (*a != *b) {
            break;
        } else {
            signs += !strchr(" \t.,-", *a);
            length -= *a == ' ' && a[1] == ' ';
            a++;
            b++;
        }
    }
    return signs >= 2 && length >= 5;
}

/* Whether a line begins like one nearby that follows a short line, and so is no piece. */
static bool begins_like_others(const struct nml_cut *cut)
{
    const size_t length = (size_t)(cut->end - cut->before);
    const size_t last = NML_MIN(cut->at + LINES_COMPARED, cut->count - 1);

    for (size_t i = cut->at > LINES_COMPARED ? cut->at - LINES_COMPARED : 0; i <= last; i++) {
        const char *previous = i > 0 ? cut->lines[i - 1].text : "";

        if (i != cut->at + 1 && begin_alike(cut->lines[i].text, cut->after) &&
            strnlen(previous, length) + NML_TAB_COLUMNS < length && !strchr(previous, '\t')) {
            return true;
        }
    }
    return begin_alike(cut->head, cut->after);
}

/* The rows of a table have as many words, which end in the same columns or are alike in kind. */
static bool are_rows(const char *a, const char *b)
{
    int words_seen = 0;

    if ((nml_blank_length(a) > 0) != (nml_blank_length(b) > 0)) {
        return false;
    }
    for (; *(a = nml_skip_blanks(a)) && *(b = nml_skip_blanks(b)); words_seen++) {
        const size_t length_a = strcspn(a, " \t");
        const size_t length_b = strcspn(b, " \t");

        if (nml_is_digit(*a) != nml_is_digit(*b) || (words_seen == 0 && !nml_is_digit(*a)) ||
            !memchr(a, '.', length_a) != !memchr(b, '.', length_b) ||
            !memchr(a, ':', length_a) != !memchr(b, ':', length_b)) {
            return false;
        }
        a += length_a;
        b += length_b;
    }
    return words_seen >= 2 && !*a && !*nml_skip_blanks(b);
}

/* lscpu wraps a long value itself, and indents the rest. Its importer knows that. */
static bool continues_value(const struct nml_cut *cut)
{
    const char *whole = nml_text_string(&cut->whole);
    const size_t indent = strspn(cut->after, " ");
    const char *colon = strchr(whole, ':');
    const char *wide_colon = strstr(whole, "：");
    const char *value = wide_colon ? wide_colon + strlen("：") : colon;

    if (indent < SMALLEST_VALUE_INDENT) {
        return false;
    }
    return labs((long)strspn(whole, " ") - (long)indent) <= 1 ||
           (value && nml_is_field(whole) && *nml_skip_blanks(value + (value == colon)));
}

/* A title that is wrapped itself. */
static bool begins_title(struct nml_cut *cut)
{
    return isupper((unsigned char)*cut->after) && islower((unsigned char)cut->after[1]) &&
           strlen(cut->after) + NML_TAB_COLUMNS >= (size_t)(cut->end - cut->before) &&
           nml_raw_claimant(nml_phrase_of("%s%s", cut->after, nml_cut_line_after(cut, 2)).text, "",
                            &cut->scratch);
}

bool nml_cut_begins_line(struct nml_cut *cut)
{
    const char *whole = nml_text_string(&cut->whole);
    const bool has_key = strchr(whole, ':') || strstr(whole, "：");

    /* "Configured Memory " and "Speed: 2666 MT/s" */
    if (nml_is_field(cut->after) &&
        (has_key || cut->after[0] == '\t' || !nml_blank_length(cut->end - 1))) {
        return true;
    }
    if (NML_MATCH_ANY(cut->after, beginnings) || nml_is_link_row(cut->after) ||
        continues_value(cut) || begins_like_others(cut) || begins_title(cut) ||
        (cut->head == cut->before && are_rows(cut->before, cut->after))) {
        return true;
    }
    /* dmidecode's lists, and a rule of dashes. */
    if ((*cut->head == '\t' && nml_match(cut->after, "\t%_%w", NULL) && cut->after[1] == '\t') ||
        nml_match(cut->after, "%_---", NULL) || nml_match(cut->after, "%_===", NULL)) {
        return true;
    }
    /* A header that its importer knows by the first row. */
    if (nml_match(cut->after, "%_%d %d", NULL) && isupper((unsigned char)*nml_skip_blanks(whole)) &&
        !nml_is_digit(*cut->word) && cut->left > 0 &&
        nml_raw_claimant(whole, cut->after, &cut->scratch) &&
        !nml_raw_claimant(whole, "", &cut->scratch)) {
        return true;
    }
    /* The options of a command or a kernel look like its beginning. */
    return nml_raw_claimant(cut->after, nml_cut_line_after(cut, 2), &cut->scratch) &&
           !(strstr(whole, "BOOT_IMAGE=") && !strstr(cut->after, "BOOT_IMAGE=") &&
             strchr(cut->after, '=')) &&
           !(cut->left == 0 && strstr(whole, " -"));
}

bool nml_cut_begins_command(const struct nml_cut *cut)
{
    return nml_is_listed(commands, cut->after, cut->right) &&
           !(cut->left == 0 && nml_has_option(nml_text_string(&cut->whole)));
}
