/* lmbench's lat_mem_rd: a sweep for each stride, or a log of runs with each one's core in front. */
#include "import/paste.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "import/binding.h"

#define SIZE_DECIMALS 5
#define LATENCY_DECIMALS 3
#define SIZE_STEP_BYTES 64
#define LARGEST_MIB 1e8
/* A real sweep has about 200. */
#define MOST_ROWS 4096

struct row {
    int64_t size_bytes;
    double ns;
};

struct reading {
    /* The output does not say whether -t was given; only a title or the command does. */
    enum nml_pattern pattern;
    struct nml_typed_binding typed;
    int64_t stride_bytes;
    int cpu;
    struct row rows[MOST_ROWS];
    size_t count;
    /* The index of the latency-by-cpu that is being filled, and the CPUs in it. */
    size_t by_cpu;
    struct nml_idset cpus;
};

static bool has_decimals(const char *word, size_t decimals)
{
    const size_t whole = strspn(word, "0123456789");

    return whole > 0 && word[whole] == '.' && strspn(word + whole + 1, "0123456789") == decimals &&
           nml_ends_word(word + whole + 1 + decimals);
}

static bool is_whole_row(const char *line)
{
    return has_decimals(line, SIZE_DECIMALS) && strchr(line, ' ') &&
           has_decimals(strchr(line, ' ') + 1, LATENCY_DECIMALS);
}

static bool read_stride(const char *line, int64_t *bytes)
{
    return nml_ends_word(nml_scan(line + (*line == '"'), "stride=%d", bytes));
}

/* "core:6", "CPU 6" or "cpu=6", as a loop around the program would echo it. */
static bool read_label(const char *line, int64_t *cpu)
{
    const char *rest = strncasecmp(line, "core", 4) == 0 ? line + 4 : NULL;

    rest = strncasecmp(line, "cpu", 3) == 0 ? line + 3 : rest;
    rest = rest ? nml_scan(rest + strspn(rest, " :="), "%d", cpu) : NULL;
    return rest && (!*rest || strcmp(rest, ":") == 0);
}

static enum nml_pattern pattern_named(const char *line)
{
    const char *command = strstr(line, "lat_mem_rd ");

    if (nml_scan(line, "Random load latency") ||
        (command && nml_string_has_word(command, " ", "-t"))) {
        return NML_PATTERN_RANDOM;
    }
    /* Prose names the program too, but gives it no length. */
    return nml_scan(line, "Memory load latency") ||
                   (command && strchr("-0123456789", command[strlen("lat_mem_rd ")]))
               ? NML_PATTERN_SEQUENTIAL
               : NML_PATTERN_UNKNOWN;
}

static bool claims(const struct nml_paste *paste)
{
    int64_t number;

    if (read_label(paste->line, &number)) {
        const char *next = nml_paste_peek(paste, 1);

        return is_whole_row(next) || read_stride(next, &number);
    }
    return is_whole_row(paste->line) || read_stride(paste->line, &number) ||
           pattern_named(paste->line) != NML_PATTERN_UNKNOWN;
}

static struct nml_measurement *add_measurement(struct nml_paste *paste,
                                               const struct reading *reading,
                                               enum nml_measurement_kind kind)
{
    struct nml_measurement *measurement = nml_paste_add_measurement(paste, kind, "lat_mem_rd");

    if (!measurement || nml_binding_set(&measurement->conditions.binding, &reading->typed) < 0) {
        return NULL;
    }
    measurement->conditions.pattern = reading->pattern;
    measurement->conditions.stride_bytes = reading->stride_bytes;
    return measurement;
}

static int add_row(struct nml_paste *paste, struct nml_measurement *measurement, struct row row,
                   int cpu)
{
    struct nml_point point = nml_point_of(row.ns);

    point.size_bytes = row.size_bytes;
    point.cpu = cpu;
    return measurement ? nml_paste_add_point(paste, measurement, &point) : -ENOMEM;
}

/* A core's latency is that of its largest size. Different sizes go into different tables. */
static int add_to_cores(struct nml_paste *paste, struct reading *reading)
{
    const struct row last = reading->rows[reading->count - 1];
    struct nml_measurement *by_cpu = nml_idset_is_empty(&reading->cpus)
                                         ? NULL
                                         : &paste->part->measurements.items[reading->by_cpu];

    if (!by_cpu || nml_idset_has(&reading->cpus, reading->cpu) || by_cpu->points.count == 0 ||
        by_cpu->points.items[0].size_bytes != last.size_bytes) {
        reading->by_cpu = paste->part->measurements.count;
        reading->cpus = (struct nml_idset){0};
        by_cpu = add_measurement(paste, reading, NML_LATENCY_BY_CPU);
    }
    nml_idset_add(&reading->cpus, reading->cpu);
    return add_row(paste, by_cpu, last, reading->cpu);
}

static int end_block(struct nml_paste *paste, struct reading *reading)
{
    const bool labelled = reading->cpu >= 0 && reading->count > 0;
    int rc = labelled ? add_to_cores(paste, reading) : 0;

    if (rc == 0 && reading->count > (labelled ? 1U : 0U)) {
        struct nml_measurement *sweep = add_measurement(paste, reading, NML_LATENCY_SWEEP);

        for (size_t i = 0; rc == 0 && i < reading->count; i++) {
            rc = add_row(paste, sweep, reading->rows[i], reading->cpu);
        }
    }
    reading->count = 0;
    return rc;
}

static int read_row(struct nml_paste *paste, struct reading *reading)
{
    struct row row;
    double mib;
    int rc = 0;

    if (!is_whole_row(paste->line) || !nml_scan(paste->line, "%f %f", &mib, &row.ns)) {
        return nml_paste_incomplete(paste, "the row has a size but no complete latency");
    }
    if (mib > LARGEST_MIB || reading->count == MOST_ROWS) {
        return nml_paste_refuse(paste,
                                "the size is above %.0f MiB, or the sweep has more than %d rows; "
                                "lat_mem_rd prints neither",
                                LARGEST_MIB, MOST_ROWS);
    }
    /* 512 bytes are printed as 0.00049. */
    row.size_bytes = SIZE_STEP_BYTES * NML_MAX(llround(mib * (double)NML_MIB / SIZE_STEP_BYTES), 1);
    if (reading->count > 0 && row.size_bytes <= reading->rows[reading->count - 1].size_bytes) {
        rc = end_block(paste, reading);
    }
    reading->rows[reading->count++] = row;
    return rc;
}

static bool is_lat_mem_rd(struct nml_word name)
{
    return nml_word_is(name, "lat_mem_rd");
}

static struct nml_typed_binding read_binding(const struct nml_paste *paste)
{
    struct nml_shell shell = nml_shell_at(paste, 0);
    struct nml_typed_binding typed;

    /* The command may have begun on the line before, and been wrapped. */
    if (!nml_next_program(&shell, is_lat_mem_rd, &typed) ||
        (typed.bound == NML_NO && !shell.prompted &&
         strstr(nml_paste_peek(paste, -1), "numactl"))) {
        return (struct nml_typed_binding){0};
    }
    if (typed.bound == NML_YES && !typed.memory_policy) {
        typed.memory_policy = NML_POLICY_LOCAL;
    }
    return typed;
}

static int read_heading(struct nml_paste *paste, struct reading *reading)
{
    const enum nml_pattern pattern = pattern_named(paste->line);
    const int rc = end_block(paste, reading);
    int64_t number;

    if (pattern) {
        reading->typed = read_binding(paste);
        reading->pattern = pattern;
        reading->stride_bytes = NML_UNKNOWN;
        reading->cpu = NML_UNKNOWN;
        reading->cpus = (struct nml_idset){0};
        return rc;
    }
    nml_paste_use(paste);
    if (read_stride(paste->line, &number)) {
        reading->stride_bytes = number <= NML_GIB ? number : NML_UNKNOWN;
        return rc;
    }
    read_label(paste->line, &number);
    reading->cpu = (int)NML_MIN(number, NML_MAX_CPUS);
    return rc < 0 ? rc : nml_paste_check_cpu(paste, number);
}

static int read_lat_mem_rd(struct nml_paste *paste)
{
    struct reading reading;
    int64_t cpu;
    int rc = 0;

    /* The rows stay uninitialised: clearing them for each mention in prose would be slow. */
    reading.pattern = NML_PATTERN_UNKNOWN;
    reading.typed = (struct nml_typed_binding){0};
    reading.stride_bytes = NML_UNKNOWN;
    reading.cpu = NML_UNKNOWN;
    reading.count = 0;
    reading.by_cpu = 0;
    reading.cpus = (struct nml_idset){0};
    do {
        const bool follows = paste->first_used > 0 && paste->idle_lines == 1;

        if (is_whole_row(paste->line) || (follows && has_decimals(paste->line, SIZE_DECIMALS))) {
            nml_paste_use(paste);
            rc = read_row(paste, &reading);
        } else if (claims(paste)) {
            rc = read_heading(paste, &reading);
        } else if (follows && read_label(paste->line, &cpu)) {
            nml_paste_use(paste);
            rc = nml_paste_note(paste,
                                "no latency follows for this core; the output may be incomplete");
        }
    } while (rc == 0 && nml_paste_next(paste));
    return rc < 0 ? rc : end_block(paste, &reading);
}

const struct nml_importer nml_lat_mem_rd_importer = {"lat_mem_rd", claims, read_lat_mem_rd};
