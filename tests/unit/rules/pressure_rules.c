#include "base/units.h"
#include "support/check.h"
#include "support/verdict.h"

#define EXHAUSTED "node-memory-exhausted"
#define KILL "node-oom-kill"
#define MISSES "numa-misses"
#define POOLS "hugepages-uneven"

/* In GiB, of a node of 100. */
struct use {
    double free;
    double cache;
    double anonymous;
    double shmem;
    double huge;
};

static int64_t gib(double amount)
{
    return (int64_t)(amount * (double)NML_GIB);
}

static void fill(struct nml_node *node, struct use use)
{
    node->memory_bytes = gib(100);
    node->usage.free_bytes = gib(use.free);
    node->usage.cache_bytes = gib(use.cache);
    node->usage.anonymous_bytes = gib(use.anonymous);
    node->usage.shmem_bytes = gib(use.shmem);
    assert_ok(nml_node_add_huge_pool(node, 2 * NML_MIB, gib(use.huge), gib(use.huge)));
}

static struct nml_snapshot *host(struct use first, struct use second)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("available: 2 nodes (0-1)\nnode 0 cpus: 0 1\nnode 1 cpus: 2 3\n");

    fill(&snapshot->machine.nodes.items[0], first);
    fill(&snapshot->machine.nodes.items[1], second);
    return snapshot;
}

static struct nml_snapshot *without_cpus(struct nml_snapshot *snapshot, int node)
{
    snapshot->machine.nodes.items[node].cpus = (struct nml_idset){0};
    return snapshot;
}

static const struct use empty = {.free = 95};
static const struct use cached = {.free = 1, .cache = 80, .anonymous = 15};
static const struct use busy = {.free = 1, .cache = 2, .anonymous = 95};

TEST(what_fills_a_node_decides_the_severity)
{
    expect(host(cached, empty), EXHAUSTED, "advice node:0");
    expect(host(empty, busy), EXHAUSTED, "problem node:1");
    expect(host(busy, cached), EXHAUSTED, "problem node:0");
    expect(host((struct use){.free = 1, .shmem = 95}, empty), EXHAUSTED, "problem node:0");
    assert_says(host((struct use){.free = 1, .shmem = 95}, empty), EXHAUSTED, "/dev/shm");
    /* As with ZFS, whose cache the kernel counts as neither. */
    expect(host((struct use){.free = 1, .anonymous = 9}, empty), EXHAUSTED, "advice node:0");
    expect(snapshot_of_paste("node 0 size: 9000 MB\nnode 1 size: 9000 MB\n"), EXHAUSTED, "skipped");
}

TEST(nodes_that_are_full_for_a_reason_are_healthy)
{
    expect(host(cached, cached), EXHAUSTED, "passed");
    expect(host(busy, busy), EXHAUSTED, "passed");
    expect(host(cached, (struct use){.free = 15, .cache = 70}), EXHAUSTED, "passed");
    expect(host((struct use){.free = 5, .anonymous = 94}, empty), EXHAUSTED, "passed");
    expect(host((struct use){.free = 1, .anonymous = 8, .huge = 90}, empty), EXHAUSTED, "passed");
    expect(without_cpus(host(busy, empty), 0), EXHAUSTED, "passed");
    expect(without_cpus(host(busy, empty), 1), EXHAUSTED, "passed");
    expect(snapshot_of_paste("available: 1 nodes (0)\nnode 0 size: 9000 MB\nnode 0 free: 1 MB\n"),
           EXHAUSTED, "passed");
}

TEST(room_leaves_out_what_cannot_be_dropped)
{
    struct nml_snapshot *snapshot = host((struct use){.free = 4, .cache = 30, .shmem = 20}, busy);
    struct nml_node *node = snapshot->machine.nodes.items;

    node->usage.dirty_bytes = gib(5);
    node->usage.mapped_bytes = gib(23);
    node->usage.watermark_bytes = gib(2);
    assert_int_equal(nml_node_room_bytes(node), gib(4 + 30 - 5 - 3 - 2 - 1));
    node->usage.cache_bytes = NML_UNKNOWN;
    assert_int_equal(nml_node_room_bytes(node), NML_UNKNOWN);
    assert_false(nml_node_lacks_room(node));
    nml_snapshot_free(snapshot);
}

/* In millions, for two nodes. */
static struct nml_snapshot *counted(int foreign0, int foreign1, int interleaved, int local1)
{
    return snapshot_of_paste("node0 node1\nnuma_hit 700000000 700000000\n"
                             "numa_miss %d000000 %d000000\nnuma_foreign %d000000 %d000000\n"
                             "interleave_hit %d000000 0\nlocal_node 700000000 %d000000\n",
                             foreign1, foreign0, foreign0, foreign1, interleaved, local1);
}

static struct nml_snapshot *now(struct nml_snapshot *snapshot, struct use first, struct use second)
{
    fill(&snapshot->machine.nodes.items[0], first);
    fill(&snapshot->machine.nodes.items[1], second);
    return snapshot;
}

TEST(only_spilling_one_way_between_ordinary_nodes_counts)
{
    assert_says(counted(300, 0, 0, 700), MISSES, "30 % of the allocations meant for node 0");
    expect(counted(0, 300, 0, 700), MISSES, "advice node:1");
    expect(counted(50, 0, 0, 700), MISSES, "passed");
    expect(counted(300, 280, 0, 700), MISSES, "passed");
    expect(counted(300, 0, 600, 700), MISSES, "passed");
    expect(counted(300, 0, 0, 0), MISSES, "passed");
    expect(now(counted(300, 0, 0, 700), cached, cached), MISSES, "passed");
    expect(now(counted(300, 0, 0, 700), empty, empty), MISSES, "note node:0");
    expect(snapshot_of_paste("node0 node1 node2\nnuma_hit 0 7000000 7000000\n"
                             "numa_miss 0 0 7000000\nnuma_foreign 0 7000000 0\n"),
           MISSES, "skipped");
}

TEST(zone_reclaim_matters_with_several_nodes)
{
    static const char json[] =
        "'settings': {'zone_reclaim_mode': %d}, 'machine': {'counts': {'nodes': %d}}";

    expect(snapshot_of_json(json, 1, 2), "zone-reclaim", "advice machine");
    assert_says(snapshot_of_json(json, 3, 2), "zone-reclaim", "writes pages out");
    expect(snapshot_of_json(json, 0, 2), "zone-reclaim", "passed");
    expect(snapshot_of_json(json, 1, 1), "zone-reclaim", "passed");
}

static struct nml_snapshot *pooled(double first, double second, double free)
{
    return host((struct use){.free = free, .huge = first},
                (struct use){.free = free, .huge = second});
}

TEST(pools_are_evened_out_only_where_there_is_room)
{
    expect(pooled(30, 10, 50), POOLS, "advice node:0-1");
    assert_says(pooled(30, 10, 50), POOLS, "echo 10240 | sudo tee /sys/devices/system/node/node1/");
    assert_says(pooled(30, 10, 9), POOLS, "hugepages=");
    expect(pooled(30, 0, 50), POOLS, "note node:0-1");
    expect(pooled(30, 28, 50), POOLS, "passed");
    expect(pooled(1, 0, 50), POOLS, "passed");
    expect(without_cpus(pooled(30, 10, 50), 1), POOLS, "passed");
}

#define SUMMARY(constraint, mask, allowed)                         \
    "oom-kill:constraint=CONSTRAINT_" constraint ",nodemask=" mask \
    ",cpuset=db,mems_allowed=" allowed ",global_oom,task_memcg=/a b/db,task=my db,pid=77,uid=0\n"
#define INVOKED(mask) "db invoked oom-killer: gfp_mask=0x280da, " mask "order=0, oom_score_adj=0\n"
#define KILLED "Killed process 77 (db) total-vm:900kB, anon-rss:800kB, file-rss:0kB\n"
#define ZONE(node, free) \
    "Node " node " Normal free:" free "kB min:45000kB low:56000kB high:67000kB\n"
#define TWO_NODES "available: 2 nodes (0-1)\nnode 0 cpus: 0\nnode 1 cpus: 1\n"

static void expect_kill(const char *log, const char *verdict)
{
    expect(snapshot_of_paste("%s", log), KILL, verdict);
}

TEST(the_kernel_names_the_constraint)
{
    expect_kill(SUMMARY("MEMORY_POLICY", "0,2-3", "0-7") KILLED, "problem node:0,2-3");
    expect_kill(SUMMARY("CPUSET", "(null)", "1"), "problem node:1");
    expect_kill(SUMMARY("MEMCG", "1", "1") KILLED, "passed");
    expect_kill(SUMMARY("NONE", "(null)", "0-1") KILLED, "passed");
    expect_kill(KILLED, "skipped");
    assert_says(snapshot_of_paste(TWO_NODES SUMMARY("CPUSET", "(null)", "1")), KILL,
                "echo 0-1 | sudo tee '/sys/fs/cgroup/a b/db/cpuset.mems'");
}

TEST(an_old_kernel_leaves_it_to_be_inferred)
{
    expect_kill(INVOKED("nodemask=1, ") "db cpuset=/ mems_allowed=0-1\n" KILLED, "problem node:1");
    expect_kill(INVOKED("nodemask=0-1, ") "db cpuset=/ mems_allowed=0-1\n" KILLED, "passed");
    expect_kill(INVOKED("") ZONE("0", "44000") ZONE("1", "90000000") KILLED, "problem node:0");
    expect_kill(INVOKED("") ZONE("0", "44000") ZONE("1", "44000") KILLED, "passed");
    expect_kill(INVOKED("") "db cpuset=x mems_allowed=1\n" KILLED, "problem node:1");
    expect_kill(INVOKED("") "db cpuset=x mems_allowed=0\n" KILLED, "skipped");
    expect_kill(TWO_NODES INVOKED("") "db cpuset=x mems_allowed=0\n" KILLED, "problem node:0");
    expect_kill(TWO_NODES INVOKED("") "db cpuset=x mems_allowed=0-1\n" KILLED, "passed");
    expect_kill(INVOKED("") "db cpuset=x mems_allowed=1\n"
                            "Task in /x killed as a result of limit of /x\n" KILLED,
                "passed");
}

TEST(a_kill_is_a_problem_for_a_day)
{
    static const char json[] = "'machine': {'oom_kills': [{'confined_by': 'cpuset', 'nodes': '1', "
                               "'age_seconds': %d}]}";

    expect(snapshot_of_json(json, 80000), KILL, "problem node:1");
    expect(snapshot_of_json(json, 90000), KILL, "note node:1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_fills_a_node_decides_the_severity),
        cmocka_unit_test(nodes_that_are_full_for_a_reason_are_healthy),
        cmocka_unit_test(room_leaves_out_what_cannot_be_dropped),
        cmocka_unit_test(only_spilling_one_way_between_ordinary_nodes_counts),
        cmocka_unit_test(zone_reclaim_matters_with_several_nodes),
        cmocka_unit_test(pools_are_evened_out_only_where_there_is_room),
        cmocka_unit_test(the_kernel_names_the_constraint),
        cmocka_unit_test(an_old_kernel_leaves_it_to_be_inferred),
        cmocka_unit_test(a_kill_is_a_problem_for_a_day),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
