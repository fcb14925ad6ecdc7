/* Memory slots, and what is in them. */
#pragma once

#include "model/schema.h"

#define NML_MOST_DIMMS 4096

struct nml_dimm {
    /* Firmware's name for the slot, after the bank's where it alone would be ambiguous. */
    char *locator;
    char *bank;
    /* Counted from 0, whatever the names count from. */
    int socket;
    /* Together with the socket, it names one channel. */
    char *channel;
    /* Its place in the order in which that channel's slots are filled, from 0. */
    int position;
    /* Yes if the channel rests on a recalled rule or a guess, and supports only a likely finding.
     */
    enum nml_tristate channel_assumed;
    /* 0 for an empty slot. */
    int64_t size_bytes;
    /* "DDR4" and the like. */
    char *type;
    /* Optane and NVDIMMs. */
    bool persistent;
    int ranks;
    /* The speed that it runs at, and its rated speed. */
    int speed_mts;
    int rated_mts;
    /* Yes if its name and its size come from separate lists, and were paired by their order. */
    enum nml_tristate paired;
    struct json_t *foreign;
};

/* Which of the slots a source lists. */
enum nml_dimm_listing {
    NML_LISTING_UNKNOWN,
    /* A paste that was cut short, or firmware that omits some. */
    NML_SOME_SLOTS,
    /* EDAC, which on AMD has one entry for each channel rather than for each module. */
    NML_FILLED_SLOTS,
    NML_ALL_SLOTS,
};

struct nml_dimms {
    struct nml_dimm *items;
    size_t count;
    bool unknown;
};

extern const struct nml_schema nml_dimm_schema;
extern const struct nml_names nml_dimm_listing_names;

/* The slots of one socket; or of all, if their names do not say which socket. */
struct nml_population {
    int slots;
    int modules;
    /* NML_UNKNOWN unless every slot names its channel. */
    int channels;
    int filled_channels;
};

struct nml_channel {
    /* Whether the slot that was asked about is its first. */
    bool starts_here;
    int slots;
    int modules;
    int64_t dram_bytes;
};

/* The channel of a slot that names one. It reads the whole list, so sort that to visit them all. */
struct nml_channel nml_channel_of(const struct nml_dimms *dimms, const struct nml_dimm *slot);

/* Sorts slots of one list by socket, by channel, and in the order in which they are filled. */
void nml_sort_slots(const struct nml_dimm **slots, size_t count);
bool nml_share_channel(const struct nml_dimm *a, const struct nml_dimm *b);

/* socket may be NML_UNKNOWN. */
struct nml_population nml_population_of(const struct nml_dimms *dimms, int socket);

/* The sockets that slots name, in rising order from NML_UNKNOWN. Start after INT_MIN. */
bool nml_next_socket(const struct nml_dimms *dimms, int *socket);

/* "14 x 32 GiB, 2 x 64 GiB" */
struct nml_phrase nml_modules_phrase(const struct nml_dimms *dimms, int socket);

/*
 * The most that a socket's filled channels carry at its slowest rate, in GB/s. NaN unless the list
 * is complete and gives both. On a machine with one socket, slots that name none are socket 0's.
 */
struct nml_machine;
double nml_socket_peak_gbs(const struct nml_machine *machine, int socket);

/* Of DDR3, DDR4, and the two halves of a DDR5 channel together. */
#define NML_CHANNEL_GBS_PER_MTS 8e-3
