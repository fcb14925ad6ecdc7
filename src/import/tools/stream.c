/* McCalpin's STREAM in C or Fortran, with OpenMP or MPI; whole, or as `grep Triad` leaves it. */
#include <ctype.h>
#include <string.h>

#include "base/units.h"
#include "import/binding.h"

#define ARRAYS 3
#define GB_PER_MB 1e-3
#define LARGEST_ARRAY_BYTES 1e15
/* The longest stretch of remarks in the output, with room for a warning. */
#define MOST_IDLE_LINES 24
#define MOST_LINES_AFTER_COMMAND 8

/* In the order of the output. Scale and Add move the same bytes as Copy and Triad. */
static const struct {
    const char *label;
    enum nml_traffic traffic;
} kernels[] = {
    {"Copy:", NML_TRAFFIC_COPY},
    {"Scale:", NML_TRAFFIC_UNKNOWN},
    {"Add:", NML_TRAFFIC_UNKNOWN},
    {"Triad:", NML_TRAFFIC_TRIAD},
};

enum fact {
    ELEMENT_BYTES,
    ELEMENTS,
    ELEMENTS_OF_ALL_RANKS,
    ARRAY_MIB,
    THREADS,
    RANKS,
    FACT_COUNT,
};

static const struct {
    const char *pattern;
    enum fact fact;
} facts[] = {
    {"This system uses %f bytes per", ELEMENT_BYTES},
    {"Assuming %f bytes per DOUBLE", ELEMENT_BYTES},
    {"Array size = %f", ELEMENTS},
    {"Total Aggregate Array size = %f", ELEMENTS_OF_ALL_RANKS},
    {"Memory per array = %f MiB", ARRAY_MIB},
    {"Number of Threads requested = %f", THREADS},
    {"Number of Threads counted = %f", THREADS},
    {"Number of Threads requested for each MPI rank = %f", THREADS},
    {"Number of Threads counted for rank 0 = %f", THREADS},
    {"Number of Threads = %f", THREADS},
    {"Data is distributed across %f MPI ranks", RANKS},
    {"Number of processors = %f", RANKS},
};

/* How the other lines of the output begin. */
static const char *const remarks[] = {
    "Total memory required",
    "The total memory requirement",
    "Total Aggregate",
    "Offset =",
    "Each kernel will be",
    "Each test is run",
    "You are running each",
    "Your clock granularity",
    "Each test below",
    "Your timer granularity",
    "Array size per MPI rank",
    "Memory per array per MPI rank",
    "Total memory per MPI rank",
    "Expected Value:",
    "AvgRelAbsErr",
    "For array",
    "Target Sum of",
    "Computed Sum of",
};

struct run {
    /* 0 where the output does not say. */
    double facts[FACT_COUNT];
    double rates_gbs[NML_COUNT(kernels)];
    /* The kernels before this one have had their turn. */
    size_t next_kernel;
    bool has_heading;
    /* A build with OpenMP has counted its threads by the time that it checks the clock. */
    bool has_clock;
    enum nml_tristate validated;
    struct nml_phrase version;
    struct nml_typed_binding typed;
    int lines_read;
};

/* Returns what follows a kernel's label, also after the file's name that grep puts in front. */
static const char *after_label(const char *line, size_t *kernel)
{
    const char *colon = line + strcspn(line, ": ");

    for (*kernel = 0; *colon == ':' && *kernel < NML_COUNT(kernels); ++*kernel) {
        const char *rest = nml_scan(line, kernels[*kernel].label);

        rest = rest ? rest : nml_scan(colon + 1, kernels[*kernel].label);
        if (rest) {
            return rest;
        }
    }
    return NULL;
}

/* The time after it proves that the rate is whole. Some Fortran compilers print ".0123". */
static bool read_rate(const char *figures, double *mbs)
{
    const char *time = nml_scan(nml_scan_figure(figures, mbs), " ");

    return time && (isdigit((unsigned char)*time) || *time == '.');
}

static bool is_banner(const char *line)
{
    return nml_scan(line, "STREAM version $") || nml_scan(line, "STREAM Version $");
}

static bool is_heading(const char *line)
{
    return nml_scan(line, "Function Best Rate MB/s") || nml_scan(line, "Function Rate (MB/s)");
}

/* Fortran's STREAM prints this before its banner. */
static bool is_preamble(const char *line)
{
    return nml_scan(line, "Double precision appears to have");
}

static bool claims(const struct nml_paste *paste)
{
    const char *line = paste->line;
    size_t kernel;
    double mbs;

    return is_banner(line) || is_heading(line) || is_preamble(line) ||
           (nml_scan(line, "Array size = %f", &mbs) && strstr(line, "Offset")) ||
           nml_scan(line, "Number of Threads requested") ||
           nml_scan(line, "Number of Threads counted") ||
           (read_rate(after_label(line, &kernel), &mbs) && kernels[kernel].traffic);
}

static bool is_stream(struct nml_word name)
{
    return memmem(name.start, name.length, "stream", strlen("stream")) ||
           memmem(name.start, name.length, "STREAM", strlen("STREAM")) ||
           nml_word_is(name, "a.out");
}

/* How many times the line starts STREAM. */
static int count_launches(struct nml_shell shell, struct nml_typed_binding *last)
{
    /* A heading, such as "# STREAM", has neither a path nor a variable. */
    const bool is_command = strpbrk(nml_paste_peek(shell.paste, shell.offset), "/=$");
    struct nml_typed_binding typed;
    int count = 0;

    while (nml_next_program(&shell, is_stream, &typed)) {
        if (typed.bound == NML_YES || (typed.bound == NML_NO && is_command)) {
            *last = typed;
            count++;
        }
        nml_next_command(&shell);
    }
    return count;
}

/* Of several commands in a row, it is unknown which one printed what follows. */
static void find_command(const struct nml_paste *paste, struct run *run)
{
    for (int back = 1; back <= MOST_LINES_AFTER_COMMAND; back++) {
        const int offset = -run->lines_read - back;
        const struct nml_shell shell = nml_shell_at(paste, offset);
        struct nml_typed_binding found;
        struct nml_typed_binding earlier;
        size_t kernel;
        const int count = count_launches(shell, &found);

        if (count == 1 && count_launches(nml_shell_at(paste, shell.offset - 1), &earlier) == 0) {
            run->typed = found;
            nml_add_exports(&run->typed, paste, offset);
        }
        if (count > 0 || shell.prompted || after_label(nml_paste_peek(paste, offset), &kernel)) {
            return;
        }
    }
}

static bool note_line(const char *line, struct run *run)
{
    for (size_t i = 0; run->next_kernel == 0 && i < NML_COUNT(facts); i++) {
        double value;

        if (nml_scan(line, facts[i].pattern, &value)) {
            run->facts[facts[i].fact] = value;
            return true;
        }
    }
    run->has_clock |= nml_scan(line, "Your clock granularity") != NULL;
    for (size_t i = 0; i < NML_COUNT(remarks); i++) {
        if (nml_scan(line, remarks[i])) {
            return true;
        }
    }
    if (nml_scan(line, "Failed Validation") || nml_scan(line, "Solution Validates")) {
        run->validated = nml_tristate_of(*line == 'S');
        return true;
    }
    if (is_banner(line)) {
        nml_scan(strchr(line, '$'), "$Revision: %w", &run->version);
    }
    run->has_heading |= is_heading(line);
    return is_banner(line) || is_heading(line) || is_preamble(line);
}

static int read_row(struct nml_paste *paste, struct run *run, size_t kernel, const char *figures)
{
    double mbs;

    nml_paste_use(paste);
    run->next_kernel = kernel + 1;
    if (read_rate(figures, &mbs)) {
        run->rates_gbs[kernel] = mbs * GB_PER_MB;
        return 0;
    }
    /* The timer was too coarse, or the rate too wide for Fortran's column. */
    return nml_scan(figures, " inf") || nml_scan(figures, " Inf") || nml_scan(figures, " *")
               ? nml_paste_note(paste, "STREAM printed no number for this kernel's rate")
               : nml_paste_incomplete(paste, "a figure in this row is missing or cut off");
}

static int64_t total_bytes(const struct run *run)
{
    const double *fact = run->facts;
    const double elements = fact[ELEMENTS_OF_ALL_RANKS] > 0
                                ? fact[ELEMENTS_OF_ALL_RANKS]
                                : fact[ELEMENTS] * NML_MAX(fact[RANKS], 1);
    const double bytes = elements * fact[ELEMENT_BYTES] > 0 ? elements * fact[ELEMENT_BYTES]
                                                            : fact[ARRAY_MIB] * (double)NML_MIB;

    return bytes >= 1 && bytes < LARGEST_ARRAY_BYTES / ARRAYS ? (int64_t)(ARRAYS * bytes)
                                                              : NML_UNKNOWN;
}

static int count_threads(const struct run *run)
{
    const double ranks = run->facts[RANKS];
    const double each = run->facts[THREADS] > 0 || run->has_clock
                            ? run->facts[THREADS]
                            : nml_word_number(run->typed.threads);
    const double threads = ranks > 0 ? ranks * NML_MAX(each, 1) : each;

    return threads >= 1 && threads <= INT_MAX ? (int)threads : NML_UNKNOWN;
}

static int only_node(const char *list)
{
    return list ? nml_word_number((struct nml_word){list, strlen(list)}) : NML_UNKNOWN;
}

static int add_measurement(struct nml_paste *paste, struct run *run)
{
    struct nml_measurement *mix = nml_paste_add_measurement(paste, NML_BANDWIDTH_MIX, "STREAM");
    const double ranks = run->facts[RANKS];
    struct nml_point point = nml_point_of(0);
    int rc;

    find_command(paste, run);
    rc = mix ? nml_binding_set(&mix->conditions.binding, &run->typed) : -ENOMEM;
    if (rc < 0) {
        return rc;
    }
    mix->conditions.validated = run->validated;
    mix->conditions.ranks = ranks >= 1 && ranks <= INT_MAX ? (int)ranks : NML_UNKNOWN;
    point.size_bytes = total_bytes(run);
    point.threads = count_threads(run);
    point.cpu_node = only_node(mix->conditions.binding.cpu_nodes);
    point.memory_node = only_node(mix->conditions.binding.memory_nodes);
    for (size_t i = 0; rc == 0 && i < NML_COUNT(kernels); i++) {
        point.traffic = kernels[i].traffic;
        point.value = run->rates_gbs[i];
        rc = point.traffic && point.value > 0 ? nml_paste_add_point(paste, mix, &point) : 0;
    }
    return rc < 0 || !isdigit((unsigned char)run->version.text[0])
               ? rc
               : nml_string_set(&mix->source_version, run->version.text);
}

static bool begins_next_run(const struct nml_paste *paste, const struct run *run)
{
    size_t kernel;

    if (after_label(paste->line, &kernel)) {
        return kernel < run->next_kernel;
    }
    return run->next_kernel > 0 ? claims(paste) : run->version.text[0] && is_banner(paste->line);
}

static bool has_rates(const struct run *run)
{
    bool found = false;

    for (size_t i = 0; i < NML_COUNT(kernels); i++) {
        found |= kernels[i].traffic && run->rates_gbs[i] > 0;
    }
    return found;
}

static int read_stream(struct nml_paste *paste)
{
    struct run run = {0};
    int rc = 0;

    do {
        size_t kernel;
        double mbs;
        const char *figures = after_label(paste->line, &kernel);

        if (begins_next_run(paste, &run) || paste->idle_lines > MOST_IDLE_LINES ||
            (paste->first_used > 0 && nml_shell_at(paste, 0).prompted)) {
            break;
        }
        if (figures && (read_rate(figures, &mbs) || (run.has_heading && paste->idle_lines == 1))) {
            rc = read_row(paste, &run, kernel, figures);
        } else if (note_line(paste->line, &run)) {
            nml_paste_use(paste);
        }
        run.lines_read++;
    } while (rc == 0 && nml_paste_next(paste));
    if (rc < 0) {
        return rc;
    }
    return has_rates(&run)
               ? add_measurement(paste, &run)
               : nml_paste_note(paste, "the output has no rate for Copy or Triad, the two kernels "
                                       "that numalens reads");
}

const struct nml_importer nml_stream_importer = {"STREAM", claims, read_stream};
