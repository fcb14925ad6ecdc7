/* The sockets and channels that the rules about DIMMs judge, worked out once from the slots. */
#pragma once

#include "diagnose/check.h"

/* Part of the layout's slots. Those of a channel are in the order in which they are filled. */
struct nml_slot_run {
    const struct nml_dimm **items;
    int count;
    /* Persistent ones count here, but not in the bytes. */
    int modules;
    int64_t dram_bytes;
};

struct nml_layout_channel {
    struct nml_slot_run slots;
    /* It has a module, or should have one. */
    bool wanted;
};

struct nml_layout_channels {
    struct nml_layout_channel *items;
    int count;
};

/* One socket; or all of them together, if the slots do not say which is theirs. */
struct nml_layout_socket {
    int id;
    struct nml_slot_run slots;
    struct nml_layout_channels channels;
    /* The channels that the processors have; and how many should be filled. 0 if unknown. */
    int processor_channels;
    int wanted_channels;
    /* Without channels, the most that there can be. Never more than are wanted. */
    int filled_channels;
};

struct nml_layout {
    /* Those with a processor. */
    struct {
        struct nml_layout_socket *items;
        int count;
    } sockets;
    /* Theirs, socket by socket. Empty if it is unknown which slots share a channel. */
    struct nml_layout_channels channels;
    /* It is known which empty channels are wanted. */
    bool has_empty_channels;
    /* The board's manual is not needed to know which slots come first. */
    bool has_order;
    bool has_persistent;
    /* Firmware names only the filled slots. It then lists empty ones that the board lacks, too. */
    bool has_unnamed_slots;
    /* A socket without DIMMs was left out, although it may have a processor. */
    bool may_lack_socket;
    enum nml_confidence confidence;

    /* What the runs point into. */
    const struct nml_dimm **slots;
};

/* Calls judge if there are real DIMMs to judge. If not, the check is skipped with the reason. */
void nml_judge_layout(struct nml_check *check,
                      void (*judge)(struct nml_check *check, const struct nml_layout *layout));

/* Skips a check that would have to know which slots share a channel. */
void nml_check_skip_without_channels(struct nml_check *check);

/* The most slots that one of the socket's channels can have, where its channels are unknown. */
int nml_most_slots_in_channel(const struct nml_layout_socket *socket);

/* The size that most filled channels have. */
int64_t nml_usual_channel_bytes(const struct nml_layout *layout);

/* Whether some slots, or their sizes, may be missing. */
bool nml_slots_are_partial(const struct nml_machine *machine);

/* Whether the slot has a module, other than persistent memory. */
bool nml_is_dram(const struct nml_dimm *dimm);

/* "socket 1", or "the machine" for NML_UNKNOWN. */
struct nml_phrase nml_socket_phrase(int socket);
