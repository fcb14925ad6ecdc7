/*
 * Uses the library as another project would, for the tests that need real processes.
 *
 * again same|new main|other main|other
 *     Plans and binds in the main or another thread, and plans again in one of them, with the same
 *     snapshot or a new one. Prints both CPUs.
 * start MS      Plans, waits that long, binds, prints its CPU, and stays.
 * keep          Plans, prints the CPU, and stays without binding.
 * reserve       Prints the CPUs of four plans for two CPUs, and of a fifth after freeing two.
 * bind NODE MEMORY-NODE   Binds there, and prints where the kernel put the thread and its pages.
 * move PID DEVICE         Moves a process and its pages next to a device, and describes the device.
 */
#include <linux/mempolicy.h>
#include <numalens/numalens.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIFE_SECONDS 120
#define PAGE_BYTES 4096

static struct numalens_snapshot *host;
static struct numalens_request *request;
static bool wants_new_snapshot;
static sem_t step_done;

static void check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "%s\n", numalens_error());
        _exit(1);
    }
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static struct numalens_plan *make_plan(void)
{
    struct numalens_plan *plan;

    check(numalens_plan_new(host, request, &plan));
    return plan;
}

/* The plan is freed, so that only the binding can keep others off the CPU. */
static void plan_and_bind(useconds_t delay_us)
{
    struct numalens_plan *plan = make_plan();

    usleep(delay_us);
    check(numalens_bind_thread(plan, 0, 0));
    numalens_plan_free(plan);
    printf("%d\n", sched_getcpu());
}

static void first_step(void)
{
    plan_and_bind(0);
}

static void second_step(void)
{
    if (wants_new_snapshot) {
        numalens_snapshot_free(host);
        check(numalens_snapshot_take(&host));
    }
    plan_and_bind(0);
}

static void *run_step_and_stay(void *step)
{
    (*(void (**)(void))step)();
    sem_post(&step_done);
    pause();
    return NULL;
}

static void run_step(const char *where, void (*step)(void))
{
    pthread_t thread;

    if (strcmp(where, "main") == 0) {
        step();
    } else if (pthread_create(&thread, NULL, run_step_and_stay, (void *)&step) == 0) {
        sem_wait(&step_done);
    }
}

static void reserve(void)
{
    struct numalens_plan *plans[4] = {make_plan(), make_plan()};
    char both[32];

    snprintf(both, sizeof(both), "%d,%d", numalens_plan_cpu(plans[0], 0, 0),
             numalens_plan_cpu(plans[1], 0, 0));
    check(numalens_request_set_cpus(request, both));
    plans[2] = make_plan();
    plans[3] = make_plan();
    for (int i = 0; i < 4; i++) {
        printf("%d ", numalens_plan_cpu(plans[i], 0, 0));
    }
    /* Only the reservations of the second CPU end, so the next plan must choose that one. */
    for (int i = 3, second = numalens_plan_cpu(plans[1], 0, 0); i > 0; i--) {
        if (numalens_plan_cpu(plans[i], 0, 0) == second) {
            numalens_plan_free(plans[i]);
        }
    }
    printf("%d\n", numalens_plan_cpu(make_plan(), 0, 0));
}

static int node_of_page(char *page)
{
    int node = -1;

    *page = 1;
    syscall(SYS_get_mempolicy, &node, NULL, 0UL, page, (unsigned long)(MPOL_F_NODE | MPOL_F_ADDR));
    return node;
}

static void bind_to(const char *node, const char *memory_node)
{
    char *own = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct numalens_plan *plan;
    void *given;
    int given_node;

    check(numalens_request_set_nodes(request, node));
    check(numalens_request_set_memory_nodes(request, memory_node));
    check(numalens_request_set_memory(request, NUMALENS_MEMORY_BIND));
    plan = make_plan();
    /* Written before binding, so that the thread's own policy cannot be what places it. */
    check(numalens_memory_new(plan, 0, PAGE_BYTES, &given));
    given_node = node_of_page(given);
    check(numalens_bind_thread(plan, 0, 0));
    printf("CPU on node %d, own pages on node %d, given pages on node %d, distance %d\n",
           numalens_topology_locate(host, NUMALENS_LEVEL_NODE, sched_getcpu()), node_of_page(own),
           given_node, numalens_node_distance(host, number(node), number(memory_node)));
}

static void move(pid_t pid, const char *device)
{
    struct numalens_plan *plan;

    numalens_request_free(request);
    check(numalens_request_new(0, &request));
    check(numalens_request_set_near(request, device));
    plan = make_plan();
    check(numalens_bind_process(plan, 0, pid));
    check(numalens_migrate_process(plan, 0, pid));
    for (unsigned i = 0; i < numalens_device_count(host); i++) {
        if (strcmp(numalens_device(host, i, NUMALENS_DEVICE_NAME), device) == 0) {
            printf("%s %s %d\n", device, numalens_device(host, i, NUMALENS_DEVICE_KIND),
                   numalens_device_node(host, i, 0));
        }
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";

    alarm(LIFE_SECONDS);
    setlinebuf(stdout);
    sem_init(&step_done, 0, 0);
    check(numalens_snapshot_take(&host));
    check(numalens_request_new(1, &request));
    if (argc == 5 && strcmp(mode, "again") == 0) {
        wants_new_snapshot = strcmp(argv[2], "new") == 0;
        run_step(argv[3], first_step);
        run_step(argv[4], second_step);
    } else if (argc == 3 && strcmp(mode, "start") == 0) {
        plan_and_bind((useconds_t)number(argv[2]) * 1000);
        pause();
    } else if (argc == 2 && strcmp(mode, "keep") == 0) {
        printf("%d\n", numalens_plan_cpu(make_plan(), 0, 0));
        pause();
    } else if (argc == 2 && strcmp(mode, "reserve") == 0) {
        reserve();
    } else if (argc == 4 && strcmp(mode, "bind") == 0) {
        bind_to(argv[2], argv[3]);
    } else if (argc == 4 && strcmp(mode, "move") == 0) {
        move(number(argv[2]), argv[3]);
    } else {
        fputs("usage: see the top of library_user.c\n", stderr);
        return 2;
    }
    return 0;
}
