/* Targets and services, in made-up trees of /proc and cgroups. */
#include "discover/processes/processes.h"
#include "support/check.h"
#include "support/tree.h"

#define ID "3f4ab02c9d11e5a7c3f4ab02c9d11e5a7c3f4ab02c9d11e5a7c3f4ab02c9d11e"
#define OTHER_ID "3f4ffffffffff5a7c3f4ab02c9d11e5a7c3f4ab02c9d11e5a7c3f4ab02c9d11e"
#define UID "0d1c7a52-9b1e-4c55-8f3a-6a0e2b7c41d9"
#define UID_IN_SLICE "0d1c7a52_9b1e_4c55_8f3a_6a0e2b7c41d9"
#define POD "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UID_IN_SLICE ".slice"
#define USER(id) "0::/user.slice/user-" id ".slice/user@" id ".service"
#define SESSION "0::/user.slice/user-1000.slice/session-3.scope"
#define FORKED 0x40

static void add_task(const struct tree *tree, int pid, const char *name, int parent, int flags,
                     const char *cgroups)
{
    const struct nml_phrase stat = nml_phrase_of(
        "%d (%s) S %d 0 0 0 0 %d 0 0 0 0 5 5 0 0 20 0 1 0 %d 0 100", pid, name, parent, flags, pid);

    tree_write(tree, stat.text, "proc/%d/stat", pid);
    tree_write(tree, stat.text, "proc/%d/task/%d/stat", pid, pid);
    tree_write(tree, cgroups, "proc/%d/cgroup", pid);
}

/* Its pids, or else the error. */
static struct nml_phrase find(const struct tree *tree, enum nml_selector_kind kind,
                              const char *name)
{
    struct nml_phrase pids = {{0}};
    struct nml_service service;
    struct nml_error error;

    if (nml_find_service(&tree->root, &(struct nml_selector){kind, 0, name}, &service, &error) <
        0) {
        return nml_phrase_of("%s", error.message);
    }
    NML_FOR_EACH (member, service.members) {
        nml_phrase_append(&pids, " ", nml_phrase_of("%d", member->pid).text);
    }
    free(service.members.items);
    return pids;
}

#define assert_finds(kind, name, pids) \
    assert_string_equal(find(*state, NML_SELECT_##kind, name).text, pids)
#define assert_refuses(kind, name, words) \
    assert_non_null(strstr(find(*state, NML_SELECT_##kind, name).text, words))

static void read_record(const struct tree *tree, enum nml_selector_kind kind, const char *name,
                        struct nml_process *record)
{
    struct nml_service service;
    struct nml_error error;

    assert_ok(
        nml_find_service(&tree->root, &(struct nml_selector){kind, 0, name}, &service, &error));
    assert_ok(nml_read_service(&tree->root, &service, NULL, record));
    assert_ok(nml_read_service_pages(&tree->root, &service, &(int64_t){INT64_MAX}, record));
    free(service.members.items);
}

TEST(a_container_is_found_under_every_engine_and_driver)
{
    static const struct {
        const char *cgroups;
        enum nml_runtime runtime;
    } layouts[] = {
        {"0::/system.slice/docker-" ID ".scope", NML_RUNTIME_DOCKER},
        {"0::/system.slice/docker-" ID ".scope/system.slice/inner.service", NML_RUNTIME_DOCKER},
        {"4:cpu,cpuacct:/docker/" ID "\n1:name=systemd:/docker/" ID "\n0::/", NML_RUNTIME_DOCKER},
        {"4:cpuset:/docker/" ID "\n1:name=systemd:/docker/" ID
         "\n0::/system.slice/containerd.service",
         NML_RUNTIME_DOCKER},
        {"0::/machine.slice/libpod-" ID ".scope/container", NML_RUNTIME_PODMAN},
        {"0::/libpod_parent/libpod-" ID, NML_RUNTIME_PODMAN},
        {"0::/system.slice/db.service/libpod-payload-" ID, NML_RUNTIME_PODMAN},
        {USER("1000") "/user.slice/libpod-" ID ".scope/container", NML_RUNTIME_PODMAN},
        {"0::" POD "/cri-containerd-" ID ".scope", NML_RUNTIME_KUBERNETES},
        {"0::" POD "/crio-" ID ".scope/container", NML_RUNTIME_KUBERNETES},
        {"3:cpuset:/kubepods/pod" UID "/" ID, NML_RUNTIME_KUBERNETES},
        {"0::/system.slice/containerd.service/kubepods-pod" UID_IN_SLICE
         ".slice:cri-containerd:" ID,
         NML_RUNTIME_KUBERNETES},
        {"0::/default/" ID, NML_RUNTIME_UNKNOWN},
    };

    add_task(*state, 9, "conmon", 1, 0, "0::/machine.slice/libpod-conmon-" ID ".scope");
    add_task(*state, 8, "conmon", 1, 0, "0::" POD "/crio-conmon-" ID ".scope");
    for (size_t i = 0; i < NML_COUNT(layouts); i++) {
        struct nml_process record;

        add_task(*state, 10, "db", 9, 0, layouts[i].cgroups);
        assert_finds(CONTAINER, "3f4", "10");
        assert_finds(CONTAINER, "containerd://" ID, "10");
        assert_refuses(UNIT, "inner", "no process runs in a unit");
        read_record(*state, NML_SELECT_CONTAINER, ID, &record);
        assert_string_equal(record.cgroup.container, ID);
        assert_int_equal(record.cgroup.runtime, layouts[i].runtime);
        if (layouts[i].runtime == NML_RUNTIME_KUBERNETES) {
            assert_string_equal(record.cgroup.pod, UID);
            assert_finds(CONTAINER, UID, "10");
        }
        nml_record_release(&nml_process_schema, &record);
    }
}

TEST(an_ambiguous_id_is_refused_with_the_choices)
{
    add_task(*state, 10, "pause", 1, 0, "0::" POD "/cri-containerd-" ID ".scope");
    add_task(*state, 11, "db", 1, 0, "0::" POD "/cri-containerd-" OTHER_ID ".scope");
    assert_refuses(CONTAINER, "3f4", ID ", " OTHER_ID);
    assert_finds(CONTAINER, "3f4f", "11");
    assert_finds(CONTAINER, "0d1c7a52", "11 10");
    assert_refuses(CONTAINER, "docker://", "give its id");
    assert_refuses(CONTAINER, "kubepods.slice", "give its id");
}

TEST(units_are_found_by_their_names_and_aliases)
{
    add_task(*state, 10, "redis-server", 1, 0,
             "2:cpuset:/\n1:name=systemd:/system.slice/redis-server.service");
    add_task(*state, 11, "postgres", 1, 0,
             "0::/system.slice/system-postgresql.slice/postgresql@15-main.service");
    add_task(*state, 12, "a", 1, 0, USER("1000") "/app.slice/sync.service");
    add_task(*state, 13, "a", 1, 0, USER("1000") "/app.slice/redis-server.service");
    add_task(*state, 14, "a", 1, 0, "0::/system.slice/_cpu.service/worker");
    assert_finds(UNIT, "redis-server", "10");
    assert_finds(UNIT, "postgresql@15-main.service", "11");
    assert_finds(UNIT, "system-postgresql.slice", "11");
    assert_finds(UNIT, "sync", "12");
    assert_finds(UNIT, "cpu", "14");
    assert_refuses(UNIT, "redis", "(did you mean redis-server.service?)");
    assert_refuses(UNIT, "postgresql", "(did you mean postgresql@15-main.service?)");
    tree_link(*state, "/lib/systemd/system/redis-server.service",
              "etc/systemd/system/redis.service");
    assert_finds(UNIT, "redis", "10");
    add_task(*state, 15, "a", 1, 0, USER("1001") "/app.slice/sync.service");
    assert_refuses(UNIT, "sync", "user@1001.service/app.slice/sync.service");
}

TEST(a_cgroup_includes_those_below_it_and_a_name_may_be_long)
{
    add_task(*state, 10, "clickhouse-serv", 1, 0, "3:cpu,cpuacct:/db/a\n2:cpuset:/set\n0::/");
    add_task(*state, 11, "b", 1, 0, "0::/db");
    add_task(*state, 12, "c", 1, 0, "0::/db2");
    tree_write(*state, "/usr/bin/clickhouse-server", "proc/10/cmdline");
    assert_finds(CGROUP, "db/", "10 11");
    assert_finds(CGROUP, "/sys/fs/cgroup/db2", "12");
    assert_finds(CGROUP, "/sys/fs/cgroup/cpu,cpuacct/db", "10");
    assert_finds(CGROUP, "/sys/fs/cgroup/cpuset/set", "10");
    assert_refuses(CGROUP, "/", "below the top one");
    assert_finds(NAME, "clickhouse-server*", "10");
    assert_finds(NAME, "[bc]", "11 12");
}

static struct nml_phrase service_of(const struct nml_census *census, int pid)
{
    const struct nml_service *service = nml_service_of(census, pid);
    struct nml_text words = {0};
    struct nml_phrase phrase;

    REQUIRE(service);
    nml_selector_write(&service->selector, false, &words);
    phrase = nml_phrase_of("%s: %zu%s", nml_text_string(&words), service->members.count,
                           nml_service_is_worth_listing(census, service) ? "" : ", unlisted");
    nml_text_release(&words);
    return phrase;
}

TEST(processes_are_grouped_with_or_without_systemd)
{
    const struct tree *tree = *state;
    struct nml_census census = {0};

    add_task(tree, 3, "kworker/0:1", 2, 0x200000, "0::/");
    add_task(tree, 10, "bash", 1, 0, SESSION);
    add_task(tree, 11, "bash", 10, FORKED, SESSION);
    add_task(tree, 20, "postgres", 10, 0, SESSION);
    add_task(tree, 5, "postgres", 20, FORKED, SESSION);
    add_task(tree, 21, "postgres", 20, FORKED, SESSION);
    add_task(tree, 30, "python", 10, 0, SESSION);
    add_task(tree, 31, "python", 30, 0, SESSION);
    add_task(tree, 40, "sh", 1, 0, "0::/system.slice/a\\x2db.service");
    add_task(tree, 41, "java", 40, 0, "0::/system.slice/a\\x2db.service");
    add_task(tree, 50, "backup", 1, 0, "0::/system.slice/cron.service");
    assert_ok(nml_census_update(&tree->root, &census));
    assert_null(nml_service_of(&census, 3));
    assert_string_equal(service_of(&census, 11).text, "11: 1, unlisted");
    assert_string_equal(service_of(&census, 5).text, "20 --tree: 3");
    assert_int_equal(nml_service_of(&census, 5)->members.items->pid, 20);
    assert_string_equal(service_of(&census, 31).text, "31: 1");
    assert_string_equal(service_of(&census, 40).text, "--unit 'a\\x2db.service': 2");
    assert_int_equal(nml_service_of(&census, 40)->members.items->pid, 41);
    assert_string_equal(service_of(&census, 50).text, "50: 1");
    nml_census_release(&census);
}

TEST(the_cpuset_and_the_tightest_quota_are_read_in_both_versions)
{
    struct nml_process record;

    add_task(*state, 10, "db", 1, 0, "0::/a/b");
    tree_write(*state, "none /sys/fs/cgroup cgroup2 rw 0 0", "proc/mounts");
    tree_write(*state, "1", "sys/fs/cgroup/a/cpuset.mems");
    tree_write(*state, "1", "sys/fs/cgroup/a/cpuset.mems.effective");
    tree_write(*state, "150000 100000", "sys/fs/cgroup/a/cpu.max");
    tree_write(*state, "nr_periods 10\nnr_throttled 4", "sys/fs/cgroup/a/cpu.stat");
    tree_write(*state, "max 100000", "sys/fs/cgroup/a/b/cpu.max");
    read_record(*state, NML_SELECT_CGROUP, "a", &record);
    assert_ids(&record.cgroup.memory_nodes, "1");
    assert_int_equal(record.cgroup.limits.count, 1);
    assert_string_equal(record.cgroup.limits.items->directory, "/sys/fs/cgroup/a");
    assert_near(record.cgroup.quota_cpus, 1.5, 0);
    assert_int_equal(record.cgroup.throttled_periods, 4);
    nml_record_release(&nml_process_schema, &record);

    add_task(*state, 10, "db", 1, 0, "3:cpu,cpuacct:/a\n2:cpuset:/a\n0::/");
    tree_write(*state, "none /c cgroup rw,cpu,cpuacct 0 0\nnone /s cgroup rw,cpuset 0 0",
               "proc/mounts");
    tree_write(*state, "2-3", "s/a/cpuset.cpus");
    tree_write(*state, "50000", "c/a/cpu.cfs_quota_us");
    tree_write(*state, "100000", "c/a/cpu.cfs_period_us");
    read_record(*state, NML_SELECT_CGROUP, "a", &record);
    assert_ids(&record.cgroup.cpus, "2-3");
    assert_int_equal(record.cgroup.version, 1);
    assert_near(record.cgroup.quota_cpus, 0.5, 0);
    nml_record_release(&nml_process_schema, &record);
}

TEST(pages_from_before_a_fork_and_huge_ones_count_once)
{
    struct nml_process record;

    for (int pid = 10; pid < 14; pid++) {
        add_task(*state, pid, "db", 1, 0, "0::/");
        tree_write(*state, "VmRSS: 4096 kB\nRssAnon: 4096 kB", "proc/%d/status", pid);
        tree_write(*state,
                   "1000 default anon=1024 mapmax=4 N0=1024 kernelpagesize_kB=4\n"
                   "2000 default file=/anon_hugepage\\040(deleted) huge dirty=8 mapmax=4 N1=8 "
                   "kernelpagesize_kB=2048\n"
                   "3000 default file=/usr/lib/libc.so.6 mapped=300 N1=300 kernelpagesize_kB=4",
                   "proc/%d/numa_maps", pid);
        /* Each has written to a third. */
        tree_write(*state, "1000-2000 rw-p 0 00:00 0\nRss: 4096 kB\nPss: 2048 kB", "proc/%d/smaps",
                   pid);
    }
    read_record(*state, NML_SELECT_NAME, "db", &record);
    assert_int_equal(record.pages.count, 2);
    assert_int_equal(record.pages.items[0].bytes, 8 * NML_MIB);
    assert_int_equal(record.pages.items[1].bytes, 16 * NML_MIB);
    assert_int_equal(record.pages.items[1].huge_bytes, 16 * NML_MIB);
    nml_record_release(&nml_process_schema, &record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_container_is_found_under_every_engine_and_driver),
        tree_test(an_ambiguous_id_is_refused_with_the_choices),
        tree_test(units_are_found_by_their_names_and_aliases),
        tree_test(a_cgroup_includes_those_below_it_and_a_name_may_be_long),
        tree_test(processes_are_grouped_with_or_without_systemd),
        tree_test(the_cpuset_and_the_tightest_quota_are_read_in_both_versions),
        tree_test(pages_from_before_a_fork_and_huge_ones_count_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
