#include "import/paste.h"

#include <string.h>

#include "import/split/split.h"
#include "import/unused.h"

#define MOST_NOTES 20

/* In the order in which they are asked about a line. */
/* clang-format off */
#define EACH_IMPORTER(X) \
    X(lscpu) \
    X(lscpu_table) \
    X(lscpu_json) \
    X(numactl) \
    X(numastat) \
    X(lstopo) \
    X(mlc) \
    X(lat_mem_rd) \
    X(stream) \
    X(perftest) \
    X(ibstat) \
    X(lspci) \
    X(pcie_log) \
    X(oom_log) \
    X(nvidia_topo) \
    X(dmidecode) \
    X(c2c_csv) \
    X(cmdline) \
    X(mounts)
/* clang-format on */

#define DECLARATION(name) extern const struct nml_importer nml_##name##_importer;
#define ADDRESS(name) &nml_##name##_importer,

EACH_IMPORTER(DECLARATION)

const struct nml_importer *nml_importer_at(size_t index)
{
    static const struct nml_importer *const importers[] = {EACH_IMPORTER(ADDRESS)};

    _Static_assert(NML_COUNT(importers) <= NML_MOST_IMPORTERS, "raise NML_MOST_IMPORTERS");
    return index < NML_COUNT(importers) ? importers[index] : NULL;
}

const struct nml_importer *nml_paste_claimant(const struct nml_paste *paste)
{
    /* No output begins with so little, and a paste can have very many such lines. */
    if (strnlen(paste->line, 2) < 2 && *paste->line != '{') {
        return NULL;
    }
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

void nml_paste_start(struct nml_paste *paste, const struct nml_line *lines, size_t count)
{
    paste->lines = lines;
    paste->count = count;
    paste->at = 0;
    paste->previous = "";
    paste->line = nml_paste_peek(paste, 0);
}

bool nml_paste_next(struct nml_paste *paste)
{
    const struct nml_importer *claimant;

    paste->previous = paste->line;
    paste->at += paste->at < paste->count;
    paste->line = nml_paste_peek(paste, 0);
    paste->idle_lines++;
    if (!*paste->line) {
        return false;
    }
    claimant = paste->importer ? nml_paste_claimant(paste) : NULL;
    return !claimant || claimant == paste->importer;
}

const struct nml_line *nml_paste_line(const struct nml_paste *paste, int offset)
{
    static const struct nml_line none = {.text = "", .after_blank = true};
    const size_t index = paste->at + (size_t)offset;

    return index < paste->count ? &paste->lines[index] : &none;
}

const char *nml_paste_peek(const struct nml_paste *paste, int offset)
{
    return nml_paste_line(paste, offset)->text;
}

void nml_paste_use(struct nml_paste *paste)
{
    const size_t index = NML_MIN(paste->at, paste->count - 1);
    const struct nml_line *line = &paste->lines[index];

    if (paste->first_used == 0) {
        paste->first_used = line->number;
        paste->first_index = index;
    }
    paste->last_used = NML_MAX(paste->last_used, line->last_number);
    paste->last_index = index;
    paste->idle_lines = 0;
    if (paste->uses) {
        paste->uses[index] = NML_LINE_USED;
    }
}

static struct nml_phrase locate(const struct nml_paste *paste, const char *format,
                                va_list arguments) __attribute__((format(printf, 2, 0)));

static struct nml_phrase locate(const struct nml_paste *paste, const char *format,
                                va_list arguments)
{
    struct nml_phrase message;

    nml_format_within(message.text, sizeof(message.text), format, arguments);
    return nml_phrase_of("line %d (%s): %s",
                         paste->last_used ? paste->last_used : nml_paste_line(paste, 0)->number,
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

int nml_paste_note(struct nml_paste *paste, const char *format, ...)
{
    va_list arguments;
    int rc = 0;

    va_start(arguments, format);
    if (paste->notes.count < MOST_NOTES) {
        rc = nml_strings_add(&paste->notes, locate(paste, format, arguments).text);
    } else {
        paste->omitted_notes++;
    }
    va_end(arguments);
    return rc;
}

int nml_paste_incomplete(struct nml_paste *paste, const char *reason)
{
    return nml_paste_refuse(
        paste, "the output is incomplete: %s; paste all of it, or remove it from the input",
        reason);
}

int nml_paste_check_cpu(struct nml_paste *paste, int64_t cpu)
{
    return cpu < NML_MAX_CPUS
               ? 0
               : nml_paste_refuse(
                     paste, "a CPU number or count is too large: Linux supports at most %d CPUs",
                     NML_MAX_CPUS);
}

int nml_paste_check_node(struct nml_paste *paste, int64_t node)
{
    return node < NML_MAX_NODES
               ? 0
               : nml_paste_refuse(
                     paste, "a node number or count is too large: Linux supports at most %d nodes",
                     NML_MAX_NODES);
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
        return nml_paste_refuse(
            paste, "the input has more than %zu figures or %d tables; split it into smaller files",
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
