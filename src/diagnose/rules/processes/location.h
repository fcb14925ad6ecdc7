/* Where a process runs, for the rules about processes. */
#pragma once

#include "diagnose/check.h"

/* The sets are empty for an idle process that may run anywhere. */
struct nml_location {
    struct nml_idset cpus;
    struct nml_idset nodes;
    /* It is bound to these CPUs, and not only seen on them. */
    bool confined;
    int busy_threads;
};

struct nml_location nml_locate_process(const struct nml_machine *machine,
                                       const struct nml_process *process);

/* Whether so many bytes fit, with some to spare, in those of the nodes that have CPUs. */
bool nml_fits_in_nodes(const struct nml_machine *machine, const struct nml_idset *nodes,
                       int64_t bytes);

/*
 * Calls judge for each process, if the rule applies to this machine. judge returns false if it
 * lacks the facts to judge that one.
 */
void nml_judge_processes(struct nml_check *check, bool applies,
                         bool (*judge)(struct nml_check *check, const struct nml_process *process));

void nml_report_process(struct nml_check *check, const struct nml_process *process,
                        enum nml_severity severity, enum nml_confidence confidence);

/* Adds the location to the evidence. */
void nml_say_location(struct nml_check *check, const struct nml_location *place);

/* Adds the latency from the location to far_node to the cost, if it was measured. */
void nml_say_remote_latency(struct nml_check *check, const struct nml_location *place,
                            int far_node);
