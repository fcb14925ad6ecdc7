/* Tests real counting, with the kernel's software events in place of a processor's events. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"
#include "support/server.h"
#include "view/view.h"
#include "workload/fills.h"

#define PAGES 3000

static void *fault(void *nothing)
{
    const size_t bytes = PAGES * nml_page_bytes();
    volatile char *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((char *)memory, bytes, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < bytes; at += nml_page_bytes()) {
        memory[at] = 1;
    }
    return nothing;
}

/* Starts a process that waits at the gate, then faults pages in two threads and a child. */
static int start_faulting(int gate)
{
    const int pid = fork();
    pthread_t thread;
    char byte;

    if (pid != 0) {
        return pid;
    }
    if (read(gate, &byte, 1) == 1 && fork() > 0) {
        pthread_create(&thread, NULL, fault, NULL);
        pthread_join(thread, NULL);
        wait(NULL);
    }
    _exit(fault(NULL) != NULL);
}

static int open_gate(void *gate)
{
    return write(*(int *)gate, "", 1) == 1 ? 0 : -EIO;
}

TEST(threads_and_children_are_counted_and_events_of_one_origin_added)
{
    static const struct nml_fill_event events[] = {
        {NML_OWN_L2, {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, false}, ""},
        {NML_REMOTE_CACHE, {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, false}, ""},
        {NML_REMOTE_CACHE, {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, false}, ""},
        {NML_REMOTE_MEMORY, {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, false}, ""},
        {0},
    };
    struct nml_fills_request request = {.release = open_gate,
                                        .events = {.items = events, .assumed = true},
                                        .limits.deadline_ns = INT64_MAX};
    struct nml_ids self = {(int[]){0}, 1, false};
    struct nml_counter probe = {0};
    struct nml_snapshot *server;
    struct nml_text text = {0};
    struct nml_error error;
    const struct nml_point *points;
    int gate[2];

    if (nml_counter_open(&probe, &events->event, &self, false) < 0) {
        print_message("skipped: fills: perf_event_open is refused here\n");
        skip();
    }
    nml_counter_close(&probe);
    server = server_new((struct server_shape){1, 1, 1, 1024, false});
    assert_ok(pipe(gate));
    request.target.pid = start_faulting(gate[0]);
    request.context = &gate[1];
    assert_ok(nml_watch_fills(server, &request, &error));
    assert_int_equal(waitpid(request.target.pid, NULL, 0), request.target.pid);
    assert_int_equal(server->measurements.items->points.count, 3);
    points = server->measurements.items->points.items;
    /* A sanitizer's shadow takes faults too. */
    assert_in_range((int)points[0].value, 3 * PAGES, 4 * PAGES);
    assert_near(points[1].value, 2 * points[0].value, 200);
    assert_near(points[2].value, 0, 0);
    assert_true(server->measurements.items->usage.page_faults >= INT64_C(3) * PAGES);
    nml_view_measurement(&(struct nml_page){&text, {.width = 200}}, &server->machine,
                         server->measurements.items);
    assert_contains(nml_text_string(&text), "remote cache");
    assert_contains(nml_text_string(&text), "Assumed");
    nml_text_release(&text);
    nml_snapshot_free(server);
}

TEST(a_count_is_scaled_to_the_whole_time)
{
    assert_near(nml_scaled_count((struct nml_reading){300, 1000, 750}), 400, 0);
    assert_near(nml_scaled_count((struct nml_reading){0, 0, 0}), 0, 0);
    assert_true(isnan(nml_scaled_count((struct nml_reading){0, 1000, 0})));
}

TEST(unpublished_event_codes_are_marked_as_assumed)
{
    static const struct {
        const char *vendor;
        int family;
        int model;
        bool assumed;
        enum nml_origin second;
    } cases[] = {
        {"AuthenticAMD", 0x17, 0x01, true, NML_LOCAL_CACHE},
        {"HygonGenuine", 0x18, 0x02, true, NML_LOCAL_CACHE},
        {"AuthenticAMD", 0x17, 0x31, false, NML_LOCAL_CACHE},
        {"AuthenticAMD", 0x1a, 0x02, false, NML_OWN_L3},
        {"AuthenticAMD", 0x1a, 0x50, true, NML_OWN_L3},
        {"GenuineIntel", 6, 0x4f, false, NML_ORIGIN_UNKNOWN},
    };
    struct nml_snapshot *server = server_new((struct server_shape){1, 1, 1, 1, false});

    for (size_t i = 0; i < NML_COUNT(cases); i++) {
        struct nml_fill_events events;

        server_set_processor(server, cases[i].vendor, cases[i].family, cases[i].model);
        events = nml_fill_events_of(&server->machine);
        assert_int_equal(events.assumed, cases[i].assumed);
        assert_int_equal(events.items ? events.items[1].origin : NML_ORIGIN_UNKNOWN,
                         cases[i].second);
    }
    nml_snapshot_free(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_children_are_counted_and_events_of_one_origin_added),
        cmocka_unit_test(a_count_is_scaled_to_the_whole_time),
        cmocka_unit_test(unpublished_event_codes_are_marked_as_assumed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
