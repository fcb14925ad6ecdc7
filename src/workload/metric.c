#include "workload/metric.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/text/clean.h"
#include "os/spawn/child.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZµμ"

/* For fnmatch. Tools such as dd, fio and wrk choose among these by the size of the figure. */
#define UNITS                                                              \
    "@(?([kKMGTP]?(i))@(B|b|[bB]it|[bB]yte|bp|Hz)|?(n|u|µ|μ|m)@(s|sec)|" \
    "?(nano|micro|milli)second|m|min|minute|h|hour|[kKMGT]?(i))?(s)"
#define MULTIPLIERS "[kKMGT]?(i)"
#define LONG_TIMES "@(m|h|@(min|minute|hour)?(s))"

/* What locales put between groups of three digits: also a no-break space, and two thin ones. */
static const char *const group_marks[] = {" ", "'", "_", "\u2019", "\u00a0", "\u202f", "\u2009"};

/* A line that matched. */
struct sighting {
    const char *pattern;
    const char *line;
    /* The whole match, and the part of it in which the number is looked for. */
    regmatch_t match;
    regmatch_t group;
};

int nml_metric_open(struct nml_metric *metric, const char *pattern, struct nml_error *error)
{
    struct nml_phrase why;
    int code;

    /* POSIX has no such class, and would silently look for the letter. */
    if (strstr(pattern, "\\d")) {
        return NML_FAIL(
            error, -EINVAL,
            "--metric uses the syntax of grep -E, which has no \\d; write [0-9] instead");
    }
    *metric = (struct nml_metric){.source = pattern, .figure = NAN};
    code = regcomp(&metric->pattern, pattern, REG_EXTENDED);
    if (code == 0) {
        return 0;
    }
    regerror(code, &metric->pattern, why.text, sizeof(why.text));
    return NML_FAIL(error, -EINVAL,
                    "--metric is not a valid regular expression (%s); use the syntax of grep -E",
                    why.text);
}

void nml_metric_close(struct nml_metric *metric)
{
    regfree(&metric->pattern);
}

static bool is_digit(char character)
{
    return isdigit((unsigned char)character);
}

/* Whether the pattern names this character outside its group, as with the k in "([0-9.]+)k". */
static bool is_expected(const struct sighting *seen, const char *at)
{
    const ptrdiff_t offset = at - seen->line;

    return offset >= seen->match.rm_so && offset < seen->match.rm_eo &&
           (offset < seen->group.rm_so || offset >= seen->group.rm_eo) &&
           (is_digit(*at) || strchr(seen->pattern, *at));
}

/* The digits and what lies between them, even beyond the group: half a number is no number. */
static const char *end_of_digits(const struct sighting *seen, const char *at)
{
    while (is_digit(*at) ||
           (*at && strchr(".,", *at) && is_digit(at[1]) && !is_expected(seen, at))) {
        at++;
    }
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');

        at = is_digit(*exponent) ? exponent + strspn(exponent, DIGITS) : at;
    }
    return at;
}

static bool is_like(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Rewrites the commas in place, into what strtod reads. Returns a doubt, or NULL. */
static const char *settle_commas(char *number)
{
    const size_t whole = strspn(number, DIGITS);
    size_t length = 0;

    if (is_like("[1-9]?([0-9])?([0-9])+(,[0-9][0-9][0-9])?(.+([0-9]))", number)) {
        if (strlen(number) == whole + strlen(",000")) {
            return "the comma could mark thousands or decimals";
        }
        for (const char *in = number; *in; in++) {
            number[length] = *in;
            length += *in != ',';
        }
        number[length] = '\0';
    } else if (number[whole] && strpbrk(number + whole + 1, ".,")) {
        return "it has several decimal marks";
    } else if (number[whole] == ',') {
        number[whole] = '.';
    }
    return NULL;
}

/* Whether a mark at this place stands between one to three digits and exactly three. */
static bool joins_groups(const struct sighting *seen, const char *at, const char *mark)
{
    const char *after = at + strlen(mark);
    const char *before = at;

    while (before > seen->line && is_digit(before[-1])) {
        before--;
    }
    return at > before && at - before <= 3 && nml_string_starts_with(at, mark) &&
           strspn(after, DIGITS) == 3 &&
           (before == seen->line || !strchr(LETTERS ".", before[-1])) &&
           !is_expected(seen, at - 1) && !is_expected(seen, after);
}

static bool is_grouped(const struct sighting *seen, const char *start, const char *end)
{
    for (size_t i = 0; i < NML_COUNT(group_marks); i++) {
        const size_t length = strlen(group_marks[i]);

        if (joins_groups(seen, end, group_marks[i]) ||
            ((size_t)(start - seen->line) > length &&
             joins_groups(seen, start - length, group_marks[i]))) {
            return true;
        }
    }
    return false;
}

/* As the 234 of 1,234 or the 1.5 of 0m1.5s, 2:01.5 and 2 min 1.5 s. */
static bool is_a_tail(const struct sighting *seen, const char *start)
{
    struct nml_phrase between;
    const char *digit_end = start;

    while (digit_end > seen->line && !is_digit(digit_end[-1])) {
        digit_end--;
    }
    between = nml_phrase_of("%.*s", (int)(start - digit_end), digit_end);
    if (digit_end == seen->line || is_expected(seen, start - 1 - (start[-1] == ' '))) {
        return digit_end == start && digit_end > seen->line;
    }
    return is_like("?([.,:]|[eE]?([-+])|?( )" LONG_TIMES "?( ))", between.text);
}

/* What the text around the number says against reading it alone; or NULL. */
static const char *doubt_about(const struct sighting *seen, const char *start, const char *end,
                               const char *word)
{
    const char *word_start = end + (*end == ' ');
    const char *next = word_start + strlen(word);

    if (is_grouped(seen, start, end)) {
        return "its digits seem to be in groups";
    }
    if (is_a_tail(seen, start)) {
        return "the pattern takes only the end of the figure";
    }
    if (start > seen->line + seen->group.rm_so && isalpha((unsigned char)start[-1])) {
        return "the first digits are part of a name";
    }
    if (is_expected(seen, word_start) && (*word || *end == ':')) {
        return NULL;
    }
    if ((*end == ':' && is_digit(end[1])) || (*word && word_start == end && is_digit(*next)) ||
        (is_like(LONG_TIMES, word) && is_digit(next[*next == ' ']))) {
        return "the figure has several parts";
    }
    if (is_like("@(st|nd|rd|th)", word) && word_start == end) {
        return "the first digits are part of a name";
    }
    return is_like(MULTIPLIERS, word) ? "a letter multiplies it" : NULL;
}

static void read_number(struct nml_metric *metric, const struct sighting *seen, const char *start)
{
    const char *group = seen->line + seen->group.rm_so;
    const char *end = end_of_digits(seen, start);
    const char *after = end + (*end == ' ');
    const struct nml_phrase word = nml_phrase_of("%.*s", (int)strspn(after, LETTERS), after);
    struct nml_phrase number;

    /* A decimal point before it counts, unless it ends a word or a row of dots. */
    start -= start > seen->line && start[-1] == '.' && !is_expected(seen, start - 1) &&
             (start - 1 == seen->line || !strchr(LETTERS DIGITS ".", start[-2]));
    number = nml_phrase_of("%.*s", (int)(end - start), start);
    metric->doubt = settle_commas(number.text);
    metric->doubt = metric->doubt ? metric->doubt : doubt_about(seen, start, end, word.text);
    metric->figure = (start == group + 1 && *group == '-' ? -1 : 1) * strtod(number.text, NULL);
    metric->line = nml_phrase_of("%s", seen->line + strspn(seen->line, " \t"));
    metric->unit = is_like(UNITS, word.text) ? word : (struct nml_phrase){{0}};
}

static void remove_colours(const char *raw, char line[NML_LONGEST_LINE])
{
    const char *end = raw + strnlen(raw, NML_LONGEST_LINE - 1);

    while (raw < end) {
        if (*raw == NML_ESCAPE) {
            raw = nml_skip_escape(raw + 1, end);
        } else {
            *line++ = *raw++;
        }
    }
    *line = '\0';
}

void nml_metric_read_line(void *metric, const char *raw)
{
    struct nml_metric *self = metric;
    regmatch_t matches[2];
    const regmatch_t *group = &matches[self->pattern.re_nsub > 0];
    char line[NML_LONGEST_LINE];
    const char *digit;

    remove_colours(raw, line);
    if (regexec(&self->pattern, line, NML_COUNT(matches), matches, 0) != 0 || group->rm_so < 0) {
        return;
    }
    digit = strpbrk(line + group->rm_so, DIGITS);
    if (digit && digit < line + group->rm_eo) {
        read_number(self, &(struct sighting){self->source, line, matches[0], *group}, digit);
    }
}

/* "1 second" and "2 seconds" have the same one. */
static bool is_same_unit(const char *a, const char *b)
{
    const size_t common = NML_MIN(strlen(a), strlen(b));

    return strcmp(a, b) == 0 || (common > 2 && strncmp(a, b, common) == 0);
}

int nml_metric_take(struct nml_metric *metric, double *figure, struct nml_error *error)
{
    *figure = metric->figure;
    metric->figure = NAN;
    if (isnan(*figure)) {
        return 0;
    }
    if (metric->doubt) {
        return NML_FAIL(error, -EDOM,
                        "--metric might misread the line '%s': %s; put the whole of a plain number "
                        "in the pattern's first group, or make the program print one",
                        metric->line.text, metric->doubt);
    }
    if (metric->known_unit.text[0] && !is_same_unit(metric->known_unit.text, metric->unit.text)) {
        return NML_FAIL(
            error, -EDOM,
            "--metric cannot compare the line '%s' with earlier ones, which were in %s; "
            "make the program keep to one unit",
            metric->line.text, metric->known_unit.text);
    }
    metric->known_unit = metric->unit;
    return 0;
}

int nml_metric_of_run(struct nml_metric *metric, const struct nml_phrase *last_words,
                      double *figure, struct nml_error *error)
{
    /* The largest value that a snapshot accepts, less room for a confidence interval. */
    const double largest = 1e13;

    if (nml_metric_take(metric, figure, error) < 0) {
        return -EDOM;
    }
    if (isnan(*figure)) {
        return NML_FAIL(error, -ECHILD, "--metric found no number in the program's output%s%s",
                        last_words->text[0] ? "; the last line was: " : "", last_words->text);
    }
    return *figure >= 0 && *figure <= largest
               ? 0
               : NML_FAIL(error, -ECHILD, "--metric found %g, but the value must be from 0 to %g",
                          *figure, largest);
}
