/*
 * Prefixes: what pdsh, grep, a log or mail puts before every line. They come off in layers. Since
 * "db01: " looks like "Size: ", most need a run of lines that share them, and output behind them.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "import/command.h"
#include "import/text/pattern.h"
#include "import/text/stages.h"

#define MOST_LAYERS 6
/* How deep below a prefix, and in how many lines of its run, output is looked for. */
#define MOST_LAYERS_PROBED 3
#define MOST_LINES_PROBED 400
#define SHORTEST_OUTPUT 8
#define MOST_HOSTS_BETWEEN 16
#define LATEST_TIME_COLUMN 32
/* Asking the importers is slow. This many questions are far more than any real paste needs. */
#define PROBES_OF_ANY_PASTE 8192
#define BYTES_PER_PROBE 256

enum label {
    /* No tool prints these, so one line is enough. */
    STAMP,
    LOGGED_HOST,
    /* These need a run. */
    HOST,
    PATH,
    /* A rank, or grep's line number. */
    NUMBER,
    COUNTER,
    /* Anything else that a run shares. */
    WORD,
};

struct nml_prefix_form {
    const char *pattern;
    enum label label;
};

/* Of each table, the first that matches counts. */
static const struct nml_prefix_form bracketed_forms[] = {
    /* dmesg, dmesg -T, Jenkins */
    {"[%_%d.%d]", STAMP},
    {"[%t]", STAMP},
    {"[%a %a %d %t%*]", STAMP},
    {"[%d-%d-%d%?T%_%t%*]", STAMP},
    {"[%d/%d/%d %t%*]", STAMP},
    /* mpirun --tag-output, kubectl logs --prefix, Fabric, mpiexec -l */
    {"[%*,%(%d%)]<std%l>:", LOGGED_HOST},
    {"[pod/%(%n%)/%n]", LOGGED_HOST},
    {"[%(%n%)] out:", LOGGED_HOST},
    {"[%(%n%)]%b", HOST},
};

static const struct nml_prefix_form timed_forms[] = {
    /* The journal and syslog, in any language */
    {"%w %d %t %(%n%) %w", LOGGED_HOST},
    {"%d-%d-%dT%t %(%n%) %p[%d]:", LOGGED_HOST},
    {"%d-%d-%dT%t %(%n%) kernel:", LOGGED_HOST},
    {"%a %d-%d-%d %t %u %(%n%) %w", LOGGED_HOST},
 {"%a %d-%d-%d %t %(%n%) %w", LOGGED_HOST},
    /* GitHub, GitLab, kubectl logs --timestamps, date, ts, glog */
    {"%d-%d-%d%?T%_%t%?:", STAMP},
    {"%d/%d/%d %t%?:", STAMP},
    {"%a, %d %a %d %t", STAMP},
    {"%a %a %d %t %u %d%?:", STAMP},
    {"%a %a %d %t %d%?:", STAMP},
    {"%a %d %t%?:", STAMP},
    {"%u%d %t %d %n:%d]", STAMP},
    {"%t%?:", STAMP},
};

/* srun --label and grep -n; cat -n */
static const struct nml_prefix_form numbered_forms[] = {{"%(%d%):", NUMBER}, {"%(%d%)%b", COUNTER}};

/* pdsh and clush; grep -H */
static const struct nml_prefix_form named_forms[] = {{"%(%n%):%b", HOST}, {"%(%p%):", PATH}};

/* docker compose; parallel --tag */
static const struct nml_prefix_form tagged_forms[] = {{"%(%n%) |%b", HOST}, {"%(%n%)\t", HOST}};

static const struct nml_prefix_form quote_form = {">", STAMP};
static const struct nml_prefix_form word_form = {"%(%w%)%b", WORD};

/* Of loggers, and of a container runtime: "stdout F". */
static const char levels[] =
    "INFO DEBUG TRACE NOTICE WARN WARNING ERROR LOG F info debug stdout stderr";

/* What these say about themselves comes among their hosts' lines. */
static const char launchers[] = "pdsh clush srun slurmstepd mpirun";

/* A file named after one of these holds one of a host's outputs. */
static const char *const tool_files[] = {"lscpu", "numa",   "dmi",    "mlc",   "cmdline",
                                         "mount", "lspci",  "lstopo", "topo",  "ib",
                                         "lat",   "stream", "dmesg",  "nvidia"};

/* Lines in a row that have the same form of prefix. Empty lines may lie between them. */
struct run {
    struct nml_line *lines;
    size_t count;
    struct nml_prefix first;
    size_t prefixed;
    size_t with_first_label;
    /* Whether a space follows every prefix. */
    bool spaced;
};

static bool has_any(const char *text, size_t length, const char *characters)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr(characters, text[i])) {
            return true;
        }
    }
    return false;
}

static bool has_digit(const char *text, size_t length)
{
    return has_any(text, length, "0123456789");
}

static bool is_level(const char *word)
{
    size_t length = 0;

    while (isalpha((unsigned char)word[length])) {
        length++;
    }
    return !isdigit((unsigned char)word[length]) && nml_is_listed(levels, word, length);
}

/* Tools begin their lines with words, and diff with "+" or "<". GitLab has "01O". */
static bool could_be_word(const char *word)
{
    if (isalpha((unsigned char)*word)) {
        return is_level(word);
    }
    return isdigit((unsigned char)*word)
               ? nml_match(word, "%d%u%?+%b", NULL) != NULL
               : ispunct((unsigned char)*word) &&
                     (!strchr("+<$\"", *word) || nml_match(word, "<%n>", NULL));
}

static bool is_file_name(const struct nml_prefix *prefix)
{
    const char *dot = memrchr(prefix->label, '.', prefix->label_length);

    return dot && nml_is_listed(".txt .log .out .csv .json .md", dot,
                                prefix->label_length - (size_t)(dot - prefix->label));
}

/* What a pattern cannot say. */
static bool is_plausible(const struct nml_prefix *prefix)
{
    const char *label = prefix->label;

    switch (prefix->form->label) {
    case LOGGED_HOST:
        return prefix->rest[-1] == ':' || prefix->rest[-1] == ']';
    case HOST:
        return !is_level(label) && !is_file_name(prefix) &&
               (prefix->rest[-1] != '\t' || islower((unsigned char)*label));
    case PATH:
        if (nml_prompt_of(label).host) {
            return false;
        }
        return has_any(label, prefix->label_length, "/.") ||
               (islower((unsigned char)*label) && has_digit(label, prefix->label_length) &&
                !isdigit((unsigned char)*prefix->rest));
    case NUMBER:
        /* Not a PCI address. */
        return *label != '0' || nml_match(prefix->rest, "%b", NULL);
    default:
        return true;
    }
}

static bool is_telling(const struct nml_prefix *prefix)
{
    switch (prefix->form->label) {
    case HOST:
        return !isupper((unsigned char)*prefix->label) &&
               has_digit(prefix->label, prefix->label_length);
    case PATH:
        /* Not an address and its port. */
        return !isdigit((unsigned char)*prefix->rest) ||
               memchr(prefix->label, '/', prefix->label_length);
    default:
        return prefix->form->label <= LOGGED_HOST;
    }
}

static bool try_forms(const char *line, const struct nml_prefix_form *forms, size_t count,
                      struct nml_prefix *prefix)
{
    for (const struct nml_prefix_form *form = forms; form < forms + count; form++) {
        struct nml_capture label = {line, line};

        prefix->rest = nml_match(line, form->pattern, &label);
        prefix->form = form;
        prefix->label = label.start;
        prefix->label_length = (size_t)(label.end - label.start);
        if (prefix->rest && is_plausible(prefix)) {
            prefix->telling = is_telling(prefix);
            return true;
        }
    }
    return false;
}

#define TRY_FORMS(line, forms, prefix) try_forms((line), (forms), NML_COUNT(forms), (prefix))

/* Every line comes here several times, so each table is tried only where it could match. */
struct nml_prefix nml_prefix_of(const char *line)
{
    const char *start = nml_skip_blanks(line);
    const char *end = start + strcspn(start, ": \t");
    const char *colon = memchr(end, ':', strnlen(end, LATEST_TIME_COLUMN));
    const bool timed = colon && colon > start && isdigit((unsigned char)colon[-1]) &&
                       isdigit((unsigned char)colon[1]) && colon[2] && colon[3] == ':';
    struct nml_prefix prefix = {.indented = start > line};

    if ((*start == '>' && try_forms(start, &quote_form, 1, &prefix)) ||
        (*start == '[' && TRY_FORMS(start, bracketed_forms, &prefix)) ||
        (timed && TRY_FORMS(start, timed_forms, &prefix)) ||
        (isdigit((unsigned char)*start) && TRY_FORMS(start, numbered_forms, &prefix)) ||
        (*end == ':' && TRY_FORMS(start, named_forms, &prefix)) ||
        ((*end == '\t' || (*end == ' ' && *nml_skip_blanks(end) == '|')) &&
         TRY_FORMS(start, tagged_forms, &prefix)) ||
        (could_be_word(start) && try_forms(start, &word_form, 1, &prefix))) {
        return prefix;
    }
    return (struct nml_prefix){0};
}

static bool same_label(const struct nml_prefix *a, const struct nml_prefix *b)
{
    return a->label_length == b->label_length && memcmp(a->label, b->label, a->label_length) == 0;
}

static bool is_name(const struct nml_prefix *prefix)
{
    return prefix->form->label == HOST || prefix->form->label == PATH;
}

/* "Size", rather than "db01" or "DB01". */
static bool is_like_key(const struct nml_prefix *prefix)
{
    return isupper((unsigned char)*prefix->label) &&
           !has_digit(prefix->label, prefix->label_length);
}

bool nml_prefix_follows(const struct nml_prefix *last, const struct nml_prefix *next)
{
    if (!last->form || !next->form) {
        return false;
    }
    /* grep's "db01:" looks like a host where the line begins with a space. */
    if (next->form != last->form) {
        return is_name(last) && is_name(next) && same_label(last, next);
    }
    switch (next->form->label) {
    case HOST:
        return same_label(last, next) || (!is_like_key(last) && !is_like_key(next));
    case COUNTER:
        /* Numbers are aligned on the right. */
        return (next->indented == last->indented || next->label_length > last->label_length) &&
               *next->label != '0' && (*next->rest || next->indented) &&
               strtoull(next->label, NULL, 10) == strtoull(last->label, NULL, 10) + 1;
    case WORD:
        return same_label(last, next) || (is_level(last->label) && is_level(next->label));
    default:
        return true;
    }
}

static struct run find_run(struct nml_line *lines, size_t count)
{
    struct run run = {.lines = lines, .count = 1, .spaced = true};
    struct nml_prefix last = nml_prefix_of(lines->text);

    run.first = last;
    for (size_t i = 0; last.form && i < count && lines[i].host == lines->host; i++) {
        const struct nml_prefix next = i > 0 ? nml_prefix_of(lines[i].text) : last;

        if (!*nml_skip_blanks(lines[i].text)) {
            continue;
        }
        if (i > 0 && !nml_prefix_follows(&last, &next)) {
            break;
        }
        last = next;
        run.count = i + 1;
        run.prefixed++;
        run.with_first_label += same_label(&run.first, &next);
        run.spaced &= nml_match(next.rest, "%b", NULL) != NULL;
    }
    return run;
}

/* What follows the prefix of the next line from the same source. */
static const char *next_rest(const struct run *run, size_t index, const struct nml_prefix *prefix)
{
    const bool labelled = run->with_first_label > 1;

    for (size_t i = index + 1; i < run->count && i <= index + MOST_HOSTS_BETWEEN; i++) {
        const struct nml_prefix next = nml_prefix_of(run->lines[i].text);

        if (next.form && (!labelled || same_label(prefix, &next))) {
            return next.rest;
        }
    }
    return "";
}

struct probe {
    struct nml_text scratch;
    size_t left;
};

static const struct nml_importer *ask(const char *line, const char *next, struct probe *probe)
{
    probe->left -= probe->left > 0;
    return nml_raw_claimant(line, next, &probe->scratch);
}

static const struct nml_importer *claimant_behind(const struct run *run, size_t index,
                                                  struct probe *probe)
{
    const struct nml_importer *importer = NULL;
    struct nml_prefix prefix = nml_prefix_of(run->lines[index].text);
    const char *next = NULL;

    for (int depth = 0; depth < MOST_LAYERS_PROBED && !importer && prefix.form &&
                        strnlen(prefix.rest, SHORTEST_OUTPUT) == SHORTEST_OUTPUT;
         depth++) {
        next = depth == 0 ? next_rest(run, index, &prefix) : nml_prefix_of(next).rest;
        next = next ? next : "";
        importer = ask(prefix.rest, next, probe);
        prefix = nml_prefix_of(prefix.rest);
    }
    return importer;
}

/* Its importer needs more than two lines to know it. */
static bool is_json(const char *line)
{
    for (int depth = 0; line && depth < MOST_LAYERS_PROBED; depth++) {
        line = nml_prefix_of(line).rest;
        if (nml_match(line, "%_\"%l\": [", NULL)) {
            return true;
        }
    }
    return false;
}

extern const struct nml_importer nml_cmdline_importer;
extern const struct nml_importer nml_mounts_importer;

static bool has_output_behind(const struct run *run, struct probe *probe)
{
    const bool word = run->first.form->label == WORD;
    const bool comment = word && strchr("#/;", *run->first.label);

    for (size_t i = 0; i < run->count && i < MOST_LINES_PROBED && probe->left > 0; i++) {
        const bool possible = strnlen(run->lines[i].text, SHORTEST_OUTPUT) == SHORTEST_OUTPUT;
        const struct nml_importer *importer = possible ? claimant_behind(run, i, probe) : NULL;

        if (possible && !comment && is_json(run->lines[i].text)) {
            return true;
        }
        /* In fstab and a boot loader's configuration, a comment is what does not apply. */
        if (!importer ||
            (comment && (importer == &nml_cmdline_importer || importer == &nml_mounts_importer))) {
            continue;
        }
        /* A prompt's "#" stays, and so does what an importer reads in either case. */
        if (!comment || ask(run->lines[i].text, "", probe) != importer) {
            return true;
        }
    }
    return false;
}

static bool is_prefixed(const struct run *run, struct probe *probe)
{
    const enum label label = run->first.form->label;

    if (label <= LOGGED_HOST) {
        return true;
    }
    if (run->with_first_label >= 3 && (run->first.telling || (label == NUMBER && run->spaced))) {
        return true;
    }
    return (run->prefixed > 1 || run->first.telling) && has_output_behind(run, probe);
}

/* "db01" of "db01/numa.txt", "db01.txt" and "db01/proc/cmdline"; nothing of "lscpu.txt". */
static struct nml_capture host_in_path(const char *path, const char *end)
{
    static const char *const copied[] = {"/proc/", "/sys/", "/sos_commands/"};
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    const char *file = slash ? slash + 1 : path;
    const char *dot = memrchr(file, '.', (size_t)(end - file));
    const char *stem_end = dot && !isdigit((unsigned char)dot[1]) ? dot : end;
    const char *start = nml_string_starts_with(path, "./") ? path + 2 : path;

    for (const char *at = path; at < end; at++) {
        if (NML_MATCH_ANY(at, copied)) {
            return (struct nml_capture){NML_MIN(start, at), at};
        }
    }
    if (has_digit(file, (size_t)(stem_end - file)) ||
        (file == start && !NML_MATCH_ANY(file, tool_files))) {
        return (struct nml_capture){start, stem_end};
    }
    return (struct nml_capture){start, file > start ? slash : start};
}

static struct nml_capture host_of(const struct run *run, const struct nml_prefix *prefix)
{
    const struct nml_capture label = {prefix->label, prefix->label + prefix->label_length};
    const struct nml_capture none = {prefix->label, prefix->label};

    switch (prefix->form->label) {
    case LOGGED_HOST:
        return label;
    case HOST:
        return nml_is_listed(launchers, label.start, strcspn(label.start, ":@")) ? none : label;
    case PATH:
        return host_in_path(label.start, label.end);
    case NUMBER:
        return run->spaced &&
                       (run->with_first_label > 1 || strtoull(run->first.label, NULL, 10) == 0 ||
                        nml_match(run->first.rest, " BOOT_IMAGE=", NULL))
                   ? label
                   : none;
    default:
        return none;
    }
}

struct hosted {
    struct nml_line line;
    struct nml_capture host;
    size_t place;
    size_t first_place;
};

static int compare_hosts(const struct hosted *a, const struct hosted *b)
{
    const ptrdiff_t length = a->host.end - a->host.start;
    const ptrdiff_t difference = length - (b->host.end - b->host.start);

    return difference ? (int)difference : memcmp(a->host.start, b->host.start, (size_t)length);
}

static int by_host(const void *left, const void *right)
{
    const struct hosted *a = left;
    const struct hosted *b = right;
    const int order = compare_hosts(a, b);

    return order ? order : (int)a->place - (int)b->place;
}

static int by_appearance(const void *left, const void *right)
{
    const struct hosted *a = left;
    const struct hosted *b = right;

    return a->first_place != b->first_place ? (int)a->first_place - (int)b->first_place
                                            : (int)a->place - (int)b->place;
}

/* A rank's number means nothing without the host that an outer prefix gave. */
static int name_host(struct nml_lines *lines, struct hosted *first)
{
    const int length = (int)(first->host.end - first->host.start);
    const char *outer = first->line.host;
    const bool rank = nml_match(first->host.start, "%d", NULL) == first->host.end;
    int rc;

    if (length == 0) {
        return 0;
    }
    rc = nml_strings_add(&lines->hosts, nml_phrase_of("%s%s%s%.*s", rank && outer ? outer : "",
                                                      rank && outer ? " " : "", rank ? "rank " : "",
                                                      length, first->host.start)
                                            .text);
    first->line.host = rc < 0 ? NULL : lines->hosts.items[lines->hosts.count - 1];
    return rc;
}

/* Names the hosts of a run, and puts each one's lines together, in the order of their first lines.
 */
static int sort_hosts(struct nml_lines *lines, const struct run *run)
{
    struct hosted *all = calloc(run->count, sizeof(*all));
    int rc = 0;

    if (!all) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < run->count; i++) {
        const struct nml_prefix prefix = nml_prefix_of(run->lines[i].text);

        all[i] = (struct hosted){.line = run->lines[i], .place = i, .first_place = i};
        all[i].host = prefix.form ? host_of(run, &prefix) : all[i - (i > 0)].host;
    }
    qsort(all, run->count, sizeof(*all), by_host);
    for (size_t i = 0; rc == 0 && i < run->count; i++) {
        if (i > 0 && compare_hosts(&all[i - 1], &all[i]) == 0) {
            all[i].first_place = all[i - 1].first_place;
            all[i].line.host = all[i - 1].line.host;
        } else {
            rc = name_host(lines, &all[i]);
        }
    }
    qsort(all, run->count, sizeof(*all), by_appearance);
    for (size_t i = 0; i < run->count; i++) {
        run->lines[i] = all[i].line;
    }
    free(all);
    return rc;
}

/* The blanks that follow the prefix on every line belong to it. */
static void strip(const struct run *run)
{
    const char *model = NULL;
    size_t shared = 0;

    for (size_t i = 0; i < run->count; i++) {
        const char *rest = nml_prefix_of(run->lines[i].text).rest;
        const size_t blanks = rest ? (size_t)(nml_skip_blanks(rest) - rest) : 0;
        size_t same = 0;

        run->lines[i].text = rest ? rest : "";
        run->lines[i].indent = 0;
        if (!rest || !rest[blanks]) {
            continue;
        }
        shared = model ? shared : blanks;
        model = model ? model : rest;
        while (same < shared && rest[same] == model[same]) {
            same++;
        }
        shared = same;
    }
    for (size_t i = 0; i < run->count; i++) {
        run->lines[i].text += strnlen(run->lines[i].text, shared);
    }
}

/* Returns 1 if any of these lines had a prefix. */
static int remove_layers(struct nml_lines *lines, struct nml_line *first, size_t count, int layers,
                         struct probe *probe)
{
    int found = 0;

    for (size_t i = 0; layers > 0 && i < count;) {
        const struct run run = find_run(first + i, count - i);

        i += run.count;
        if (!run.first.form || !is_prefixed(&run, probe)) {
            continue;
        }
        if (run.first.form->label != STAMP && sort_hosts(lines, &run) < 0) {
            return -ENOMEM;
        }
        strip(&run);
        if (remove_layers(lines, run.lines, run.count, layers - 1, probe) < 0) {
            return -ENOMEM;
        }
        found = 1;
    }
    return found;
}

int nml_lines_unprefix(struct nml_lines *lines)
{
    struct probe probe = {.left = PROBES_OF_ANY_PASTE + lines->storage.length / BYTES_PER_PROBE};
    const int rc = remove_layers(lines, lines->all.items, lines->all.count, MOST_LAYERS, &probe);

    return nml_text_release(&probe.scratch) < 0 ? -ENOMEM : rc;
}
