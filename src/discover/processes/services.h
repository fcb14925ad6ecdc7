/* The services of this host: processes that belong together, and are judged and moved together. */
#pragma once

#include "base/error.h"
#include "model/programs/process.h"
#include "os/tasks.h"

/* A process, as the census last saw it. */
struct nml_service_member {
    int pid;
    /* task.start_ticks tells it from a later process with the same id. */
    struct nml_task task;
    /* CPUs used between the last two updates; 0 after the first. */
    double busy_cpus;
    /* It has not run since then, so what was read later still holds. 0 if it has just run. */
    int64_t idle_since_ns;
    /* Equal for processes that are in the same cgroups. */
    uint64_t cgroup_hash;
};

struct nml_service {
    struct nml_selector selector;
    /* The leader first: the root of a tree, or else the oldest that is no shell. Then by pid. */
    NML_LIST(struct nml_service_member) members;
    double busy_cpus;
    /* They are all the processes of a unit or container. */
    bool whole;
    /* Since they started. */
    int64_t cpu_ns;
};

struct nml_census_entry {
    struct nml_service_member member;
    int64_t clock_ns;
    bool is_launcher;
    /* It is in no unit, container or tree of workers. */
    bool is_alone;
    /* The text of /proc/PID/cgroup. */
    char *membership;
    /* The unit or container that is its service, if any. */
    enum nml_selector_kind owner_kind;
    char *owner;
};

/* Every process but the kernel's and this one. Starts as {0}. */
struct nml_census {
    /* By pid. */
    NML_LIST(struct nml_census_entry) entries;
    /*
     * Each process is in one, busiest first: its container, its unit, the program that forked it as
     * a worker, or one of its own. They last until the next update.
     */
    NML_LIST(struct nml_service) services;
    struct nml_text own_membership;
    int64_t at_ns;
    unsigned updates;
};

/* It does not wait, and reads only the processes that are new or have run. */
int nml_census_update(const struct nml_root *root, struct nml_census *census);
void nml_census_release(struct nml_census *census);

/* Both return NULL if there is no such process. */
const struct nml_census_entry *nml_census_find(const struct nml_census *census, int pid);
const struct nml_service *nml_service_of(const struct nml_census *census, int pid);

/* False for a shell, sshd, cron and their like, unless it is busy itself. */
bool nml_service_is_worth_listing(const struct nml_census *census,
                                  const struct nml_service *service);

/* Adds a member, and keeps the leader first. They must come in order of pid. */
int nml_service_add(const struct nml_census *census, const struct nml_census_entry *entry,
                    struct nml_service *service);

/*
 * The processes of a target, without the shells and sudo that numalens runs under. -ESRCH if there
 * are none, and -EINVAL if the name is ambiguous. The caller frees service->members.items.
 */
int nml_census_select(const struct nml_root *root, const struct nml_census *census,
                      const struct nml_selector *selector, struct nml_service *service,
                      struct nml_error *error);

/* The same with a census of its own. */
int nml_find_service(const struct nml_root *root, const struct nml_selector *selector,
                     struct nml_service *service, struct nml_error *error);

/*
 * One record for all the members, with their threads and cgroup, without waiting. Given an earlier
 * record of the service, it also says how busy each thread has been since, and does not read idle
 * members again. -ESRCH if all have ended. Whatever the result, record must be released.
 */
int nml_read_service(const struct nml_root *root, const struct nml_service *service,
                     const struct nml_process *before, struct nml_process *record);

/*
 * Replaces the record's pages, counting shared memory once. Reading takes about 10 ms for each GiB
 * of *budget_bytes, which it reduces. If that is too little, too_large is set instead.
 */
int nml_read_service_pages(const struct nml_root *root, const struct nml_service *service,
                           int64_t *budget_bytes, struct nml_process *record);
