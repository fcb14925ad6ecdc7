/* Devices on a slower or narrower PCIe link than they need. */
#include <math.h>
#include <string.h>

#include "diagnose/check.h"

/* An idle GPU drops its link to 2.5 or 5 GT/s. */
#define FASTEST_IDLE_GTS 5

/* The functions of one card differ only after the dot. */
static bool share_a_card(const struct nml_device *a, const struct nml_device *b)
{
    return a == b || (a->pci && b->pci && strncmp(a->pci, b->pci, strcspn(a->pci, ".") + 1) == 0);
}

static bool is_first_of_card(const struct nml_machine *machine, const struct nml_device *device)
{
    for (const struct nml_device *other = machine->devices.items; other < device; other++) {
        if (share_a_card(other, device) && other->pcie.width > 0) {
            return false;
        }
    }
    return true;
}

struct demand {
    /* What the card's ports can carry together, each port once; 0 if unknown. */
    double sum_gbit;
    double fastest_gbit;
    bool all_down;
};

static struct demand demand_of(const struct nml_machine *machine, const struct nml_device *device)
{
    struct demand demand = {.all_down = true};
    double sums[NML_DEVICE_OTHER + 1] = {0};

    NML_FOR_EACH (other, machine->devices) {
        /* Virtual functions have no link, and only repeat their port. */
        if (share_a_card(other, device) && other->pcie.width > 0) {
            sums[other->kind] += fmax(nml_port_data_gbit(other), 0);
            demand.sum_gbit = fmax(demand.sum_gbit, sums[other->kind]);
            demand.fastest_gbit = fmax(demand.fastest_gbit, nml_port_data_gbit(other));
            demand.all_down = demand.all_down && other->active == NML_NO;
        }
    }
    return demand;
}

static void report_link(struct nml_check *check, const struct nml_device *device, bool slot_limits,
                        double possible_gbit, const struct demand *demand)
{
    const struct nml_pcie_link *link = &device->pcie;
    const bool gpu = device->kind == NML_DEVICE_GPU;
    const double data_gbit =
        nml_pcie_data_gbit(gpu ? link->device_speed_gts : link->speed_gts, link->width);

    nml_check_report_on(check, NML_PROBLEM, demand->sum_gbit > 0 ? NML_CERTAIN : NML_LIKELY,
                        "device", device->name);
    nml_check_say(check, NML_SUMMARY,
                  slot_limits
                      ? TR("The PCIe link of %s is too slow for its network port")
                      : TR("The PCIe link of %s is slower than the card and its slot allow"),
                  device->name);
    nml_check_say(check, NML_EVIDENCE,
                  TR("Device %s runs at %g GT/s x%d, and supports %g GT/s x%d."), device->pci,
                  link->speed_gts, link->width, link->device_speed_gts, link->device_width);
    if (link->slot_width > 0 && link->slot_speed_gts > 0) {
        nml_check_say(check, NML_EVIDENCE, TR("Its slot supports %g GT/s x%d."),
                      link->slot_speed_gts, link->slot_width);
    }
    nml_check_say(check, NML_COST, TR("Calculated: the link carries %.0f instead of %.0f Gbit/s."),
                  data_gbit, possible_gbit);
    if (demand->sum_gbit > 0) {
        nml_check_say(check, NML_COST, TR("The card's ports need %.0f Gbit/s in total."),
                      demand->sum_gbit);
    }
    nml_check_say(check, NML_REMEDY,
                  slot_limits
                      ? TR("Move the card to a slot that supports its full speed and width.")
                      : TR("Reseat the card and its riser. In the BIOS, check the slot's speed and "
                           "bifurcation. If the slot is wired with fewer lanes than it reports, "
                           "use another slot."));
}

static bool is_narrow(const struct nml_pcie_link *link)
{
    return link->width < link->device_width || link->width_downgraded == NML_YES;
}

static bool is_slow(const struct nml_pcie_link *link)
{
    return link->speed_gts < link->device_speed_gts || link->speed_downgraded == NML_YES;
}

static bool may_be_idle(const struct nml_device *device)
{
    return device->kind == NML_DEVICE_GPU ||
           (device->kind == NML_DEVICE_OTHER && device->pcie.speed_gts <= FASTEST_IDLE_GTS);
}

static void report_without_slot(struct nml_check *check, const struct nml_device *device,
                                const struct demand *demand)
{
    const struct nml_pcie_link *link = &device->pcie;
    const char *subject = device->pci ? device->pci : device->name;
    const double speed_gts =
        may_be_idle(device) ? fmax(link->speed_gts, link->device_speed_gts) : link->speed_gts;
    const double own_gbit = nml_pcie_data_gbit(link->device_speed_gts, link->device_width);

    /* A card of unknown kind that has all its lanes is often just newer than its slot. */
    nml_check_report_on(
        check, device->kind == NML_DEVICE_OTHER && !is_narrow(link) ? NML_ADVICE : NML_PROBLEM,
        NML_LIKELY, "device", device->name);
    nml_check_say(check, NML_SUMMARY, TR("The PCIe link of %s is slower than the card allows"),
                  device->name);
    if (own_gbit > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Device %s runs at %g GT/s x%d, and supports %g GT/s x%d."), subject,
                      link->speed_gts, link->width, link->device_speed_gts, link->device_width);
        nml_check_say(check, NML_COST,
                      TR("Calculated: the link carries %.0f instead of %.0f Gbit/s."),
                      nml_pcie_data_gbit(speed_gts, link->width), own_gbit);
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Device %s runs at %g GT/s x%d, which lspci marks as downgraded."),
                      subject, link->speed_gts, link->width);
        nml_check_say(check, NML_COST, TR("Calculated: the link now carries %.0f Gbit/s."),
                      nml_pcie_data_gbit(link->speed_gts, link->width));
    }
    nml_check_say(check, NML_EVIDENCE, TR("It is unknown what its slot supports."));
    if (demand->sum_gbit > 0) {
        nml_check_say(check, NML_COST, TR("The card's ports need %.0f Gbit/s in total."),
                      demand->sum_gbit);
    }
    nml_check_say(check, NML_REMEDY,
                  TR("If the slot is narrower or older than the card, and you need the bandwidth, "
                     "move the card. Otherwise reseat the card and its riser, and check the slot's "
                     "speed and bifurcation in the BIOS. This command shows the slots too:"));
    nml_check_add_command(check, "sudo lspci -vv | numalens --from -");
}

/* Returns false if the link cannot be judged. */
static bool judge_without_slot(struct nml_check *check, const struct nml_device *device,
                               const struct demand *demand)
{
    const struct nml_pcie_link *link = &device->pcie;

    if (is_narrow(link) || (is_slow(link) && !may_be_idle(device))) {
        report_without_slot(check, device, demand);
        return true;
    }
    return link->device_width > 0 && (device->kind == NML_DEVICE_GPU || !is_slow(link));
}

static bool judge_link(struct nml_check *check, const struct nml_device *device)
{
    const struct nml_pcie_link *link = &device->pcie;
    const struct demand demand = demand_of(check->machine, device);
    /* An idle GPU slows its link, so only its width counts. */
    const bool gpu = device->kind == NML_DEVICE_GPU;
    const double data_gbit =
        nml_pcie_data_gbit(gpu ? link->device_speed_gts : link->speed_gts, link->width);
    const double own_gbit = nml_pcie_data_gbit(link->device_speed_gts, link->device_width);
    const double common_gbit = nml_pcie_data_gbit(
        gpu || link->device_speed_gts < link->slot_speed_gts ? link->device_speed_gts
                                                             : link->slot_speed_gts,
        NML_MIN(link->device_width, link->slot_width));

    /* A link that carries all that the ports can deliver costs nothing. */
    if (demand.all_down || (demand.sum_gbit > 0 && data_gbit >= demand.sum_gbit)) {
        return true;
    }
    if (link->slot_width <= 0 || link->device_width <= 0) {
        return judge_without_slot(check, device, &demand);
    }
    if (data_gbit < common_gbit) {
        report_link(check, device, false, common_gbit, &demand);
    } else if (data_gbit < own_gbit && data_gbit < demand.fastest_gbit) {
        report_link(check, device, true, own_gbit, &demand);
    }
    return true;
}

static void run(struct nml_check *check)
{
    const struct nml_device *unclear = NULL;
    bool judged = false;

    if (check->machine->virtual_machine == NML_YES) {
        nml_check_skip(check, TR("a virtual machine does not show real PCIe links"));
        return;
    }
    NML_FOR_EACH (device, check->machine->devices) {
        if (device->pcie.width > 0 && is_first_of_card(check->machine, device)) {
            const bool clear = judge_link(check, device);

            judged |= clear;
            unclear = clear ? unclear : device;
        }
    }
    if (unclear && !judged) {
        nml_check_skip(check, is_slow(&unclear->pcie)
                                  ? TR("a slow link may be that of an idle GPU; to show the kind "
                                       "of each device, run:")
                                  : TR("it is unknown what links the devices support; to show it, "
                                       "run:"));
        nml_check_add_command(check, "sudo lspci -vv");
    } else if (!judged) {
        nml_check_skip(check, TR("the speeds of the PCIe links are unknown"));
    }
}

const struct nml_rule nml_pcie_link_degraded_rule = {
    .id = "pcie-link-degraded",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
};
