/* Where a process runs, for the rules about processes. */
#pragma once

#include "diagnose/check.h"

/* The sets are empty for an idle process that may run anywhere. */
struct nml_location {
    struct nml_idset cpus;
    struct nml_idset nodes;
    /* It is bound to these CPUs, and not only seen on them. */
    bool confined;
    /* False for a process that is known only from a paste. */
    bool seen;
    int busy_threads;
};

struct nml_location nml_locate_process(const struct nml_machine *machine,
                                       const struct nml_process *process);

/* Whether so many bytes fit, with some to spare, in those of the nodes that have CPUs. */
bool nml_fits_in_nodes(const struct nml_machine *machine, const struct nml_idset *nodes,
                       int64_t bytes);

/* The device that it uses on another socket, or NULL. */
const struct nml_use *nml_find_far_use(const struct nml_machine *machine,
                                       const struct nml_process *process,
                                       const struct nml_location *place);

/* The cores that one process needs, if it would spread over L3 groups of these CPUs that it need
 * not; else 0. */
int nml_threads_for_one_l3(const struct nml_machine *machine, const struct nml_process *process,
                           const struct nml_idset *cpus);

struct nml_demand {
    int threads;
    /* Running, and running or waiting to. */
    double used_cpus;
    double wanted_cpus;
};

double nml_thread_demand(const struct nml_thread *thread);

/* Of the threads that may run nowhere else. */
struct nml_demand nml_demand_within(const struct nml_process *process,
                                    const struct nml_idset *cpus);

double nml_wanted_cpus(const struct nml_process *process);

enum nml_judgement {
    NML_JUDGED,
    /* A closer look, perhaps as root, would give the facts. */
    NML_UNREAD,
    NML_NOT_IN_INPUT,
};

typedef enum nml_judgement nml_judge(struct nml_check *check, const struct nml_process *process);

/*
 * If the rule applies to this machine, calls judge for each service, and for each process that is
 * in none. What an earlier rule has reported is left out, so that each has one finding and one
 * remedy.
 */
void nml_judge_services(struct nml_check *check, bool applies, nml_judge *judge);

/* The same, but a service that does not act as one is judged by its processes. */
void nml_judge_processes(struct nml_check *check, bool applies, nml_judge *judge);

bool nml_is_reported(const struct nml_check *check, int pid);

void nml_report_process(struct nml_check *check, const struct nml_process *process,
                        enum nml_severity severity, enum nml_confidence confidence);

/* Adds the location to the evidence. */
void nml_say_location(struct nml_check *check, const struct nml_location *place);

/* Adds the latency from the location to far_node to the cost, if it was measured. */
void nml_say_remote_latency(struct nml_check *check, const struct nml_location *place,
                            int far_node);
