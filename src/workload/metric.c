#include "workload/metric.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/string.h"

#define DIGITS "0123456789"

int nml_metric_open(struct nml_metric *metric, const char *pattern, struct nml_error *error)
{
    struct nml_phrase why;
    int code;

    /* POSIX has no such class, and would silently look for the letter. */
    if (strstr(pattern, "\\d")) {
        return NML_FAIL(error, -EINVAL,
                        "--metric is a pattern as for grep -E: write [0-9] for \\d");
    }
    code = regcomp(&metric->pattern, pattern, REG_EXTENDED);
    metric->figure = NAN;
    if (code == 0) {
        return 0;
    }
    regerror(code, &metric->pattern, why.text, sizeof(why.text));
    return NML_FAIL(error, -EINVAL, "--metric is no pattern as for grep -E: %s", why.text);
}

void nml_metric_close(struct nml_metric *metric)
{
    regfree(&metric->pattern);
}

/* "1,234,567.8" has separators; "3,14" has a decimal comma. */
static double read_number(const char *text)
{
    struct nml_phrase plain = {{0}};
    size_t length = 0;

    for (; *text && strchr(DIGITS ",.eE+-", *text); text++) {
        if (*text != ',') {
            plain.text[length++] = *text;
        } else if (strspn(text + 1, DIGITS) != 3 || strcmp(plain.text, "0") == 0 ||
                   strchr(plain.text, '.')) {
            plain.text[length++] = '.';
        }
    }
    return strtod(plain.text, NULL);
}

void nml_metric_read_line(void *metric, const char *line)
{
    struct nml_metric *self = metric;
    regmatch_t matches[2];
    const regmatch_t *match = &matches[self->pattern.re_nsub > 0];
    struct nml_phrase found;
    const char *number;

    if (regexec(&self->pattern, line, NML_COUNT(matches), matches, 0) != 0 || match->rm_so < 0) {
        return;
    }
    found = nml_phrase_of("%.*s", (int)(match->rm_eo - match->rm_so), line + match->rm_so);
    number = strpbrk(found.text, DIGITS);
    if (number) {
        number -= number > found.text && number[-1] == '.' &&
                  (number - 1 == found.text || number[-2] != '.');
        number -= number == found.text + 1 && number[-1] == '-';
        self->figure = read_number(number);
    }
}
