#include "analyze/analyze.h"
#include "diagnose/facts.h"
#include "import/import.h"
#include "support/check.h"
#include "support/verdict.h"
#include "view/view.h"

#define TRIAD "Triad: 75000.0 0.032240 0.032000 0.032660\n"
#define HEADING "Function Best Rate MB/s Avg time Min time Max time\n"
#define TABLE                                             \
    HEADING "Copy: 80000.0 0.020210 0.020000 0.020530\n"  \
            "Scale: 64000.0 0.025190 0.025000 0.025420\n" \
            "Add: 72727.3 0.033260 0.033000 0.033710\n" TRIAD
#define BANNER \
    "-----\nSTREAM version $Revision: 5.10 $\nThis system uses 8 bytes per array element.\n"

static void expect_binding(const char *commands, const char *expected)
{
    struct nml_snapshot *snapshot = snapshot_of_paste("%s\n" BANNER TABLE, commands);

    assert_int_equal(snapshot->measurements.count, 1);
    assert_string_equal(nml_binding_phrase(&snapshot->measurements.items->conditions.binding).text,
                        expected);
    nml_snapshot_free(snapshot);
}

TEST(a_command_gives_the_binding)
{
    static const char *const cases[][2] = {
        {"$ ./stream", "not bound to a node"},
        {"op@db07:~$ sudo time ./stream.icc > log", "not bound to a node"},
        {"numactl -N 1 -m 0 ./stream", "bound to node 1, memory on node 0"},
        {"# numactl -N1 -m0,2 /opt/stream_c.exe", "bound to node 1, memory on nodes 0,2"},
        {"numactl --cpunodebind=0-1 --membind same -- stream",
         "bound to nodes 0-1, memory on nodes 0-1"},
        {"numactl --cpubind 3 --localalloc ./stream", "bound to node 3, local memory"},
        {"numactl -C 0-3,8 -p 1 ./stream", "bound to CPUs 0-3,8, memory on node 1"},
        {"numactl --interleave=all ./stream", "memory interleaved"},
        {"numactl -N all ./stream", "not bound to a node"},
        {"numactl -N netdev:ib0 ./stream", "bound to the node of ib0"},
        {"$ numactl -N 2 \\\n> -m 3 \\\n> ./stream", "bound to node 2, memory on node 3"},
        {"We ran `numactl -N 1 ./stream` and got:", "bound to node 1"},
        {"ssh db07 \"numactl -N 1 ./stream\"", "bound to node 1"},
        {"taskset -c 0-6:2 ./stream", "bound to CPUs 0,2,4,6"},
        {"taskset --cpu-list 5 ./stream", "bound to CPU 5"},
        {"taskset 0x1000000F0 ./stream", "bound to CPUs 4-7,32"},
        {"numalens run --threads 4 --nodes 1 --memory local -- ./stream",
         "bound to node 1, local memory"},
        {"GOMP_CPU_AFFINITY=\"0 3 8-12:2\" ./stream", "bound to CPUs 0,3,8,10,12"},
        {"OMP_PLACES='{0:2}:2:8,{4,5}' ./stream", "bound to CPUs 0-1,4-5,8-9"},
        {"OMP_PLACES=cores ./stream", "not bound to a node"},
        {"$ export GOMP_CPU_AFFINITY=0-7\n$ gcc stream.c -o stream\n$ ./stream",
         "bound to CPUs 0-7"},
        {"$ export GOMP_CPU_AFFINITY=0-7\n$ unset GOMP_CPU_AFFINITY\n$ ./stream",
         "not bound to a node"},
    };

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        expect_binding(cases[i][0], cases[i][1]);
    }
}

TEST(what_a_command_does_not_say_is_unknown)
{
    static const char *const somewhere[] = {
        "for n in 0 1; do numactl -N $n ./stream; done",
        "numactl -N $(cat node) ./stream",
        "numactl -N '!0' ./stream",
        "taskset -c 0-99999 ./stream",
        "numalens run --threads 4 -- ./stream",
    };
    static const char *const unknown[] = {
        "# STREAM",
        "I tried numactl -N 1 but stream stays slow",
        "$ mpirun -np 4 ./stream_mpi",
        "$ cat stream.log",
        "$ numactl -N 1 ./stream > log\n$ cat other.log",
        "numactl -N 0 ./stream\nnumactl -N 1 ./stream",
        "numactl -N 0 ./stream; numactl -N 1 ./stream",
    };

    for (size_t i = 0; i < NML_COUNT(somewhere); i++) {
        expect_binding(somewhere[i], "bound to an unknown place");
    }
    for (size_t i = 0; i < NML_COUNT(unknown); i++) {
        expect_binding(unknown[i], "");
    }
}

TEST(every_build_gives_its_rates_threads_and_size)
{
    static const struct {
        const char *text;
        int threads;
        int64_t size_bytes;
    } builds[] = {
        {BANNER "Array size = 1000 (elements), Offset = 0 (elements)\n"
                "Number of Threads requested = 8\nNumber of Threads counted = 6\n" TABLE,
         6, 24000},
        {"STREAM version $Revision: 5.9 $\nThis system uses 8 bytes per DOUBLE PRECISION word.\n"
         "Array size = 2000, Offset = 0\nNumber of Threads requested = 4\n"
         "Function Rate (MB/s) Avg time Min time Max time\nTriad: 75000.0000 0.0322 0.0320 "
         "0.0327\n",
         4, 48000},
        {"Double precision appears to have 16 digits of accuracy\n"
         "Assuming 8 bytes per DOUBLE PRECISION word\nSTREAM Version $Revision: 5.6 $\n"
         "Array size = 3000\nNumber of Threads = 2\nTriad: 75000.0 .032240 .032000 .032660\n",
         2, 72000},
        {BANNER
         "Total Aggregate Array size = 4000 (elements)\n"
         "Data is distributed across 4 MPI ranks\nArray size per MPI rank = 1000 (elements)\n"
         "Number of Threads counted for rank 0 = 3\n" TABLE,
         12, 96000},
        {"$ OMP_NUM_THREADS=5 ./stream | grep Triad\n" TRIAD, 5, NML_UNKNOWN},
        {"$ OMP_NUM_THREADS=5 ./stream\n" BANNER "Your clock granularity appears to be\n" TABLE,
         NML_UNKNOWN, NML_UNKNOWN},
        {"run1.log:" TRIAD, NML_UNKNOWN, NML_UNKNOWN},
    };

    for (size_t i = 0; i < NML_COUNT(builds); i++) {
        struct nml_snapshot *snapshot = snapshot_of_paste("%s", builds[i].text);
        const struct nml_measurement *mix = snapshot->measurements.items;
        const struct nml_point *triad = &mix->points.items[mix->points.count - 1];

        assert_int_equal(snapshot->measurements.count, 1);
        assert_int_equal(triad->traffic, NML_TRAFFIC_TRIAD);
        assert_near(triad->value, 75, 1e-9);
        assert_int_equal(triad->threads, builds[i].threads);
        assert_int_equal(triad->size_bytes, builds[i].size_bytes);
        nml_snapshot_free(snapshot);
    }
}

TEST(each_run_has_its_own_binding_and_the_earlier_exports)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("export OMP_NUM_THREADS=7\nnumactl -N 0 -m 1 ./stream\n" BANNER TABLE
                          "numactl -N 1 ./stream | grep Triad\n" TRIAD TRIAD);
    const struct nml_measurement *runs = snapshot->measurements.items;

    assert_int_equal(snapshot->measurements.count, 3);
    assert_near(runs[0].points.items->value, 80, 1e-9);
    assert_int_equal(runs[0].points.items->cpu_node, 0);
    assert_int_equal(runs[0].points.items->memory_node, 1);
    assert_int_equal(runs[1].points.items->cpu_node, 1);
    assert_int_equal(runs[1].points.items->threads, 7);
    assert_int_equal(runs[2].conditions.binding.bound, NML_MAYBE);
    nml_snapshot_free(snapshot);
}

static void expect_refusal(const char *paste, const char *reason)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_strings notes = {0};
    struct nml_error error = {{0}};
    struct nml_text text = {0};

    nml_text_puts(&text, paste);
    assert_true(nml_import(&text, snapshot, &notes, &error) < 0);
    assert_contains(error.message, reason);
    nml_strings_release(&notes);
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
}

TEST(prose_and_cut_rows_give_no_figure)
{
    expect_refusal("Triad: 140.1 GB/s on the new servers\nCopy: 2 files\n", "not recognised");
    expect_refusal(HEADING "Copy: 800", "cut off");
}

static void expect_shown(const char *command, int elements, const char *ending, const char *part,
                         bool shown)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(
        "Architecture: x86_64\nCPU(s): 16\nThread(s) per core: 1\nCore(s) per socket: 8\n"
        "Socket(s): 2\nNUMA node(s): 2\nL3: 64 MiB (2 instances)\n%s ./stream\n" BANNER
        "Array size = %d (elements), Offset = 0 (elements)\nNumber of Threads counted = 16\n" TABLE
        "%s",
        command, elements, ending);
    struct nml_text page = {0};

    assert_ok(nml_analyze(&snapshot->machine, snapshot->measurements.items));
    nml_view_measurement(&(struct nml_page){&page, {.width = 200}}, &snapshot->machine,
                         snapshot->measurements.items);
    assert_int_equal(strstr(page.data, part) != NULL, shown);
    nml_text_release(&page);
    nml_snapshot_free(snapshot);
}

TEST(the_chart_says_what_limits_the_figures)
{
    expect_shown("$", 10000000, "", "undersized", true);
    expect_shown("$", 12000000, "", "undersized", false);
    expect_shown("numactl -N 1", 10000000, "", "undersized", false);
    expect_shown("numactl -N 1", 10000000, "", "Run: bound to node 1", true);
    expect_shown("numactl -N 1 -m 0", 10000000, "", "local memory", false);
    expect_shown("$", 12000000, "Failed Validation on array a[]\n", "validation failed", true);
    expect_shown("$", 12000000, "Solution Validates\n", "validation failed", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_gives_the_binding),
        cmocka_unit_test(what_a_command_does_not_say_is_unknown),
        cmocka_unit_test(every_build_gives_its_rates_threads_and_size),
        cmocka_unit_test(each_run_has_its_own_binding_and_the_earlier_exports),
        cmocka_unit_test(prose_and_cut_rows_give_no_figure),
        cmocka_unit_test(the_chart_says_what_limits_the_figures),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
