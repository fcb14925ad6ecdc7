/* Processor lines: what their memory controllers can do, and what healthy machines reach. */
#pragma once

#include "model/host/machine.h"

/* Published figures of healthy machines. 0 where none was found. */
struct nml_healthy {
    /* Reads from all cores, in percent of the channels' peak. */
    int low_percent;
    int high_percent;
    /* Idle latency to local memory; and the line that no healthy machine crosses. */
    int low_ns;
    int high_ns;
    int limit_ns;
    /* Latency to another socket, over the local latency. */
    double low_remote_ratio;
    double high_remote_ratio;
    /* Reads from the other of two sockets. */
    int low_remote_gbs;
    int high_remote_gbs;
    /* What one core reads on its own. */
    double low_core_gbs;
    double high_core_gbs;
    /* What one of AMD's chiplets reads through its link; and its L3 groups and cores at most. */
    double low_ccd_gbs;
    double high_ccd_gbs;
    int ccd_l3_groups;
    int ccd_cores;
    /* Each die has its own channels, and the latencies are those with a node for each. */
    bool dies_have_memory;
    /* The range is that of a similar line, or is recalled. */
    bool borrowed;
    const char *source;
};

/* Models of a line that are sold with a lower rate. */
struct nml_slower_models {
    const char *patterns;
    int mts;
};

#define NML_MOST_DIMMS_IN_CHANNEL 3

struct nml_platform {
    const char *name;
    /* Shell patterns for the model's name, in any case, separated by "|". */
    const char *patterns;
    /* Of one socket. 0 if unknown, or where channels do not decide the bandwidth. */
    int channels;
    /* The top rate with one, two and three DIMMs in a channel. Of a range, its low end. */
    int mts[NML_MOST_DIMMS_IN_CHANNEL];
    const char *source;
    /* NULL if nothing is known. */
    const struct nml_healthy *healthy;
    /* The first that matches counts. */
    struct nml_slower_models slower[3];
    /* The peak of soldered memory: up to 240 GB a socket, and with more. */
    int soldered_gbs[2];
    /* If not 0, more filled channels than these add no bandwidth. */
    int enough_channels;
    /* The channel count was not read in a source, so it supports only a likely finding. */
    bool recalled;
    /* Memory is behind buffer chips, or soldered, so the slots say nothing of the bandwidth. */
    bool slots_irrelevant;
};

/* Never NULL: for a processor that is not in the table, everything is 0. */
const struct nml_platform *nml_platform_of(const struct nml_machine *machine);

/* The rate that this model is sold for, with so many DIMMs in a channel. 0 if unknown. */
int nml_top_mts(const struct nml_machine *machine, int dimms_in_channel);

/* The channels of one socket that add bandwidth. 0 if unknown. */
int nml_useful_channels(const struct nml_platform *platform);
