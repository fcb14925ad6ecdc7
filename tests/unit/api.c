#include <errno.h>
#include <numalens/numalens.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

#define NO_SUCH_TASK 4194304

static struct numalens_snapshot *from_text(const char *text)
{
    struct numalens_snapshot *snapshot;

    assert_ok(numalens_snapshot_load_buffer(text, strlen(text), &snapshot));
    return snapshot;
}

/* Frees the snapshot. */
static struct numalens_plan *plan_for(struct numalens_snapshot *snapshot, unsigned threads)
{
    struct numalens_request *request;
    struct numalens_plan *plan;

    assert_ok(numalens_request_new(threads, &request));
    assert_ok(numalens_plan_new(snapshot, request, &plan));
    numalens_request_free(request);
    numalens_snapshot_free(snapshot);
    return plan;
}

static struct numalens_snapshot *this_host(void)
{
    struct numalens_snapshot *snapshot;

    assert_ok(numalens_snapshot_take(&snapshot));
    return snapshot;
}

static cpu_set_t first_affinity;

static int restore_affinity(__attribute__((unused)) void **state)
{
    return sched_setaffinity(0, sizeof(first_affinity), &first_affinity);
}

/* -1 if it may run on several. */
static int only_cpu_of(pid_t thread)
{
    cpu_set_t cpus;

    assert_ok(sched_getaffinity(thread, sizeof(cpus), &cpus));
    for (size_t cpu = 0; CPU_COUNT(&cpus) == 1; cpu++) {
        if (CPU_ISSET(cpu, &cpus)) {
            return (int)cpu;
        }
    }
    return -1;
}

TEST(the_version_macros_agree_with_the_library)
{
    char text[32];

    snprintf(text, sizeof(text), "%d.%d.%d", NUMALENS_VERSION_MAJOR, NUMALENS_VERSION_MINOR,
             NUMALENS_VERSION_PATCH);
    assert_string_equal(numalens_version(), text);
    assert_int_equal(numalens_version_number(), NUMALENS_VERSION_NUMBER);
#if NUMALENS_MAKE_VERSION(0, 10, 0) <= NUMALENS_MAKE_VERSION(0, 9, 99)
    fail_msg("versions compare wrongly");
#endif
}

TEST(the_topology_can_be_queried)
{
    struct numalens_snapshot *server;

    assert_ok(numalens_snapshot_load(FIXTURES "/server.xml", &server));
    assert_int_equal(numalens_topology_count(server, NUMALENS_LEVEL_CPU), 4);
    assert_int_equal(numalens_topology_count(server, NUMALENS_LEVEL_CORE), 4);
    assert_int_equal(numalens_topology_count(server, NUMALENS_LEVEL_L3_GROUP), 4);
    assert_int_equal(numalens_topology_count(server, NUMALENS_LEVEL_NODE), 3);
    assert_int_equal(numalens_topology_count(server, NUMALENS_LEVEL_SOCKET), 2);
    assert_int_equal(numalens_topology_count(server, (enum numalens_level)9), 0);
    assert_int_equal(numalens_topology_cpu(server, NUMALENS_LEVEL_NODE, 1, 1), 3);
    assert_int_equal(numalens_topology_cpu(server, NUMALENS_LEVEL_NODE, 1, 2), -1);
    assert_int_equal(numalens_topology_cpu(server, NUMALENS_LEVEL_NODE, 2, 0), -1);
    assert_int_equal(numalens_topology_locate(server, NUMALENS_LEVEL_SOCKET, 2), 1);
    assert_int_equal(numalens_topology_locate(server, NUMALENS_LEVEL_L3_GROUP, 2), 2);
    assert_int_equal(numalens_topology_locate(server, NUMALENS_LEVEL_CORE, -1), -1);
    assert_true(numalens_cpu_is_allowed(server, 2) && !numalens_cpu_is_allowed(server, 3));
    assert_int_equal(numalens_l3_group_bytes(server, 3), 8 * NML_MIB);
    assert_int_equal(numalens_l3_group_bytes(server, 4), -1);
    assert_int_equal(numalens_node_memory_bytes(server, 2), 128 * NML_GIB);
    assert_int_equal(numalens_node_memory_bytes(server, 1), 0);
    assert_int_equal(numalens_node_memory_bytes(server, 3), -1);
    assert_int_equal(numalens_node_distance(server, 1, 2), 60);
    assert_int_equal(numalens_node_distance(server, 1, 3), -1);

    assert_int_equal(numalens_device_count(server), 2);
    assert_string_equal(numalens_device(server, 1, NUMALENS_DEVICE_NAME), "mlx5_0");
    assert_string_equal(numalens_device(server, 1, NUMALENS_DEVICE_KIND), "rdma");
    assert_string_equal(numalens_device(server, 1, NUMALENS_DEVICE_PCI_ADDRESS), "0000:c1:00.0");
    assert_null(numalens_device(server, 2, NUMALENS_DEVICE_NAME));
    assert_null(numalens_device(server, 1, (enum numalens_device_part)3));
    assert_int_equal(numalens_device_node(server, 1, 0), 1);
    assert_int_equal(numalens_device_node(server, 1, 1), -1);
    numalens_snapshot_free(server);
}

/* Its ids have gaps, no real host has CPU 8000 or node 1000, and it does not list its cores. */
static const char sparse[] = "available: 2 nodes (8,1000)\n"
                             "node 8 cpus:\n"
                             "node 1000 cpus: 8000 8002\n";

TEST(ids_may_have_gaps_and_facts_may_be_unknown)
{
    struct numalens_snapshot *server = from_text(sparse);

    assert_int_equal(numalens_topology_id(server, NUMALENS_LEVEL_NODE, 1), 1000);
    assert_int_equal(numalens_topology_id(server, NUMALENS_LEVEL_NODE, 2), -1);
    assert_int_equal(numalens_topology_id(server, NUMALENS_LEVEL_CPU, 1), 8002);
    assert_int_equal(numalens_topology_cpu(server, NUMALENS_LEVEL_NODE, 1000, 1), 8002);
    assert_int_equal(numalens_topology_locate(server, NUMALENS_LEVEL_NODE, 8002), 1000);
    assert_int_equal(numalens_topology_locate(server, NUMALENS_LEVEL_CORE, 8002), -1);
    assert_int_equal(numalens_node_memory_bytes(server, 1000), -1);
    assert_int_equal(numalens_node_distance(server, 8, 1000), -1);
    assert_true(numalens_cpu_is_allowed(server, 8000) && !numalens_cpu_is_allowed(server, 8001));
    numalens_snapshot_free(server);
}

TEST(a_buffer_is_read_only_up_to_its_size)
{
    struct numalens_snapshot *server;
    char *json;
    char *again;

    assert_ok(numalens_snapshot_load_buffer(sparse, strlen(sparse) - strlen(" 8002\n"), &server));
    assert_int_equal(numalens_topology_count(server, NUMALENS_LEVEL_CPU), 1);
    numalens_snapshot_free(server);

    assert_ok(numalens_snapshot_load(FIXTURES "/server.xml", &server));
    assert_ok(numalens_snapshot_json(server, &json));
    numalens_snapshot_free(server);
    server = from_text(json);
    assert_ok(numalens_snapshot_json(server, &again));
    assert_string_equal(again, json);
    numalens_snapshot_free(server);
    free(again);
    free(json);
}

TEST(a_loaded_snapshot_is_diagnosed_and_planned_for)
{
    struct numalens_snapshot *snapshot;
    struct numalens_request *request;
    struct numalens_plan *plan;
    size_t count;
    char *json;

    assert_ok(numalens_snapshot_load(FIXTURES "/ticket.txt", &snapshot));
    assert_int_equal(numalens_snapshot_verdict(snapshot), NUMALENS_VERDICT_NONE);
    assert_ok(numalens_diagnose(snapshot, &count));
    assert_int_equal(numalens_snapshot_verdict(snapshot), NUMALENS_VERDICT_PROBLEMS);
    assert_null(numalens_snapshot_verdict_reason(snapshot));
    assert_string_equal(numalens_finding(snapshot, 0, NUMALENS_FINDING_ID), "node-memory-uneven");
    assert_string_equal(numalens_finding(snapshot, count - 1, NUMALENS_FINDING_SEVERITY), "note");
    assert_null(numalens_finding(snapshot, count, NUMALENS_FINDING_ID));
    assert_string_equal(numalens_finding(snapshot, 0, NUMALENS_FINDING_CONFIDENCE), "certain");
    assert_null(numalens_finding(snapshot, 0, (enum numalens_finding_part)7));
    assert_contains(numalens_finding_evidence(snapshot, 0, 0), "Node 1");
    assert_string_not_equal(numalens_finding_evidence(snapshot, 0, 0),
                            numalens_finding(snapshot, 0, NUMALENS_FINDING_SUMMARY));
    assert_null(numalens_finding_evidence(snapshot, 0, 99));
    assert_null(numalens_finding_evidence(snapshot, count, 0));
    assert_ok(numalens_snapshot_json(snapshot, &json));
    assert_contains(json, "\"format\": \"numalens/1\"");
    free(json);

    assert_ok(numalens_request_new(2, &request));
    assert_ok(numalens_request_set_instances(request, 2));
    assert_ok(numalens_plan_new(snapshot, request, &plan));
    assert_ok(numalens_request_set_avoid(request, "3"));
    assert_int_equal(numalens_plan_new(snapshot, request, &plan), -ENOSPC);
    assert_contains(numalens_error(), "only 3 cores");
    numalens_request_free(request);
    numalens_snapshot_free(snapshot);
    assert_true(numalens_plan_instances(plan) == 2 && numalens_plan_threads(plan, 1) == 2);
    assert_true(numalens_plan_cpu(plan, 1, 1) == 3 && numalens_plan_cpu(plan, 1, 2) == -1);
    assert_true(numalens_plan_memory_node(plan, 1, 0) == 1 &&
                numalens_plan_memory_node(plan, 2, 0) == -1);
    assert_contains(numalens_plan_reason(plan, 0), "on node 0");
    numalens_plan_free(plan);
}

TEST(a_request_can_name_its_memory_nodes)
{
    struct numalens_snapshot *server;
    struct numalens_request *request;
    struct numalens_plan *plan;

    assert_ok(numalens_snapshot_load(FIXTURES "/server.xml", &server));
    assert_ok(numalens_request_new(1, &request));
    assert_ok(numalens_request_set_memory_nodes(request, "2"));
    assert_ok(numalens_plan_new(server, request, &plan));
    assert_int_equal(numalens_plan_memory_node(plan, 0, 0), 2);
    assert_int_equal(numalens_plan_memory_node(plan, 0, 1), -1);
    numalens_plan_free(plan);
    numalens_request_free(request);
    numalens_snapshot_free(server);
}

TEST(freeing_a_plan_ends_its_reservation_despite_a_forked_child)
{
    struct numalens_snapshot *host = this_host();
    struct numalens_request *request;
    struct numalens_plan *plan;
    pid_t child;
    int first_cpu;
    int rc;

    assert_ok(numalens_request_new(1, &request));
    assert_ok(numalens_plan_new(host, request, &plan));
    first_cpu = numalens_plan_cpu(plan, 0, 0);
    child = fork();
    if (child == 0) {
        pause();
        _exit(0);
    }
    assert_true(child > 0);
    numalens_plan_free(plan);
    rc = numalens_plan_new(host, request, &plan);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_ok(rc);
    assert_int_equal(numalens_plan_cpu(plan, 0, 0), first_cpu);
    numalens_plan_free(plan);
    numalens_request_free(request);
    numalens_snapshot_free(host);
}

TEST(a_thread_is_bound_and_gets_memory)
{
    struct numalens_snapshot *snapshot;
    struct numalens_request *request;
    struct numalens_plan *plan;
    cpu_set_t cpus;
    void *memory;

    assert_ok(numalens_snapshot_take(&snapshot));
    assert_ok(numalens_request_new(1, &request));
    assert_ok(numalens_plan_new(snapshot, request, &plan));
    assert_int_equal(numalens_bind_thread(plan, 0, 1), -EINVAL);
    assert_ok(numalens_bind_thread(plan, 0, 0));
    assert_ok(sched_getaffinity(0, sizeof(cpus), &cpus));
    assert_true(CPU_COUNT(&cpus) == 1 && sched_getcpu() == numalens_plan_cpu(plan, 0, 0));
    assert_ok(numalens_memory_new(plan, 0, 10000, &memory));
    assert_int_equal(((char *)memory)[9999]++, 0);
    numalens_memory_free(memory, 10000);
    numalens_plan_free(plan);
    numalens_request_free(request);
    numalens_snapshot_free(snapshot);
}

static int count_allowed(void)
{
    struct numalens_snapshot *host = this_host();
    int count = 0;

    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        count += numalens_cpu_is_allowed(host, cpu);
    }
    numalens_snapshot_free(host);
    return count;
}

/* It must run before any test that binds, since the library remembers that for the process. */
TEST(a_snapshot_is_narrowed_by_others_limits_but_not_by_binding)
{
    struct numalens_plan *plan = plan_for(this_host(), 1);
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET((size_t)numalens_plan_cpu(plan, 0, 0), &one);
    assert_ok(sched_setaffinity(0, sizeof(one), &one));
    assert_int_equal(count_allowed(), 1);
    assert_ok(restore_affinity(NULL));
    assert_ok(numalens_bind_thread(plan, 0, 0));
    assert_int_equal(count_allowed(), CPU_COUNT(&first_affinity));
    numalens_plan_free(plan);
}

struct worker {
    pthread_barrier_t barrier;
    pid_t id;
};

static void *wait_twice(void *argument)
{
    struct worker *worker = argument;

    worker->id = (pid_t)syscall(SYS_gettid);
    pthread_barrier_wait(&worker->barrier);
    pthread_barrier_wait(&worker->barrier);
    return NULL;
}

TEST(another_thread_and_another_process_are_bound)
{
    struct numalens_plan *plan = plan_for(this_host(), 1);
    const int mine = only_cpu_of(0);
    struct worker worker;
    pthread_t thread;
    int ends[2];
    pid_t child;

    assert_ok(pipe(ends));
    child = fork();
    if (child == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], &(char){0}, 1));
    }
    assert_true(child > 0);
    assert_ok(numalens_bind_process(plan, 0, child));
    assert_int_equal(only_cpu_of(child), numalens_plan_cpu(plan, 0, 0));
    close(ends[0]);
    close(ends[1]);
    waitpid(child, NULL, 0);

    pthread_barrier_init(&worker.barrier, NULL, 2);
    assert_ok(pthread_create(&thread, NULL, wait_twice, &worker));
    pthread_barrier_wait(&worker.barrier);
    assert_ok(numalens_bind_other_thread(plan, 0, 0, worker.id));
    assert_int_equal(only_cpu_of(worker.id), numalens_plan_cpu(plan, 0, 0));
    pthread_barrier_wait(&worker.barrier);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&worker.barrier);

    assert_int_equal(only_cpu_of(0), mine);
    numalens_plan_free(plan);
}

/* An option may appear only in a command line, after the name of the program that takes it. */
static void check_error(int rc, int expected, const char *part)
{
    const char *message = numalens_error();
    bool in_command = false;

    assert_contains(message, part);
    assert_int_equal(rc, expected);
    for (const char *at = message; *at; at++) {
        in_command = (in_command && !strchr(";,)", *at)) || strncmp(at, "numalens ", 9) == 0 ||
                     strncmp(at, "lstopo ", 7) == 0;
        if (!in_command && strncmp(at, "--", 2) == 0) {
            fail_msg("it names an option: %s", message);
        }
    }
}

TEST(loading_fails_without_naming_options)
{
    static const char *const inputs[] = {
        "",
        "no known format",
        "\x1f\x8b an archive",
        "{\"a\": 1}",
        "{\"format\": ",
        "{\"format\": \"numalens/99\"}",
        "{\"format\": \"numalens/1\", \"machine\": 1}",
        "<?xml version=\"1.0\"?><topology version=\"3.0\"></topology>",
        "<?xml version=\"1.0\"?><other/>",
    };
    struct numalens_snapshot *snapshot = NULL;

    for (size_t i = 0; i < NML_COUNT(inputs); i++) {
        check_error(numalens_snapshot_load_buffer(inputs[i], strlen(inputs[i]), &snapshot), -EINVAL,
                    "cannot read the buffer: ");
    }
    check_error(numalens_snapshot_load_buffer(NULL, 1, &snapshot), -EINVAL, "data is NULL");
    check_error(numalens_snapshot_load(NULL, &snapshot), -EINVAL, "path is NULL");
    check_error(numalens_snapshot_load("/nonexistent", &snapshot), -EINVAL,
                "cannot read /nonexistent");
    check_error(numalens_snapshot_load(FIXTURES "/../support", &snapshot), -EINVAL, "sys/");
    check_error(numalens_snapshot_load(
                    FIXTURES "/../fuzz/crashes/xml-node-without-complete-nodeset", &snapshot),
                -EINVAL, "XML");
    assert_null(snapshot);
}

TEST(a_bad_value_names_its_function)
{
    struct numalens_request *request = NULL;

    check_error(numalens_request_new(9999, &request), -EINVAL, "numalens_request_new(): threads");
    assert_null(request);
    assert_ok(numalens_request_new(0, &request));
    check_error(numalens_request_set_instances(request, 0), -EINVAL, "_set_instances(): instances");
    check_error(numalens_request_set_goal(request, (enum numalens_goal)2), -EINVAL, "_set_goal()");
    check_error(numalens_request_set_memory(request, (enum numalens_memory)7), -EINVAL,
                "_set_memory()");
    check_error(numalens_request_set_cpus(request, "3-1"), -EINVAL, "_set_cpus(): '3-1'");
    check_error(numalens_request_set_nodes(request, NULL), -EINVAL, "_set_nodes()");
    check_error(numalens_request_set_avoid(request, ""), -EINVAL, "_set_avoid()");
    check_error(numalens_request_set_memory_nodes(request, "x"), -EINVAL, "_set_memory_nodes()");
    numalens_request_free(request);
    numalens_plan_free(NULL);
}

TEST(planning_fails_by_naming_functions)
{
    static const char one_core[] = "CPU NODE SOCKET CORE\n0 0 0 0\n1 0 0 0\n";
    static const char ticket[] = FIXTURES "/ticket.txt";
    static const struct {
        /* A path, the text of an input, or NULL for this host. */
        const char *input;
        int (*set)(struct numalens_request *request, const char *value);
        const char *value;
        unsigned threads;
        int rc;
        const char *part;
    } cases[] = {
        {ticket, numalens_request_set_cpus, "9", 1, -EINVAL, "numalens_request_set_cpus(): CPU 9"},
        {ticket, numalens_request_set_nodes, "9", 1, -EINVAL,
         "numalens_request_set_nodes(): node 9"},
        {ticket, numalens_request_set_memory_nodes, "9", 1, -EINVAL, "_set_memory_nodes(): node 9"},
        {ticket, numalens_request_set_avoid, "0-3", 1, -ENOSPC, "excludes every usable CPU"},
        {ticket, numalens_request_set_near, "eth9", 1, -EINVAL, "_set_near(): there is no device"},
        {ticket, numalens_request_set_near, "mlx5_0", 1, -ENOSPC,
         "with numalens_request_set_nodes()"},
        {one_core, numalens_request_set_near, "eth9", 1, -EINVAL, "no devices are known"},
        {one_core, numalens_request_set_near, NULL, 2, -ENOSPC, "with numalens_request_set_smt()"},
        {sparse, numalens_request_set_near, NULL, 1, -EINVAL, "with numalens_request_set_smt()"},
        {"{\"format\": \"numalens/1\"}", numalens_request_set_near, NULL, 0, -EINVAL, "lscpu -e"},
        {"available: 1 nodes (0)\nnode 0 cpus: 0\nnode 0 size: 0 MB\n", numalens_request_set_near,
         NULL, 0, -ENOSPC, "has memory"},
        {NULL, numalens_request_set_near, "/no/such", 1, -EINVAL,
         "_set_near(): cannot find the device"},
        {NULL, numalens_request_set_near, "pid:x", 1, -EINVAL, "_set_near(): 'pid:x'"},
        {NULL, numalens_request_set_near, "pid:4194304", 1, -ESRCH, "4194304"},
    };

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        struct numalens_snapshot *snapshot;
        struct numalens_request *request;
        struct numalens_plan *plan = NULL;

        if (cases[i].input == ticket) {
            assert_ok(numalens_snapshot_load(ticket, &snapshot));
        } else {
            snapshot = cases[i].input ? from_text(cases[i].input) : this_host();
        }
        assert_ok(numalens_request_new(cases[i].threads, &request));
        assert_ok(cases[i].set(request, cases[i].value));
        check_error(numalens_plan_new(snapshot, request, &plan), cases[i].rc, cases[i].part);
        assert_null(plan);
        numalens_request_free(request);
        numalens_snapshot_free(snapshot);
    }
}

TEST(binding_fails_without_naming_options)
{
    struct numalens_plan *plan = plan_for(from_text(sparse), 0);
    void *memory = NULL;

    check_error(numalens_bind_thread(plan, 1, 0), -EINVAL, "no instance 1");
    check_error(numalens_bind_thread(plan, 0, 2), -EINVAL, "no thread 2");
    check_error(numalens_bind_thread(plan, 0, 0), -EACCES, "cannot bind to CPU 8000");
    check_error(numalens_bind_other_thread(plan, 0, 0, 0), -EINVAL, "thread_id");
    check_error(numalens_bind_other_thread(plan, 0, 0, NO_SUCH_TASK), -ESRCH, "no thread");
    check_error(numalens_bind_process(plan, 0, -1), -EINVAL, "pid");
    check_error(numalens_bind_process(plan, 1, getpid()), -EINVAL, "no instance 1");
    check_error(numalens_bind_process(plan, 0, NO_SUCH_TASK), -ESRCH, "4194304");
    check_error(numalens_bind_process(plan, 0, getpid()), -EACCES, "still has its old CPUs");
    check_error(numalens_migrate_process(plan, 0, NO_SUCH_TASK), -ESRCH, "4194304");
    check_error(numalens_migrate_process(plan, 0, getpid()), -EACCES, "no memory on node 1000");
    check_error(numalens_memory_new(plan, 1, 1, &memory), -EINVAL, "no instance 1");
    check_error(numalens_memory_new(plan, 0, 0, &memory), -EINVAL, "bytes");
    check_error(numalens_memory_new(plan, 0, SIZE_MAX, &memory), -ENOMEM, "cannot allocate");
    assert_null(memory);
    numalens_plan_free(plan);
}

TEST(no_findings_are_not_yet_an_all_clear)
{
    struct numalens_snapshot *snapshot =
        from_text("available: 1 nodes (0)\nnode 0 cpus: 0 1\nnode 0 size: 8000 MB\n");
    size_t count;

    assert_ok(numalens_diagnose(snapshot, &count));
    assert_int_equal(count, 0);
    assert_int_equal(numalens_snapshot_verdict(snapshot), NUMALENS_VERDICT_INCONCLUSIVE);
    assert_contains(numalens_snapshot_verdict_reason(snapshot), "`lscpu; cat /proc/cmdline;");
    numalens_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_findings_are_not_yet_an_all_clear),
        cmocka_unit_test(the_version_macros_agree_with_the_library),
        cmocka_unit_test(the_topology_can_be_queried),
        cmocka_unit_test(ids_may_have_gaps_and_facts_may_be_unknown),
        cmocka_unit_test(a_buffer_is_read_only_up_to_its_size),
        cmocka_unit_test(a_loaded_snapshot_is_diagnosed_and_planned_for),
        cmocka_unit_test(a_request_can_name_its_memory_nodes),
        cmocka_unit_test(freeing_a_plan_ends_its_reservation_despite_a_forked_child),
        cmocka_unit_test_teardown(a_snapshot_is_narrowed_by_others_limits_but_not_by_binding,
                                  restore_affinity),
        cmocka_unit_test_teardown(a_thread_is_bound_and_gets_memory, restore_affinity),
        cmocka_unit_test(another_thread_and_another_process_are_bound),
        cmocka_unit_test(loading_fails_without_naming_options),
        cmocka_unit_test(a_bad_value_names_its_function),
        cmocka_unit_test(planning_fails_by_naming_functions),
        cmocka_unit_test(binding_fails_without_naming_options),
    };

    if (sched_getaffinity(0, sizeof(first_affinity), &first_affinity) < 0) {
        return 1;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
