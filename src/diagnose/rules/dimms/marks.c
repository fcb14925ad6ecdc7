#include "diagnose/rules/dimms/marks.h"

#include <string.h>

#include "diagnose/rules/dimms/layout.h"

_Static_assert(NML_MOST_DIMMS <= NML_MAX_CPUS, "an id set has room for every slot");

struct marking {
    /* First, so that a judge can get from it to the rest. */
    struct nml_check check;
    struct nml_idset *slots;
};

static void mark(struct nml_check *check, const struct nml_slot_run *run, bool filled)
{
    NML_FOR_EACH (slot, *run) {
        if (filled ? nml_is_dram(*slot) : (*slot)->size_bytes == 0) {
            nml_idset_add(((struct marking *)check)->slots,
                          (int)(*slot - check->machine->dimms.items));
        }
    }
}

/* Where it is unknown which channels are empty, any empty slot of that socket may be theirs. */
static void mark_empty_channels(struct nml_check *check, const struct nml_layout *layout)
{
    NML_FOR_EACH (socket, layout->sockets) {
        if (!layout->has_empty_channels && socket->filled_channels < socket->wanted_channels) {
            mark(check, &socket->slots, false);
        }
    }
    NML_FOR_EACH (channel, layout->channels) {
        if (layout->has_empty_channels && channel->wanted && channel->slots.modules == 0) {
            mark(check, &channel->slots, false);
        }
    }
}

static void mark_odd_channels(struct nml_check *check, const struct nml_layout *layout)
{
    const int64_t usual_bytes = nml_usual_channel_bytes(layout);

    NML_FOR_EACH (channel, layout->channels) {
        if (channel->slots.dram_bytes != usual_bytes) {
            mark(check, &channel->slots, true);
        }
    }
}

static void mark_slow_modules(const struct nml_dimms *dimms, struct nml_idset *slots)
{
    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->size_bytes != 0 && dimm->speed_mts > 0 && dimm->speed_mts < dimm->rated_mts) {
            nml_idset_add(slots, (int)(dimm - dimms->items));
        }
    }
}

int nml_mark_slots(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                   struct nml_idset *slots)
{
    const bool is_empty = strcmp(finding->id, "channels-unpopulated") == 0;
    struct marking marking = {
        .check = {.snapshot = snapshot, .machine = &snapshot->machine, .id = finding->id},
        .slots = slots,
    };

    if (strcmp(finding->id, "dimm-speed-below-rated") == 0) {
        mark_slow_modules(&snapshot->machine.dimms, slots);
    } else if (is_empty || strcmp(finding->id, "dimms-mixed") == 0) {
        /* It takes the reason, should the layout be skipped. */
        marking.check.results = nml_snapshot_new();
        if (!marking.check.results) {
            return -ENOMEM;
        }
        nml_judge_layout(&marking.check, is_empty ? mark_empty_channels : mark_odd_channels);
        nml_strings_release(&marking.check.kept);
        nml_snapshot_free(marking.check.results);
    }
    return marking.check.out_of_memory ? -ENOMEM : 0;
}
