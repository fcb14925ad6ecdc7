/* The one document that every source fills, and every rule and view reads. */
#pragma once

#include "model/diff.h"
#include "model/finding.h"
#include "model/fleet.h"
#include "model/host/machine.h"
#include "model/host/settings.h"
#include "model/measurement.h"
#include "model/programs/process.h"
#include "model/programs/sharing.h"

struct nml_host {
    char *name;
    /* The name by which a fleet's collection reached it. */
    char *collected_as;
    char *kernel;
    /* These two are known only where numalens itself ran on the host. */
    char *taken_at;
    enum nml_tristate as_root;
    struct json_t *foreign;
};

/* CPUs that some processes, or some of their threads, are pinned to. */
struct nml_pinned_cpus {
    struct nml_idset cpus;
    int processes;
    struct json_t *foreign;
};

/* CPUs that take many of an adapter's interrupts. */
struct nml_busy_adapter {
    char *name;
    struct nml_idset cpus;
    struct json_t *foreign;
};

struct nml_cpu_load {
    int cpu;
    /* From 0 to 1. */
    double busy;
    struct json_t *foreign;
};

/* How fast two of struct nml_node_counters rose. */
struct nml_node_load {
    int node;
    double numa_miss_per_second;
    double numa_foreign_per_second;
    struct json_t *foreign;
};

/* Other work on the host, just before measuring or planning; or during a frame of top. */
struct nml_load {
    double busy_cpus;
    enum nml_tristate busy;
    struct nml_idset occupied_cpus;
    NML_LIST(struct nml_pinned_cpus) pinned_cpus;
    NML_LIST(struct nml_busy_adapter) busy_adapters;
    /* While processes were watched. Only top fills the time and the nodes. */
    double watched_seconds;
    NML_LIST(struct nml_cpu_load) cpus;
    NML_LIST(struct nml_node_load) nodes;
    struct json_t *foreign;
};

/* The processes that /proc did not show. */
enum nml_hidden_processes {
    NML_NONE_HIDDEN,
    /* By the mount option hidepid. */
    NML_OTHER_USERS_HIDDEN,
    /* It is not mounted. */
    NML_ALL_HIDDEN,
};

struct nml_snapshot {
    struct nml_host host;
    struct nml_machine machine;
    struct nml_settings settings;
    struct nml_load load;
    NML_LIST(struct nml_process) processes;
    /* Each is one record for all its processes. */
    NML_LIST(struct nml_process) services;
    enum nml_hidden_processes hidden_processes;
    NML_LIST(struct nml_measurement) measurements;
    struct nml_plan plan;
    struct nml_sharing sharing;
    struct nml_optimization optimization;
    struct nml_diff diff;
    struct nml_fleet fleet;
    /* These six are unknown until the snapshot has been diagnosed. */
    enum nml_verdict verdict;
    /* What the verdict leaves open, if anything; and the command that would settle it, marked. */
    char *verdict_reason;
    NML_LIST(struct nml_finding) findings;
    NML_LIST(struct nml_skipped_check) skipped_checks;
    struct nml_strings passed_checks;
    /* "ID:SUBJECT" of each finding that was left out; unknown if none was. */
    struct nml_strings ignored_findings;
    struct nml_strings warnings;
    struct json_t *foreign;
};

extern const struct nml_schema nml_snapshot_schema;
extern const struct nml_schema nml_pinned_cpus_schema;
extern const struct nml_schema nml_busy_adapter_schema;
extern const struct nml_schema nml_cpu_load_schema;
extern const struct nml_schema nml_node_load_schema;

/* A snapshot in which everything is unknown. NULL: no memory. */
struct nml_snapshot *nml_snapshot_new(void);
void nml_snapshot_clear(struct nml_snapshot *snapshot);
void nml_snapshot_free(struct nml_snapshot *snapshot);

/* Each service in turn, then each process, then NULL. */
const struct nml_process *nml_examined_at(const struct nml_snapshot *snapshot, size_t index);

/* The service with this leader, or NULL. */
const struct nml_process *nml_service_by_pid(const struct nml_snapshot *snapshot, int pid);

/* Adds a warning, unless the same one is there. */
int nml_snapshot_warn(struct nml_snapshot *snapshot, const char *format, ...) NML_PRINTF(2);

/* Moves a measurement into the snapshot, leaving the original unknown. */
int nml_snapshot_add_measurement(struct nml_snapshot *snapshot,
                                 struct nml_measurement *measurement);

/* The same for one that numalens has just made: it is sorted, and gets its source and unit. */
int nml_snapshot_add_own_measurement(struct nml_snapshot *snapshot,
                                     struct nml_measurement *measurement);
