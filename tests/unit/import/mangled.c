/*
 * Every sample paste, mangled as on its way to us, gets the verdict of the clean one or a message,
 * and never another verdict. NUMALENS_SEEDS=N tries every width, and N times as many mixtures.
 */
#include <glob.h>
#include <stdio.h>
#include <utf8proc.h>

#include "discover/finish.h"
#include "import/import.h"
#include "import/text/lines.h"
#include "load/load.h"
#include "support/check.h"

#define SHARED FIXTURES "/../../../shared"
#define NARROWEST 20
#define WIDEST 250
#define WIDTHS_TRIED 5
/* With few samples, a share depends on which widths were drawn. */
#define UNLUCKY_TRIES 4.0
/* Larger samples take longer and add little, so they get fewer tries. */
#define BYTES_FOR_ALL_TRIES 3000

static const char *const prefixes[] = {
    "db01: ",
    "alder: ",
    "10.1.2.3: ",
    "db01/numa.txt:",
    "./db01/numa.txt:%d:",
    " 0: ",
    "[1,0]<stdout>:",
    "[3] ",
    "[pod/probe-7d9f/main] ",
    "[pod/probe-7d9f/main] 2031-03-04T09:15:02.%09dZ ",
    "web-1  | ",
    "probe-7d9f main ",
    "test (arm)\tRun probe\t2031-03-04T09:15:02.%07dZ ",
    "2031-03-04T09:15:02.%06d+01:00 db01 root: ",
    "Mar 04 09:15:02 db01 bash[%d]: ",
    "Mar  4 09:15:02 db01 root: ",
    "2031-03-04T09:15:02+0100 db01 probe.sh[123]: ",
    "2031-03-04T09:15:02.%07dZ ",
    "2031-03-04T09:15:02.%06dZ 01O ",
    "[2031-03-04T09:15:02.%03dZ] ",
    "09:15:02  ",
    "2031-03-04 09:15:02\t ",
    "[    9.%06d] ",
    "[Tue Mar  4 09:15:02 2031] ",
    "2031-03-04 09:15:02,%03d INFO ",
    "2031-03-04 09:15:02,%03d - INFO - ",
    "[INFO] ",
    "INFO: ",
    "%6d\t",
    "%d:",
    "> ",
    "> > db01: ",
    "db01: 2031-03-04 09:15:02 ",
    "    ",
};

static const char *const neighbours[] = {
    "16\n",
    "$ nproc\n128\n",
    "2\n4\n",
    "               total        used        free      shared  buff/cache   available\n"
    "Mem:       263842612    21033420   201224816       40212    41584376   240690012\n"
    "Swap:        4194300           0     4194300\n",
    " 09:15:02 up 41 days,  3:07,  2 users,  load average: 0.41, 0.38, 0.35\n",
    "Filesystem      Size  Used Avail Use% Mounted on\n"
    "/dev/sda2       440G   61G  357G  15% /\n"
    "tmpfs           126G     0  126G   0% /dev/shm\n",
    "top - 09:15:02 up 41 days,  3:07,  2 users,  load average: 0.41, 0.38, 0.35\n"
    "Tasks: 912 total,   1 running, 911 sleeping,   0 stopped,   0 zombie\n"
    "%Cpu(s):  0.3 us,  0.1 sy,  0.0 ni, 99.6 id,  0.0 wa,  0.0 hi,  0.0 si,  0.0 st\n\n"
    "    PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND\n"
    "   4242 mysql     20   0   91.2g  18.1g  36864 S  12.5   7.2 911:02.11 mysqld\n",
    "Linux db01 5.14.0-362.el9.x86_64 #1 SMP PREEMPT_DYNAMIC x86_64 GNU/Linux\n",
    "5.14.0-362.el9.x86_64\n",
    "total 8\n-rw-r--r-- 1 root root 1204 Mar  4 09:15 lat.log\n"
    "drwxr-xr-x 2 root root 4096 Mar  4 09:15 bin\n",
    "bin  lat.log  mlc  notes.txt\n",
    "1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default\n"
    "    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00\n"
    "    inet 127.0.0.1/8 scope host lo\n"
    "2: eno1: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc mq state UP group default\n",
    "and this is what we get on the slow one\n",
    "Thanks for looking. It has been like this since the board was replaced, and we have\n"
    "already tried another kernel.\n",
    "always [madvise] never\n",
};

/* How a program wraps. */
struct wrapper {
    const char *name;
    bool by_bytes;
    bool tab_stops;
    bool trims;
    bool at_spaces;
    /* The least share of tries that must give the clean verdict. */
    double least_share;
};

static const struct wrapper wrappers[] = {
    {"a terminal", false, true, false, false, 0.95},
    {"fold", true, true, false, false, 0.95},
    {"fold -b", true, false, false, false, 0.95},
    {"a terminal that trims", false, true, true, false, 0.9},
    {"fold -s", true, true, false, true, 0.9},
    {"mail", false, true, true, true, 0.8},
};

struct sample {
    const char *path;
    struct nml_text text;
    struct nml_text verdict;
};

static NML_LIST(struct sample) samples;
static unsigned short seed[3];
static int seeds;
static int round_number;

struct score {
    int tries;
    int clean;
    int doubted;
    int refused;
    int wrong;
};

static size_t pick(size_t count)
{
    return (size_t)nrand48(seed) % count;
}

/* Also seeds the choices by the sample's name, so that a new sample changes no other's. */
static int count_tries(const struct sample *sample, int usual)
{
    seed[0] = (unsigned short)(seeds + usual);
    seed[1] = 0;
    seed[2] = (unsigned short)round_number;
    for (const char *at = strrchr(sample->path, '/'); *at; at++) {
        seed[1] = (unsigned short)(seed[1] * 31 + *at);
    }
    return (usual - 1) / (int)(1 + sample->text.length / BYTES_FOR_ALL_TRIES) + 1;
}

static void describe(const struct nml_snapshot *snapshot, struct nml_text *out)
{
    const struct nml_machine *machine = &snapshot->machine;

    NML_FOR_EACH (finding, snapshot->findings) {
        nml_text_printf(out, "%s %d %s\n", finding->id, (int)finding->severity, finding->subject);
    }
    NML_FOR_EACH (check, snapshot->passed_checks) {
        nml_text_printf(out, "passed %s\n", *check);
    }
    nml_text_printf(out, "%d CPUs (%s), %d cores, %d sockets, %d nodes, %zu devices\n",
                    machine->counts.cpus, nml_idset_phrase(&machine->cpus).text,
                    machine->counts.cores, machine->counts.packages, machine->counts.nodes,
                    machine->devices.count);
    NML_FOR_EACH (node, machine->nodes) {
        nml_text_printf(out, "node %d: CPUs %s, %lld bytes, %zu distances\n", node->id,
                        nml_idset_phrase(&node->cpus).text, (long long)node->memory_bytes,
                        node->distances.count);
    }
    NML_FOR_EACH (dimm, machine->dimms) {
        nml_text_printf(out, "DIMM of %lld bytes\n", (long long)dimm->size_bytes);
    }
    NML_FOR_EACH (measurement, snapshot->measurements) {
        double sum = 0;

        NML_FOR_EACH (point, measurement->points) {
            sum += point->value;
        }
        nml_text_printf(out, "kind %d, pattern %d: %zu figures, sum %.6f\n", (int)measurement->kind,
                        (int)measurement->conditions.pattern, measurement->points.count, sum);
    }
}

enum outcome {
    READ,
    DOUBTED,
    REFUSED
};

/* The verdict of a refused text is the error. */
static enum outcome judge(const struct nml_text *text, struct nml_text *verdict)
{
    const struct nml_load_options options = {.diagnose = true};
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_strings notes = {0};
    struct nml_error error = {{0}};
    const int rc = nml_import(text, snapshot, &notes, &error);
    enum outcome outcome = rc == 0 ? READ : REFUSED;

    if (rc == 0) {
        assert_ok(nml_discovery_finish(snapshot));
        assert_ok(nml_load_finish(snapshot, &options));
        describe(snapshot, verdict);
        NML_FOR_EACH (warning, snapshot->warnings) {
            outcome = strstr(*warning, "wrapped") ? DOUBTED : outcome;
        }
    } else {
        assert_true(rc == -EINVAL || rc == -ENODATA);
        nml_text_printf(verdict, "%s\n", error.message);
    }
    nml_strings_release(&notes);
    nml_snapshot_free(snapshot);
    return outcome;
}

static void print_difference(const char *expected, const char *got)
{
    size_t line = 0;

    for (size_t i = 0; expected[i] && expected[i] == got[i]; i++) {
        line = expected[i] == '\n' ? i + 1 : line;
    }
    print_message("    '%.*s' instead of '%.*s'\n", (int)strcspn(got + line, "\n"), got + line,
                  (int)strcspn(expected + line, "\n"), expected + line);
}

/* Frees the text. */
static void try(const struct sample *sample, struct nml_text *text, const char *how,
                struct score *score)
{
    struct nml_text verdict = {0};
    const enum outcome outcome = judge(text, &verdict);

    score->tries++;
    if (outcome == REFUSED) {
        score->refused++;
    } else if (strcmp(nml_text_string(&verdict), sample->verdict.data) == 0) {
        score->clean++;
    } else if (outcome == DOUBTED) {
        score->doubted++;
    } else {
        score->wrong++;
        print_message("WRONG %s, %s:\n", strrchr(sample->path, '/') + 1, how);
        print_difference(sample->verdict.data, nml_text_string(&verdict));
    }
    nml_text_release(&verdict);
    nml_text_release(text);
}

static bool holds(const char *name, const struct score *score, double least_share)
{
    print_message("%s: %d tries, %.1f %% clean, %d with a warning, %d refused, %d wrong\n", name,
                  score->tries, 100.0 * score->clean / score->tries, score->doubted, score->refused,
                  score->wrong);
    return score->wrong == 0 && score->clean >= least_share * score->tries;
}

/* A "%d" in the prefix, of any width, is the line's number. */
static struct nml_text with_prefix(const struct nml_text *text, const char *prefix)
{
    const char *field = prefix + strcspn(prefix, "%");
    const int digits = *field ? (int)strtol(field + 1, NULL, 10) : 0;
    struct nml_text out = {0};
    int number = 1;

    for (const char *line = nml_text_string(text); *line; number++) {
        const size_t length = strcspn(line, "\n");

        nml_text_add(&out, prefix, (size_t)(field - prefix));
        if (*field) {
            nml_text_printf(&out, field[1] == '0' ? "%0*d%s" : "%*d%s", digits, number,
                            strchr(field, 'd') + 1);
        }
        nml_text_printf(&out, "%.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    return out;
}

/* The bytes of the line that fit. */
static size_t fit(const struct wrapper *wrapper, const char *line, int width)
{
    size_t after_space = 0;
    size_t at = 0;

    for (int column = 0; line[at] && line[at] != '\n';) {
        utf8proc_int32_t code = (unsigned char)line[at];
        const utf8proc_ssize_t bytes =
            wrapper->by_bytes ? 1 : utf8proc_iterate((const uint8_t *)line + at, -1, &code);

        if (code == '\t') {
            column += wrapper->tab_stops ? 8 - column % 8 : 1;
        } else {
            column += bytes > 1 ? utf8proc_charwidth(code) : 1;
        }
        if (column > width) {
            return wrapper->at_spaces && after_space > 0 ? after_space : at;
        }
        at += (size_t)NML_MAX(bytes, 1);
        after_space = code == ' ' || code == '\t' ? at : after_space;
    }
    return at;
}

static struct nml_text wrapped(const struct nml_text *text, const struct wrapper *wrapper,
                               int width)
{
    struct nml_text out = {0};

    for (const char *line = nml_text_string(text); *line;) {
        const size_t length = fit(wrapper, line, width);
        size_t kept = length;

        while (wrapper->trims && kept > 0 && strchr(" \t", line[kept - 1])) {
            kept--;
        }
        nml_text_add(&out, line, kept);
        nml_text_puts(&out, "\n");
        line += length + (line[length] == '\n');
    }
    return out;
}

/* Half are widths that terminals often have. */
static int pick_width(void)
{
    static const int usual[] = {72, 80, 80, 100, 120, 132};

    return pick(2) ? usual[pick(NML_COUNT(usual))] : NARROWEST + (int)pick(WIDEST / 2 - NARROWEST);
}

TEST(a_clean_paste_raises_no_doubt)
{
    NML_FOR_EACH (sample, samples) {
        struct nml_lines lines = {0};
        struct nml_error error;

        assert_ok(nml_lines_read(&sample->text, &lines, &error));
        if (lines.doubts.count + lines.notes.count > 0) {
            fail_msg("%s: %s", sample->path,
                     (lines.doubts.count ? lines.doubts : lines.notes).items[0]);
        }
        nml_lines_release(&lines);
    }
}

TEST(a_prefix_makes_no_difference)
{
    struct score score = {0};

    NML_FOR_EACH (sample, samples) {
        const size_t step = NML_COUNT(prefixes) / (size_t)count_tries(sample, NML_COUNT(prefixes));

        for (size_t i = pick(step); i < NML_COUNT(prefixes); i += step) {
            struct nml_text text = with_prefix(&sample->text, prefixes[i]);

            try(sample, &text, prefixes[i], &score);
        }
    }
    assert_true(holds("prefixes", &score, 1));
}

TEST(a_neighbour_makes_no_difference)
{
    struct score score = {0};

    NML_FOR_EACH (sample, samples) {
        const size_t step =
            NML_COUNT(neighbours) / (size_t)count_tries(sample, NML_COUNT(neighbours));

        for (size_t i = pick(step); i < NML_COUNT(neighbours); i += step) {
            struct nml_text text = {0};

            nml_text_printf(&text, "%s%s%s", neighbours[i], sample->text.data, neighbours[i]);
            try(sample, &text, nml_phrase_of("beside neighbour %zu", i).text, &score);
        }
    }
    assert_true(holds("neighbours", &score, 1));
}

TEST(a_wrap_is_undone_or_named)
{
    bool good = true;

    for (const struct wrapper *wrapper = wrappers; wrapper < wrappers + NML_COUNT(wrappers);
         wrapper++) {
        struct score score = {0};

        round_number++;
        NML_FOR_EACH (sample, samples) {
            const int every = WIDEST - NARROWEST + 1;
            const int tries = count_tries(sample, seeds ? every : WIDTHS_TRIED);

            for (int i = 0; i < tries; i++) {
                const int width =
                    seeds ? NARROWEST + i * (every / tries) + (int)pick((size_t)(every / tries))
                          : pick_width();
                struct nml_text text = wrapped(&sample->text, wrapper, width);

                if (strcmp(text.data, sample->text.data) != 0) {
                    try(sample, &text, nml_phrase_of("%s at %d", wrapper->name, width).text,
                        &score);
                }
                nml_text_release(&text);
            }
        }
        good &= holds(wrapper->name, &score, wrapper->least_share - UNLUCKY_TRIES / score.tries);
    }
    assert_true(good);
}

/* Wrapped before or after it got a prefix, in a ticket whose other lines are not. */
TEST(all_at_once_is_undone_or_named)
{
    struct score score = {0};

    NML_FOR_EACH (sample, samples) {
        for (int i = count_tries(sample, WIDTHS_TRIED * NML_MAX(seeds, 1)); i > 0; i--) {
            const char *prefix = prefixes[pick(NML_COUNT(prefixes))];
            const size_t other = pick(NML_COUNT(neighbours));
            const struct wrapper *wrapper = &wrappers[pick(2)];
            const int width = pick_width();
            const bool prefix_first = pick(2);
            struct nml_text half = prefix_first ? with_prefix(&sample->text, prefix)
                                                : wrapped(&sample->text, wrapper, width);
            struct nml_text block =
                prefix_first ? wrapped(&half, wrapper, width) : with_prefix(&half, prefix);
            struct nml_text text = {0};

            nml_text_printf(&text, "%s```%s```\n%s", neighbours[other], block.data,
                            neighbours[other]);
            try(sample, &text,
                nml_phrase_of("'%s' %s %s at %d, beside neighbour %zu", prefix,
                              prefix_first ? "before" : "after", wrapper->name, width, other)
                    .text,
                &score);
            nml_text_release(&half);
            nml_text_release(&block);
        }
    }
    assert_true(holds("all at once", &score, 0.9));
}

static void add_sample(const char *path)
{
    struct sample sample = {.path = path};
    FILE *file = fopen(path, "r");
    char buffer[4096];

    REQUIRE(file);
    for (size_t length; !feof(file) && !ferror(file);) {
        length = fread(buffer, 1, sizeof(buffer), file);
        nml_text_add(&sample.text, buffer, length);
    }
    fclose(file);
    REQUIRE(sample.text.length > 0 ? sample.text.data : NULL);
    nml_text_puts(&sample.text, sample.text.data[sample.text.length - 1] == '\n' ? "" : "\n");
    if (judge(&sample.text, &sample.verdict) != REFUSED) {
        struct sample *added = NML_LIST_ADD(&samples);

        REQUIRE(added);
        *added = sample;
    } else {
        print_message("left out: %s: %s", path, sample.verdict.data);
        nml_text_release(&sample.text);
        nml_text_release(&sample.verdict);
    }
}

int main(void)
{
    static const char *const patterns[] = {FIXTURES "/pastes/*.txt", SHARED "/cases/*.txt",
                                           SHARED "/corpus/*/*.txt", SHARED "/corpus/c2c/*.csv"};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_paste_raises_no_doubt),
        cmocka_unit_test(a_prefix_makes_no_difference),
        cmocka_unit_test(a_neighbour_makes_no_difference),
        cmocka_unit_test(a_wrap_is_undone_or_named),
        cmocka_unit_test(all_at_once_is_undone_or_named),
    };
    const char *asked = getenv("NUMALENS_SEEDS");
    glob_t found;
    int failed;

    seeds = asked ? (int)strtol(asked, NULL, 10) : 0;

    assert_ok(glob(FIXTURES "/ticket.txt", 0, NULL, &found));
    for (size_t i = 0; i < NML_COUNT(patterns); i++) {
        if (glob(patterns[i], GLOB_APPEND, NULL, &found) != 0) {
            print_message("skipped, since there are no such samples: %s\n", patterns[i]);
        }
    }
    for (size_t i = 0; i < found.gl_pathc; i++) {
        add_sample(found.gl_pathv[i]);
    }
    failed = cmocka_run_group_tests(tests, NULL, NULL);
    NML_FOR_EACH (sample, samples) {
        nml_text_release(&sample->text);
        nml_text_release(&sample->verdict);
    }
    free(samples.items);
    globfree(&found);
    return failed;
}
