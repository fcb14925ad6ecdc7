/* Where a process or service can go without harm, and the commands that take it there. */
#pragma once

#include "diagnose/rules/processes/location.h"

struct nml_home {
    struct nml_idset cpus;
    /* Where its pages are to be. */
    struct nml_idset memory_nodes;
    bool migrate;
    /* Its pages are to be spread over those nodes, which takes a restart. */
    bool interleave;
    /* What pin is told instead of the nodes: a device, or the CPUs themselves. */
    const char *near;
    bool by_cpus;
};

/* Its pages go to the memory that is nearest to each of the CPUs. */
struct nml_home nml_home_on(const struct nml_machine *machine, const struct nml_process *process,
                            const struct nml_idset *cpus);

/* Whether the pages that are elsewhere fit in the home's memory now, with a margin. */
bool nml_has_room(const struct nml_machine *machine, const struct nml_process *process,
                  const struct nml_home *home);

/* How much the pools there are too small. Moving such pages all the same would resize the pools. */
int64_t nml_lacking_huge_bytes(const struct nml_machine *machine, const struct nml_process *process,
                               const struct nml_home *home);

/* False if a memory policy or a device keeps them where they are. */
bool nml_pages_can_move(const struct nml_process *process);

bool nml_cpuset_allows(const struct nml_process *process, const struct nml_home *home);

/* Whether a command can change its cpuset, and no scheduler would change it back. */
bool nml_can_widen_cpuset(const struct nml_process *process);

struct nml_home_search {
    /* The CPUs that it would keep busy. */
    double cpus;
    bool may_widen_cpuset;
};

/*
 * The node, or else the close neighbours, with most of its pages, among those that have the CPUs
 * and the room, and are not far from its devices. False if there is none.
 */
bool nml_find_home(const struct nml_snapshot *snapshot, const struct nml_process *process,
                   const struct nml_home_search *search, struct nml_home *home);

/* A socket or all the nodes that it may use, with its pages interleaved if they are shared. */
struct nml_home nml_home_of_many_nodes(const struct nml_snapshot *snapshot,
                                       const struct nml_process *process,
                                       const struct nml_home_search *search);

/* The home's least loaded L3 group, if one process would needlessly spread over several. */
struct nml_home nml_narrow_home(const struct nml_snapshot *snapshot,
                                const struct nml_process *process, const struct nml_home *home);

/* Adds the commands to a remedy that so far ends in a colon: for now, and for after a restart. */
void nml_advise_home(struct nml_check *check, const struct nml_process *process,
                     const struct nml_home *whole);

/* Adds a whole remedy where the home is outside a cpuset that no command can widen. */
void nml_advise_cpuset(struct nml_check *check, const struct nml_process *process,
                       const struct nml_home *home);

/* The same for a restart with its memory interleaved. */
void nml_advise_interleaving(struct nml_check *check, const struct nml_process *process,
                             const struct nml_home *home);

/* The same where the home has no room: it has no command. */
void nml_advise_making_room(struct nml_check *check, const struct nml_process *process,
                            const struct nml_home *home);
