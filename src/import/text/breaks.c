#include "import/text/breaks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "import/command.h"
#include "import/text/clean.h"
#include "import/text/pattern.h"
#include "import/text/stages.h"

/* A shorter line did not reach the edge of any terminal, unless it ends in a key or has tabs. */
#define SHORTEST_PIECE 11
#define LONGEST_PIECE 2000
#define KEPT_BYTES 400
#define ALWAYS_JUDGED_BYTES 71
#define MOST_SHORT_LINES 8192
#define LONGEST_WORD 40
#define LINES_COMPARED 6
#define SMALLEST_VALUE_INDENT 12

/* How the lines of tools, prompts and prose begin, besides those that an importer claims. */
static const char *const beginnings[] = {
    "node %d ",
    "node %d%$",
    "core:%d",
    "Handle 0x",
    "%_Numa node",
    "Inject",
    "Delay",
    "Measuring ",
    "Using ",
    "%_%d:%b",
    " %d %d.%d",
    " %d -%b",
    "%_%d %d %d.%d",
    "%?[...",
    "$ ",
    "%_# %a",
    "#%l",
    "+ %l",
    "%_local address",
    "%_remote address",
    "%_GID",
    "==> ",
    "%_#bytes",

    "%_ibv_wr",
    "%_rdma_cm",
    "%_Conflicting CPU",
};

/* No line begins with one, nor with only a number before it. */
static const char *const units[] = {"%_MT/s%$", "%_MHz%$", "%_MB%$",
                                    "%_GB%$",   "%_KiB%b", "%_MiB%b"};

static const char *const mount_options[] = {"%?(rw,", "%?(ro,"};

/* The cells of nvidia-smi topo. */
static const char *const links[] = {"X%b",    "NV%d%b", "SYS%b", "SOC%b",
                                    "NODE%b", "PHB%b",  "PXB%b", "PIX%b"};

/* A line that has the first words but not yet the second goes on in a line with the third. */
static const struct {
    const char *has;
    const char *lacks;
    const char *next_has;
} long_lines[] = {
    {"#bytes", "Mpps]", "]"},         {"GPU0", "NUMA ID", "Affinity"},
    {"GPU0", "NUMA ID", "ID"},        {"CPU NODE", "MINMHZ", "MHZ"},
    {"Gb/s", "link)", "link"},        {"Gb/s available", "link)", "PCIe"},
    {"CPU NODE", "ONLINE", "ONLINE"},
};

static const char commands[] =
    "cat grep lscpu numactl numastat dmidecode lspci lstopo mount uname nproc free uptime df top "
    "ls ip "
    "sudo taskset for echo dmesg ibstat mlc ./mlc ssh pdsh clush srun kubectl hostname nvidia-smi";

/* Words that decide a verdict. Two lines that form one of them were one line. */
static const char words[] =
    "numa=off numa=fake numa_balancing mitigations=off nopti pti=off noibrs noibpb nosmt isolcpus "
    "nospectre_v1 nospectre_v2 spectre_v2=off nospec_store_bypass_disable no_stf_barrier l1tf=off "
    "mds=off tsx_async_abort=off transparent_hugepage iommu.passthrough iommu=pt intel_iommu "
    "amd_iommu "
    "crashkernel BOOT_IMAGE nobarrier barrier=0 data=writeback data=ordered noatime relatime "
    "lat_mem_rd ib_write_bw ib_read_bw ib_send_bw numactl taskset --cpunodebind --membind "
    "--physcpubind /proc/cmdline hypervisor SRQ Device Installed instances Processor Unknown MT/s "
    "MiB KiB GiB MB GB";

struct cut {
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

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *word_before(const char *line, const char *end, const char *separators)
{
    while (end > line && !strchr(separators, end[-1])) {
        end--;
    }
    return end;
}

/* fold counts bytes. The rest of the line must be UTF-8, or this may be GBK. */
static bool splits_character(const struct cut *cut)
{
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)cut->before;
    const utf8proc_uint8_t *end = (const utf8proc_uint8_t *)cut->end;
    utf8proc_uint8_t bytes[8] = {0};
    utf8proc_int32_t code;

    if ((*cut->after & 0xc0) != 0x80) {
        return false;
    }
    at += (*at & 0xc0) == 0x80;
    at += (*at & 0xc0) == 0x80;
    for (utf8proc_ssize_t length; (length = utf8proc_iterate(at, end - at, &code)) > 0;) {
        at += length;
    }
    if (at == end || end - at > 3) {
        return false;
    }
    memcpy(bytes, at, (size_t)(end - at));
    memcpy(bytes + (end - at), cut->after, strnlen(cut->after, 3));
    return utf8proc_iterate(bytes, sizeof(bytes), &code) > 0;
}

static bool splits_known_word(const struct cut *cut)
{
    static const char *const ends[] = {" \t,();", " \t,();=/"};

    for (size_t i = 0; i < NML_COUNT(ends); i++) {
        const char *start = word_before(cut->word, cut->end, ends[i]);
        const size_t left = (size_t)(cut->end - start);
        const size_t right = strcspn(cut->after, ends[i]);
        char word[LONGEST_WORD];

        if (left > 0 && right > 0 && left + right < sizeof(word)) {
            memcpy(word, start, left);
            memcpy(word + left, cut->after, right);
            if (nml_is_listed(words, word, left + right)) {
                return true;
            }
        }
    }
    return false;
}

/* Whether two lines begin alike, but for their figures. Rows of figures alone tell nothing. */
static bool begin_alike(const char *a, const char *b)
{
    int signs = 0;
    int length = 0;

    for (; *a && *b && length < 12; length++) {
        if (is_digit(*a) && is_digit(*b)) {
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
static bool begins_like_others(const struct cut *cut)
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

        if (is_digit(*a) != is_digit(*b) || (words_seen == 0 && !is_digit(*a)) ||
            !memchr(a, '.', length_a) != !memchr(b, '.', length_b) ||
            !memchr(a, ':', length_a) != !memchr(b, ':', length_b)) {
            return false;
        }
        a += length_a;
        b += length_b;
    }
    return words_seen >= 2 && !*a && !*nml_skip_blanks(b);
}

static bool differ_only_in_digits(const char *a, const char *b)
{
    while (*a && (*a == *b || (is_digit(*a) && is_digit(*b)))) {
        a++;
        b++;
    }
    return !*a && !*b;
}

static bool is_field(const char *line)
{
    const char *start = nml_skip_blanks(line);
    const char *end = nml_match(start, "%k", NULL);

    return end &&
           (isupper((unsigned char)*start) || (*start & 0xc0) == 0xc0 ||
            ((*line == '\t' || start > line + 1) && islower((unsigned char)*start))) &&
           (*end == ':' || memmem(start, (size_t)(end - start), "：", strlen("：")));
}

static bool ends_in_key(const struct cut *cut)
{
    const char *end = cut->end;

    while (end > cut->before && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    return (end > cut->before && end[-1] == ':') ||
           (end - cut->before >= 3 && memcmp(end - 3, "：", 3) == 0);
}

static bool is_prompt(const char *line)
{
    return nml_prompt_of(nml_skip_blanks(line)).host != NULL;
}

/* The line without the prefixes that it surely has. */
static const char *behind_prefixes(const char *line)
{
    for (struct nml_prefix prefix; (prefix = nml_prefix_of(line)).telling;) {
        line = prefix.rest;
    }
    return line;
}

static const char *line_after(const struct cut *cut, size_t offset)
{
    return cut->at + offset < cut->count ? cut->lines[cut->at + offset].text : "";
}

/* A device and its first link, as nvidia-smi topo has them. */
static bool is_link_row(const char *line)
{

    const char *name = nml_skip_blanks(line);
    const char *link = nml_match(name, "%n ", NULL);

    return link && isalpha((unsigned char)*name) && is_digit(name[strcspn(name, " \t") - 1]) &&
           !nml_match(name, "%?N%?V%d", NULL) && NML_MATCH_ANY(link, links);
}

/* lscpu wraps a long value itself, and indents the rest. Its importer knows that. */
static bool continues_value(const struct cut *cut)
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
           (value && is_field(whole) && *nml_skip_blanks(value + (value == colon)));
}

/* A title that is wrapped itself. */
static bool begins_title(struct cut *cut)
{
    return isupper((unsigned char)*cut->after) && islower((unsigned char)cut->after[1]) &&
           strlen(cut->after) + NML_TAB_COLUMNS >= (size_t)(cut->end - cut->before) &&
           nml_raw_claimant(nml_phrase_of("%s%s", cut->after, line_after(cut, 2)).text, "",
                            &cut->scratch);
}

static bool begins_line(struct cut *cut)
{
    const char *whole = nml_text_string(&cut->whole);
    const bool has_key = strchr(whole, ':') || strstr(whole, "：");

    /* "Configured Memory " and "Speed: 2666 MT/s" */
    if (is_field(cut->after) &&
        (has_key || cut->after[0] == '\t' || !nml_blank_length(cut->end - 1))) {
        return true;
    }
    if (NML_MATCH_ANY(cut->after, beginnings) || is_link_row(cut->after) || continues_value(cut) ||
        begins_like_others(cut) || begins_title(cut) ||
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
        !is_digit(*cut->word) && cut->left > 0 &&
        nml_raw_claimant(whole, cut->after, &cut->scratch) &&
        !nml_raw_claimant(whole, "", &cut->scratch)) {
        return true;
    }
    /* The options of a command or a kernel look like its beginning. */
    return nml_raw_claimant(cut->after, line_after(cut, 2), &cut->scratch) &&
           !(strstr(whole, "BOOT_IMAGE=") && !strstr(cut->after, "BOOT_IMAGE=") &&
             strchr(cut->after, '=')) &&
           !(cut->left == 0 && strstr(whole, " -"));
}

/* "0-7,32-3" goes on, since no list runs backwards; "8-15" need not. */
static enum nml_break judge_list(const struct cut *cut)
{
    const char *last = word_before(cut->word, cut->end, ",-");
    const char *previous = word_before(cut->word, last - 1, ",-:");
    const size_t digits = strspn(cut->after, "0123456789");

    if (strtoull(last, NULL, 10) <= strtoull(previous, NULL, 10)) {
        return NML_BREAK_IN_WORD;
    }
    if ((size_t)(cut->end - last) + digits > NML_MAX((size_t)(last - previous), 3)) {
        return NML_BREAK_OWN;
    }
    return digits < cut->right || is_field(line_after(cut, 2)) ? NML_BREAK_ODD : NML_BREAK_NUMBER;
}

/* Whether a row of node or CPU numbers goes on. One number alone may be another output. */
static bool continues_numbers(const struct cut *cut)
{
    static const char *const rows[] = {"%_node %d %d", "%_%d: %d %d", "%_node %d cpus: %d",
                                       "%_Numa node %d"};

    return !cut->after[strspn(cut->after, "0123456789 \t")] &&
           nml_match(cut->after, "%_%d %d", NULL) &&
           NML_MATCH_ANY(behind_prefixes(cut->head), rows);
}

/* Both sides have a digit at the break. */
static enum nml_break judge_digits(const struct cut *cut)
{
    const char *previous_end = cut->word;
    const char *previous;
    const char *point = memchr(cut->word, '.', cut->left);
    const bool point_after = memchr(cut->after, '.', cut->right);
    const char *number = word_before(cut->word, cut->end, ",-;");

    if (number > cut->word + 1 && is_digit(number[-2])) {
        if (point) {
            return NML_BREAK_ODD;
        }
        return point_after ? NML_BREAK_OWN : judge_list(cut);
    }
    while (previous_end > cut->before && strchr(" \t", previous_end[-1])) {
        previous_end--;
    }
    previous = word_before(cut->before, previous_end, " \t");
    if (!is_digit(*cut->word) || !is_digit(*previous) || previous == previous_end) {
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
    /* In a row of whole numbers, neighbours have about as many digits. */
    if (cut->left + cut->right == (size_t)(previous_end - previous)) {
        return NML_BREAK_IN_WORD;
    }
    if (cut->left + cut->right > (size_t)(previous_end - previous) + 1 &&
        cut->left + cut->right != strspn(nml_skip_blanks(cut->after + cut->right), "0123456789") &&
        cut->left + cut->right < NML_TAB_COLUMNS) {
        return continues_numbers(cut) ? NML_BREAK_BETWEEN_WORDS : NML_BREAK_OPEN;
    }
    return NML_BREAK_ODD;
}

/* Whether the break lies beside the punctuation within a figure or a list. */
static bool splits_figure(const struct cut *cut)
{
    const char last = cut->end[-1];

    if (is_digit(last)) {
        return *cut->after && strchr(".,-", *cut->after) &&
               (is_digit(cut->after[1]) || cut->after[1] == ',');
    }
    return cut->left >= 2 && strchr(".,-", last) && is_digit(cut->end[-2]) &&
           is_digit(*cut->after) && (last != '.' || nml_match(cut->after, "%d%b", NULL));
}

static bool has_option(const char *text)
{
    for (const char *at = strchr(text, '-'); at; at = strchr(at + 1, '-')) {
        if ((at == text || at[-1] == ' ') && nml_match(at, "-%?-%a", NULL)) {
            return true;
        }
    }
    return false;
}

static bool continues_table(const struct cut *cut)
{
    static const char *const affinities[] = {"%d-%d", "%d N/A", "N/A", "%d%_%$"};
    const char *whole = behind_prefixes(nml_text_string(&cut->whole));
    const char *next = nml_skip_blanks(cut->after);

    if (is_link_row(whole) && !strstr(whole, "N/A")) {
        return NML_MATCH_ANY(next, links) ||
               (NML_MATCH_ANY(next, affinities) &&
                (cut->right == 0 || next[strspn(next, "0123456789")]));
    }
    /* A row of figures begins with a whole number. */
    return continues_numbers(cut) ||
           (nml_match(whole, "%_%d %w %w", NULL) && nml_match(next, "%d.%d%b", NULL) &&
            (cut->left == 0 || cut->right == 0));
}

/* Whether the line lacks an end that the next one has. */
static bool is_unfinished(struct cut *cut)
{
    const char *whole = nml_text_string(&cut->whole);
    const char *open = strrchr(whole, '(');
    const size_t length = cut->whole.length;
    bool claimed;

    if (continues_table(cut)) {
        return true;
    }
    if (cut->end[-1 - (cut->left == 0)] == ',' && is_field(whole) && !strchr(cut->after, ':')) {
        return true;
    }
    /* A list of flags does not end in a space. */
    if (cut->left == 0 && islower((unsigned char)*cut->after) &&
        nml_match(whole, "%w %l %l %l %l %l", NULL) && is_field(whole)) {
        return true;
    }
    if (is_digit(cut->end[-1 - (cut->left == 0)]) &&
        NML_MATCH_ANY(cut->after + strspn(cut->after, "0123456789"), units)) {
        return true;
    }
    if (open && !strchr(open, ')') && cut->after[strcspn(cut->after, "()")] == ')') {
        return true;
    }
    /* The options of a mount, up to its two zeros. */
    if ((strstr(whole, " rw,") || strstr(whole, " ro,")) && !strstr(whole, " 0 0") &&
        (nml_match(cut->after, "%w 0 0%$", NULL) || memchr(cut->after, ',', cut->right))) {
        return true;
    }
    if (length >= KEPT_BYTES) {
        return false;
    }
    if ((has_option(whole) || strstr(whole, "lat_mem_rd")) &&
        (has_option(cut->after) ||
         (cut->left == 1 && *cut->word == '-' && isalpha((unsigned char)*cut->after)))) {
        return true;
    }
    nml_text_puts(&cut->whole,
                  cut->right > 0 && cut->left > 0 && strchr(cut->after, ',') ? " " : "");
    nml_text_puts(&cut->whole, cut->after);
    claimed = nml_raw_claimant(behind_prefixes(nml_text_string(&cut->whole)), "", &cut->scratch);
    cut->whole.length = length;
    nml_text_add(&cut->whole, "", 0);
    return claimed && !nml_raw_claimant(behind_prefixes(nml_text_string(&cut->whole)), cut->after,
                                        &cut->scratch);
}

/* Whether a space was lost at the break: an option, or a word that is known whole, lies beside it.
 */
static bool lies_between_words(const struct cut *cut)
{
    static const char *const options[] = {"-%a%b", "--%a"};
    const char *name = word_before(cut->word, cut->end, "/");

    return isalnum((unsigned char)cut->end[-1]) &&
           (NML_MATCH_ANY(cut->after, options) || nml_is_listed(words, cut->after, cut->right) ||
            (isalnum((unsigned char)*cut->after) &&
             ((cut->left == 2 && *cut->word == '-') ||
              nml_is_listed(words, name, (size_t)(cut->end - name)))));
}

static enum nml_break judge_pieces(struct cut *cut)
{

    const char *next = nml_skip_blanks(cut->after);

    if (cut->left > 0 && cut->right > 0 && is_digit(cut->end[-1]) && is_digit(*cut->after)) {
        const enum nml_break kind = judge_digits(cut);

        return kind == NML_BREAK_ODD && is_unfinished(cut) ? NML_BREAK_UNFINISHED : kind;
    }
    if (strchr(cut->before, '/') && NML_MATCH_ANY(cut->after, mount_options) &&
        (cut->left == 0 || isalnum((unsigned char)cut->end[-1]))) {
        return NML_BREAK_BETWEEN_WORDS;
    }
    if (is_unfinished(cut)) {
        return lies_between_words(cut) ? NML_BREAK_BETWEEN_WORDS : NML_BREAK_UNFINISHED;
    }
    if (lies_between_words(cut)) {
        return NML_BREAK_ODD_AT_SPACE;
    }
    if (ends_in_key(cut)) {
        return NML_BREAK_AFTER_KEY;
    }
    /* A capital begins a sentence, and a list or a figure does not run into a word. */
    if ((isupper((unsigned char)*cut->after) &&
         (islower((unsigned char)cut->after[1]) || islower((unsigned char)cut->end[-1]))) ||
        (is_digit(cut->end[-1]) && is_digit(*cut->word) && isalpha((unsigned char)*cut->after) &&
         cut->right > 2)) {
        return cut->left == 0 ? NML_BREAK_ODD : NML_BREAK_OPEN;
    }
    if (next > cut->after) {
        return is_digit(*next) && strchr("0123456789 \t-", cut->end[-1]) ? NML_BREAK_ODD
                                                                         : NML_BREAK_OPEN;
    }
    return strchr("|#*<", *next) || strchr("|)]>!?", cut->end[-1]) ? NML_BREAK_OPEN : NML_BREAK_ODD;
}

/* A rule of dashes or stars, of which the next line has the rest. */
static bool splits_rule(const struct cut *cut)
{
    const char mark[] = {cut->end[-1], '\0'};

    return strchr("-=*", *mark) && cut->left >= SHORTEST_PIECE &&
           strspn(cut->word, mark) == cut->left && !cut->after[strspn(cut->after, mark)];
}

/* A row of the core-to-core CSV ends in empty cells, or in a whole figure. */
static enum nml_break judge_cells(const struct cut *cut)
{
    const char *cell = word_before(cut->word, cut->end, ",");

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

/* lscpu -p, below its header. */
static bool are_separated_rows(const struct cut *cut)
{
    return is_digit(*cut->after) && !cut->after[cut->right] && !strchr(cut->word, '.') &&
           strchr(cut->after, ',') && cut->head == cut->before &&
           count_commas(cut->word) == count_commas(cut->after) &&
           (cut->word == nml_skip_blanks(cut->before) || strstr(cut->before, "# "));
}

static bool are_cells(const struct cut *cut)
{
    static const char characters[] = "0123456789.,";

    return cut->left >= SHORTEST_PIECE && !cut->word[strspn(cut->word, characters)] &&
           !cut->after[strspn(cut->after, characters)] && strchr(cut->after, ',') &&
           (strchr(cut->word, '.') || strstr(cut->word, ",,,,"));
}

/* The next command, unless this one is waiting for its program. */
static bool begins_command(const struct cut *cut)
{
    return nml_is_listed(commands, cut->after, cut->right) &&
           !(cut->left == 0 && has_option(nml_text_string(&cut->whole)));
}

/* Among lines that have a prefix, one without can be a piece, however it begins. */
static enum nml_break judge_without_prefix(struct cut *cut)
{
    const struct nml_prefix later = nml_prefix_of(line_after(cut, 2));
    /* A reply stands between quoted lines too. */
    const bool is_quoted = *nml_skip_blanks(cut->head) == '>';
    enum nml_break kind;

    if (begins_command(cut) || nml_raw_claimant(cut->after, line_after(cut, 2), &cut->scratch)) {
        return NML_BREAK_OPEN;
    }
    kind = judge_pieces(cut);
    if ((kind == NML_BREAK_ODD || (kind == NML_BREAK_OPEN && cut->right == 0)) &&
        nml_prefix_follows(&cut->prefix, &later) && !is_quoted && !strchr(cut->after, ':')) {
        return NML_BREAK_UNFINISHED;
    }
    return kind <= NML_BREAK_OPEN || kind == NML_BREAK_AFTER_KEY ? NML_BREAK_ODD : kind;
}

static char last_mark(const struct cut *cut)
{
    const char *end = cut->end;

    while (end > cut->before + 1 && end[-1] == ' ') {
        end--;
    }
    return end[-1];
}

/* Lines whose later pieces look like lines of their own. */
static bool continues_known_line(const struct cut *cut)
{
    const char *whole = nml_text_string(&cut->whole);
    const char *text = behind_prefixes(whole);
    const char *next = nml_skip_blanks(cut->after);

    for (size_t i = 0; i < NML_COUNT(long_lines); i++) {
        if (strstr(next, long_lines[i].next_has) && strstr(whole, long_lines[i].has) &&
            !strstr(whole, long_lines[i].lacks)) {
            return true;
        }
    }
    /* lstopo indents all but its first line. */
    if (nml_match(text, "%_%n L#", NULL) && strspn(text, " ") >= 2) {
        return next - cut->after < 2 &&
               (strstr(next, "L#") || strstr(next, "P#") || *next == '(') &&
               !nml_match(next, "Machine", NULL);
    }
    /* In JSON, only a closing bracket follows a member without a comma. */
    return nml_match(text, "%_\"%l", NULL) && !strchr(",{[", last_mark(cut)) &&
           !strchr("}]", *next) && (strstr(text, "\":") || strstr(next, "\":"));
}

static enum nml_break judge(struct cut *cut)
{
    const struct nml_prefix own = nml_prefix_of(cut->before);
    const struct nml_prefix next = nml_prefix_of(cut->after);

    if (!*nml_skip_blanks(cut->after)) {
        return *cut->after ? NML_BREAK_OPEN : NML_BREAK_OWN;
    }
    if (splits_character(cut)) {
        return NML_BREAK_IN_WORD;
    }
    if (splits_rule(cut)) {
        return cut->right < cut->left ? NML_BREAK_ODD : NML_BREAK_OPEN;
    }
    if (are_separated_rows(cut)) {
        return NML_BREAK_OWN;
    }
    if (are_cells(cut)) {
        return judge_cells(cut);
    }
    if (is_prompt(cut->after) || nml_prefix_follows(&cut->prefix, &next) ||
        nml_prefix_follows(&own, &next)) {
        return NML_BREAK_OWN;
    }
    if (splits_known_word(cut) || splits_figure(cut)) {
        return NML_BREAK_IN_WORD;
    }
    if (continues_known_line(cut)) {
        return NML_BREAK_UNFINISHED;
    }
    if (cut->prefix.telling) {
        return judge_without_prefix(cut);
    }
    if (begins_command(cut)) {
        return NML_BREAK_OWN;
    }
    if (begins_line(cut)) {
        return NML_BREAK_OWN;
    }
    return differ_only_in_digits(cut->before, cut->after) ? NML_BREAK_OPEN : judge_pieces(cut);
}

static bool is_output(const char *line, const char *next, struct nml_text *scratch)
{
    /* Commands that say how a test ran, and headers that are claimed only when whole. */
    static const char *const signs[] = {"lat_mem_rd ", "_bw ",     "numactl -", "taskset -",
                                        "#bytes",      "CPU NODE", "\"cpu",     "\"field\"",
                                        "Gb/s avail",  "\tGPU0\t", " GPU0    "};
    const struct nml_prefix prefix = nml_prefix_of(line);

    for (size_t i = 0; i < NML_COUNT(signs); i++) {
        if (strstr(line, signs[i])) {
            return true;
        }
    }
    return nml_raw_claimant(line, next, scratch) ||
           (prefix.form && nml_raw_claimant(behind_prefixes(prefix.rest), "", scratch));
}

/* Output lasts from a line that an importer claims to the next empty line or prompt. */
static bool is_in_output(struct cut *cut)
{
    cut->searched = NML_MAX(cut->searched, cut->at - NML_MIN(cut->at, cut->search_lines));
    for (; cut->searched <= cut->at; cut->searched++) {
        const char *line = cut->lines[cut->searched].text;

        cut->in_output =
            *line && ((cut->in_output && !is_prompt(line)) ||
                      (strnlen(line, SHORTEST_PIECE) == SHORTEST_PIECE &&
                       is_output(line, cut->lines[cut->searched + 1].text, &cut->scratch)));
    }
    if (!cut->in_output && cut->whole.length < KEPT_BYTES) {
        const size_t length = cut->whole.length;

        nml_text_puts(&cut->whole, cut->after);
        cut->in_output = is_output(nml_text_string(&cut->whole), line_after(cut, 2), &cut->scratch);
        cut->whole.length = length;
        nml_text_add(&cut->whole, "", 0);
    }
    return cut->in_output;
}

/* Judging is slow, so of very many short lines only the longer ones are judged. */
static size_t find_shortest_judged(const struct nml_line *lines, size_t count)
{
    size_t of_length[ALWAYS_JUDGED_BYTES + 1] = {0};
    size_t shortest = ALWAYS_JUDGED_BYTES;
    size_t judged = 0;

    for (size_t i = 0; i < count; i++) {
        of_length[strnlen(lines[i].text, ALWAYS_JUDGED_BYTES)]++;
    }
    while (shortest > 2 && (judged += of_length[shortest - 1]) <= MOST_SHORT_LINES) {
        shortest--;
    }
    return shortest;
}

int nml_judge_breaks(const struct nml_line *lines, size_t count, struct nml_line_end *ends)
{
    struct cut cut = {.lines = lines, .count = count};
    const size_t shortest = find_shortest_judged(lines, count);
    size_t previous_length = 0;

    cut.search_lines = shortest > 2 ? 1 : count;
    for (; cut.at < count; cut.at++) {
        const char *text = lines[cut.at].text;
        const size_t length = strlen(text);
        const bool continued = cut.at > 0 && ends[cut.at - 1].kind != NML_BREAK_OWN &&
                               previous_length + NML_TAB_COLUMNS * 2 >= length;

        cut.before = text;
        cut.end = text + length;
        cut.after = line_after(&cut, 1);
        ends[cut.at] = (struct nml_line_end){NML_BREAK_OWN, false};
        previous_length = length;
        if (!*cut.after || length < shortest || length > LONGEST_PIECE ||
            lines[cut.at + 1].host != lines[cut.at].host ||
            (length < SHORTEST_PIECE && !strchr(text, '\t') && !ends_in_key(&cut))) {
            continue;
        }
        if (!continued) {
            const struct nml_prefix prefix = nml_prefix_of(text);

            cut.in_log = prefix.telling && *nml_skip_blanks(text) != '>' &&
                         nml_prefix_follows(&cut.prefix, &prefix);
            cut.prefix = prefix;
            cut.head = text;
            cut.whole.length = 0;
        }
        nml_text_add(&cut.whole, text, cut.whole.length < KEPT_BYTES ? length : 0);
        cut.word = word_before(text, cut.end, " \t");
        if (!continued && cut.prefix.form && cut.prefix.rest > cut.word &&
            cut.prefix.rest < cut.end && is_digit(*cut.prefix.rest) + (*cut.prefix.rest == ',')) {
            cut.word = cut.prefix.rest;
        }
        cut.left = (size_t)(cut.end - cut.word);
        cut.right = strcspn(cut.after, " \t");
        ends[cut.at].kind = judge(&cut);
        ends[cut.at].in_output =
            ends[cut.at].kind > NML_BREAK_OPEN &&
            (cut.in_log || is_in_output(&cut) || NML_MATCH_ANY(cut.after, mount_options));
    }
    return (nml_text_release(&cut.whole) < 0) | (nml_text_release(&cut.scratch) < 0) ? -ENOMEM : 0;
}
