#include "discover/room.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(the_tightest_enclosing_group_counts),
        tree_test(a_container_sees_only_its_own_subtree),
        tree_test(clean_page_cache_counts_as_free_less_a_margin),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
