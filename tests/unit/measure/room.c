#include "discover/room.h"
#include "base/string.h"
#include "measure/probes/lookout.h"
#include "os/cgroup.h"
#include "support/check.h"
#include "support/tree.h"

TEST(the_tightest_enclosing_group_counts)
{
    tree_write(*state, "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw", "proc/self/mountinfo");
    tree_write(*state, "0::/a/b", "proc/self/cgroup");
    tree_write(*state, "max", "sys/fs/cgroup/a/b/memory.max");
    assert_int_equal(nml_cgroup_room_bytes(&((struct tree *)*state)->root), INT64_MAX);
    tree_write(*state, "9000", "sys/fs/cgroup/a/b/memory.high");
    tree_write(*state, "5000", "sys/fs/cgroup/a/memory.max");
    tree_write(*state, "3000", "sys/fs/cgroup/a/memory.current");
    tree_write(*state, "active_file 700\ninactive_file 500", "sys/fs/cgroup/a/memory.stat");
    assert_int_equal(nml_cgroup_room_bytes(&((struct tree *)*state)->root), 2500);
}

TEST(a_container_sees_only_its_own_subtree)
{
    tree_write(*state,
               "30 1 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
               "31 1 0:27 /docker/x /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory",
               "proc/self/mountinfo");
    tree_write(*state, "4:memory:/docker/x/job\n0::/", "proc/self/cgroup");
    tree_write(*state, "8000", "sys/fs/cgroup/memory/job/memory.limit_in_bytes");
    tree_write(*state, "1000", "sys/fs/cgroup/memory/job/memory.usage_in_bytes");
    assert_int_equal(nml_cgroup_room_bytes(&((struct tree *)*state)->root), 7000);
}

TEST(clean_page_cache_counts_as_free_less_a_margin)
{
    struct nml_room room;

    tree_write(*state,
               "Node 1 MemTotal: 8388608 kB\nNode 1 MemFree: 1048576 kB\n"
               "Node 1 Inactive(file): 4194304 kB\nNode 1 Dirty: 1048576 kB",
               "sys/devices/system/node/node1/meminfo");
    room = nml_memory_room(&((struct tree *)*state)->root, 1);
    assert_in_range(room.bytes, 3 * NML_GIB - 132 * NML_MIB, 3 * NML_GIB - 130 * NML_MIB);
    assert_contains(room.bound, "node");
    assert_int_equal(nml_memory_room(&((struct tree *)*state)->root, 2).bytes, 0);
}

static void write_pod(struct tree *tree, const char *group, int used_mib)
{
    tree_write(tree, "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw", "proc/self/mountinfo");
    tree_write(tree, nml_phrase_of("0::/pod/%s", group).text, "proc/self/cgroup");
    tree_write(tree, "209715200", "sys/fs/cgroup/pod/memory.max");
    tree_write(tree, nml_phrase_of("%d", used_mib << 20).text, "sys/fs/cgroup/pod/memory.current");
    tree_write(tree, "Node 0 MemTotal: 8388608 kB\nNode 0 MemFree: 8388608 kB",
               "sys/devices/system/node/node0/meminfo");
}

static int64_t first_room_mib(struct tree *tree)
{
    const struct nml_lookout lookout = nml_lookout_of(&tree->root);

    return nml_lookout_room(&lookout, 0).bytes / NML_MIB;
}

TEST(where_a_kill_takes_others_along_a_quarter_of_the_room_is_used)
{
    write_pod(*state, "app", 40);
    assert_in_range(first_room_mib(*state), 80, 160);
    write_pod(*state, "db.service", 40);
    assert_int_equal(first_room_mib(*state), 40);
    write_pod(*state, "app", 40);
    tree_write(*state, "1", "sys/fs/cgroup/pod/memory.oom.group");
    assert_int_equal(first_room_mib(*state), 40);
}

TEST(the_buffer_must_go_when_others_have_taken_half_of_what_was_left)
{
    struct nml_lookout lookout;
    struct nml_error error;

    write_pod(*state, "db.service", 40);
    lookout = nml_lookout_of(&((struct tree *)*state)->root);
    nml_lookout_add(&lookout, 40 * NML_MIB);
    write_pod(*state, "db.service", 40 + 40 + 50);
    lookout.due_ns = 0;
    assert_ok(nml_lookout_check(&lookout, &error));
    write_pod(*state, "db.service", 40 + 40 + 70);
    lookout.due_ns = 0;
    assert_int_equal(nml_lookout_check(&lookout, &error), -ENOBUFS);
    assert_contains(error.message, "the cgroup's memory limit left only 50 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(the_tightest_enclosing_group_counts),
        tree_test(a_container_sees_only_its_own_subtree),
        tree_test(clean_page_cache_counts_as_free_less_a_margin),
        tree_test(where_a_kill_takes_others_along_a_quarter_of_the_room_is_used),
        tree_test(the_buffer_must_go_when_others_have_taken_half_of_what_was_left),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
