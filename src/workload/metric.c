#include "workload/metric.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/string.h"
#include "os/spawn/child.h"

#define DIGITS "0123456789"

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
    code = regcomp(&metric->pattern, pattern, REG_EXTENDED);
    metric->figure = NAN;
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

/*
 * "1,234,567.8" has thousands separators; "3,14" has a decimal comma. The text is rewritten in
 * place, into the form that strtod reads.
 */
static double read_number(char *text)
{
    size_t length = 0;

    for (const char *in = text; *in && strchr(DIGITS ",.eE+-", *in); in++) {
        if (*in != ',') {
            text[length++] = *in;
        } else if (strspn(in + 1, DIGITS) != 3 || (length == 1 && text[0] == '0') ||
                   memchr(text, '.', length)) {
            text[length++] = '.';
        }
    }
    text[length] = '\0';
    return strtod(text, NULL);
}

void nml_metric_read_line(void *metric, const char *line)
{
    struct nml_metric *self = metric;
    regmatch_t matches[2];
    const regmatch_t *match = &matches[self->pattern.re_nsub > 0];
    char found[NML_LONGEST_LINE];
    char *number;

    if (regexec(&self->pattern, line, NML_COUNT(matches), matches, 0) != 0 || match->rm_so < 0) {
        return;
    }
    snprintf(found, sizeof(found), "%.*s", (int)(match->rm_eo - match->rm_so), line + match->rm_so);
    number = strpbrk(found, DIGITS);
    if (number) {
        /* Include a decimal point before it, unless that ends a row of dots, and a leading minus.
         */
        number -= number > found && number[-1] == '.' && (number - 1 == found || number[-2] != '.');
        number -= number == found + 1 && number[-1] == '-';
        self->figure = read_number(number);
    }
}
