/*
 * The CPUs that this process could use before it bound its own threads. Without them, a snapshot
 * taken after binding would allow only the bound CPUs, and every later plan would choose those.
 */
#pragma once

#include "model/snapshot.h"

/* Call it before binding a thread; 0 is the calling one. Threads of other processes are ignored. */
void nml_remember_former_cpus(int thread);

/* Adds those that are still online and in the cpuset to the allowed CPUs of this host's snapshot.
 */
int nml_allow_former_cpus(struct nml_snapshot *snapshot);
