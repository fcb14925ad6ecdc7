#include "import/text/prefix.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/string.h"
#include "import/command.h"
#include "import/text/pattern.h"

#define LATEST_TIME_COLUMN 32

/* Of each table, the first that matches counts. */
static const struct nml_prefix_form bracketed_forms[] = {
    /* dmesg, dmesg -T, Jenkins */
    {"[%_%d.%d]", NML_LABEL_STAMP},
    {"[%t]", NML_LABEL_STAMP},
    {"[%a %a %d %t%*]", NML_LABEL_STAMP},
    {"[%d-%d-%d%?T%_%t%*]", NML_LABEL_STAMP},
    {"[%d/%d/%d %t%*]", NML_LABEL_STAMP},
    /* mpirun --tag-output, kubectl logs --prefix, Fabric, mpiexec -l */
    {"[%*,%(%d%)]<std%l>:", NML_LABEL_LOGGED_HOST},
    {"[pod/%(%n%)/%n]", NML_LABEL_LOGGED_HOST},
    {"[%(%n%)] out:", NML_LABEL_LOGGED_HOST},
    {"[%(%n%)]%b", NML_LABEL_HOST},
};

static const struct nml_prefix_form timed_forms[] = {
    /* The journal and syslog, in any language */
    {"%w %d %t %(%n%) %w", NML_LABEL_LOGGED_HOST},
    {"%d-%d-%dT%t %(%n%) %p[%d]:", NML_LABEL_LOGGED_HOST},
    {"%d-%d-%dT%t %(%n%) kernel:", NML_LABEL_LOGGED_HOST},
    {"%a %d-%d-%d %t %u %(%n%) %w", NML_LABEL_LOGGED_HOST},
    {"%a %d-%d-%d %t %(%n%) %w", NML_LABEL_LOGGED_HOST},
    /* GitHub, GitLab, kubectl logs --timestamps, date, ts, glog */
    {"%d-%d-%d%?T%_%t%?:", NML_LABEL_STAMP},
    {"%d/%d/%d %t%?:", NML_LABEL_STAMP},
    {"%a, %d %a %d %t", NML_LABEL_STAMP},
    {"%a %a %d %t %u %d%?:", NML_LABEL_STAMP},
    {"%a %a %d %t %d%?:", NML_LABEL_STAMP},
    {"%a %d %t%?:", NML_LABEL_STAMP},
    {"%u%d %t %d %n:%d]", NML_LABEL_STAMP},
    {"%t%?:", NML_LABEL_STAMP},
};

/* srun --label and grep -n; cat -n */
static const struct nml_prefix_form numbered_forms[] = {{"%(%d%):", NML_LABEL_NUMBER},
                                                        {"%(%d%)%b", NML_LABEL_COUNTER}};

/* pdsh and clush; clush -bL; grep -H */
static const struct nml_prefix_form named_forms[] = {{"%(%n%):%b", NML_LABEL_HOST},
                                                     {"%(%n[%d-%*]%):%b", NML_LABEL_HOST},
                                                     {"%(%n[%d,%*]%):%b", NML_LABEL_HOST},
                                                     {"%(%p%):", NML_LABEL_PATH}};

/* docker compose; parallel --tag */
static const struct nml_prefix_form tagged_forms[] = {{"%(%n%) |%b", NML_LABEL_HOST},
                                                      {"%(%n%)\t", NML_LABEL_HOST}};

/* gh run view --log: job, step and time. A step's first line has a byte order mark. */
static const struct nml_prefix_form step_form = {"%*\t%*\t%?\xef%?\xbb%?\xbf%d-%d-%dT%t",
                                                 NML_LABEL_STAMP};
/* stern's pod and container; a host and its tag, behind a time */
static const struct nml_prefix_form pair_form = {"%(%n%) %n%?:%b", NML_LABEL_HOST};
static const struct nml_prefix_form quote_form = {">", NML_LABEL_STAMP};
static const struct nml_prefix_form word_form = {"%(%w%)%b", NML_LABEL_WORD};

/* Of loggers, and of a container runtime: "stdout F". */
static const char levels[] =
    "INFO DEBUG TRACE NOTICE WARN WARNING ERROR LOG F info debug stdout stderr";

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

    if (prefix->form == &pair_form) {
        return prefix->rest[-1] == ':' ? has_digit(label, prefix->label_length)
                                       : has_any(label, prefix->label_length, "-");
    }
    switch (prefix->form->label) {
    case NML_LABEL_LOGGED_HOST:
        return prefix->rest[-1] == ':' || prefix->rest[-1] == ']';
    case NML_LABEL_HOST:
        return !is_level(label) && !is_file_name(prefix) &&
               (prefix->rest[-1] != '\t' || islower((unsigned char)*label));
    case NML_LABEL_PATH:
        if (nml_prompt_of(label).host) {
            return false;
        }
        return has_any(label, prefix->label_length, "/.") ||
               (islower((unsigned char)*label) && has_digit(label, prefix->label_length) &&
                !isdigit((unsigned char)*prefix->rest));
    case NML_LABEL_NUMBER:
        /* Not a PCI address. */
        return *label != '0' || nml_match(prefix->rest, "%b", NULL);
    default:
        return true;
    }
}

static bool is_telling(const struct nml_prefix *prefix)
{
    switch (prefix->form->label) {
    case NML_LABEL_HOST:
        return prefix->form != &pair_form && !isupper((unsigned char)*prefix->label) &&
               has_digit(prefix->label, prefix->label_length);
    case NML_LABEL_PATH:
        /* Not an address and its port. */
        return !isdigit((unsigned char)*prefix->rest) ||
               memchr(prefix->label, '/', prefix->label_length);
    default:
        return prefix->form->label <= NML_LABEL_LOGGED_HOST;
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
        (*end && try_forms(start, &step_form, 1, &prefix)) ||
        (*start == '[' && TRY_FORMS(start, bracketed_forms, &prefix)) ||
        (timed && TRY_FORMS(start, timed_forms, &prefix)) ||
        (isdigit((unsigned char)*start) && TRY_FORMS(start, numbered_forms, &prefix)) ||
        (*end == ':' && TRY_FORMS(start, named_forms, &prefix)) ||
        ((*end == '\t' || (*end == ' ' && *nml_skip_blanks(end) == '|')) &&
         TRY_FORMS(start, tagged_forms, &prefix)) ||
        (*end == ' ' && islower((unsigned char)*start) &&
         try_forms(start, &pair_form, 1, &prefix)) ||
        (could_be_word(start) && try_forms(start, &word_form, 1, &prefix))) {
        return prefix;
    }
    return (struct nml_prefix){0};
}

bool nml_prefix_same_label(const struct nml_prefix *a, const struct nml_prefix *b)
{
    return a->label_length == b->label_length && memcmp(a->label, b->label, a->label_length) == 0;
}

static bool is_name(const struct nml_prefix *prefix)
{
    return prefix->form->label == NML_LABEL_HOST || prefix->form->label == NML_LABEL_PATH;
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
        return is_name(last) && is_name(next) && nml_prefix_same_label(last, next);
    }
    switch (next->form->label) {
    case NML_LABEL_HOST:
        return nml_prefix_same_label(last, next) || next->rest[-1] == '|' ||
               (!is_like_key(last) && !is_like_key(next));
    case NML_LABEL_COUNTER:
        /* Numbers are aligned on the right. */
        return (next->indented == last->indented || next->label_length > last->label_length) &&
               *next->label != '0' && (*next->rest || next->indented) &&
               strtoull(next->label, NULL, 10) == strtoull(last->label, NULL, 10) + 1;
    case NML_LABEL_STAMP:
        /* Not the ">log" of a wrapped command. */
        return next->form != &quote_form || *last->rest != ' ' || strchr(" >", *next->rest);
    case NML_LABEL_WORD:
        return nml_prefix_same_label(last, next) ||
               (is_level(last->label) && is_level(next->label));
    default:
        return true;
    }
}

bool nml_prefix_repeats(const struct nml_prefix *last, const struct nml_prefix *next)
{
    return nml_prefix_follows(last, next) && nml_prefix_same_label(last, next) &&
           (next->form->label == NML_LABEL_NUMBER || next->form == &pair_form);
}
