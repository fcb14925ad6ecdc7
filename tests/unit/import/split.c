/* Which outputs of a paste are taken as one machine's. */
#include <string.h>

#include "import/import.h"
#include "support/check.h"

/* Three lines each, so that a machine's lines are easy to count. */
#define ROME "Architecture: x86_64\nModel name: AMD EPYC 7552 48-Core Processor\nNUMA node(s): 2\n"
#define MILAN "Architecture: x86_64\nModel name: AMD EPYC 7763 64-Core Processor\nNUMA node(s): 2\n"
#define SIZES "node 0 size: 64000 MB\nnode 1 size: 64000 MB\nnode 1 free: 100 MB\n"
#define FAST "Numa node 0 1\n0 90.0 140.0\n1 140.0 90.0\n"
#define SLOW "Numa node 0 1\n0 190.0 240.0\n1 240.0 190.0\n"
#define TITLE "Measuring idle latencies (in ns)...\n"
#define RDMA(gbit)                                                                              \
    "RDMA_Write BW Test\n#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n" \
    "65536 1000 " gbit " " gbit " 0.1\n"

struct outcome {
    int rc;
    /* "db01 2-4; 6-8" */
    struct nml_phrase machines;
    struct nml_text messages;
};

static struct outcome split(const char *paste)
{
    struct outcome outcome = {0};
    struct nml_excerpts machines = {0};
    struct nml_strings notes = {0};
    struct nml_error error = {{0}};
    struct nml_text text = {0};

    nml_text_puts(&text, paste);
    outcome.rc = nml_import_machines(&text, &machines, &notes, &error);
    nml_text_printf(&outcome.messages, "%s\n", error.message);
    NML_FOR_EACH (machine, machines) {
        struct nml_phrase label = nml_excerpt_name(machine);

        nml_phrase_append(&label, " ", machine->lines);
        nml_phrase_append(&outcome.machines, "; ", label.text);
        NML_FOR_EACH (warning, machine->snapshot->warnings) {
            nml_text_printf(&outcome.messages, "%td: %s\n", machine - machines.items + 1, *warning);
        }
    }
    NML_FOR_EACH (note, notes) {
        nml_text_printf(&outcome.messages, "%s\n", *note);
    }
    nml_excerpts_release(&machines);
    nml_strings_release(&notes);
    nml_text_release(&text);
    return outcome;
}

/* Without words, no message may express a doubt. */
static void expect(const char *paste, const char *machines, const char *words)
{
    struct outcome outcome = split(paste);
    const char *messages = nml_text_string(&outcome.messages);

    if (outcome.rc != 0 || strcmp(outcome.machines.text, machines) != 0 ||
        (words ? !strstr(messages, words)
               : strstr(messages, "unclear") || strstr(messages, "taken as") ||
                     strstr(messages, "not used"))) {
        fail_msg("expected '%s' and '%s', not '%s' and:\n%sfor:\n%s", machines, words ? words : "",
                 outcome.machines.text, messages, paste);
    }
    nml_text_release(&outcome.messages);
}

TEST(like_hosts_are_told_apart_by_any_heading_that_names_them)
{
    static const char *const headings[] = {
        "==> %s <==",
        "==> %s/numa.txt <==",
        "==> ./out/%s.txt <==",
        "==> %s-lscpu.txt <==",
        "=== %s ===",
        "----- %s -----",
        "## %s",
        "# %s",
        "// %s",
        "**%s**",
        "[%s]",
        "%s:",
        "%s",
        "Host: %s",
        "hostname: %s",
        "Server %s",
        "### Results on %s",
        "On %s:",
        "%s | CHANGED | rc=0 >>",
        "[1] 09:15:02 [SUCCESS] %s",
        "Linux %s 5.15.0-91-generic #101-Ubuntu SMP Tue Nov 14 13:30:08 UTC 2023 x86_64 GNU/Linux",
        "op@%s:~$ numactl -H",
        "[root@%s tmp]# numactl -H",
        "[root@%s ~]#numactl -H",
        "(base) op@%s:/srv/a$ numactl -H",
        "%s:~ # numactl -H",
        "op@jump:~$ ssh -p 2222 root@%s numactl -H",
        "$ ssh %s 'numactl -H'",
        "$ ssh %s",
        "[op@login ~]$ srun -N1 -w %s numactl -H",
        "op@laptop:~$ kubectl -n a exec %s -- numactl -H",
        "h3. %s",
        "ok: [%s] => {",
        "<details><summary>%s</summary>",
    };

    for (size_t i = 0; i < NML_COUNT(headings); i++) {
        expect(nml_phrase_of("%s\n" SIZES "\n%s\n" SIZES, nml_phrase_fill(headings[i], "db01").text,
                             nml_phrase_fill(headings[i], "db02").text)
                   .text,
               "db01 2-4; db02 7-9", NULL);
    }
}

TEST(names_without_a_number_count_in_the_marks_of_a_script)
{
    expect("==> alpha <==\n" FAST "==> beta <==\n" FAST, "alpha 2-4; beta 6-8", NULL);
    expect("------\nalpha\n------\n" FAST "------\ndb[0001-9000] (9000)\n------\n" SLOW,
           "alpha 4-6; db[0001-9000] 10-12", NULL);
    expect("$ hostname\nalpha\n" FAST "$ hostname\nbeta\n" SLOW, "alpha 3-5; beta 8-10", NULL);
    expect("## Dell\n" FAST "## HPE\n" SLOW, "Dell 2-4; HPE 6-8", NULL);
    expect("[root@db01 /root]\n#lscpu\n" ROME "[root@db02 /root]\n#mlc\n" FAST,
           "db01 3-5; db02 8-10", NULL);
    expect("op@db.east:~$ lscpu\n" ROME "op@db.west:~$ mlc\n" FAST, "db.east 2-4; db.west 6-8",
           NULL);
    expect("第一台：\n" ROME "第二台：\n" ROME, "第一台 2-4; 第二台 6-8", NULL);
    expect("available: 1 nodes (0)\ndb01: node 0 size: 9 MB\ndb02: node 0 size: 5 MB\n" ROME,
           "db01 1-2; db02 3-6", NULL);
    expect("Server A:\n" FAST "Server B:\n" SLOW, "Server A 2-4; Server B 6-8", NULL);
    expect("机器1：\n" FAST "机器2：\n" SLOW, "机器1 2-4; 机器2 6-8", NULL);
}

TEST(headings_that_name_no_machine_split_nothing)
{
    expect("=== lscpu ===\n" ROME "==> numactl.txt <==\n" SIZES "## Latency\n" FAST, "2-12", NULL);
    expect("### 1. CPU\n" ROME "## Step 2\n" SIZES "\nnode0\n" FAST, "2-13", NULL);
    expect(ROME "$ uname -m\nx86_64\n\neth0\n" SIZES "## DDR4-3200\n" FAST, "1-14", NULL);
    expect("op@db01:~$ lscpu\n" ROME "root@3f2a9c1b7d44:/# mlc\n" FAST, "db01 2-8", NULL);
    expect("## EPYC 7552\n" ROME "After that I ran:\n" SIZES "Server side:\n" FAST,
           "EPYC 7552 2-12", NULL);
    expect("op@db01:~$ lscpu\n" ROME "[root@DB01.example.org ~]# mlc\n" FAST
           "op@laptop:~$ cat sizes.txt\n" SIZES,
           "db01 2-12", NULL);
}

TEST(a_contradiction_splits_where_the_text_does)
{
    expect(ROME SIZES MILAN SIZES, "1-6; 7-12", NULL);
    expect(ROME "And this is the other one.\n" SIZES MILAN, "1-3; 5-10", NULL);
    expect(ROME "## The other one\n" SIZES "It has this processor:\n" MILAN, "1-3; 5-11", NULL);
    expect(FAST ROME "\n" TITLE SLOW MILAN, "1-6; 8-14", NULL);
    expect(ROME "On another server, we get:\n" SIZES, "1-3; 5-7", NULL);
    expect(ROME "## 另一台机器\n" SIZES, "1-3; 5-7", NULL);
    expect(ROME "On the other server, we get:\n" RDMA("40.00"), "1-7", NULL);
    expect(FAST "Numa node 0\n0 80.0\n", "1-3; 4-5", NULL);
}

TEST(states_of_one_machine_are_kept_apart)
{
    expect("Before:\n" FAST "After the BIOS update:\n" SLOW,
           "Before 2-4; After the BIOS update 6-8", NULL);
    expect("root@db01:~# cat /proc/cmdline\nroot=/dev/a ro numa=off\n"
           "root@db01:~# cat /proc/cmdline\nroot=/dev/a ro\n",
           "db01 2; db01 4", NULL);
    expect("## NUMA off\n" FAST "## NUMA on\n" SLOW, "NUMA off 2-4; NUMA on 6-8", NULL);
    expect(ROME TITLE FAST "This is what it gives now.\n" TITLE SLOW, "1-7; 9-12", NULL);
    expect(ROME FAST ROME SLOW, "1-6; 7-12", NULL);
}

TEST(runs_of_an_rdma_test_stay_together)
{
    expect("Before:\n" RDMA("40.00") "After:\n" RDMA("90.00"), "2-8", "taken as one machine's");
    expect("root@db01:~# lscpu\n" ROME
           "root@db01:~# ib_write_bw\nroot@db02:~# ib_write_bw db01\n" RDMA("40.00"),
           "db01 2-9", NULL);
}

TEST(what_may_be_two_hosts_is_never_merged_silently)
{
    expect(ROME ROME, "1-6", "both are taken as one machine's");
    expect(ROME ROME ROME ROME ROME ROME ROME ROME ROME ROME ROME, "1-33", "in 2 more places");
    expect(ROME FAST "You wrote:\n" ROME FAST, "1-13", "both are taken as one machine's");
    expect("## Run 1\n" FAST "## Run 2\n" FAST, "2-8", "the runs of one test");
    expect("core:0\n64.00000 100.000\nAnd then we got this.\ncore:0\n64.00000 200.000\n", "1-5",
           "the runs of one test");
    expect(ROME FAST SLOW, "1-9", "the runs of one test in lines 1-9");
}

TEST(outputs_that_are_grouped_by_tool_find_their_machines)
{
    expect("==> db01 <==\n" ROME "==> db02 <==\n" ROME "==> db01 <==\n" FAST "==> db02 <==\n" SLOW,
           "db01 2-4, 10-12; db02 6-8, 14-16", NULL);
    expect(ROME MILAN "## 7552\n" FAST "## 7763\n" SLOW, "7552 1-3, 8-10; 7763 4-6, 12-14", NULL);
    expect(ROME MILAN "This is what we measure on the 7552 machines:\n" FAST, "1-3, 8-10; 4-6",
           "1: the output in lines 8-10 is taken as this machine's");
    expect("// 7552\n" FAST "// 7763\n" SLOW "## Hardware\n" ROME, "7552 2-4, 10-12; 7763 6-8",
           NULL);
    expect("海光：\n" ROME "鲲鹏：\n" MILAN "海光：\n" FAST "鲲鹏：\n" SLOW,
           "2-4, 10-12; 6-8, 14-16", NULL);
    expect("## 7552\n" ROME "## 7763\n" MILAN "It is much slower than the 7552 machine:\n" SLOW,
           "7552 2-4; 7763 6-12", "2: it is unclear");
    expect(ROME "// 8269\n" FAST, "1-3; 8269 5-7", NULL);
}

TEST(an_output_that_hosts_share_goes_to_each)
{
    expect("-----\ndb[09-10],web1 (3)\n-----\n" ROME
           "$ clush -b -a mlc\n-----\ndb09,web1\n-----\n" FAST "-----\ndb10\n-----\n" SLOW,
           "db09 4-6, 11-13; db10 4-6, 17-19; web1 4-6, 11-13", NULL);
    expect("-----\nn[1,3]-ib\n-----\n" ROME, "n1-ib 4-6; n3-ib 4-6", NULL);
}

TEST(it_says_when_the_owner_of_a_table_is_unclear)
{
    expect(ROME MILAN "And here are the figures:\n" FAST, "1-3; 4-10",
           "2: it is unclear whose the tables in lines 8-10 are: they are taken as this machine's, "
           "but may be machine 1's");
    expect(ROME MILAN FAST "Those figures were from the 7552.\n" SLOW, "1-3; 4-9; 11-13",
           "3: it is unclear");
    expect(ROME MILAN FAST SLOW, "1-3; 4-12", "2: it is unclear");
    expect(ROME "available: 1 nodes (0)\n" FAST, "1-3; 4; 5-7", "3: it is unclear");
    expect(ROME FAST MILAN "And here are the figures:\n" SLOW, "1-6; 7-13", NULL);
}

TEST(a_damaged_table_costs_only_its_own_machine)
{
    struct outcome alone = split(ROME "Numa node 0 1\n0 90.0 1");

    assert_int_equal(alone.rc, -EINVAL);
    nml_text_release(&alone.messages);
    expect(ROME FAST MILAN "Numa node 0 1\n0 90.0 1", "1-6; 7-11",
           "2: an output is left out of the verdict: line 11 (Intel MLC)");
}

TEST(output_that_was_not_used_is_mentioned)
{
    expect(ROME "$ softirqs\nCPU0 CPU1\nnet_rx 1290 6050\nnet_tx 0 0\n", "1-3",
           "lines 5-7 look like a tool's output, but were not used");
    expect(FAST "2 140.0 90.0\n", "1-3", "line 4 looks like");
    expect(SIZES "\nit said NUMA node0 CPU(s): 0-3\n", "1-3", "line 5 looks like");
    expect(ROME "Stepping: 0\nBogoMIPS: 4400.1\nVirtualization: AMD-V\n\n"
                "We have 2 sockets, and NUMA node 0 is slow: why?\n",
           "1-6", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_hosts_are_told_apart_by_any_heading_that_names_them),
        cmocka_unit_test(names_without_a_number_count_in_the_marks_of_a_script),
        cmocka_unit_test(headings_that_name_no_machine_split_nothing),
        cmocka_unit_test(a_contradiction_splits_where_the_text_does),
        cmocka_unit_test(states_of_one_machine_are_kept_apart),
        cmocka_unit_test(runs_of_an_rdma_test_stay_together),
        cmocka_unit_test(what_may_be_two_hosts_is_never_merged_silently),
        cmocka_unit_test(outputs_that_are_grouped_by_tool_find_their_machines),
        cmocka_unit_test(an_output_that_hosts_share_goes_to_each),
        cmocka_unit_test(it_says_when_the_owner_of_a_table_is_unclear),
        cmocka_unit_test(a_damaged_table_costs_only_its_own_machine),
        cmocka_unit_test(output_that_was_not_used_is_mentioned),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
