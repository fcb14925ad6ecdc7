#include "support/check.h"
#include "support/server.h"
#include "support/verdict.h"

#define FAR "process-far-from-device"
#define REMOTE "process-memory-remote"
#define SPANS "process-spans-l3"

/* 2 sockets of 2 nodes of 2 groups of 4 cores, with a process that has a thread on each busy CPU.
 */
static struct nml_snapshot *running(const char *allowed, const char *busy)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 4, 8, 32, false});
    struct nml_process *process = nml_record_add(&nml_process_schema, &server->processes);
    const struct nml_idset cpus = ids(busy);

    process->pid = 7;
    process->allowed_cpus = ids(allowed);
    process->busy_cpus = nml_idset_count(&cpus);
    process->memory_policy = NML_POLICY_LOCAL;
    process->devices.unknown = process->pages.unknown = false;
    assert_ok(nml_string_set(&process->name, "db"));
    NML_FOR_EACH_ID (cpu, &cpus) {
        struct nml_thread *thread = nml_record_add(&nml_thread_schema, &process->threads);

        thread->cpu = cpu;
        thread->busy = 1;
    }
    return server;
}

static struct nml_snapshot *with_use(struct nml_snapshot *server, enum nml_use_kind kind, int node,
                                     double traffic_gbs)
{
    struct nml_use *use = nml_record_add(&nml_use_schema, &server->processes.items->devices);

    assert_ok(nml_string_set(&use->name, "my dev"));
    use->kind = kind;
    use->nodes = nml_idset_of(node);
    use->traffic_gbs = traffic_gbs;
    return server;
}

static struct nml_snapshot *with_memory(struct nml_snapshot *server, int node, double gib)
{
    struct nml_node_pages *pages =
        nml_record_add(&nml_node_pages_schema, &server->processes.items->pages);

    pages->node = node;
    pages->bytes = (int64_t)(gib * (double)NML_GIB);
    return server;
}

TEST(far_means_that_all_its_devices_are_on_another_socket)
{
    struct nml_snapshot *connected = with_use(running("0-7", ""), NML_USE_RDMA, 3, NAN);
    struct nml_snapshot *foreign = running("0-7", "0");

    assert_says(with_use(running("0-7", ""), NML_USE_RDMA, 3, NAN), FAR,
                "numalens pin 7 --near 'my dev' --migrate");
    connected->processes.items->pinned_bytes = NML_MIB;
    assert_says(connected, FAR, "numalens run --near 'my dev' -- CMD");
    expect(with_use(running("0-31", "2"), NML_USE_GPU, 3, NAN), FAR, "problem pid:7");
    expect(with_use(running("0-31", ""), NML_USE_RDMA, 3, NAN), FAR, "passed");
    expect(with_use(running("16-23", "16"), NML_USE_RDMA, 3, NAN), FAR, "passed");
    expect(with_use(with_use(running("0-7", "0"), NML_USE_GPU, 3, NAN), NML_USE_GPU, 1, NAN), FAR,
           "passed");
    foreign->processes.items->devices.unknown = true;
    expect(foreign, FAR, "skipped");
}

TEST(files_and_sockets_count_only_with_traffic)
{
    expect(with_use(running("0-7", "0"), NML_USE_FILE, 3, 0.5), FAR, "problem pid:7");
    expect(with_use(running("0-7", "0"), NML_USE_FILE, 3, 0.001), FAR, "passed");
    expect(with_use(running("0-7", "0"), NML_USE_SOCKET, 3, 1), FAR, "problem pid:7");
    expect(with_use(running("0-7", ""), NML_USE_SOCKET, 3, 1), FAR, "passed");
}

TEST(memory_is_remote_only_if_it_could_be_local)
{
    struct nml_snapshot *interleaved = with_memory(running("0-7", "0"), 3, 8);
    struct nml_snapshot *bound = with_memory(running("0-7", "0"), 3, 8);
    struct nml_snapshot *memoryless = with_memory(running("0-7", "0"), 1, 8);
    struct nml_snapshot *tiered = with_memory(running("0-7", "0"), 3, 8);

    assert_says(with_memory(with_memory(running("0-7", "0"), 0, 2), 3, 8), REMOTE,
                "has 80 % of its memory on other nodes");
    assert_says(with_memory(running("0-31", "9"), 3, 8), REMOTE,
                "numalens pin 7 --nodes 1 --migrate");
    expect(with_memory(with_memory(running("0-7", "0"), 0, 8), 3, 2), REMOTE, "passed");
    expect(with_memory(running("0-7", "0"), 3, 0.01), REMOTE, "passed");
    expect(with_memory(with_memory(running("0-7", "0"), 0, 40), 3, 50), REMOTE, "passed");
    interleaved->processes.items->memory_policy = NML_POLICY_INTERLEAVE;
    expect(interleaved, REMOTE, "passed");
    bound->processes.items->memory_policy = NML_POLICY_BIND;
    assert_says(bound, REMOTE, "numalens pin 7 --nodes 3");
    memoryless->machine.nodes.items[0].memory_bytes = 0;
    expect(memoryless, REMOTE, "passed");
    tiered->machine.nodes.items[3].cpus = ids("");
    expect(tiered, REMOTE, "passed");
}

TEST(spanning_is_a_fault_only_if_one_group_would_do)
{
    assert_says(running("0-31", "0,4,8"), SPANS, "numalens pin 7 --cpus 0-3 --migrate");
    expect(running("0-31", "0-2"), SPANS, "passed");
    expect(running("0-31", "0-4"), SPANS, "passed");
    expect(with_memory(with_memory(running("0-31", "0,8"), 0, 50), 1, 50), SPANS, "passed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_means_that_all_its_devices_are_on_another_socket),
        cmocka_unit_test(files_and_sockets_count_only_with_traffic),
        cmocka_unit_test(memory_is_remote_only_if_it_could_be_local),
        cmocka_unit_test(spanning_is_a_fault_only_if_one_group_would_do),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
