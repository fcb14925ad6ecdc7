/* Processes and their threads, from /proc. Any of them may be gone at any moment: -ESRCH. */
#pragma once

#include "base/string.h"
#include "os/root.h"

/* "proc/PID/name"; pid 0 is this process. */
struct nml_phrase nml_process_file(int pid, const char *name);

/* Replaces ids by up to `most` of the numbers that a directory has as entries; sorted. */
int nml_list_numbers(const struct nml_root *root, const char *path, size_t most,
                     struct nml_ids *ids);

/* The same for a process's threads or, with pid NML_UNKNOWN, for all processes. */
int nml_list_tasks(const struct nml_root *root, int pid, struct nml_ids *ids);

/* The kernel threads that kthreadd lists, which saves reading thousands. There may be more. */
int nml_list_kernel_threads(const struct nml_root *root, struct nml_ids *ids);

/* Replaces ids by a process and all its descendants, each after its parent. */
int nml_list_family(const struct nml_root *root, int pid, struct nml_ids *ids);

bool nml_has_task(const struct nml_ids *ids, int id);

struct nml_task {
    /* It may contain any byte. */
    char name[64];
    /* A kernel thread, or a process that has ended. */
    bool inert;
    /* It is running, or waiting for a CPU. */
    bool runnable;
    /* It still runs the program of the process that forked it. */
    bool forked;
    int parent;
    /* With those of the children that it has waited for. */
    int64_t page_faults;
    int thread_count;
    int cpu;
    int64_t cpu_ns;
    /* Since boot. With the id, which the kernel reuses, it names one task for good. */
    int64_t start_ticks;
    int64_t virtual_bytes;
    int64_t resident_bytes;
};

/* One thread or, with thread 0, the sum of a process. */
int nml_read_task(const struct nml_root *root, int pid, int thread, struct nml_task *task);

/* The CPU time of any user's process, or NML_UNKNOWN. Far cheaper than reading /proc. */
int64_t nml_task_clock_ns(int pid);

/* How long a thread has had a CPU, how long it has waited for one, and how often it got one. */
struct nml_schedule {
    int64_t ran_ns;
    int64_t waited_ns;
    int64_t turns;
};

/* False, with schedule unchanged, if the kernel does not say. */
bool nml_read_schedule(const struct nml_root *root, int pid, int thread,
                       struct nml_schedule *schedule);

/* The node of the page at each address; negative where the process has touched none. */
int nml_nodes_of_pages(int pid, const uintptr_t *addresses, size_t count, int *nodes);

/* Sets the set from a line of /proc/PID/status, such as "Mems_allowed_list", if it is there. */
void nml_read_status_set(const struct nml_root *root, int pid, const char *key,
                         struct nml_idset *set);
