/*
 * Takes prefixes off in layers. Since "db01: " looks like "Size: ", most need a run of lines that
 * share them, and output behind them.
 */
#include <string.h>

#include "import/text/pattern.h"
#include "import/text/prefix.h"
#include "import/text/stages.h"

#define MOST_LAYERS 6
/* How deep below a prefix output is looked for. */
#define MOST_LAYERS_PROBED 3
#define SHORTEST_OUTPUT 8
#define MOST_HOSTS_BETWEEN 16
/* Asking the importers is slow. This many questions are far more than any real paste needs. */
#define PROBES_OF_ANY_PASTE 8192
#define BYTES_PER_PROBE 256

static struct nml_prefix_run find_run(struct nml_line *lines, size_t count)
{
    struct nml_prefix_run run = {.lines = lines, .count = 1, .spaced = true};
    /* A paste can have very many lines of one character, and none begins a run that matters. */
    struct nml_prefix last =
        strnlen(lines->text, 2) < 2 ? (struct nml_prefix){0} : nml_prefix_of(lines->text);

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
        run.with_first_label += nml_prefix_same_label(&run.first, &next);
        run.spaced &= nml_match(next.rest, "%b", NULL) != NULL;
    }
    return run;
}

/* What follows the prefix of the next line from the same source. */
static const char *next_rest(const struct nml_prefix_run *run, size_t index,
                             const struct nml_prefix *prefix)
{
    const bool labelled = run->with_first_label > 1;

    for (size_t i = index + 1; i < run->count && i <= index + MOST_HOSTS_BETWEEN; i++) {
        const struct nml_prefix next = nml_prefix_of(run->lines[i].text);

        if (next.form && (!labelled || nml_prefix_same_label(prefix, &next))) {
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

static const struct nml_importer *claimant_behind(const struct nml_prefix_run *run, size_t index,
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

static bool has_output_behind(const struct nml_prefix_run *run, struct probe *probe)
{
    const bool word = run->first.form->label == NML_LABEL_WORD;
    const bool comment = word && strchr("#/;", *run->first.label);

    for (size_t i = 0; i < run->count && probe->left > 0; i++) {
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

static bool is_prefixed(const struct nml_prefix_run *run, struct probe *probe)
{
    const enum nml_label label = run->first.form->label;

    if (label <= NML_LABEL_LOGGED_HOST) {
        return true;
    }
    if (run->with_first_label >= 3 &&
        (run->first.telling || (label == NML_LABEL_NUMBER && run->spaced))) {
        return true;
    }
    /* Two paragraphs can begin with the same word. */
    if (label == NML_LABEL_HOST && !run->first.telling && run->prefixed == 2 &&
        run->with_first_label == 2 && run->count > 2) {
        return false;
    }
    return (run->prefixed > 1 || run->first.telling) && has_output_behind(run, probe);
}

/* The blanks that follow the prefix on every line belong to it. */
static void strip(const struct nml_prefix_run *run)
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

/* "Architecture: x86_64" may stand right beside "db01: ...". */
static bool is_bare_output(const struct nml_line *line, struct probe *probe)
{
    const char *rest = nml_prefix_of(line->text).rest;

    return rest && probe->left > 0 && ask(line->text, "", probe) && !ask(rest, "", probe);
}

static struct nml_prefix_run trim_run(const struct nml_prefix_run *run, struct probe *probe)
{
    size_t from = 0;
    size_t to = run->count;

    while (from + 1 < to && is_bare_output(&run->lines[from], probe)) {
        from++;
    }
    while (from + 1 < to && is_bare_output(&run->lines[to - 1], probe)) {
        to--;
    }
    while (from + 1 < to && !*nml_skip_blanks(run->lines[from].text)) {
        from++;
    }
    return to - from == run->count ? *run : find_run(run->lines + from, to - from);
}

/* Returns 1 if any of these lines had a prefix. */
static int remove_layers(struct nml_lines *lines, struct nml_line *first, size_t count, int layers,
                         struct probe *probe)
{
    int found = 0;

    for (size_t i = 0; layers > 0 && i < count;) {
        struct nml_prefix_run run = find_run(first + i, count - i);

        i += run.count;
        if (!run.first.form || !is_prefixed(&run, probe)) {
            continue;
        }
        if (run.first.form->label == NML_LABEL_HOST) {
            run = trim_run(&run, probe);
        }
        if (!run.first.form) {
            continue;
        }
        if (run.first.form->label != NML_LABEL_STAMP && nml_sort_hosts(lines, &run) < 0) {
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
    int rc = remove_layers(lines, lines->all.items, lines->all.count, MOST_LAYERS, &probe);

    if (probe.left == 0 &&
        nml_strings_add(&lines->notes, "too many lines begin alike to check them all for a prefix; "
                                       "if an output was missed, give it alone") < 0) {
        rc = -ENOMEM;
    }
    return nml_text_release(&probe.scratch) < 0 ? -ENOMEM : rc;
}
