#include <errno.h>
#include <numalens/numalens.h>
#include <sched.h>

#include "support/check.h"

TEST(a_loaded_snapshot_is_diagnosed_and_planned_for)
{
    struct numalens_snapshot *snapshot;
    struct numalens_request *request;
    struct numalens_plan *plan;
    size_t count;
    char *json;

    assert_ok(numalens_snapshot_load(FIXTURES "/ticket.txt", &snapshot));
    assert_ok(numalens_diagnose(snapshot, &count));
    assert_string_equal(numalens_finding(snapshot, 0, NUMALENS_FINDING_ID), "node-memory-uneven");
    assert_string_equal(numalens_finding(snapshot, count - 1, NUMALENS_FINDING_SEVERITY), "note");
    assert_null(numalens_finding(snapshot, count, NUMALENS_FINDING_ID));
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

TEST(a_failure_says_why_and_changes_nothing)
{
    struct numalens_snapshot *snapshot = NULL;
    struct numalens_request *request;

    assert_int_equal(numalens_snapshot_load("/nonexistent", &snapshot), -EINVAL);
    assert_null(snapshot);
    assert_ok(numalens_request_new(0, &request));
    assert_contains(numalens_error(), "cannot read /nonexistent");
    assert_int_equal(numalens_request_set_cpus(request, "3-1"), -EINVAL);
    assert_int_equal(numalens_request_set_instances(request, 0), -EINVAL);
    assert_int_equal(numalens_request_set_memory(request, (enum numalens_memory)7), -EINVAL);
    numalens_request_free(request);
    numalens_plan_free(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_snapshot_is_diagnosed_and_planned_for),
        cmocka_unit_test(a_thread_is_bound_and_gets_memory),
        cmocka_unit_test(a_failure_says_why_and_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
