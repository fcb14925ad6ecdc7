/*
 * numalens: map a Linux server, say what is wrong with it, and place threads and memory on it.
 *
 * A function that can fail returns 0 or a negative errno, leaves its outputs alone on failure, and
 * sets the text of numalens_error(). Nothing here prints, exits or changes a system setting.
 *
 * Several threads may use one object at once through functions that take it as const. A string
 * belongs to the object that it came from. Every _free function accepts NULL; no other function
 * accepts NULL for an object or an output. CPU and node numbers are the operating system's.
 */
#ifndef NUMALENS_NUMALENS_H
#define NUMALENS_NUMALENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this header. */
#define NUMALENS_VERSION_MAJOR 0
#define NUMALENS_VERSION_MINOR 2
#define NUMALENS_VERSION_PATCH 0

/* For comparing: #if NUMALENS_VERSION_NUMBER >= NUMALENS_MAKE_VERSION(0, 2, 0) */
#define NUMALENS_MAKE_VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))
#define NUMALENS_VERSION_NUMBER \
    NUMALENS_MAKE_VERSION(NUMALENS_VERSION_MAJOR, NUMALENS_VERSION_MINOR, NUMALENS_VERSION_PATCH)

/* The version of the library that is running: as text, such as "0.2.0", and as a number. */
const char *numalens_version(void);
int numalens_version_number(void);

/* What last failed in this thread, on what, and what to try. The wording may change. */
const char *numalens_error(void);

/* ---- Snapshots: what is known of one machine. */

struct numalens_snapshot;

/*
 * Maps this host and reads its settings. It measures nothing.
 *
 * The topology always covers the whole machine. Plans use only the snapshot's allowed CPUs: those
 * that the calling thread may run on, and those that this process's threads could run on before
 * this library bound them. A snapshot taken after binding therefore allows the same CPUs as one
 * taken before. A limit set in any other way, such as by taskset or a cpuset, does narrow them.
 */
int numalens_snapshot_take(struct numalens_snapshot **snapshot);

/*
 * Reads a saved snapshot, hwloc XML, a directory with sys/ and proc/, an unpacked sosreport, or the
 * output of tools such as lscpu and numactl. The path "-" is standard input. -EINVAL if it cannot.
 *
 * A paste of several machines is refused, with an error that lists them.
 * XML is read in a short-lived child process, because hwloc can crash on a damaged file. The caller
 * gets a SIGCHLD for that child, and need not wait for it.
 */
int numalens_snapshot_load(const char *path, struct numalens_snapshot **snapshot);

/* The same from the content of a file. It needs no final NUL, and is not used after the call. */
int numalens_snapshot_load_buffer(const void *data, size_t bytes,
                                  struct numalens_snapshot **snapshot);

/* The snapshot as JSON, in the format "numalens/1". The caller frees it with free(). */
int numalens_snapshot_json(const struct numalens_snapshot *snapshot, char **json);

void numalens_snapshot_free(struct numalens_snapshot *snapshot);

/*
 * ---- Topology. Every index counts from 0. A number is -1, and a string NULL, if the index is past
 * the end, the machine has no such id, or the snapshot's source does not say.
 */

/*
 * CPUs, nodes and sockets have the operating system's ids, which may have gaps. Cores and L3 groups
 * (the CPUs that share one L3 cache) are numbered from 0. Levels need not nest: a node may contain
 * several L3 groups, an L3 group may span several nodes, and a node may have no CPUs.
 */
enum numalens_level {
    NUMALENS_LEVEL_CPU = 0,
    NUMALENS_LEVEL_CORE = 1,
    NUMALENS_LEVEL_L3_GROUP = 2,
    NUMALENS_LEVEL_NODE = 3,
    NUMALENS_LEVEL_SOCKET = 4
};

/* How many of a level are online, or 0 if the source does not list them; and the index-th one's id.
 */
unsigned numalens_topology_count(const struct numalens_snapshot *snapshot,
                                 enum numalens_level level);
int numalens_topology_id(const struct numalens_snapshot *snapshot, enum numalens_level level,
                         unsigned index);

/* The index-th CPU of a core, L3 group, node or socket, in rising order. */
int numalens_topology_cpu(const struct numalens_snapshot *snapshot, enum numalens_level level,
                          int id, unsigned index);

/* Where a CPU is: the id of its core, L3 group, node or socket. */
int numalens_topology_locate(const struct numalens_snapshot *snapshot, enum numalens_level level,
                             int cpu);

/* Whether a CPU is one of the snapshot's allowed CPUs. All are, if the source does not say. */
bool numalens_cpu_is_allowed(const struct numalens_snapshot *snapshot, int cpu);

int64_t numalens_l3_group_bytes(const struct numalens_snapshot *snapshot, int group);

/* 0 for a node without memory. */
int64_t numalens_node_memory_bytes(const struct numalens_snapshot *snapshot, int node);

/* The distance that the firmware reports, where 10 is a node's distance to itself. */
int numalens_node_distance(const struct numalens_snapshot *snapshot, int from, int to);

enum numalens_device_part {
    /* Such as "mlx5_0". numalens_request_set_near() accepts it. */
    NUMALENS_DEVICE_NAME = 0,
    /* "network", "rdma", "nvme" or "gpu". Later releases may add kinds. */
    NUMALENS_DEVICE_KIND = 1,
    /* Such as "0000:c1:00.0". */
    NUMALENS_DEVICE_PCI_ADDRESS = 2
};

unsigned numalens_device_count(const struct numalens_snapshot *snapshot);
const char *numalens_device(const struct numalens_snapshot *snapshot, unsigned device,
                            enum numalens_device_part part);

/* The index-th node that a device is attached to. Most devices have one. */
int numalens_device_node(const struct numalens_snapshot *snapshot, unsigned device, unsigned index);

/* ---- Findings. */

enum numalens_finding_part {
    NUMALENS_FINDING_ID = 0,
    /* "problem", "advice" or "note". */
    NUMALENS_FINDING_SEVERITY = 1,
    /* "machine", or a kind and a name, as in "node:0,2". */
    NUMALENS_FINDING_SUBJECT = 2,
    NUMALENS_FINDING_SUMMARY = 3,
    NUMALENS_FINDING_COST = 4,
    /* Commands stand between backquotes. A backquote that is only text is doubled. */
    NUMALENS_FINDING_REMEDY = 5,
    /* "certain" or "likely". */
    NUMALENS_FINDING_CONFIDENCE = 6
};

/* Runs the rules, and gives the number of findings. Strings of earlier findings become invalid. */
int numalens_diagnose(struct numalens_snapshot *snapshot, size_t *count);

/* One part of a finding. The most severe comes first. NULL if there is no such finding or part. */
const char *numalens_finding(const struct numalens_snapshot *snapshot, size_t index,
                             enum numalens_finding_part part);

/* One line of the evidence for a finding, counting from 0. NULL past the last. */
const char *numalens_finding_evidence(const struct numalens_snapshot *snapshot, size_t index,
                                      size_t line);

enum numalens_verdict {
    /* The snapshot has not been diagnosed. */
    NUMALENS_VERDICT_NONE = 0,
    /* At least one finding is a problem. */
    NUMALENS_VERDICT_PROBLEMS = 1,
    /* None is, and the NUMA mode, the nodes' memory, and the channels or bandwidth were checked. */
    NUMALENS_VERDICT_CLEAR = 2,
    /* None is, but too little could be checked for an all-clear. */
    NUMALENS_VERDICT_INCONCLUSIVE = 3
};

/* The verdict of numalens_diagnose(). A count of 0 findings alone is no all-clear. */
enum numalens_verdict numalens_snapshot_verdict(const struct numalens_snapshot *snapshot);

/*
 * What the verdict leaves open, and the command that would settle it, marked as in a remedy. NULL
 * if there is nothing to add. The next numalens_diagnose() makes the string invalid.
 */
const char *numalens_snapshot_verdict_reason(const struct numalens_snapshot *snapshot);

/* ---- Requests: what a plan is to provide. */

struct numalens_request;

enum numalens_goal {
    /* The fewest L3 groups, for threads that share data. The default. */
    NUMALENS_GOAL_SHARE = 0,
    /* Spread over the nodes and their L3 groups. */
    NUMALENS_GOAL_BANDWIDTH = 1
};

enum numalens_memory {
    /* Preferred, but interleaved if the goal is bandwidth and there are several nodes. */
    NUMALENS_MEMORY_DEFAULT = 0,
    /* The plan's node while it has room, then any. With several nodes: local or interleaved. */
    NUMALENS_MEMORY_PREFERRED = 1,
    /* Only the plan's nodes. The kernel kills the program if they fill up. */
    NUMALENS_MEMORY_BIND = 2,
    NUMALENS_MEMORY_INTERLEAVE = 3,
    /* The node of the thread that first writes a page. */
    NUMALENS_MEMORY_LOCAL = 4
};

/*
 * Asks for one instance with a core for each of this many threads. With 0 threads it gets all the
 * CPUs or nodes that the request names, or the node of its device, or else one L3 group.
 */
int numalens_request_new(unsigned threads, struct numalens_request **request);
void numalens_request_free(struct numalens_request *request);

/* The setters return -EINVAL for a value out of range, or a list that is not like "0-3,8". */

/* Asks for several placements that do not overlap, as for the shards of a database. */
int numalens_request_set_instances(struct numalens_request *request, unsigned instances);
int numalens_request_set_goal(struct numalens_request *request, enum numalens_goal goal);

/* With true, threads may share a core: each SMT sibling takes one. */
int numalens_request_set_smt(struct numalens_request *request, bool smt);
int numalens_request_set_memory(struct numalens_request *request, enum numalens_memory memory);

/* Choose only among these CPUs; only among the CPUs of these nodes; never these CPUs. */
int numalens_request_set_cpus(struct numalens_request *request, const char *list);
int numalens_request_set_nodes(struct numalens_request *request, const char *list);
int numalens_request_set_avoid(struct numalens_request *request, const char *list);

/* Takes memory from these nodes, instead of those nearest to the chosen CPUs. */
int numalens_request_set_memory_nodes(struct numalens_request *request, const char *list);

/* An interface, RDMA device, disk, GPU, PCI address, path or "pid:N"; or NULL. It is copied. */
int numalens_request_set_near(struct numalens_request *request, const char *name);

/* ---- Plans. Instances, and the threads of each, count from 0. */

struct numalens_plan;

/*
 * Chooses CPUs and memory. -ENOSPC if there are too few usable cores or the device's node is
 * unknown; -EINVAL if the machine lacks what the request names. The plan stays valid after the
 * snapshot and the request are freed.
 *
 * With a snapshot from numalens_snapshot_take(), each call looks at the host again. Where it has
 * the choice, it avoids CPUs that any thread is pinned to, in this process too, and CPUs that
 * another plan has reserved. The new plan reserves its own CPUs until it is freed, which takes one
 * file descriptor (close-on-exec). So programs that start at the same moment get different CPUs
 * while there are any. A reservation makes nobody wait; free a plan that you will not use, so that
 * others stop avoiding its CPUs. The call waits only while another is planning, and for at most 5
 * seconds.
 *
 * With a loaded snapshot it does not look at this host, and reserves nothing.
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

/* One line that explains the choice; NULL if there is no such instance. */
const char *numalens_plan_reason(const struct numalens_plan *plan, unsigned instance);

#define NUMALENS_ALL_THREADS (~0U)

/*
 * Binds the calling thread to one thread's CPU or, with NUMALENS_ALL_THREADS, to all the instance's
 * CPUs. It also sets the thread's memory policy, and reads both back. Threads and processes that it
 * starts later inherit both. If a container refuses memory policies, a preferred or local one is
 * left out without an error.
 */
int numalens_bind_thread(const struct numalens_plan *plan, unsigned instance, unsigned thread);

/*
 * The next two set only CPUs, because Linux lets no thread set another's memory policy. They return
 * -ESRCH if there is no such thread or process, and -EPERM for another user's without root.
 */

/* Binds a thread of this or another process. Its id is the kernel's, as from gettid(). */
int numalens_bind_other_thread(const struct numalens_plan *plan, unsigned instance, unsigned thread,
                               pid_t thread_id);

/*
 * Binds every thread of a process, including those that start meanwhile, to all the instance's
 * CPUs. If one cannot be bound, the others are put back; the error says so if that fails too.
 */
int numalens_bind_process(const struct numalens_plan *plan, unsigned instance, pid_t pid);

/*
 * Moves the pages that a process already has to the instance's memory nodes. The kernel skips some
 * without an error, such as those registered for RDMA.
 */
int numalens_migrate_process(const struct numalens_plan *plan, unsigned instance, pid_t pid);

/* Zeroed, page-aligned memory under the instance's policy. A page is allocated on first write. */
int numalens_memory_new(const struct numalens_plan *plan, unsigned instance, size_t bytes,
                        void **memory);
void numalens_memory_free(void *memory, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
