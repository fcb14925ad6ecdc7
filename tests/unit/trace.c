/* Stacks of devices that the lab does not have. */
#include "discover/trace.h"
#include "os/files.h"
#include "support/check.h"
#include "support/tree.h"

#define NET "sys/class/net/"

static void add_function(const struct tree *tree, const char *address, const char *node)
{
    tree_write(tree, node, "sys/devices/pci0/%s/numa_node", address);
}

/* A directory of devices/, and the class's link to it. */
static void add_entry(const struct tree *tree, const char *class, const char *directory)
{
    tree_write(tree, "", "sys/devices/%s/uevent", directory);
    tree_link(tree, nml_phrase_of("../../devices/%s", directory).text,
              nml_phrase_of("sys/class/%s%s", class, strrchr(directory, '/')).text);
}

static void expect_trace(const struct tree *tree,
                         void (*follow)(const struct nml_root *, const char *, struct nml_trace *),
                         const char *name, const char *expected)
{
    struct nml_trace trace = {0};

    follow(&tree->root, name, &trace);
    assert_string_equal(
        nml_phrase_of("%s@%s", trace.names.text, nml_idset_phrase(&trace.nodes).text).text,
        expected);
}

static void interfaces_lead_through_vlans_bridges_and_bonds(void **state)
{
    static const char *const lower[][2] = {
        {"bond0", "lower_eth0"}, {"bond0", "lower_eth1"}, {"vlan5", "lower_bond0"},
        {"br0", "lower_vlan5"},  {"br0", "lower_veth9"},  {"old", "brif/eth1"},
        {"loop", "lower_loop"},
    };
    static const char *const stacked[] = {"bond0", "vlan5", "br0", "veth9", "old", "loop"};
    const struct tree *tree = *state;

    add_function(tree, "0000:01:00.0", "0");
    add_function(tree, "0000:81:00.0", "1");
    add_function(tree, "0000:02:00.0", "-1");
    add_entry(tree, "net", "pci0/0000:01:00.0/net/eth0");
    add_entry(tree, "net", "pci0/0000:81:00.0/virtio3/net/eth1");
    add_entry(tree, "net", "pci0/0000:02:00.0/net/eth2");
    for (size_t i = 0; i < NML_COUNT(stacked); i++) {
        add_entry(tree, "net", nml_phrase_of("virtual/net/%s", stacked[i]).text);
    }
    for (size_t i = 0; i < NML_COUNT(lower); i++) {
        tree_write(tree, "", NET "%s/%s", lower[i][0], lower[i][1]);
    }
    tree_write(tree, "vlan5", "sys/class/infiniband/rxe0/parent");
    expect_trace(tree, nml_trace_interface, "br0", "eth0, eth1@0-1");
    expect_trace(tree, nml_trace_interface, "old", "eth1@1");
    expect_trace(tree, nml_trace_interface, "eth2", "eth2@none");
    expect_trace(tree, nml_trace_interface, "loop", "@none");
    tree_write(tree, "eth1", NET "bond0/bonding/active_slave");
    expect_trace(tree, nml_trace_rdma, "rxe0", "eth1@1");
}

static void a_bond_leads_to_the_links_that_carry_its_traffic(void **state)
{
    const struct tree *tree = *state;

    add_function(tree, "0000:01:00.0", "0");
    add_function(tree, "0000:81:00.0", "1");
    add_entry(tree, "net", "pci0/0000:01:00.0/net/eth0");
    add_entry(tree, "net", "pci0/0000:81:00.0/net/eth1");
    add_entry(tree, "net", "virtual/net/bond0");
    tree_write(tree, "", NET "bond0/lower_eth0");
    tree_write(tree, "", NET "bond0/lower_eth1");
    tree_write(tree, "eth1", NET "bond0/bonding/active_slave");
    tree_write(tree, "active-backup 1", NET "bond0/bonding/mode");
    expect_trace(tree, nml_trace_interface, "bond0", "eth1@1");
    tree_write(tree, "balance-tlb 5", NET "bond0/bonding/mode");
    expect_trace(tree, nml_trace_interface, "bond0", "eth0, eth1@0-1");
    tree_write(tree, "balance-alb 6", NET "bond0/bonding/mode");
    expect_trace(tree, nml_trace_interface, "bond0", "eth0, eth1@0-1");

    tree_write(tree, "", NET "bond0/bonding/active_slave");
    tree_write(tree, "802.3ad 4", NET "bond0/bonding/mode");
    tree_write(tree, "active", NET "eth0/bonding_slave/state");
    tree_write(tree, "backup", NET "eth1/bonding_slave/state");
    expect_trace(tree, nml_trace_interface, "bond0", "eth0@0");
    /* With no link in use, any of them may be the next. */
    tree_write(tree, "down", NET "eth0/bonding_slave/mii_status");
    expect_trace(tree, nml_trace_interface, "bond0", "eth0, eth1@0-1");
    tree_write(tree, "active", NET "eth1/bonding_slave/state");
    expect_trace(tree, nml_trace_interface, "bond0", "eth1@1");
}

static void disks_lead_through_partitions_md_and_multipath(void **state)
{
    const struct tree *tree = *state;

    add_function(tree, "0000:01:00.0", "2");
    add_function(tree, "0000:81:00.0", "5");
    add_entry(tree, "block", "pci0/0000:01:00.0/host0/block/sda");
    add_entry(tree, "block", "pci0/0000:01:00.0/host0/block/sda/sda1");
    add_entry(tree, "nvme", "pci0/0000:81:00.0/nvme/nvme3");
    add_entry(tree, "nvme", "virtual/nvme-fabrics/ctl/nvme4");
    add_entry(tree, "block", "virtual/nvme-subsystem/nvme-subsys0/nvme0n1");
    add_entry(tree, "block", "virtual/nvme-subsystem/nvme-subsys0/nvme0n1/nvme0n1p1");
    add_entry(tree, "block", "virtual/block/md0");
    add_entry(tree, "block", "virtual/block/dm-0");
    tree_write(tree, "", "sys/devices/virtual/nvme-subsystem/nvme-subsys0/nvme3");
    tree_write(tree, "", "sys/devices/virtual/nvme-subsystem/nvme-subsys0/nvme4");
    tree_write(tree, "1", "sys/class/block/sda1/partition");
    tree_write(tree, "1", "sys/class/block/nvme0n1p1/partition");
    tree_write(tree, "", "sys/class/block/md0/slaves/sda1");
    tree_write(tree, "", "sys/class/block/md0/slaves/nvme0n1p1");
    tree_write(tree, "", "sys/class/block/dm-0/slaves/md0");
    expect_trace(tree, nml_trace_disk, "nvme0n1", "nvme3@5");
    expect_trace(tree, nml_trace_disk, "dm-0", "nvme3, sda@2,5");
}

static void nvidias_device_file_leads_by_its_minor_number(void **state)
{
    const struct tree *tree = *state;

    add_function(tree, "0000:81:00.0", "1");
    tree_link(tree, "../../../devices/pci0/0000:81:00.0", "sys/bus/pci/devices/0000:81:00.0");
    tree_write(tree, "Model: \t\t GPU\nDevice Minor: \t 2",
               "proc/driver/nvidia/gpus/0000:81:00.0/information");
    expect_trace(tree, nml_trace_gpu, "nvidia2", "0000:81:00.0@1");
    expect_trace(tree, nml_trace_gpu, "nvidiactl", "@none");
}

TEST(a_path_leads_to_its_mount_where_the_kernel_does_not_say)
{
    static const char mountinfo[] = "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                    "21 20 8:2 / /data rw - xfs /dev/sda2 rw\n"
                                    "22 21 8:3 / /data/a\\040b rw - xfs /dev/sda3 rw\n"
                                    "23 21 8:4 / /data rw - xfs /dev/sda4 rw\n";

    assert_int_equal(nml_mount_of_path(mountinfo, "/database/x"), 20);
    assert_int_equal(nml_mount_of_path(mountinfo, "/data/x"), 23);
    assert_int_equal(nml_mount_of_path(mountinfo, "/data/a b/x"), 22);
    assert_int_equal(nml_mount_of_path(mountinfo, "pipe:[7]"), NML_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_leads_to_its_mount_where_the_kernel_does_not_say),
        tree_test(interfaces_lead_through_vlans_bridges_and_bonds),
        tree_test(a_bond_leads_to_the_links_that_carry_its_traffic),
        tree_test(disks_lead_through_partitions_md_and_multipath),
        tree_test(nvidias_device_file_leads_by_its_minor_number),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
