/*
 * numalens: map a Linux server, say what is wrong with it, and place threads and memory on it.
 *
 * A function that can fail returns 0 or a negative errno, leaves its outputs alone on failure, and
 * sets the text of numalens_error(). Nothing here prints, exits or changes a system setting.
 *
 * An object may be used by several threads at once through functions that take it as const. Strings
 * belong to the object that they came from. Every _free function accepts NULL. CPU and node numbers
 * are the operating system's.
 */
#ifndef NUMALENS_NUMALENS_H
#define NUMALENS_NUMALENS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "0.1.0". */
const char *numalens_version(void);

/* What last failed in this thread, on what, and what to try. The wording may change. */
const char *numalens_error(void);

/* ---- Snapshots: what is known of one machine. */

struct numalens_snapshot;

/* Maps this host and reads its settings. It measures nothing. */
int numalens_snapshot_take(struct numalens_snapshot **snapshot);

/* Reads anything that the program's --from reads. -EINVAL if it cannot. */
int numalens_snapshot_load(const char *path, struct numalens_snapshot **snapshot);

/* The document that the program's --json prints. The caller frees it with free(). */
int numalens_snapshot_json(const struct numalens_snapshot *snapshot, char **json);

void numalens_snapshot_free(struct numalens_snapshot *snapshot);

/* ---- Findings. */

enum numalens_finding_part {
    NUMALENS_FINDING_ID = 0,
    /* "problem", "advice" or "note". */
    NUMALENS_FINDING_SEVERITY = 1,
    /* "machine", or a kind and a name, as in "node:0,2". */
    NUMALENS_FINDING_SUBJECT = 2,
    NUMALENS_FINDING_SUMMARY = 3,
    NUMALENS_FINDING_COST = 4,
    NUMALENS_FINDING_REMEDY = 5
};

/* Runs the rules, and gives the number of findings. Strings of earlier findings become invalid. */
int numalens_diagnose(struct numalens_snapshot *snapshot, size_t *count);

/* One part of a finding; the worst comes first. NULL for an index or part that there is not. */
const char *numalens_finding(const struct numalens_snapshot *snapshot, size_t index,
                             enum numalens_finding_part part);

/* ---- Requests: the options of the program's plan command. */

struct numalens_request;

enum numalens_goal {
    /* The fewest L3 groups, for threads that share data. The default. */
    NUMALENS_GOAL_SHARE = 0,
    NUMALENS_GOAL_BANDWIDTH = 1
};

enum numalens_memory {
    /* Preferred; interleaved for bandwidth over several nodes. It cannot get a program killed. */
    NUMALENS_MEMORY_DEFAULT = 0,
    NUMALENS_MEMORY_PREFERRED = 1,
    NUMALENS_MEMORY_BIND = 2,
    NUMALENS_MEMORY_INTERLEAVE = 3,
    NUMALENS_MEMORY_LOCAL = 4
};

/* For one instance of this many threads; 0 for all of a place, or one L3 group. */
int numalens_request_new(unsigned threads, struct numalens_request **request);
void numalens_request_free(struct numalens_request *request);

/* Each gives -EINVAL for a value out of range, or a list that does not read like "0-3,8". */
int numalens_request_set_instances(struct numalens_request *request, unsigned instances);
int numalens_request_set_goal(struct numalens_request *request, enum numalens_goal goal);
int numalens_request_set_smt(struct numalens_request *request, bool smt);
int numalens_request_set_memory(struct numalens_request *request, enum numalens_memory memory);
int numalens_request_set_cpus(struct numalens_request *request, const char *list);
int numalens_request_set_nodes(struct numalens_request *request, const char *list);
int numalens_request_set_avoid(struct numalens_request *request, const char *list);

/* An interface, RDMA device, disk, GPU, PCI address, path or "pid:N". The name is copied. */
int numalens_request_set_near(struct numalens_request *request, const char *name);

/* ---- Plans. Instances, and the threads of each, count from 0. */

struct numalens_plan;

/*
 * With a snapshot that was taken, this looks afresh at which CPUs other processes are pinned to.
 * The plan outlives the snapshot and the request. -ENOSPC if the machine has too little; -EINVAL if
 * it lacks what the request names.
 */
int numalens_plan_new(struct numalens_snapshot *snapshot, const struct numalens_request *request,
                      struct numalens_plan **plan);
void numalens_plan_free(struct numalens_plan *plan);

unsigned numalens_plan_instances(const struct numalens_plan *plan);

/* The number of an instance's CPUs; 0 if there is no such instance. */
unsigned numalens_plan_threads(const struct numalens_plan *plan, unsigned instance);

/* A thread's CPU; and an instance's index-th memory node. Both give -1 past the end. */
int numalens_plan_cpu(const struct numalens_plan *plan, unsigned instance, unsigned thread);
int numalens_plan_memory_node(const struct numalens_plan *plan, unsigned instance, unsigned index);

/* The choice, explained in a line; NULL if there is no such instance. */
const char *numalens_plan_reason(const struct numalens_plan *plan, unsigned instance);

#define NUMALENS_ALL_THREADS (~0U)

/*
 * Binds the calling thread to one thread's CPU, or to all of the instance's, sets its memory
 * policy, and checks that both took. Where a container refuses policies, a preferred one is left
 * out.
 */
int numalens_bind_thread(const struct numalens_plan *plan, unsigned instance, unsigned thread);

/* Zeroed, page-aligned memory under the instance's policy. Pages are taken when first written. */
int numalens_memory_new(const struct numalens_plan *plan, unsigned instance, size_t bytes,
                        void **memory);
void numalens_memory_free(void *memory, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
