#include "import/import.h"
#include "model/host/topology.h"
#include "support/check.h"
#include "support/verdict.h"

#define LSCPU "Architecture: x86_64\nCPU(s): 4\nSocket(s): 2\nNUMA node(s): 2\n"
#define MATRIX "Numa node\nNuma node 0 1\n"
#define DISTANCES "node distances:\nnode 0 1\n"
#define PERFTEST "#bytes #iterations BW peak[%s] BW average[%s] MsgRate[Mpps]\n"

/* Expects the error, or else one of the notes, to have these words. */
static void expect_message(const char *paste, int code, const char *words)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_strings notes = {0};
    struct nml_error error = {{0}};
    struct nml_text text = {0};

    nml_text_puts(&text, paste);
    assert_int_equal(nml_import(&text, snapshot, &notes, &error), code);
    nml_text_release(&text);
    nml_text_puts(&text, error.message);
    NML_FOR_EACH (note, notes) {
        nml_text_printf(&text, "%s\n", *note);
    }
    assert_contains(nml_text_string(&text), words);
    nml_text_release(&text);
    nml_strings_release(&notes);
    nml_snapshot_free(snapshot);
}

TEST(it_says_what_it_recognised_and_where)
{
    expect_message("Hello,\n\n$ lscpu\n" LSCPU "and:\nnode 0 size: 1 MB\n", 0,
                   "recognised lscpu on lines 4-7, numactl -H on line 9");
    expect_message("Model: R7525\nCPU: busy\nArchitecture: three tiers\n", -ENODATA, "lines 1-3");
    expect_message("GRUB_CMDLINE_LINUX=\"root=/dev/a ro numa=off\"\nlinux /vmlinuz root=/dev/a ro\n"
                   "Should I set root=/dev/a and numa=off here?\n",
                   -ENODATA, "not recognised");
}

TEST(an_incomplete_table_is_refused_with_its_line)
{
    static const char *const pastes[] = {
        MATRIX "0 80.1 130.2\n1 130.0",
        MATRIX "0 80.1 130.2\n1 130.0 8",
        "\nNuma node 0\n\n0 80.1 130.2",
        DISTANCES "0: 10 20\n1: 20 1",
        "\n" DISTANCES "0: 10 20\nThat is all.",
        "\n\nCPU(s): 64\nOn-line CPU(s) list: 0-6",
        "\n\n\nnode 0 size: 1290",
        "\n\n\nNUMA node0 CPU(s): 0-7,32-",
        "\nCPU NODE SOCKET\n0 0 0\n1 0",
        "\n\n\"stride=64\n0.00049 1.2",
        "\nInject Latency Bandwidth\n00000 200.10 9000.0\n00002 199.",
        "\n\n#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec]\n65536 1000 90.00 8",
        ",,,\n1.5,,,\n2.5,3.5,,\n4.5,5",
        "\n,,,\n1.5,,,\n2.5,3.5,,\n",
        "\n\n\nBOOT_IMAGE=/vmlinuz ro ...",
        "\n\nMemory Device\nTotal Width: 72 bits",
    };

    for (size_t i = 0; i < NML_COUNT(pastes); i++) {
        expect_message(pastes[i], -EINVAL, "line 4 (");
        expect_message(pastes[i], -EINVAL, "the output is incomplete");
    }
}

TEST(output_that_may_be_incomplete_is_read_with_a_note)
{
    expect_message(MATRIX "0 80.1 130.2\n", 0,
                   "line 3 (Intel MLC): the table has no row for node 1: that node");
    expect_message("available: 2 nodes (0-1)\nnode 0 cpus: 0\nnode 0 size: 9 MB\n...\n" DISTANCES
                   "0: 10 20\n...",
                   0, "the CPUs and memory of node 1 are unknown");
    expect_message(LSCPU "NUMA node0 CPU(s): 0-1", 0, "only 1 of the 2 nodes");
    expect_message("Size: 8 GB\nLocator: A1\nMemory Device\nSize: 8 GB", 0, "begins in the middle");
    expect_message("core:0\n64.00000 100.000\ncore:6", 0, "no latency follows");
}

TEST(two_machines_are_refused)
{
    static const char *const seconds[] = {
        "Architecture: x86_64\nCPU(s): 8",   "Architecture: aarch64", "available: 4 nodes (0-3)",
        "Numa node 0 1 2\n0 80.0 90.0 90.0", "node 0 cpus: 0 2",      "core:9\n64.00000 100.000",
    };

    for (size_t i = 0; i < NML_COUNT(seconds); i++) {
        const struct nml_phrase both = nml_phrase_of(
            LSCPU "On-line CPU(s) list: 0-3\nNUMA node0 CPU(s): 0-1\nNUMA node1 CPU(s): 2-3\n%s",
            seconds[i]);

        expect_message(both.text, -EINVAL, "another machine");
        expect_message(both.text, -EINVAL, " 8");
    }
    expect_message(
        "node 0 size: 900 MB\nnode 0 size: 450 MB", -EINVAL,
        "2 (line 2). The second seems to come from another machine or state: its node 0");
    expect_message("BOOT_IMAGE=/a ro\nBOOT_IMAGE=/a ro numa=off", -EINVAL, "command line");
    expect_message(MATRIX "0 1.0 2.0\n1 2.0 1.0\nNuma node 0\n0 5000.0", -EINVAL,
                   "another machine");
    expect_message(LSCPU LSCPU, 0, "lscpu on lines 1-4, lscpu on lines 5-8");
}

TEST(counts_above_the_limits_of_linux_are_refused)
{
    static const char *const pastes[] = {
        "CPU(s): 99999999999999999999",
        "NUMA node(s): 1025",
        "On-line CPU(s) list: 0-8192",
        "available: 2000 nodes (0-1999)",
        "node 1024 size: 1 MB",
        "node 0 cpus: 8192",
        "Numa node 0 4096",
    };

    for (size_t i = 0; i < NML_COUNT(pastes); i++) {
        expect_message(pastes[i], -EINVAL, "Linux supports at most");
    }
}

TEST(lscpu_is_read_in_several_languages_and_encodings)
{
    static const char *const pastes[] = {
        "Architecture: x86_64\nCPU(s): 16\n Thread(s) per core: 2\n Core(s) per socket: 4\n "
        "Socket(s): 2\n"
        "CPU(s) scaling MHz: 50%\nBIOS Model name: Chip\nModel name: Chip\nNUMA node1 CPU(s): "
        "8-15",
        "架构：x86_64\nCPU: 16\n每个核的线程数： "
        "2\n每个座的核数：\u30004\n座：2\n型号名称：Chip\nNUMA 节点1 CPU：8-15",
        "\xbc\xdc\xb9\xb9\xa3\xbax86_64\nCPU: "
        "16\n\xc3\xbf\xb8\xf6\xba\xcb\xb5\xc4\xcf\xdf\xb3\xcc\xca\xfd\xa3\xba 2\n"
        "\xc3\xbf\xb8\xf6\xd7\xf9\xb5\xc4\xba\xcb\xca\xfd\xa3\xba 4\n\xd7\xf9\xa3\xba 2\n"
        "\xd0\xcd\xba\xc5\xc3\xfb\xb3\xc6\xa3\xba Chip\nNUMA \xbd\xda\xb5\xe3 1 CPU\xa3\xba 8-15",
        "Processeur(s)\u00a0: 16\nThread(s) par cœur : 2\nCœur(s) par socket : 4\nSocket(s) : 2\n"
        "Nom de modèle : Chip\nNœud NUMA\u00a01 de processeur(s) : 8-15",
        "Processeur(s)\xa0: 16\nThread(s) par c\x9cur\xa0: 2\nC\x9cur(s) par socket\xa0: "
        "4\nSocket(s)\xa0: 2\n"
        "Nom de mod\xe8le\xa0: Chip\nN\x9cud NUMA 1 de processeur(s)\xa0: 8-15",
        "CPU(s): 16\nThread(s) per n\xfa"
        "cleo: 2\nN\xfa"
        "cleo(s) por soquete: 4\nSoquete(s): 2\n"
        "Nome do modelo: Chip\nCPU(s) de n\xf3"
        "1 NUMA:\xa0"
        "8\x96"
        "15",
        "CPU(s): 16\nHilo(s) de procesamiento por n\xfa"
        "cleo: 2\nN\xfa"
        "cleo(s) por\xa0\xabsocket\xbb: 4\n"
        "\xabSocket(s)\xbb:\xa0"
        "2\nNombre del modelo: Chip\nCPU(s) del nodo NUMA 1: 8-15",
        /* Windows-1252, GBK and UTF-8 together. The second byte of GBK's "ー" is a backquote. */
        "CPU(s): 16\nThread(s) par c\x9cur：2\n每个座的核数\xa3\xba\xa1\xa1\xa3\xb4\n座:\xa0"
        "2\n"
        "Model name: Chip\nNUMA \xa5\xce\xa9`\xa5\xc9 1 CPU: 8-15",
        "CPU: 16\nコアあたりのスレッド数:2\nソケットあたりのコア数:4\nソケット数: 2\nモデル名: "
        "Chip\nNUMA ノード 1 CPU: 8-15",
        "> CPU(s): 16 // all\n> > Thread(s) per core: 2(SMT)\nCore(s) per socket: 4 # "
        "few\n\033[1mSocket(s):\033[0m 2\n"
        "Model name: Chip <-- this\nNUMA node1 CPU(s): 8-1\n5",
    };

    for (size_t i = 0; i < NML_COUNT(pastes); i++) {
        struct nml_snapshot *snapshot = snapshot_of_paste("%s", pastes[i]);
        const struct nml_machine *machine = &snapshot->machine;

        assert_string_equal(machine->model, "Chip");
        assert_true(machine->counts.cpus == 16 && machine->counts.cores == 8 &&
                    machine->counts.packages == 2);
        assert_int_equal(machine->counts.nodes, NML_UNKNOWN);
        assert_ids(&nml_node_by_id(machine, 1)->cpus, "8-15");
        nml_snapshot_free(snapshot);
    }
}

TEST(portuguese_in_windows_1252_is_not_taken_for_gbk)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("Arquitetura: x86_64\nAumento de frequ\xeancia: desabilitado\n"
                          "Op\xe7\xf5"
                          "es: fpu hypervisor\n"
                          "CPU NODE ONLINE\n0 0 sim\n1 0 n\xe3o\n");

    assert_string_equal(snapshot->machine.cpu_flags, "fpu hypervisor");
    assert_int_equal(snapshot->settings.boost, NML_NO);
    assert_ids(&snapshot->machine.offline_cpus, "1");
    nml_snapshot_free(snapshot);
}

TEST(other_legacy_text_becomes_replacement_characters)
{
    /* "数据" in GBK, whose last byte and the full-width space's first are valid UTF-8 together. */
    struct nml_snapshot *snapshot =
        snapshot_of_paste("/dev/a /\xca\xfd\xbe\xdd\xa1\xa1xfs rw 0 0\n/dev/b /ÿ长数据 xfs rw 0 0");
    const struct nml_mount *mounts = snapshot->settings.mounts.items;

    assert_int_equal(snapshot->settings.mounts.count, 2);
    assert_string_equal(mounts[0].path, "/\ufffd\ufffd");
    assert_string_equal(mounts[1].path, "/ÿ长数据");
    nml_snapshot_free(snapshot);
}

TEST(a_long_mount_is_kept_whole)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("/dev/a /a\\040%0600d xfs rw,x=%0600d,nobarrier 0 0\n"
                          "/dev/b on /b %0600d type xfs (rw,x=%0600d,nobarrier)",
                          1, 2, 3, 4);

    assert_int_equal(snapshot->settings.mounts.count, 2);
    NML_FOR_EACH (mount, snapshot->settings.mounts) {
        assert_int_equal(strlen(mount->path), 603);
        assert_int_equal(mount->path[2], ' ');
        assert_string_equal(mount->options + 605, ",nobarrier");
    }
    nml_snapshot_free(snapshot);
}

TEST(notes_that_are_not_shown_are_counted)
{
    struct nml_text paste = {0};

    nml_text_repeat(&paste, MATRIX "0 80.1 130.2\n", 23);
    expect_message(paste.data, 0, "3 more notes are not shown");
    nml_text_release(&paste);
}

TEST(the_meaning_of_the_l3_size_depends_on_the_layout)
{
    static const struct {
        const char *line;
        int64_t group_mib;
        int64_t total_mib;
    } layouts[] = {{"L3 cache: 16384K", 16, 0},
                   {"L3 cache: 512 MiB", 0, 512},
                   {"L3: 1,5 GiB (16 instances)", 96, 1536}};

    for (size_t i = 0; i < NML_COUNT(layouts); i++) {
        struct nml_snapshot *snapshot = snapshot_of_paste(LSCPU "%s", layouts[i].line);

        assert_int_equal(snapshot->machine.l3.group_bytes / NML_MIB, layouts[i].group_mib);
        assert_int_equal(snapshot->machine.l3.total_bytes / NML_MIB, layouts[i].total_mib);
        nml_snapshot_free(snapshot);
    }
}

TEST(the_table_of_cpus_gives_every_group)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE MAXMHZ\n0 0 0 0 0:0:0:0 yes "
                          "2500.0\n1 1 1 0 1:1:1:1 yes\n"
                          "2 0 0 0 0:0:0:0 yes\n3 - - - ::: no\n"
                          "available: 3 nodes (0-2)\nnode 2 cpus:\n");
    const struct nml_counts *counts = &snapshot->machine.counts;

    assert_true(counts->cpus == 3 && counts->cores == 2 && counts->packages == 2 &&
                counts->l3_groups == 2);
    assert_int_equal(counts->nodes, 3);
    assert_ids(&snapshot->machine.offline_cpus, "3");
    assert_ids(&snapshot->machine.l3_groups.items[0].cpus, "0,2");
    nml_snapshot_free(snapshot);
}

TEST(an_untitled_mlc_table_is_identified_by_its_figures)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(
        MATRIX
        "0 - 200.5\n1 - 100.5\nNuma node Numa node\nNuma node 0 1\n0 - 9000.0\n1 - 30000.0\n");
    const struct nml_measurement *tables = snapshot->measurements.items;

    assert_true(tables[0].kind == NML_LATENCY_MATRIX && tables[1].kind == NML_BANDWIDTH_MATRIX);
    assert_near(nml_measurement_cell(&tables[1], 1, 1)->value, 30, 0);
    assert_null(nml_measurement_cell(&tables[0], 0, 0));
    expect(snapshot, "node-without-memory", "problem node:0");
    expect_message(MATRIX "0 100.0 9000.0\n1 9000.0 100.0", -EINVAL, "ns or MB/s");
}

TEST(mlc_flags_become_conditions)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(
        "Intel(R) Memory Latency Checker - v3.9a\nCommand line parameters: --latency_matrix -e\n"
        "Measuring idle latencies for sequential access (in ns)...\nMemory node\nSocket 0\n0 12.5\n"
        "Command line parameters: --idle_latency -c3 -r\n"
        "Each iteration took 200.0 base frequency clocks ( 80.0 ns)\n"
        "Command line parameters: --loaded_latency -W3\nDelay (ns) MB/sec\n=====\n00008 99.50 "
        "1000.0\n");
    const struct nml_measurement *tables = snapshot->measurements.items;

    assert_int_equal(snapshot->measurements.count, 3);
    assert_string_equal(tables[0].source_version, "v3.9a");
    assert_int_equal(tables[0].conditions.prefetchers_off, NML_NO);
    assert_true(tables[1].points.items->cpu == 3 &&
                tables[1].conditions.pattern == NML_PATTERN_RANDOM);
    assert_true(tables[2].points.items->delay == 8 &&
                tables[2].conditions.traffic == NML_TRAFFIC_3_1);
    nml_snapshot_free(snapshot);
}

TEST(a_log_of_whole_sweeps_gives_each_cores_last_figure)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("$ numactl -C $i lat_mem_rd -t 64M\ncore:0\n\"stride=64\n0.00049 "
                          "1.500\n64.00000 110.000\n\n"
                          "core:6\n\"stride=64\n0.00049 1.500\n64.00000 170.000\n");
    const struct nml_measurement *tables = snapshot->measurements.items;

    assert_true(tables[0].kind == NML_LATENCY_BY_CPU && tables[0].points.count == 2);
    assert_near(tables[0].points.items[1].value, 170, 0);
    assert_true(tables[1].kind == NML_LATENCY_SWEEP &&
                tables[1].conditions.pattern == NML_PATTERN_RANDOM);
    assert_int_equal(tables[1].points.items->size_bytes, 512);
    nml_snapshot_free(snapshot);
}

TEST(a_csv_saved_by_a_spreadsheet_is_read)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(";;\n\"25,5\";;\n1,25E+02;90;\n");
    const struct nml_point *points = snapshot->measurements.items->points.items;

    assert_true(points[0].value == 25.5 && points[1].value == 125 && points[2].cpu_a == 1);
    nml_snapshot_free(snapshot);
}

TEST(a_perftest_megabyte_is_a_mebibyte)
{
    static const struct {
        const char *unit;
        double gbs;
    } units[] = {{"MB/sec", 0.1048576}, {"MiB/sec", 0.1048576}, {"Gb/sec", 12.5}};

    for (size_t i = 0; i < NML_COUNT(units); i++) {
        struct nml_snapshot *snapshot =
            snapshot_of_paste(PERFTEST "65536 1000 0.00 100.00 0.1\n65536 1000 0.00 100.00 0.1\n",
                              units[i].unit, units[i].unit);

        assert_int_equal(snapshot->measurements.items->points.count, 1);
        assert_near(snapshot->measurements.items->points.items->value, units[i].gbs, 1e-9);
        nml_snapshot_free(snapshot);
    }
}

TEST(a_wrapped_command_line_is_joined)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("[    0.0] Command line: BOOT_IMAGE=/vmlinuz root=/dev/a ro\nquiet "
                          "numa=off\nIs numa=off bad?\n");

    assert_string_equal(snapshot->settings.kernel_command_line,
                        "BOOT_IMAGE=/vmlinuz root=/dev/a ro quiet numa=off");
    nml_snapshot_free(snapshot);
}

TEST(only_ports_that_are_up_have_a_rate)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(
        "CA 'a'\nPort 1:\nState: Down\nRate: 10\nPort 2:\nState: Active\nRate: 56 (FDR)\n"
        "Infiniband device 'b' port 1 status:\nstate: 1: DOWN\nrate: 40 Gb/sec (4X QDR)\n");

    assert_near(nml_device_by_name(&snapshot->machine, "a")->rate_gbit, 56, 0);
    assert_true(isnan(nml_device_by_name(&snapshot->machine, "b")->rate_gbit));
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_says_what_it_recognised_and_where),
        cmocka_unit_test(an_incomplete_table_is_refused_with_its_line),
        cmocka_unit_test(output_that_may_be_incomplete_is_read_with_a_note),
        cmocka_unit_test(two_machines_are_refused),
        cmocka_unit_test(counts_above_the_limits_of_linux_are_refused),
        cmocka_unit_test(lscpu_is_read_in_several_languages_and_encodings),
        cmocka_unit_test(portuguese_in_windows_1252_is_not_taken_for_gbk),
        cmocka_unit_test(other_legacy_text_becomes_replacement_characters),
        cmocka_unit_test(a_long_mount_is_kept_whole),
        cmocka_unit_test(notes_that_are_not_shown_are_counted),
        cmocka_unit_test(the_meaning_of_the_l3_size_depends_on_the_layout),
        cmocka_unit_test(the_table_of_cpus_gives_every_group),
        cmocka_unit_test(an_untitled_mlc_table_is_identified_by_its_figures),
        cmocka_unit_test(mlc_flags_become_conditions),
        cmocka_unit_test(a_log_of_whole_sweeps_gives_each_cores_last_figure),
        cmocka_unit_test(a_csv_saved_by_a_spreadsheet_is_read),
        cmocka_unit_test(a_perftest_megabyte_is_a_mebibyte),
        cmocka_unit_test(a_wrapped_command_line_is_joined),
        cmocka_unit_test(only_ports_that_are_up_have_a_rate),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
