/* RFC 4180, but with plain newlines. Scripts rely on the order: new columns go at the end. */
#include "view/export/csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "view/format.h"
#include "view/view.h"

static void put_integer(struct nml_text *out, int64_t value)
{
    if (value >= 0) {
        nml_text_printf(out, "%" PRId64, value);
    }
}

static void put_real(struct nml_text *out, double value)
{
    if (!isnan(value)) {
        nml_text_printf(out, "%.15g", value);
    }
}

static void put_string(struct nml_text *out, const char *value)
{
    const char *text = value ? value : "";
    const char first = text[strspn(text, " ")];
    /* A spreadsheet would run these as formulas; after an apostrophe they are text. */
    const bool formula = first && strchr("=+-@", first);
    const char *quote = formula || strpbrk(text, ",;\"") ? "\"" : "";

    nml_text_printf(out, "%s%s", quote, formula ? "'" : "");
    for (; *text; text++) {
        nml_text_add(out, text, 1);
        nml_text_puts(out, *text == '"' ? "\"" : "");
    }
    nml_text_puts(out, quote);
}

void nml_csv_put_row(struct nml_text *out, const struct nml_csv_cell *cells, size_t count)
{
    nml_text_puts(out, cells[0].text);
    for (size_t i = 1; i < count; i++) {
        nml_text_puts(out, ",");
        if (cells[i].figure) {
            put_real(out, *cells[i].figure);
        } else {
            put_string(out, cells[i].text);
        }
    }
    nml_text_puts(out, "\n");
}

/* A point, and what it inherits from its measurement. */
struct row {
    const char *kind;
    const char *unit;
    const char *source;
    enum nml_pattern pattern;
    bool unsteady;
    bool wide;
    struct nml_point point;
};

enum column_type {
    INT,
    INT64,
    REAL,
    FLAG,
    STRING,
    NAME
};

/* clang-format off */
#define OF_ROW(member, type, names) {#member, type, offsetof(struct row, member), names}
#define OF_POINT(member, type, names) {#member, type, offsetof(struct row, point.member), names}
/* clang-format on */

static const struct column {
    const char *name;
    enum column_type type;
    size_t offset;
    /* For the type NAME, whose member is an enum. */
    const struct nml_names *names;
} columns[] = {
    OF_ROW(kind, STRING, NULL),
    OF_ROW(unit, STRING, NULL),
    OF_POINT(cpu_node, INT, NULL),
    OF_POINT(memory_node, INT, NULL),
    OF_POINT(size_bytes, INT64, NULL),
    OF_POINT(value, REAL, NULL),
    OF_POINT(low, REAL, NULL),
    OF_POINT(high, REAL, NULL),
    OF_POINT(disturbed, FLAG, NULL),
    OF_POINT(undersized, FLAG, NULL),
    OF_POINT(threads, INT, NULL),
    OF_ROW(pattern, NAME, &nml_pattern_names),
    OF_POINT(traffic, NAME, &nml_traffic_names),
    OF_ROW(source, STRING, NULL),
    OF_POINT(cpu, INT, NULL),
    OF_POINT(cpu_a, INT, NULL),
    OF_POINT(cpu_b, INT, NULL),
    OF_POINT(percentile, REAL, NULL),
    OF_POINT(delay, INT, NULL),
    OF_POINT(bandwidth_gbs, REAL, NULL),
    OF_POINT(domain, NAME, &nml_domain_names),
    OF_ROW(unsteady, FLAG, NULL),
    OF_POINT(transfer, NAME, &nml_transfer_names),
    OF_POINT(writer_node, INT, NULL),
    OF_POINT(device, STRING, NULL),
    OF_POINT(test, NAME, &nml_rdma_test_names),
    OF_POINT(message_bytes, INT64, NULL),
    OF_POINT(model, NAME, &nml_queue_model_names),
    OF_POINT(ring, NAME, &nml_ring_kind_names),
    OF_POINT(placement, NAME, &nml_arrangement_names),
    OF_POINT(cpus, STRING, NULL),
    OF_POINT(standing, NAME, &nml_standing_names),
    OF_POINT(origin, NAME, &nml_origin_names),
    OF_POINT(healthy_low, REAL, NULL),
    OF_POINT(healthy_high, REAL, NULL),
    OF_POINT(peak_gbs, REAL, NULL),
    OF_POINT(rounds, INT, NULL),
    OF_ROW(wide, FLAG, NULL),
};

static struct row row_of(const struct nml_measurement *measurement, const struct nml_point *point)
{
    struct row row = {
        .kind = nml_kind_of(measurement->kind)->name,
        .unit = measurement->unit,
        .source = measurement->source,
        .pattern = measurement->conditions.pattern,
        .unsteady = point->unsteady == NML_YES,
        .wide = point->wide == NML_YES,
        .point = *point,
    };

    row.point.traffic = point->traffic ? point->traffic : measurement->conditions.traffic;
    /* The column is for the CPUs of a placement, not for those that measured memory. */
    row.point.cpus = point->placement ? point->cpus : NULL;
    return row;
}

static void put_cell(struct nml_text *out, const struct column *column, const struct row *row)
{
    const void *value = (const char *)row + column->offset;

    switch (column->type) {
    case INT:
        put_integer(out, *(const int *)value);
        break;
    case INT64:
        put_integer(out, *(const int64_t *)value);
        break;
    case REAL:
        put_real(out, *(const double *)value);
        break;
    case FLAG:
        put_string(out, *(const bool *)value ? "true" : "false");
        break;
    case STRING:
        put_string(out, *(const char *const *)value);
        break;
    case NAME:
        put_string(out, nml_names_get(column->names, *(const unsigned *)value));
        break;
    }
}

static const char *separator_after(size_t column)
{
    return column + 1 < NML_COUNT(columns) ? "," : "\n";
}

static void put_header(struct nml_text *out)
{
    for (size_t i = 0; i < NML_COUNT(columns); i++) {
        nml_text_printf(out, "%s%s", columns[i].name, separator_after(i));
    }
}

static void put_rows(struct nml_text *out, const struct nml_measurement *measurement)
{
    NML_FOR_EACH (point, measurement->points) {
        const struct row row = row_of(measurement, point);

        for (size_t i = 0; i < NML_COUNT(columns); i++) {
            put_cell(out, &columns[i], &row);
            nml_text_puts(out, separator_after(i));
        }
    }
}

static void write_csv(struct nml_text *out, const struct nml_result *result)
{
    if (result->contents & NML_CONTENT_DIFF) {
        nml_view_diff_csv(out, &result->snapshot->diff);
    } else if (result->contents & NML_CONTENT_FLEET) {
        nml_view_fleet_csv(out, &result->snapshot->fleet);
    } else {
        put_header(out);
        NML_FOR_EACH (measurement, result->measurements) {
            put_rows(out, *measurement);
        }
    }
}

const struct nml_format nml_csv_format = {
    .name = "csv",
    .suffix = ".csv",
    .contents = NML_CONTENT_MEASUREMENTS | NML_CONTENT_DIFF | NML_CONTENT_FLEET,
    .write = write_csv,
};
