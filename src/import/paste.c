#include "import/paste.h"

#include <stdio.h>
#include <string.h>

#define MOST_REMARKS 20

const struct nml_importer *nml_importer_at(size_t index)
{
    static const struct nml_importer *const importers[] = {
        &nml_lscpu_importer,   &nml_lscpu_table_importer, &nml_numactl_importer,
        &nml_mlc_importer,     &nml_lat_mem_rd_importer,  &nml_perftest_importer,
        &nml_ibstat_importer,  &nml_dmidecode_importer,   &nml_c2c_csv_importer,
        &nml_cmdline_importer, &nml_mounts_importer,
    };

    return index < NML_COUNT(importers) ? importers[index] : NULL;
}

const struct nml_importer *nml_paste_claimant(const struct nml_paste *paste)
{
    if (paste->importer && paste->importer->claims(paste)) {
        return paste->importer;
    }
    for (size_t i = 0; nml_importer_at(i); i++) {
        if (nml_importer_at(i)->claims(paste)) {
            return nml_importer_at(i);
        }
    }
    return NULL;
}

/* At the end this is the text's own terminator, an empty line. */
static const char *line_after(const struct nml_paste *paste, const char *line, int *number)
{
    while (line < paste->end) {
        line += strlen(line) + 1;
        ++*number;
        if (*line) {
            break;
        }
    }
    return line;
}

bool nml_paste_next(struct nml_paste *paste)
{
    const struct nml_importer *claimant;

    paste->previous = paste->line;
    paste->line = line_after(paste, paste->line, &paste->number);
    paste->idle_lines++;
    if (!*paste->line) {
        return false;
    }
    claimant = paste->importer ? nml_paste_claimant(paste) : NULL;
    return !claimant || claimant == paste->importer;
}

const char *nml_paste_peek(const struct nml_paste *paste, int ahead)
{
    const char *line = paste->line;
    int number = 0;

    for (int i = 0; i < ahead; i++) {
        line = line_after(paste, line, &number);
    }
    return line;
}

void nml_paste_use(struct nml_paste *paste)
{
    paste->first_used = paste->first_used ? paste->first_used : paste->number;
    paste->last_used = paste->number;
    paste->idle_lines = 0;
}

static struct nml_phrase locate(const struct nml_paste *paste, const char *format,
                                va_list arguments) __attribute__((format(printf, 2, 0)));

static struct nml_phrase locate(const struct nml_paste *paste, const char *format,
                                va_list arguments)
{
    struct nml_phrase message;

    vsnprintf(message.text, sizeof(message.text), format, arguments);
    return nml_phrase_of("line %d (%s): %s", paste->last_used ? paste->last_used : paste->number,
                         paste->importer->name, message.text);
}

int nml_paste_refuse(struct nml_paste *paste, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    nml_error_set(paste->error, "%s", locate(paste, format, arguments).text);
    va_end(arguments);
    return -EINVAL;
}

int nml_paste_remark(struct nml_paste *paste, const char *format, ...)
{
    va_list arguments;
    int rc = 0;

    va_start(arguments, format);
    if (paste->remarks.count < MOST_REMARKS) {
        rc = nml_strings_add(&paste->remarks, locate(paste, format, arguments).text);
    }
    va_end(arguments);
    return rc;
}

int nml_paste_cut_short(struct nml_paste *paste, const char *lack)
{
    return nml_paste_refuse(paste, "it is cut short: %s; paste all of it, or leave it out", lack);
}

int nml_paste_check_id(struct nml_paste *paste, const char *noun, int64_t id, int limit)
{
    return id < limit ? 0
                      : nml_paste_refuse(paste, "it goes beyond the %d %ss that Linux can have",
                                         limit, noun);
}

struct nml_measurement *nml_paste_add_measurement(struct nml_paste *paste,
                                                  enum nml_measurement_kind kind,
                                                  const char *source)
{
    struct nml_measurement *measurement =
        nml_record_add(&nml_measurement_schema, &paste->part->measurements);

    if (!measurement || nml_string_set(&measurement->unit, nml_kind_of(kind)->unit) < 0 ||
        nml_string_set(&measurement->source, source) < 0) {
        return NULL;
    }
    measurement->kind = kind;
    measurement->points.unknown = false;
    return measurement;
}

int nml_paste_add_point(struct nml_paste *paste, struct nml_measurement *measurement,
                        const struct nml_point *point)
{
    struct nml_point *added;

    if (++paste->point_count > NML_MOST_POINTS ||
        paste->part->measurements.count > NML_MOST_MEASUREMENTS) {
        return nml_paste_refuse(paste, "more than %zu figures, or %d tables; split the input",
                                NML_MOST_POINTS, NML_MOST_MEASUREMENTS);
    }
    if (point->value <= 0) {
        measurement->incomplete = true;
        return 0;
    }
    added = NML_LIST_ADD(&measurement->points);
    if (!added) {
        return -ENOMEM;
    }
    *added = *point;
    return 0;
}

struct nml_point nml_point_of(double value)
{
    struct nml_point point;

    nml_record_init(&nml_point_schema, &point);
    point.value = value;
    return point;
}
