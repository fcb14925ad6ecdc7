/* Memory channels, or DIMMs, of different sizes. */
#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/rules/dimms/slots.h"
#include "hardware/platforms.h"

/* The sizes of the filled channels or, if the slot names give no channels, of the DIMMs. */
struct sizes {
    int64_t least_bytes;
    int64_t most_bytes;
    double total_bytes;
    int count;
    bool by_channel;
};

static int64_t size_of(const struct nml_dimms *dimms, const struct nml_dimm *slot, bool by_channel)
{
    struct nml_channel channel;

    if (!by_channel) {
        return nml_is_dram(slot) ? slot->size_bytes : 0;
    }
    channel = nml_channel_of(dimms, slot);
    return channel.starts_here ? channel.dram_bytes : 0;
}

static struct sizes find_sizes(const struct nml_dimms *dimms)
{
    struct sizes sizes = {.least_bytes = INT64_MAX, .by_channel = true};

    NML_FOR_EACH (slot, *dimms) {
        sizes.by_channel = sizes.by_channel && slot->channel;
    }
    NML_FOR_EACH (slot, *dimms) {
        const int64_t bytes = size_of(dimms, slot, sizes.by_channel);

        if (bytes > 0) {
            sizes.least_bytes = NML_MIN(sizes.least_bytes, bytes);
            sizes.most_bytes = NML_MAX(sizes.most_bytes, bytes);
            sizes.total_bytes += (double)bytes;
            sizes.count++;
        }
    }
    return sizes;
}

static int count_of_size(const struct nml_dimms *dimms, int64_t size_bytes)
{
    int count = 0;

    NML_FOR_EACH (dimm, *dimms) {
        count += nml_is_dram(dimm) && dimm->size_bytes == size_bytes;
    }
    return count;
}

/* Equal numbers of two sizes may be one of each in every channel, which is correct. */
static bool may_be_paired(const struct nml_machine *machine, const struct sizes *sizes)
{
    const int small = count_of_size(&machine->dimms, sizes->least_bytes);
    const int channels = nml_useful_channels(nml_platform_of(machine)) *
                         NML_MIN(machine->counts.packages, NML_MAX_NODES);

    return !sizes->by_channel && 2 * small == sizes->count &&
           small == count_of_size(&machine->dimms, sizes->most_bytes) && sizes->count > channels;
}

/* The slots whose channel, or DIMM, does not have the usual size. */
static const char *name_odd_slots(struct nml_check *check, const struct sizes *sizes)
{
    const struct nml_dimms *dimms = &check->machine->dimms;
    const bool mostly_small =
        sizes->total_bytes / sizes->count < (double)(sizes->least_bytes + sizes->most_bytes) / 2;
    const int64_t usual_bytes = mostly_small ? sizes->least_bytes : sizes->most_bytes;
    struct nml_text names = {0};

    NML_FOR_EACH (dimm, *dimms) {
        if (nml_is_dram(dimm) && dimm->locator &&
            usual_bytes !=
                (sizes->by_channel ? nml_channel_of(dimms, dimm).dram_bytes : dimm->size_bytes)) {
            nml_add_item(&names, ", ", dimm->locator);
        }
    }
    return nml_check_keep(check, &names);
}

/* What the channels have beyond the smallest of their socket, within which memory interleaves. */
static double count_surplus_bytes(const struct nml_dimms *dimms, bool by_channel)
{
    double surplus_bytes = 0;

    for (int socket = INT_MIN; nml_next_socket(dimms, &socket);) {
        int64_t least_bytes = INT64_MAX;
        int count = 0;

        NML_FOR_EACH (slot, *dimms) {
            const int64_t bytes = slot->socket == socket ? size_of(dimms, slot, by_channel) : 0;

            least_bytes = bytes > 0 ? NML_MIN(least_bytes, bytes) : least_bytes;
            surplus_bytes += (double)bytes;
            count += bytes > 0;
        }
        surplus_bytes -= (double)least_bytes * count;
    }
    return surplus_bytes;
}

static void give_cost(struct nml_check *check, const struct sizes *sizes)
{
    const double surplus_bytes = count_surplus_bytes(&check->machine->dimms, sizes->by_channel);

    if (surplus_bytes > 0) {
        nml_check_say(check, NML_COST,
                      TR("Calculated: %.0f %% of the memory cannot be spread over all the channels "
                         "of its socket, so a program's bandwidth depends on which pages it gets."),
                      100 * surplus_bytes / sizes->total_bytes);
    } else {
        nml_check_say(check, NML_COST,
                      TR("Programs on the socket with less memory run out of local memory sooner, "
                         "and then use remote memory."));
    }
}

static void run(struct nml_check *check)
{
    const struct nml_dimms *dimms = &check->machine->dimms;
    const int channels = nml_useful_channels(nml_platform_of(check->machine));
    struct sizes sizes;
    const char *odd;

    if (!nml_check_has_dimms(check)) {
        return;
    }
    sizes = find_sizes(dimms);
    if (sizes.least_bytes >= sizes.most_bytes) {
        /* Some channels may have two DIMMs, and others one. */
        if (nml_slots_are_nameless(check->machine) &&
            ((size_t)sizes.count < dimms->count ||
             (channels > 0 && sizes.count > channels && sizes.count % channels != 0))) {
            nml_check_skip_nameless(check);
        }
        return;
    }
    if (may_be_paired(check->machine, &sizes)) {
        nml_check_skip(check, TR("there are two DIMM sizes, but the slot names do not show whether "
                                 "each channel has both"));
        return;
    }
    odd = name_odd_slots(check, &sizes);
    nml_check_report(check, NML_PROBLEM, nml_slots_confidence(check->machine), NULL);
    nml_check_say(check, NML_SUMMARY,
                  sizes.by_channel ? TR("The memory channels differ in size, from %s to %s")
                                   : TR("The DIMMs differ in size, from %s to %s"),
                  nml_size_phrase(sizes.least_bytes).text, nml_size_phrase(sizes.most_bytes).text);
    for (int socket = INT_MIN; nml_next_socket(dimms, &socket);) {
        if (nml_population_of(dimms, socket).modules > 0) {
            nml_check_say(check, NML_EVIDENCE, TR("%s has %s."), nml_socket_phrase(socket).text,
                          nml_modules_phrase(dimms, socket).text);
        }
    }
    if (*odd) {
        nml_check_say(check, NML_EVIDENCE, TR("Slots that differ from the rest: %s."), odd);
    }
    give_cost(check, &sizes);
    nml_check_say(check, NML_REMEDY,
                  TR("Install the same DIMMs in every channel of every socket."));
}

const struct nml_rule nml_dimms_mixed_rule = {
    .id = "dimms-mixed",
    .category = NML_CATEGORY_DIMMS,
    .run = run,
};
