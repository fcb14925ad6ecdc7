#include "base/host_range.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MOST_DIGITS 9
#define MOST_RUNS_TRIED 4

/* A name, cut at one of its runs of digits. Without one, all of it is the prefix. */
struct cut {
    const char *name;
    size_t prefix_length;
    size_t digits;
    long number;
};

/* At the run with this index or, if there are fewer, the last. */
static struct cut cut_name(const char *name, int run)
{
    struct cut cut = {name, strlen(name), 0, 0};

    for (const char *at = strpbrk(name, DIGITS); at && run-- >= 0;) {
        const size_t digits = strspn(at, DIGITS);

        if (digits <= MOST_DIGITS) {
            cut = (struct cut){name, (size_t)(at - name), digits, strtol(at, NULL, 10)};
        }
        at = strpbrk(at + digits, DIGITS);
    }
    return cut;
}

static const char *suffix_of(const struct cut *cut)
{
    return cut->name + cut->prefix_length + cut->digits;
}

static int compare_patterns(const struct cut *a, const struct cut *b)
{
    const size_t common = NML_MIN(a->prefix_length, b->prefix_length);
    int order = strncmp(a->name, b->name, common);

    order = order ? order : (a->prefix_length > common) - (b->prefix_length > common);
    order = order ? order : (a->digits > 0) - (b->digits > 0);
    return order ? order : strcmp(suffix_of(a), suffix_of(b));
}

static int compare_cuts(const void *left, const void *right)
{
    const struct cut *a = left;
    const struct cut *b = right;
    int order = compare_patterns(a, b);

    order = order ? order : (a->digits > b->digits) - (a->digits < b->digits);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* 10 follows 9, and 09; 010 follows only 009. */
static bool follows(const struct cut *next, const struct cut *last)
{
    return next->number == last->number + 1 &&
           (next->digits == last->digits ||
            (next->name[next->prefix_length] != '0' && last->name[last->prefix_length] != '0'));
}

static void write_pattern(const struct cut *cuts, size_t count, struct nml_text *out)
{
    nml_text_add(out, cuts->name, cuts->prefix_length);
    nml_text_puts(out, count > 1 ? "[" : "");
    for (size_t i = 0; i < count; i++) {
        const bool continues = i > 0 && follows(&cuts[i], &cuts[i - 1]);

        if (!continues || i + 1 == count || !follows(&cuts[i + 1], &cuts[i])) {
            nml_text_add(out, continues ? "-" : ",", i > 0);
            nml_text_add(out, cuts[i].name + cuts[i].prefix_length, cuts[i].digits);
        }
    }
    nml_text_printf(out, "%s%s", count > 1 ? "]" : "", suffix_of(cuts));
}

static void fold(const struct nml_strings *names, int run, struct cut *cuts, struct nml_text *out)
{
    for (size_t i = 0; i < names->count; i++) {
        cuts[i] = cut_name(names->items[i], run);
    }
    qsort(cuts, names->count, sizeof(*cuts), compare_cuts);
    for (size_t first = 0, end = 0; first < names->count; first = end) {
        while (end < names->count && compare_patterns(&cuts[first], &cuts[end]) == 0) {
            end++;
        }
        nml_text_puts(out, first > 0 ? "," : "");
        write_pattern(cuts + first, end - first, out);
    }
}

void nml_host_range_write(const struct nml_strings *names, struct nml_text *out)
{
    struct cut *cuts = calloc(names->count + 1, sizeof(*cuts));
    struct nml_text shortest = {0};

    for (int run = 0; cuts && run < MOST_RUNS_TRIED; run++) {
        struct nml_text folded = {0};

        fold(names, run, cuts, &folded);
        out->failed |= folded.failed;
        if (run == 0 || folded.length <= shortest.length) {
            nml_text_release(&shortest);
            shortest = folded;
        } else {
            nml_text_release(&folded);
        }
    }
    out->failed |= !cuts;
    nml_text_puts(out, nml_text_string(&shortest));
    nml_text_release(&shortest);
    free(cuts);
}
