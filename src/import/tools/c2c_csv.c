/* The CSV of core-to-core-latency: a row for each CPU, filled below the diagonal. */
#include "import/paste.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"

#define MOST_CPUS 1024
#define MOST_EXPONENT 4

/* A spreadsheet may have saved it with semicolons, decimal commas, exponents and quotes. */
static const char *take_field(const char *text, char separator, double *value)
{
    const size_t length = strcspn(text, (char[]){separator, '\0'});
    const size_t padding = strspn(text, " \"");
    char number[32] = "";

    *value = 0;
    if (padding < length) {
        const char *rest;
        int64_t exponent;

        memcpy(number, text + padding, NML_MIN(length - padding, sizeof(number) - 1));
        if (strchr(number, ',')) {
            *strchr(number, ',') = '.';
        }
        rest = nml_scan(number, "%f", value);
        if (rest && nml_scan(rest + (*rest == 'e' || *rest == 'E'), "+%d", &exponent) &&
            exponent <= MOST_EXPONENT) {
            *value *= pow(10, (double)exponent);
            rest += strspn(rest, "eE+0123456789");
        }
        if (!rest || rest[strspn(rest, " \"")]) {
            return NULL;
        }
    }
    return text + length;
}

static char separator_of(const char *line)
{
    return strchr(line, ';') ? ';' : ',';
}

/* The number of CPUs if the line is CPU 1's row: one figure, and empty fields. Otherwise 0. */
static size_t count_cpus(const char *line)
{
    const char separator = separator_of(line);
    size_t count = 1;
    double value;

    line = take_field(line, separator, &value);
    if (!line || value <= 0) {
        return 0;
    }
    for (; *line; line++) {
        if (*line != separator && *line != ' ' && *line != '"') {
            return 0;
        }
        count += *line == separator;
    }
    return count;
}

/* CPU 0's row is empty, so an editor may have dropped it. Without it, require more columns. */
static bool claims(const struct nml_paste *paste)
{
    const bool after_empty_row =
        *paste->previous && !paste->previous[strspn(paste->previous, ",; \"")];

    return strchr("0123456789\"", *paste->line) &&
           count_cpus(paste->line) >= (after_empty_row ? 2 : 4);
}

static int read_row(struct nml_paste *paste, double *latencies_ns, int cpu, char separator)
{
    const char *text = paste->line;

    for (int other = 0; other < cpu; other++) {
        text = take_field(text, separator, &latencies_ns[other]);
        /* The diagonal's empty field follows even the last figure. */
        if (!text || latencies_ns[other] <= 0 || *text++ != separator) {
            return nml_paste_incomplete(
                paste,
                nml_phrase_of("the row of CPU %d has no latency to CPU %d", cpu, other).text);
        }
    }
    return 0;
}

/* Column by column, which is the order of points: sorting them would take longer than all else. */
static int add_points(struct nml_paste *paste, const double *table_ns, size_t cpus)
{
    struct nml_measurement *c2c = nml_paste_add_measurement(paste, NML_C2C, "core-to-core-latency");
    struct nml_point point = nml_point_of(0);
    int rc = c2c ? 0 : -ENOMEM;

    for (size_t a = 0; a < cpus; a++) {
        for (size_t b = a + 1; rc == 0 && b < cpus; b++) {
            point.value = nml_round_figure(table_ns[b * cpus + a]);
            point.cpu_a = (int)a;
            point.cpu_b = (int)b;
            rc = nml_paste_add_point(paste, c2c, &point);
        }
    }
    return rc;
}

static int read_csv(struct nml_paste *paste)
{
    const size_t cpus = count_cpus(paste->line);
    const char separator = separator_of(paste->line);
    double *table_ns;
    int rc;

    if (cpus > MOST_CPUS) {
        return nml_paste_refuse(paste, "the table has %zu CPUs, and numalens reads at most %d",
                                cpus, MOST_CPUS);
    }
    table_ns = calloc(cpus * cpus + 1, sizeof(*table_ns));
    rc = table_ns ? 0 : -ENOMEM;
    for (int cpu = 1; rc == 0 && cpu < (int)cpus; cpu++) {
        if (!*paste->line || !strchr("0123456789\"", *paste->line)) {
            rc = nml_paste_incomplete(
                paste, nml_phrase_of("the table has %zu columns, but the row of CPU %d is missing "
                                     "or does not begin with a number",
                                     cpus, cpu)
                           .text);
            break;
        }
        nml_paste_use(paste);
        rc = read_row(paste, &table_ns[(size_t)cpu * cpus], cpu, separator);
        nml_paste_next(paste);
    }
    rc = rc < 0 ? rc : add_points(paste, table_ns, cpus);
    free(table_ns);
    return rc;
}

const struct nml_importer nml_c2c_csv_importer = {"core-to-core-latency CSV", claims, read_csv};
