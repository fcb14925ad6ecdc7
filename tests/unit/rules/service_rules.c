#include "diagnose/diagnose.h"
#include "support/check.h"
#include "support/server.h"
#include "support/verdict.h"

#define CROWDED "cpus-oversubscribed"
#define CPUSET "cpuset-memory-remote"
#define REMOTE "process-memory-remote"
#define ID "3f4ab02c9d11e5a7"

static struct nml_snapshot *server;
static struct nml_process *service;

/* Its processes take turns on the CPUs `on`, and each always has work. */
static void add_workers(int count, const char *allowed, const char *on)
{
    const struct nml_idset cpus = ids(on);
    const struct nml_idset mask = ids(allowed);

    for (int i = 0, cpu = NML_UNKNOWN; i < count; i++) {
        struct nml_thread *thread = nml_record_add(&nml_thread_schema, &service->threads);

        cpu = nml_idset_next(&cpus, cpu) < 0 ? nml_idset_first(&cpus) : nml_idset_next(&cpus, cpu);
        thread->id = thread->pid = service->pid + service->process_count++;
        thread->cpu = cpu;
        thread->allowed_cpus = mask;
        thread->busy = fmin(1, nml_idset_count(&cpus) / (double)count);
        thread->waiting = 1 - thread->busy;
        service->busy_cpus += thread->busy;
    }
    service->allowed_cpus = nml_idset_or(&service->allowed_cpus, &mask);
}

static void add_pages(int node, int64_t gib, bool shared)
{
    struct nml_node_pages *pages = nml_record_add(&nml_node_pages_schema, &service->pages);

    pages->node = node;
    pages->bytes = gib * NML_GIB;
    pages->shared_bytes = shared ? pages->bytes : NML_UNKNOWN;
}

static void add_service(const char *unit)
{
    service = nml_record_add(&nml_process_schema, &server->services);
    service->pid = 100 * (int)server->services.count;
    service->target_kind = NML_SELECT_UNIT;
    service->whole = NML_YES;
    service->process_count = 0;
    service->busy_cpus = 0;
    service->memory_policy = NML_POLICY_LOCAL;
    service->devices.unknown = service->pages.unknown = false;
    service->cgroup.version = 2;
    assert_ok(nml_string_set(&service->name, "db"));
    assert_ok(nml_string_set(&service->target, unit));
    assert_ok(nml_string_set(&service->cgroup.unit, unit));
}

/* On 2 nodes of 8 CPUs and 64 GiB, with 8 GiB of shared memory. */
static void start(int workers, const char *allowed, const char *on, int memory_node)
{
    server = server_new((struct server_shape){2, 2, 2, 16, false});
    server->processes.unknown = false;
    server->host.as_root = NML_YES;
    add_service("db.service");
    add_workers(workers, allowed, on);
    add_pages(memory_node, 8, true);
}

static void set_cpuset(const char *directory, const char *cpus, const char *nodes)
{
    struct nml_cpuset_limit *limit =
        nml_record_add(&nml_cpuset_limit_schema, &service->cgroup.limits);

    service->cgroup.cpus = limit->cpus = ids(cpus);
    service->cgroup.memory_nodes = limit->memory_nodes = ids(nodes);
    assert_ok(nml_string_set(&limit->directory, directory));
}

static void contain(enum nml_runtime runtime)
{
    service->target_kind = NML_SELECT_CONTAINER;
    service->cgroup.runtime = runtime;
    assert_ok(nml_string_set(&service->target, ID));
    assert_ok(nml_string_set(&service->cgroup.container, ID));
}

static void fill_node(int node)
{
    server->machine.nodes.items[node].usage.free_bytes = NML_GIB;
    server->machine.nodes.items[node].usage.cache_bytes = 0;
}

/* The only finding, or given NULL none. Its remedy has one text, and lacks the other. */
static void expect_only(const char *id, const char *has, const char *lacks)
{
    assert_ok(nml_diagnose_only(server, NML_CATEGORY_PROCESSES));
    assert_int_equal(server->findings.count, id != NULL);
    if (id) {
        assert_string_equal(server->findings.items->id, id);
        assert_contains(server->findings.items->remedy, has);
        assert_false(lacks && strstr(server->findings.items->remedy, lacks));
    }
    nml_snapshot_free(server);
}

TEST(workers_that_each_get_little_of_one_cpu_are_crowded)
{
    start(6, "0", "0", 1);
    expect_only(CROWDED, "`numalens pin --unit db.service --nodes 1`", "--migrate");
    start(6, "0", "0", 1);
    expect_only(CROWDED, "CPUAffinity= CPUAffinity=8-15 | tee -a /etc/systemd/system/db.service.d/",
                NULL);
    start(40, "0", "0", 0);
    expect_only(CROWDED, "NUMAPolicy=interleave NUMAMask= NUMAMask=0-1", NULL);
    start(9, "0-7", "0-7", 0);
    expect_only(NULL, NULL, NULL);
    start(6, "0", "0", 0);
    service->cgroup.quota_cpus = 1;
    expect_only(NULL, NULL, NULL);
    start(6, "0", "0", 0);
    for (int cpu = 0; cpu < 16; cpu++) {
        *(struct nml_cpu_load *)nml_record_add(&nml_cpu_load_schema, &server->load.cpus) =
            (struct nml_cpu_load){cpu, 1, NULL};
    }
    expect_only(NULL, NULL, NULL);
}

TEST(a_crowded_service_gets_a_socket_before_the_whole_machine)
{
    server = server_new((struct server_shape){2, 4, 4, 16, false});
    server->processes.unknown = false;
    add_service("db.service");
    add_workers(8, "0", "0");
    add_pages(2, 8, false);
    expect_only(CROWDED, "--unit db.service --nodes 2-3`", NULL);
}

TEST(huge_pages_go_only_into_a_pool)
{
    for (int free_gib = 7; free_gib <= 8; free_gib++) {
        start(40, "0-7", "0-7", 1);
        NML_FOR_EACH (thread, service->threads) {
            thread->waiting = 0;
        }
        service->pages.items->huge_bytes = 8 * NML_GIB;
        set_cpuset("/c/db.service", "0-7", "0-1");
        fill_node(0);
        assert_ok(nml_node_add_huge_pool(&server->machine.nodes.items[0], 2 * NML_MIB, 8 * NML_GIB,
                                         free_gib * NML_GIB));
        server->machine.nodes.items[0].huge_pools.unknown = false;
        expect_only(REMOTE, free_gib < 8 ? "whose pool lacks 1 GiB" : "--cpus 0-7 --migrate", NULL);
    }
}

TEST(a_program_that_pins_its_workers_is_told_so)
{
    start(1, "0-15", "8", 0);
    service->threads.items->busy = 0;
    add_workers(4, "0", "0");
    expect_only(CROWDED, "worker_cpu_affinity", NULL);
    start(4, "0", "0", 0);
    expect_only(CROWDED, "numalens pin", "worker_cpu_affinity");
}

TEST(a_pod_keeps_the_cpus_that_it_was_given)
{
    start(6, "0", "0", 0);
    contain(NML_RUNTIME_KUBERNETES);
    set_cpuset("/c/" ID, "0", "0-1");
    expect_only(NULL, NULL, NULL);
    start(6, "0", "0", 0);
    contain(NML_RUNTIME_PODMAN);
    set_cpuset("/c/" ID, "0", "0-1");
    expect_only(CROWDED,
                "`podman update --cpuset-cpus 0-7 --cpuset-mems 0-1 3f4ab02c9d11` `numalens pin",
                NULL);
}

TEST(of_two_services_on_the_same_cpus_one_moves)
{
    start(8, "0-7", "0-7", 0);
    add_service("other.service");
    add_workers(8, "0-7", "0-7");
    NML_FOR_EACH (each, server->services) {
        NML_FOR_EACH (thread, each->threads) {
            thread->busy = thread->waiting = 0.5;
        }
    }
    expect_only(CROWDED, "pin --unit db.service --nodes 1 --migrate", NULL);
}

TEST(workers_with_cpus_of_their_own_keep_them)
{
    start(2, "0", "0", 0);
    add_workers(1, "9", "9");
    expect_only(CROWDED, "`taskset -cp 1 100`", "numalens pin");
}

TEST(a_cpuset_is_widened_where_it_was_set)
{
    start(2, "0-7", "0-1", 1);
    set_cpuset("/c/db.service", "0-7", "1");
    expect_only(CPUSET, "AllowedMemoryNodes=0-1", "echo");
    start(2, "0-7", "0-1", 1);
    set_cpuset("/c/it's.slice", "0-7", "1");
    server->host.as_root = NML_NO;
    expect_only(CPUSET, "`echo 0-1 | sudo tee '/c/it'\\''s.slice'/cpuset.mems` `sudo numalens pin",
                NULL);
    start(2, "0-7", "0-1", 1);
    contain(NML_RUNTIME_KUBERNETES);
    set_cpuset("/c/" ID, "0-7", "1");
    expect_only(CPUSET, "kubelet-unaligned", "`");
    start(2, "0-7", "0-1", 1);
    set_cpuset("/c/db.service", "0-7", "1");
    server->machine.nodes.items[0].memory_bytes = 0;
    expect_only(NULL, NULL, NULL);
}

TEST(pages_go_only_where_they_may_and_fit)
{
    start(2, "0-7", "0-1", 1);
    fill_node(0);
    expect_only(REMOTE, "pin --unit db.service --nodes 1`", "--migrate");
    start(2, "0-7", "0-1", 1);
    set_cpuset("/c/db.service", "0-15", "1");
    expect_only(REMOTE, "pin --unit db.service --nodes 1`", "--migrate");
    start(2, "0-7", "0-1", 1);
    set_cpuset("/c/db.service", "0-7", "0-1");
    fill_node(0);
    expect_only(REMOTE, "has no room for another 8 GiB", "`");
}

TEST(a_free_service_is_bound_if_it_fits_and_else_interleaved)
{
    start(4, "0-15", "0,1,8,9", 1);
    expect_only(REMOTE, "pin --unit db.service --nodes 1`", "interleave");
    start(4, "0-15", "0,1,8,9", 1);
    service->pages.items->bytes = service->pages.items->shared_bytes = 60 * NML_GIB;
    add_pages(0, 10, true);
    expect_only(REMOTE, "NUMAPolicy=interleave", "numalens pin");
    start(12, "0-15", "2-13", 1);
    service->whole = NML_MAYBE;
    expect_only(REMOTE, "`numactl --interleave=0-1 CMD`", "systemctl");
    start(12, "0-15", "2-13", 1);
    add_pages(0, 7, true);
    expect_only(NULL, NULL, NULL);
    /* Each worker may well be beside its own memory. */
    start(4, "0-15", "0,1,8,9", 1);
    add_pages(0, 20, false);
    expect_only(NULL, NULL, NULL);
}

static void add_member(void)
{
    struct nml_process *whole = service;

    service = nml_record_add(&nml_process_schema, &server->processes);
    service->pid = 101;
    service->service_pid = whole->pid;
    service->process_count = 0;
    service->busy_cpus = 0;
    service->devices.unknown = false;
    assert_ok(nml_string_set(&service->name, "db"));
    add_workers(1, "0-7", "0");
    add_pages(1, 8, false);
}

TEST(a_member_is_judged_alone_only_if_its_memory_is_its_own)
{
    start(1, "8-15", "8", 1);
    add_workers(1, "0-7", "0");
    add_member();
    expect_only(NULL, NULL, NULL);
    start(1, "8-15", "8", 1);
    service->pages.items->shared_bytes = NML_UNKNOWN;
    add_workers(1, "0-7", "0");
    add_member();
    expect_only(REMOTE, "`numalens pin 101 --cpus 0-7 --migrate`", "systemctl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_that_each_get_little_of_one_cpu_are_crowded),
        cmocka_unit_test(a_crowded_service_gets_a_socket_before_the_whole_machine),
        cmocka_unit_test(huge_pages_go_only_into_a_pool),
        cmocka_unit_test(a_program_that_pins_its_workers_is_told_so),
        cmocka_unit_test(a_pod_keeps_the_cpus_that_it_was_given),
        cmocka_unit_test(of_two_services_on_the_same_cpus_one_moves),
        cmocka_unit_test(workers_with_cpus_of_their_own_keep_them),
        cmocka_unit_test(a_cpuset_is_widened_where_it_was_set),
        cmocka_unit_test(pages_go_only_where_they_may_and_fit),
        cmocka_unit_test(a_free_service_is_bound_if_it_fits_and_else_interleaved),
        cmocka_unit_test(a_member_is_judged_alone_only_if_its_memory_is_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
