/* Puts a plan into effect. */
#include "api/objects.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "load/load.h"
#include "place/bind.h"
#include "place/former_cpus.h"
#include "place/members.h"
#include "place/running.h"

static int check_instance(const struct numalens_plan *plan, unsigned instance,
                          struct nml_error *error)
{
    if (instance >= numalens_plan_instances(plan)) {
        return NML_FAIL(error, -EINVAL, "the plan has no instance %u; the last one is %u", instance,
                        numalens_plan_instances(plan) - 1);
    }
    return 0;
}

/* Thread id 0 is the calling thread. */
static int bind_cpus(const struct numalens_plan *plan, unsigned instance, unsigned thread,
                     int thread_id, struct nml_error *error)
{
    const unsigned threads = numalens_plan_threads(plan, instance);
    const struct nml_idset one = nml_idset_of(numalens_plan_cpu(plan, instance, thread));

    if (check_instance(plan, instance, error) < 0) {
        return -EINVAL;
    }
    if (thread != NUMALENS_ALL_THREADS && thread >= threads) {
        return NML_FAIL(error, -EINVAL, "instance %u has no thread %u; the last one is %u",
                        instance, thread, threads - 1);
    }
    nml_remember_former_cpus(thread_id);
    return nml_bind_cpus(
        thread_id,
        thread == NUMALENS_ALL_THREADS ? &plan->plan.instances.items[instance].cpus : &one, error);
}

int numalens_bind_thread(const struct numalens_plan *plan, unsigned instance, unsigned thread)
{
    struct nml_error error = {{0}};
    const int rc = bind_cpus(plan, instance, thread, 0, &error);

    return nml_api_result(
        rc < 0 ? rc : nml_bind_memory(&plan->plan.instances.items[instance], &error), &error);
}

int numalens_bind_other_thread(const struct numalens_plan *plan, unsigned instance, unsigned thread,
                               pid_t thread_id)
{
    struct nml_error error = {{0}};
    const int rc = thread_id > 0
                       ? bind_cpus(plan, instance, thread, thread_id, &error)
                       : NML_FAIL(&error, -EINVAL, "thread_id must be above 0, not %d", thread_id);

    if (rc == -ESRCH) {
        nml_error_set(&error, "there is no thread with the id %d", thread_id);
    }
    return nml_api_result(rc, &error);
}

typedef int process_action(const struct nml_root *root, struct nml_service *service,
                           const struct nml_instance *instance, struct nml_error *error);

static int act_on_process(process_action *action, const struct numalens_plan *plan,
                          unsigned instance, pid_t pid)
{
    struct nml_error error = {{0}};
    struct nml_service service;
    struct nml_root root;
    int rc = pid > 0 ? check_instance(plan, instance, &error)
                     : NML_FAIL(&error, -EINVAL, "pid must be above 0, not %d", pid);

    rc = rc < 0 ? rc : nml_root_open_live(&root);
    if (rc == 0) {
        rc = nml_find_members(&root, &(struct nml_selector){NML_SELECT_PID, pid, NULL}, &service,
                              &error);
        rc = rc < 0 ? rc : action(&root, &service, &plan->plan.instances.items[instance], &error);
        free(service.members.items);
        nml_root_close(&root);
    }
    return nml_api_result(rc, &error);
}

static int move_threads(const struct nml_root *root, struct nml_service *service,
                        const struct nml_instance *instance, struct nml_error *error)
{
    struct nml_moves moves = {0};
    struct nml_ids threads = {0};
    int rc;

    nml_list_tasks(root, service->selector.pid, &threads);
    NML_FOR_EACH (thread, threads) {
        nml_remember_former_cpus(*thread);
    }
    free(threads.items);
    rc = nml_pin(root, &(struct nml_pin_request){.unsaved = true}, service, &instance->cpus, &moves,
                 error);
    if (rc < 0 && moves.threads.count > 0) {
        nml_error_set(error, "%s; some threads were moved and could not be put back",
                      error->message[0] ? error->message : strerror(-rc));
    }
    nml_moves_release(&moves);
    return rc;
}

int numalens_bind_process(const struct numalens_plan *plan, unsigned instance, pid_t pid)
{
    return act_on_process(move_threads, plan, instance, pid);
}

static int move_pages(const struct nml_root *root, struct nml_service *service,
                      const struct nml_instance *instance, struct nml_error *error)
{
    struct nml_snapshot *host = NULL;
    int rc = nml_load_live(NML_DEPTH_CPUS, &host, error);

    rc = rc < 0 ? rc
                : nml_migrate(root, &host->machine, service, NULL, &instance->memory_nodes, error);
    nml_snapshot_free(host);
    return rc == -ENOSPC ? -ENOMEM : rc;
}

int numalens_migrate_process(const struct numalens_plan *plan, unsigned instance, pid_t pid)
{
    return act_on_process(move_pages, plan, instance, pid);
}

static int map_memory(const struct nml_instance *instance, size_t bytes, void **memory,
                      struct nml_error *error)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int rc;

    if (start == MAP_FAILED) {
        return NML_FAIL(error, -ENOMEM, "cannot allocate %zu bytes: %s", bytes, strerror(errno));
    }
    rc = nml_bind_range(instance, start, bytes, error);
    if (rc < 0) {
        munmap(start, bytes);
    } else {
        *memory = start;
    }
    return rc;
}

int numalens_memory_new(const struct numalens_plan *plan, unsigned instance, size_t bytes,
                        void **memory)
{
    struct nml_error error = {{0}};
    const int rc = bytes > 0 ? check_instance(plan, instance, &error)
                             : NML_FAIL(&error, -EINVAL, "bytes must be above 0");

    return nml_api_result(
        rc < 0 ? rc : map_memory(&plan->plan.instances.items[instance], bytes, memory, &error),
        &error);
}

void numalens_memory_free(void *memory, size_t bytes)
{
    if (memory) {
        munmap(memory, bytes);
    }
}
