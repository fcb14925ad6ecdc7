#include "diagnose/diagnose.h"
#include "support/check.h"
#include "support/verdict.h"
#include "view/view.h"

#define ONE_NODE "available: 1 nodes (0)\nnode 0 cpus: 0 1 2 3\nnode 0 size: 8000 MB\n"
#define LSCPU                                                                         \
    "Architecture: x86_64\nCPU(s): 4\nThread(s) per core: 1\nCore(s) per socket: 4\n" \
    "Socket(s): 1\nNUMA node(s): 1\nNUMA node0 CPU(s): 0-3\n"

static void expect_verdict(const char *paste, const char *part, const char *absent)
{
    struct nml_snapshot *snapshot = snapshot_of_paste("%s", paste);
    struct nml_text page = {0};

    assert_ok(nml_diagnose(snapshot));
    nml_view_findings(&(struct nml_page){&page, {.width = 100}}, snapshot);
    assert_contains(page.data, part);
    assert_null(strstr(page.data, absent));
    nml_text_release(&page);
    nml_snapshot_free(snapshot);
}

TEST(one_node_is_all_right_only_once_the_sockets_are_known)
{
    expect_verdict(ONE_NODE, "hidden NUMA could not be checked", "No problems");
    expect_verdict(ONE_NODE, "lscpu; cat /proc/cmdline", "PROBLEM");
    expect_verdict(LSCPU ONE_NODE, "Checked: the NUMA mode", "hidden NUMA");
    expect_verdict("Architecture: x86_64\nModel name: Xeon\n", "nothing could be checked",
                   "No problems");
}

TEST(a_check_with_nothing_to_look_at_is_skipped)
{
    expect(snapshot_of_paste(ONE_NODE), "process-memory-remote", "skipped");
    expect(snapshot_of_paste(ONE_NODE), "process-far-from-device", "skipped");
    expect(snapshot_of_paste(LSCPU "L3: 8 MiB (1 instance)\n"), "process-spans-l3", "skipped");
    expect(snapshot_of_paste(LSCPU), "node-without-memory", "skipped");
    expect(snapshot_of_paste(ONE_NODE), "node-without-memory", "passed");
    expect(snapshot_of_json("'machine': {'cpus': '0-7', 'nodes': [{'id': 0, 'cpus': '0-3', "
                            "'memory_bytes': 8000000000}]}"),
           "node-without-memory", "skipped");
}

static struct nml_snapshot *two_nodes(const char *cpus, int megabytes)
{
    return snapshot_of_paste("available: 2 nodes (0-1)\nnode 0 cpus: 0 1 2 3\n"
                             "node 0 size: 64000 MB\nnode 1 cpus: %s\nnode 1 size: %d MB\n",
                             cpus, megabytes);
}

TEST(nodes_that_cannot_be_compared_are_not_called_even)
{
    expect(two_nodes("4 5 6", 16000), "node-memory-uneven", "skipped");
    expect(two_nodes("4 5 6 7 8", 32000), "node-memory-uneven", "skipped");
    expect(two_nodes("4 5 6", 64000), "node-memory-uneven", "passed");
    expect(two_nodes("4 5", 32000), "node-memory-uneven", "passed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_node_is_all_right_only_once_the_sockets_are_known),
        cmocka_unit_test(a_check_with_nothing_to_look_at_is_skipped),
        cmocka_unit_test(nodes_that_cannot_be_compared_are_not_called_even),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
