/* lscpu and numactl. */
#include "import/import.h"
#include "model/host/topology.h"
#include "support/check.h"
#include "support/verdict.h"

#define INDENT "                         "
#define PARSABLE "0,0,0,0,,0,0,0,0\n1,1,1,1,,1,1,1,1\n2,0,0,0,,0,0,0,0\n"
#define FIELD(name, data) "{\n\"field\": \"" name ":\",\n\"data\": \"" data "\"\n},"
#define NODE_0 \
    "available: 2 nodes (0-1)\nnode 0 cpus: 0 1 2\nnode 0 size: 9 MB\nnode 0 free: 1 MB\n"

struct example {
    const char *paste;
    const char *expected;
};

/* "2s 4c 8t 2n 2l; 0=0-3 1=4-7": the known counts of sockets, cores, CPUs, nodes and L3 groups. */
static struct nml_phrase describe(const struct nml_machine *machine)
{
    const struct nml_counts *known = &machine->counts;
    const int counts[] = {known->packages, known->cores, known->cpus, known->nodes,
                          known->l3_groups};
    struct nml_phrase parts = {{0}};
    struct nml_phrase nodes = {{0}};

    for (size_t i = 0; i < NML_COUNT(counts); i++) {
        if (counts[i] >= 0) {
            nml_phrase_append(&parts, " ", nml_phrase_of("%d%c", counts[i], "sctnl"[i]).text);
        }
    }
    NML_FOR_EACH (node, machine->nodes) {
        nml_phrase_append(
            &nodes, " ", nml_phrase_of("%d=%s", node->id, nml_idset_phrase(&node->cpus).text).text);
    }
    return nml_phrase_of("%s; %s", parts.text, nodes.text);
}

static void expect_machines(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct nml_snapshot *snapshot = snapshot_of_paste("%s", examples[i].paste);

        assert_string_equal(describe(&snapshot->machine).text, examples[i].expected);
        nml_snapshot_free(snapshot);
    }
}

/* Expects each paste's error, or else one of its notes, to have the words. */
static void expect_messages(const struct example *examples, size_t count, int code)
{
    for (size_t i = 0; i < count; i++) {
        struct nml_excerpts machines = {0};
        struct nml_strings notes = {0};
        struct nml_error error = {{0}};
        struct nml_text text = {0};
        struct nml_phrase said = {{0}};
        int rc;

        nml_text_puts(&text, examples[i].paste);
        rc = nml_import_machines(&text, &machines, &notes, &error);
        NML_FOR_EACH (note, notes) {
            nml_phrase_append(&said, "\n", *note);
        }
        assert_contains(nml_phrase_of("%s%s\n", error.message, said.text).text,
                        examples[i].expected);
        assert_int_equal(rc, code);
        nml_text_release(&text);
        nml_strings_release(&notes);
        nml_excerpts_release(&machines);
    }
}

TEST(numactl_is_read_compressed_or_grepped)
{
    static const struct example examples[] = {
        {"available: 3 nodes (0-2)\nnode 0 cpus: 0-3, 8-11 (8)\nnode 1 cpus: 4, 6-7 (3)\nnode 2 "
         "cpus: (0)",
         "11t 3n; 0=0-3,8-11 1=4,6-7 2=none"},
        {"node 1 cpus: 24-47", "; 1=24-47"},
        {"node 0 cpus: 0 1 (the first socket)\nnode 1 cpus: the same", "; 0=0-1 1=unknown"},
        {"node 0 free: 1 MB\nnode 8 free: 2 MB", "; 0=unknown 8=unknown"},
        {"node 0 cpus: 0\nnode 0 size: <not available>\n--\nnode 1 cpus: 1", "; 0=0 1=1"},
        {"node 0 cpus: 0\nnode distances:\nnode 0 1", "; 0=0 1=unknown"},
        {"$ numactl -H | head -5\n" NODE_0 "node 1 cpus: 3 4", "5t 2n; 0=0-2 1=3-4"},
        {NODE_0 "node 1 cpus: 3 4", "2n; 0=0-2 1=unknown"},
        {NODE_0 "node 1 cpus: 3 4 5", "6t 2n; 0=0-2 1=3-5"},
        {"$ numactl -H | grep -A2 dist\nnode distances:\nnode 0 1\n0: 10 20",
         "2n; 0=unknown 1=unknown"},
    };

    expect_machines(examples, NML_COUNT(examples));
}

TEST(a_bare_number_joins_a_list_only_if_the_output_needs_it)
{
    static const struct example examples[] = {
        {"NUMA node0 CPU(s): 0-7\nNUMA node1 CPU(s): 8-15\n16", "; 0=0-7 1=8-15"},
        {"CPU(s): 4\nNUMA node0 CPU(s): 0,2\nNUMA node1 CPU(s): 1,3\n4", "4t; 0=0,2 1=1,3"},
        {"NUMA node0 CPU(s): 0-7\nNUMA node1 CPU(s):\n8", "; 0=0-7 1=none"},
        {"NUMA node0 CPU(s):       0-1\n" INDENT "5\n16", "; 0=0-15"},
        {"NUMA node0 CPU(s): 0,8,\n16,2\n4\n,32\n40", "; 0=0,8,16,24,32"},
        {"CPU(s): 16\nNUMA node0 CPU(s): 0-1\n5", "16t; 0=0-15"},
        {"NUMA node0 CPU(s):\n0,2,4\nNUMA node1 CPU(s):\n1,3,5", "; 0=0,2,4 1=1,3,5"},
        {"node 0 cpus: 0 1\nnode 1 cpus: 2 3\n4", "; 0=0-1 1=2-3"},
        {"node 0 cpus: 0-3 (4)\n4", "; 0=0-3"},
        {"node 0 cpus: 0 1\n2 3\n4\nnode 0 size: 1 MB", "; 0=0-4"},
        {"node 0 cpus: 0 1\n2\nnode 1 cpus: 3 4\n5\n6", "; 0=0-2 1=3-5"},
        {"node 0 cpus: 0-1,\n4-5\n(4)", "; 0=0-1,4-5"},
        {"CPU NODE\n0 0\n1 0\n\n5280", "2t 1n; 0=0-1"},
        {"$ lscpu -e=CPU,NODE; nproc\nCPU NODE\n0 0\n1 0\n2", "2t 1n; 0=0-1"},
    };

    expect_machines(examples, NML_COUNT(examples));
}

TEST(wrapped_values_are_joined_and_prose_is_not)
{
    static const char *const indents[] = {INDENT, ""};

    for (size_t i = 0; i < NML_COUNT(indents); i++) {
        const char *indent = indents[i];
        struct nml_snapshot *snapshot =
            snapshot_of_paste("Architecture:            x86_64\n"
                              "Flags:                   fpu vme de pse tsc m\n%ssr pae mce cx8 "
                              "apic\n%ssep mtrr pge mca pat\n%s new_flag\n"
                              "thanks for any help\n"
                              "Vulnerability Mds:       Mitigation; Clear CP\n%sU buffers; SMT "
                              "vulne\n%srable\nIs it bad?",
                              indent, indent, indent, indent, indent);

        assert_string_equal(
            snapshot->machine.cpu_flags,
            "fpu vme de pse tsc msr pae mce cx8 apic sep mtrr pge mca pat new_flag");
        assert_string_equal(snapshot->settings.vulnerabilities.items->status,
                            "Mitigation; Clear CPU buffers; SMT vulnerable");
        nml_snapshot_free(snapshot);
    }
}

TEST(flags_that_lost_their_indentation_are_not_a_terminals_wrap)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(
        "Flags:                   fpu vme de pse tsc msr pae mce cx8 apic sep mtrr pge mc\n"
        "a cmov pat pse36 clflush dts acpi mmx fxsr sse sse2 sys\n"
        "call nx pdpe1gb rdtscp lm constant_tsc arch_perfmon peb\n"
        "s bts rep_good nopl xtopology nonstop_tsc pni popcnt xs\n"
        "ave dtes64 monitor ds_cpl vmx smx est tm2 ssse3 dca aes\n"
        "lahf_lm arat\n");

    assert_contains(snapshot->machine.cpu_flags, " mca cmov ");
    assert_contains(snapshot->machine.cpu_flags, " aes lahf_lm ");
    nml_snapshot_free(snapshot);
}

TEST(output_that_contradicts_itself_is_refused)
{
    static const struct example examples[] = {
        {"CPU(s): 16\nNUMA node(s): 2\nNUMA node0 CPU(s): 0-7\nNUMA node1 CPU(s): 8-1516\nFlags: "
         "fpu",
         "line 4 (lscpu): the CPU count is 16, but the nodes' lists have 1517 CPUs"},
        {"CPU(s): 2\nOn-line CPU(s) list: 0,1\nNUMA node0 CPU(s): 0,12",
         "have CPU 12, but the machine has only CPUs 0 and 1"},
        {"CPU(s): 16\nOn-line CPU(s) list: 0-151", "the CPU count is 16, but 152 CPUs"},
        {"NUMA node0 CPU(s): 0,8,16,2", "not in ascending order"},
        {"node 0 cpus: 0-15, 32-47 (31)",
         "line 1 (numactl -H): the CPU count in brackets is 31, but the list has 32"},
        {"node 0 cpus: 0-15, 32-47 (3", "cut off"},
        {"node 0 cpus: 0-15,", "cut off"},
        {"CPU NODE\n0 0\n1 0\n2", "fewer columns"},
        {"# CPU,Core,Socket,Node\n0,0,0,0\n1,1", "fewer columns"},
        {"# CPU,Core,Node\n0,0,01,1,1", "more columns"},
        {"{\"cpus\": [\n{\"cpu\": 0, \"node\": 0},", "not closed"},
    };

    expect_messages(examples, NML_COUNT(examples), -EINVAL);
}

TEST(odd_but_real_machines_are_read)
{
    static const struct example examples[] = {
        /* Sparse numbers; lxcfs, old and new; numa=fake; IBM Z. */
        {"CPU(s): 4\nOn-line CPU(s) list: 0,1,88,89\nNUMA node8 CPU(s): 88,89", "4t; 8=88-89"},
        {"CPU(s): 8\nOn-line CPU(s) list: 0,1\nOff-line CPU(s) list: 2-7\nNUMA node0 CPU(s): 0-7",
         "2t; 0=0-7"},
        {"CPU(s): 2\nNUMA node0 CPU(s): 0-7\nNUMA node1 CPU(s): 8-15", "2t; 0=unknown 1=unknown"},
        {"CPU(s): 4\nNUMA node0 CPU(s): 0-3\nNUMA node1 CPU(s): 0-3", "4t; 0=0-3 1=0-3"},
        {"CPU(s): 2\nOn-line CPU(s) list: 0,1\nVendor ID: IBM/S390\nNUMA node0 CPU(s): 0-140",
         "2t; 0=0-1"},
        {"CPU(s): 4\nOn-line CPU(s) mask: f\nNUMA node0 CPU(s): 3\nNUMA node1 CPU(s): c",
         "4t; 0=unknown 1=unknown"},
    };

    expect_machines(examples, NML_COUNT(examples));
}

TEST(what_is_left_unknown_gets_a_note)
{
    static const struct example examples[] = {
        {"NUMA node0 CPU(s): 00ff", "line 1 (lscpu): the list of CPUs cannot be read"},
        {"node 0 cpus: N/A", "line 1 (numactl -H): the list of CPUs cannot be read"},
        {"CPU(s): 2\nNUMA node0 CPU(s): 0-7", "as in a container"},
        {"{\n\"lscpu\": [\n" FIELD("CPU(s)", "4"), "cut short"},
        {"$ lscpu -e | head -n 3\nCPU NODE\n0 0\n1 0", "only some of the rows"},
        {"$ lscpu -p=CPU,NODE | grep ,1\n2,1\n3,1", "only some of the rows"},
    };

    expect_messages(examples, NML_COUNT(examples), 0);
}

TEST(lscpus_json_is_read_in_each_layout)
{
    static const struct example examples[] = {
        {"It says:\n{\n\"lscpu\": [\n" FIELD("CPU(s)", "4") "\n" FIELD("NUMA node0 CPU(s)",
                                                                       "0-3") "\n]\n}\nWhy?",
         "4t; 0=0-3"},
        {"{\"lscpu\":[{\"field\":\"NUMA:\",\"data\":null,\"children\":[{\"field\":\"NUMA node0 "
         "CPU(s):\",\"data\":\"0,2\"},"
         "{\"field\":\"NUMA node1 "
         "CPU(s):\",\"data\":null}]},{\"field\":\"Socket(s):\",\"data\":\"2\"}]}",
         "2s; 0=0,2 1=none"},
        {"{\"field\": \"NUMA node(s):\", \"data\": \"2\"},\n{\"field\": \"NUMA node0 CPU(s):\", "
         "\"data\": \"0-1",
         "2n; "},
        {"\"field\": \"Socket(s):\",\n\"data\": \"2\"\n--\n\"field\": \"Core(s) per "
         "socket:\",\n\"data\": \"8\"",
         "2s 16c; "},
        {"{\n\"cpus\": [\n{\n\"cpu\": 0,\n\"node\": -,\n\"online\": false\n},{\n\"cpu\": "
         "1,\n\"node\": 1,\n"
         "\"l1d:l1i:l2:l3\": \"1:1:1:0\",\n\"online\": true\n}\n]\n}",
         "1t 1n 1l; 1=1"},
        {"{\"cpus\": [\n{\"cpu\": \"0\", \"core\": \"0\"},\n{\"cpu\": \"1\", \"core\": \"0\"}\n]}",
         "1c 2t; "},
    };

    expect_machines(examples, NML_COUNT(examples));
}

TEST(lscpus_parsable_rows_are_read_by_their_header_or_command)
{
    static const struct example examples[] = {
        {"# CPU,Core,Socket,Node,,L1d,L1i,L2,L3\n" PARSABLE "3,,,,,", "2s 2c 3t 2n 2l; 0=0,2 1=1"},
        {"$ lscpu -p | grep -v '^#'\n" PARSABLE, "2s 2c 3t 2n; 0=0,2 1=1"},
        {"$ lscpu --parse=node,cpu|tail -n +5\n1,0\n0,1", "2t 2n; 0=1 1=0"},
        {"# CPU,L1d:L1i:L2:L3,Online,Node\n0,0:0:0:0,Y,0\n1,1:1:1:0,N,0", "1t 1n 1l; 0=0"},
        /* CPU 1 has no L3, and so a cell less. */
        {"# CPU,,L1d,L1i,L2,L3,Node\n0,,0,0,0,0,0\n1,,1,1,1,1", "2t 2n 1l; 0=0 1=1"},
        {"$ lscpu -p=CPU,CACHE,NODE | grep -v '^#'\n0,,0,0,0,0,1", "1t 1n; 1=0"},
        {"# CPU,Core,Socket,Node\n0,0,0,\n1,,,\n2,1,0,", "1s 2c 2t; "},
    };

    expect_machines(examples, NML_COUNT(examples));
}

TEST(lscpu_is_read_in_more_languages)
{
    static const struct example examples[] = {
        {"每核心執行緒數：2\n每通訊端核心數：4\nSocket(s): 2\nNUMA 節點：1\nNUMA node0 "
         "CPU(s)：0-15",
         "2s 8c 1n; 0=0-15"},
        {"소켓 당 코어 수: 4\n소켓: 2\nNUMA 노드: 1\nNUMA 노드0 CPU: 0-15", "2s 8c 1n; 0=0-15"},
        {"Ядер на сокет: 4\nСокетов: 2", "2s 8c; "},
        {"Сокети: 2\nВузли NUMA: 1\nПроцесори вузла0 NUMA: 0-15", "2s 1n; 0=0-15"},
        {"Gniazd: 2\nWęzłów NUMA: 1\nProcesory węzła NUMA 0: 0-15", "2s 1n; 0=0-15"},
        /* Traditional Chinese in GBK. */
        {"NUMA \xb9\x9d\xfc\x63\xa3\xba 4", "4n; "},
    };

    expect_machines(examples, NML_COUNT(examples));
}

TEST(a_second_listing_is_a_second_part)
{
    static const struct example examples[] = {
        {"Model name: AMD EPYC 7451\nArchitecture: x86_64\nCPU(s): 8\nModel name: AMD EPYC 7742",
         "lscpu on line 1, lscpu on lines 2-4"},
        {"Model name: AMD EPYC 7451\nCPU(s): 8\nModel name: AMD EPYC 7742",
         "lscpu on line 1, lscpu on lines 2-3"},
        {"Socket(s): 2\n\nThread(s) per core: 1\nSocket(s): 4",
         "lscpu on line 1, lscpu on lines 3-4"},
        {"Socket(s): 2\nand on the other\nNUMA node(s): 1", "lscpu on line 1, lscpu on line 3"},
        {"Architecture: x86_64\nCPU(s): 8\nnote this\nNUMA node(s): 1\nArchitecture: x86_64",
         "lscpu on lines 1-4, lscpu on line 5"},
        {"Model name: Cortex-X925\nModel name: Cortex-A725", "lscpu on lines 1-2"},
        {"node 0 size: 1 MB\nand on the other\nnode 1 size: 0 MB",
         "numactl -H on line 1, numactl -H on line 3"},
        {"node 1 size: 1 MB\nnode 0 cpus: 0\nnode 1 cpus: 1",
         "numactl -H on line 1, numactl -H on lines 2-3"},
        {NODE_0 "note this\nnode 1 cpus: 3\nnode 1 size: 0 MB", "numactl -H on lines 1-7"},
        {"CPU NODE\n0 0\nCPU NODE\n0 0\n1 1", "lscpu -e on lines 1-2, lscpu -e on lines 3-5"},
        {"$ lscpu -p=CPU,NODE | tail -1\n0,0\n$ lscpu -p=CPU,NODE | tail -1\n0,0",
         "lscpu -e on line 2, lscpu -e on line 4"},
        {"{\n\"lscpu\": [\n" FIELD("CPU(s)", "4") "\n{\n\"lscpu\": [\n]\n}",
         "lscpu -J on lines 1-6, lscpu -J on lines 7-10"},
    };

    expect_messages(examples, NML_COUNT(examples), 0);
}

TEST(a_fragment_is_told_from_prose_and_other_tools)
{
    static const struct example ours[] = {
        {"Model name: Hygon C86 7380 32-core Processor", "lscpu on line 1"},
        {"$ lscpu | grep name\nModel name: Example", "lscpu on line 2"},
        {"Model name: Example\nStepping: 2", "lscpu on lines 1-2"},
        {"L2 cache: 48 MiB\nL3 cache: 96 MiB", "lscpu on line 2"},
        {"Spectre v1: Not affected\nSrbds: Not affected", "lscpu on lines 1-2"},
    };
    static const struct example others[] = {
        {"Model name: INTEL SSDPE2KX010T8\nSerial number: 1", "not recognised"},
        {"Debian: Not affected\nL3 cache: 96 MB", "not recognised"},
        {"Model name: we think it is an AMD EPYC", "not recognised"},
        {"{\"cpus\": [\n{\"cpu\": 0, \"usr\": 1.5}\n]}", "not recognised"},
        {"$ lscpu -p | cut -d, -f2,4\n0,0\n1,0", "not recognised"},
    };

    expect_messages(ours, NML_COUNT(ours), 0);
    expect_messages(others, NML_COUNT(others), -ENODATA);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numactl_is_read_compressed_or_grepped),
        cmocka_unit_test(a_bare_number_joins_a_list_only_if_the_output_needs_it),
        cmocka_unit_test(wrapped_values_are_joined_and_prose_is_not),
        cmocka_unit_test(flags_that_lost_their_indentation_are_not_a_terminals_wrap),
        cmocka_unit_test(output_that_contradicts_itself_is_refused),
        cmocka_unit_test(odd_but_real_machines_are_read),
        cmocka_unit_test(what_is_left_unknown_gets_a_note),
        cmocka_unit_test(lscpus_json_is_read_in_each_layout),
        cmocka_unit_test(lscpus_parsable_rows_are_read_by_their_header_or_command),
        cmocka_unit_test(lscpu_is_read_in_more_languages),
        cmocka_unit_test(a_second_listing_is_a_second_part),
        cmocka_unit_test(a_fragment_is_told_from_prose_and_other_tools),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
