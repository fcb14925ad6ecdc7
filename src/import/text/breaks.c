#include "import/text/breaks.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

#include "base/string.h"
#include "import/command.h"
#include "import/text/clean.h"
#include "import/text/cut.h"
#include "import/text/pattern.h"
#include "import/text/stages.h"

#define LONGEST_PIECE 2000
#define KEPT_BYTES 400
#define ALWAYS_JUDGED_BYTES 71
#define MOST_SHORT_LINES 8192
#define LONGEST_WORD 40

/* No line begins with one, nor with only a number before it. */
static const char *const units[] = {"%_MT/s%$", "%_MHz%$", "%_MB%$",
                                    "%_GB%$",   "%_KiB%b", "%_MiB%b"};

static const char *const mount_options[] = {"%?(rw,", "%?(ro,"};

/* A line that has the first words but not yet the second goes on in a line with the third. */
static const struct {
    const char *has;
    const char *lacks;
    const char *next_has;
} long_lines[] = {
    {"#bytes", "Mpps]", "]"},         {"GPU0", "NUMA ID", "Affinity"},
    {"GPU0", "NUMA ID", "ID"},        {"CPU NODE", "MINMHZ", "MHZ"},
    {"Gb/s", "link)", "link"},        {"Gb/s available", "link)", "PCIe"},
    {"CPU NODE", "ONLINE", "ONLINE"}, {"oom-kill:", ",uid=", "="},
};

/* Words that decide a verdict. Two lines that form one of them were one line. */
static const char words[] =
    "numa=off numa=fake numa_balancing mitigations=off nopti pti=off noibrs noibpb nosmt isolcpus "
    "nospectre_v1 nospectre_v2 spectre_v2=off nospec_store_bypass_disable no_stf_barrier l1tf=off "
    "mds=off tsx_async_abort=off transparent_hugepage iommu.passthrough iommu=pt intel_iommu "
    "amd_iommu "
    "crashkernel BOOT_IMAGE nobarrier barrier=0 data=writeback data=ordered noatime relatime "
    "lat_mem_rd ib_write_bw ib_read_bw ib_send_bw numactl taskset --cpunodebind --membind "
    "--physcpubind /proc/cmdline hypervisor PCIe Gb/s GT/s limited capable writer reader Affinity "
    "Locator Size Speed speed grep SRQ Device Installed instances Processor Unknown MT/s "
    "MiB KiB GiB MB GB";

/* fold counts bytes. The rest of the line must be UTF-8, or this may be GBK. */
static bool splits_character(const struct nml_cut *cut)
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

static bool splits_known_word(const struct nml_cut *cut)
{
    static const char *const ends[] = {" \t,();", " \t,();=/"};

    for (size_t i = 0; i < NML_COUNT(ends); i++) {
        const char *start = nml_word_before(cut->word, cut->end, ends[i]);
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

static bool differ_only_in_digits(const char *a, const char *b)
{
    while (*a && (*a == *b || (nml_is_digit(*a) && nml_is_digit(*b)))) {
        a++;
        b++;
    }
    return !*a && !*b;
}

static bool ends_in_key(const struct nml_cut *cut)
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

static bool continues_table(const struct nml_cut *cut)
{
    static const char *const affinities[] = {"%d-%d", "%d N/A", "N/A", "%d%_%$"};
    const char *whole = nml_behind_prefixes(nml_text_string(&cut->whole));
    const char *next = nml_skip_blanks(cut->after);

    if (nml_is_link_row(whole) && !strstr(whole, "N/A")) {
        return nml_is_link(next) || (NML_MATCH_ANY(next, affinities) &&
                                     (cut->right == 0 || next[strspn(next, "0123456789")]));
    }
    /* A row of figures begins with a whole number. */
    return nml_cut_continues_numbers(cut) ||
           (nml_match(whole, "%_%d %w %w", NULL) &&
            (nml_match(next, "%d.%d%b", NULL) || nml_match(next, "- %d.%d", NULL)) &&
            (cut->left == 0 || cut->right == 0));
}

static bool is_flags(const char *text)
{
    const char *end = text;

    while (islower((unsigned char)*end) || nml_is_digit(*end) || *end == '_' || *end == ' ') {
        end++;
    }
    return end > text && !*end;
}

/* Whether the line lacks an end that the next one has. */
static bool is_unfinished(struct nml_cut *cut)
{
    const char *whole = nml_text_string(&cut->whole);
    const char *open = strrchr(whole, '(');
    const size_t length = cut->whole.length;
    bool claimed;

    if (continues_table(cut)) {
        return true;
    }
    if (cut->end[-1 - (cut->left == 0)] == ',' && nml_is_field(whole) && !strchr(cut->after, ':')) {
        return true;
    }
    /* A list of flags does not end in a space. */
    if (cut->left == 0 && islower((unsigned char)*cut->after) &&
        nml_match(whole, "%w %l %l %l %l %l", NULL) && nml_is_field(whole)) {
        return true;
    }
    /* Nor does it leave its column for one line. */
    if (islower((unsigned char)*cut->after) && is_flags(cut->after) &&
        nml_string_starts_with(nml_cut_line_after(cut, 2), "            ") &&
        is_flags(nml_cut_line_after(cut, 2))) {
        return true;
    }
    if (nml_is_digit(cut->end[-1 - (cut->left == 0)]) &&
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
    if ((nml_has_option(whole) || strstr(whole, "lat_mem_rd")) &&
        (nml_has_option(cut->after) ||
         (cut->left == 1 && *cut->word == '-' && isalpha((unsigned char)*cut->after)))) {
        return true;
    }
    nml_text_puts(&cut->whole,
                  cut->right > 0 && cut->left > 0 && strchr(cut->after, ',') ? " " : "");
    nml_text_puts(&cut->whole, cut->after);
    claimed =
        nml_raw_claimant(nml_behind_prefixes(nml_text_string(&cut->whole)), "", &cut->scratch);
    cut->whole.length = length;
    nml_text_add(&cut->whole, "", 0);
    return claimed && !nml_raw_claimant(nml_behind_prefixes(nml_text_string(&cut->whole)),
                                        cut->after, &cut->scratch);
}

/* Whether a space was lost at the break: an option, or a word that is known whole, lies beside it.
 */
static bool lies_between_words(const struct nml_cut *cut)
{
    static const char *const options[] = {"-%a%b", "--%a", "L#", "(P#", "+ "};
    const char *name = nml_word_before(cut->word, cut->end, "/");

    return isalnum((unsigned char)cut->end[-1]) &&
           (NML_MATCH_ANY(cut->after, options) || nml_is_listed(words, cut->after, cut->right) ||
            (isalnum((unsigned char)*cut->after) &&
             ((cut->left == 2 && *cut->word == '-') ||
              nml_is_listed(words, name, (size_t)(cut->end - name)))));
}

static enum nml_break judge_pieces(struct nml_cut *cut)
{

    const char *next = nml_skip_blanks(cut->after);

    if (cut->left > 0 && cut->right > 0 && nml_is_digit(cut->end[-1]) &&
        nml_is_digit(*cut->after)) {
        const enum nml_break kind = nml_cut_judge_digits(cut);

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
        (nml_is_digit(cut->end[-1]) && nml_is_digit(*cut->word) &&
         isalpha((unsigned char)*cut->after) && cut->right > 2)) {
        return cut->left == 0 ? NML_BREAK_ODD : NML_BREAK_OPEN;
    }
    if (next > cut->after) {
        return nml_is_digit(*next) && strchr("0123456789 \t-", cut->end[-1]) ? NML_BREAK_ODD
                                                                             : NML_BREAK_OPEN;
    }
    return strchr("|#*<", *next) || strchr("|)]>!?", cut->end[-1]) ? NML_BREAK_OPEN : NML_BREAK_ODD;
}

/* A rule of dashes or stars, of which the next line has the rest. */
static bool splits_rule(const struct nml_cut *cut)
{
    const char mark[] = {cut->end[-1], '\0'};

    return strchr("-=*", *mark) && cut->left >= NML_SHORTEST_PIECE &&
           strspn(cut->word, mark) == cut->left && !cut->after[strspn(cut->after, mark)];
}

/* Among lines that have a prefix, one without can be a piece, however it begins. */
static enum nml_break judge_without_prefix(struct nml_cut *cut)
{
    const struct nml_prefix later = nml_prefix_of(nml_cut_line_after(cut, 2));
    /* A reply stands between quoted lines too. */
    const bool is_quoted = *nml_skip_blanks(cut->head) == '>' &&
                           !nml_prefix_of(cut->head + strspn(cut->head, "> ")).telling;
    /* The end of a command can be all that an importer needs. */
    const bool in_command = nml_has_option(cut->before) && nml_prefix_follows(&cut->prefix, &later);
    enum nml_break kind;

    if (nml_cut_begins_command(cut) ||
        (!in_command && nml_raw_claimant(cut->after, nml_cut_line_after(cut, 2), &cut->scratch))) {
        return NML_BREAK_OPEN;
    }
    kind = judge_pieces(cut);
    if ((kind == NML_BREAK_ODD || (kind == NML_BREAK_OPEN && cut->right == 0)) &&
        nml_prefix_follows(&cut->prefix, &later) && !is_quoted && !strchr(cut->after, ':')) {
        return NML_BREAK_UNFINISHED;
    }
    return kind <= NML_BREAK_OPEN || kind == NML_BREAK_AFTER_KEY ? NML_BREAK_ODD : kind;
}

static char last_mark(const struct nml_cut *cut)
{
    const char *end = cut->end;

    while (end > cut->before + 1 && end[-1] == ' ') {
        end--;
    }
    return end[-1];
}

/* The rest of a kernel option's value, and then another option. Advice can look the same. */
static bool continues_kernel_option(const struct nml_cut *cut)
{
    static const char advice[] =
        "try Try set Set add Add use Use with With without and or but is Is "
        "if If no so to then remove Remove";
    const char *option = nml_match(cut->after, "%w %n=%w", NULL);

    if (!strstr(nml_text_string(&cut->whole), "BOOT_IMAGE=")) {
        return false;
    }
    if (nml_match(cut->after, "=%n", NULL)) {
        return true;
    }
    return option && strchr(cut->word, '=') && (!*option || strchr(option, '=')) &&
           strcspn(cut->after, "=:") > cut->right && !nml_is_listed(advice, cut->after, cut->right);
}

/* Lines whose later pieces look like lines of their own. */
static bool continues_known_line(const struct nml_cut *cut)
{
    const char *whole = nml_text_string(&cut->whole);
    const char *text = nml_behind_prefixes(whole);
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
               (strstr(next, "L#") || strstr(next, "P#") || nml_match(next, "#%d", NULL) ||
                *next == '(') &&
               !nml_match(next, "Machine", NULL);
    }
    /* In JSON, only a closing bracket follows a member without a comma. */
    return nml_match(text, "%_\"%l", NULL) && !strchr(",{[", last_mark(cut)) &&
           !strchr("}]", *next) && (strstr(text, "\":") || strstr(next, "\":"));
}

/* numastat's rows are all of one width, so each seems to reach the terminal's edge. */
static bool parts_padded_rows(const struct nml_cut *cut)
{
    static const char *const whole_lines[] = {"Token %w not in hash table.%_%$",
                                              "Per-node %*(in MBs)%?:%_%$"};
    static const char *const rows[] = {"%u%w %d", "%l_%l %d", "%d (%*) %d"};
    const char last = last_mark(cut);

    if (NML_MATCH_ANY(cut->before, whole_lines)) {
        return true;
    }
    if (cut->head != cut->before || strlen(cut->after) != (size_t)(cut->end - cut->before) ||
        !(nml_is_digit(last) || last == '-' || strstr(cut->before, " Total"))) {
        return false;
    }
    return NML_MATCH_ANY(cut->after, rows) ||
           (last != '-' && strchr(cut->after, '-') && !cut->after[strspn(cut->after, "- ")]);
}

static enum nml_break judge(struct nml_cut *cut)
{
    const struct nml_prefix own = nml_prefix_of(cut->before);
    const struct nml_prefix next = nml_prefix_of(cut->after);

    if (!*nml_skip_blanks(cut->after)) {
        return *cut->after ? NML_BREAK_OPEN : NML_BREAK_OWN;
    }
    if (splits_character(cut)) {
        return NML_BREAK_IN_WORD;
    }
    /* dmidecode's titles begin in every way, as in "32-bit Memory Error Information". */
    if (nml_match(cut->before, "%_Handle %w DMI type %d, %d bytes%_%$", NULL) ||
        nml_match(cut->after, "On Board Device %d Information%_%$", NULL) ||
        parts_padded_rows(cut)) {
        return NML_BREAK_OWN;
    }
    if (splits_rule(cut)) {
        return cut->right < cut->left ? NML_BREAK_ODD : NML_BREAK_OPEN;
    }
    if (nml_cut_parts_rows(cut)) {
        return NML_BREAK_OWN;
    }
    if (nml_cut_is_in_cells(cut)) {
        return nml_cut_judge_cells(cut);
    }
    /* The rest of this key is a key too. */
    if (nml_match(cut->before, "%_Configured %a%$", NULL) &&
        nml_match(cut->after, "Speed:", NULL)) {
        return NML_BREAK_BETWEEN_WORDS;
    }
    if (is_prompt(cut->after) || nml_prefix_follows(&cut->prefix, &next) ||
        nml_prefix_follows(&own, &next)) {
        return NML_BREAK_OWN;
    }
    if (splits_known_word(cut) || nml_cut_splits_figure(cut)) {
        return NML_BREAK_IN_WORD;
    }
    if (continues_known_line(cut) || continues_kernel_option(cut)) {
        return lies_between_words(cut) ? NML_BREAK_BETWEEN_WORDS : NML_BREAK_UNFINISHED;
    }
    if (cut->prefix.telling) {
        return judge_without_prefix(cut);
    }
    if (nml_cut_begins_command(cut)) {
        return NML_BREAK_OWN;
    }
    if (nml_cut_begins_line(cut)) {
        return NML_BREAK_OWN;
    }
    return differ_only_in_digits(cut->before, cut->after) ? NML_BREAK_OPEN : judge_pieces(cut);
}

static bool is_output(const char *line, const char *next, struct nml_text *scratch)
{
    /* Commands that say how a test ran, and headers that are claimed only when whole. */
    static const char *const signs[] = {
        "lat_mem_rd ", "_bw ",       "numactl -", "taskset -",   "#bytes",   "CPU NODE", "\"cpu",
        "\"field\"",   "Gb/s avail", " rw,",      "dmidecode -", "\tGPU0\t", " GPU0    "};
    const struct nml_prefix prefix = nml_prefix_of(line);

    for (size_t i = 0; i < NML_COUNT(signs); i++) {
        if (strstr(line, signs[i])) {
            return true;
        }
    }
    return nml_raw_claimant(line, next, scratch) ||
           (prefix.form && nml_raw_claimant(nml_behind_prefixes(prefix.rest), "", scratch));
}

/* Output lasts from a line that an importer claims to the next empty line or prompt. */
static bool is_in_output(struct nml_cut *cut)
{
    cut->searched = NML_MAX(cut->searched, cut->at - NML_MIN(cut->at, cut->search_lines));
    for (; cut->searched <= cut->at; cut->searched++) {
        const char *line = cut->lines[cut->searched].text;

        cut->in_output =
            *line && ((cut->in_output && !is_prompt(line)) ||
                      (strnlen(line, NML_SHORTEST_PIECE) == NML_SHORTEST_PIECE &&
                       is_output(line, cut->lines[cut->searched + 1].text, &cut->scratch)));
    }
    if (!cut->in_output && cut->whole.length < KEPT_BYTES) {
        const size_t length = cut->whole.length;

        nml_text_puts(&cut->whole, cut->after);
        cut->in_output =
            is_output(nml_text_string(&cut->whole), nml_cut_line_after(cut, 2), &cut->scratch);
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

/*
 * lscpu's own wrap of its flags, after a web page dropped the indentation: the rest is narrower
 * than the line with the key, which no terminal leaves. Its importer knows where the spaces were.
 */
static void keep_bare_flags(const struct nml_line *lines, size_t count, struct nml_line_end *ends)
{
    for (size_t i = 0; i + 2 < count; i++) {
        if (strchr(lines[i].text, ':') && is_flags(lines[i + 1].text) &&
            is_flags(lines[i + 2].text) && strspn(lines[i + 2].text, " ") < 2 &&
            strstr(lines[i].text, " fp") &&
            strlen(lines[i + 1].text) + strlen("Flags") < strlen(lines[i].text)) {
            for (; i + 1 < count && is_flags(lines[i + 1].text); i++) {
                ends[i].kind = NML_BREAK_OWN;
            }
        }
    }
}

int nml_judge_breaks(const struct nml_line *lines, size_t count, struct nml_line_end *ends)
{
    struct nml_cut cut = {.lines = lines, .count = count};
    const size_t shortest = find_shortest_judged(lines, count);
    size_t previous_length = 0;

    cut.search_lines = shortest > 2 ? 1 : count;
    for (; cut.at < count; cut.at++) {
        const char *text = lines[cut.at].text;
        const size_t length = strlen(text);
        const bool continued = cut.at > 0 && ends[cut.at - 1].kind != NML_BREAK_OWN &&
                               previous_length + (size_t)NML_TAB_COLUMNS * 2 >= length;

        cut.before = text;
        cut.end = text + length;
        cut.after = nml_cut_line_after(&cut, 1);
        ends[cut.at] = (struct nml_line_end){NML_BREAK_OWN, false};
        previous_length = length;
        if (!*cut.after || length < shortest || length > LONGEST_PIECE ||
            lines[cut.at + 1].host != lines[cut.at].host ||
            (length < NML_SHORTEST_PIECE && !strchr(text, '\t') && !ends_in_key(&cut))) {
            continue;
        }
        if (!continued) {
            struct nml_prefix prefix = nml_prefix_of(text);

            prefix.telling |= nml_prefix_repeats(&cut.prefix, &prefix);

            cut.in_log = prefix.telling && *nml_skip_blanks(text) != '>' &&
                         nml_prefix_follows(&cut.prefix, &prefix);
            cut.prefix = prefix;
            cut.head = text;
            cut.whole.length = 0;
        }
        nml_text_add(&cut.whole, text, cut.whole.length < KEPT_BYTES ? length : 0);
        cut.word = nml_word_before(text, cut.end, " \t");
        if (!continued && cut.prefix.form && cut.prefix.rest > cut.word &&
            cut.prefix.rest < cut.end &&
            nml_is_digit(*cut.prefix.rest) + (*cut.prefix.rest == ',')) {
            cut.word = cut.prefix.rest;
        }
        cut.left = (size_t)(cut.end - cut.word);
        cut.right = strcspn(cut.after, " \t");
        ends[cut.at].kind = judge(&cut);
        ends[cut.at].in_output =
            ends[cut.at].kind > NML_BREAK_OPEN &&
            (cut.in_log || is_in_output(&cut) || NML_MATCH_ANY(cut.after, mount_options));
    }
    keep_bare_flags(lines, count, ends);
    cut.scratch.failed |= nml_text_release(&cut.whole) < 0;
    return nml_text_release(&cut.scratch) < 0 ? -ENOMEM : shortest > 2;
}
