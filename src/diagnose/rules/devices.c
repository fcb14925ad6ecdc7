/* Devices on a poorer PCIe link than they need, or on no known node. */
#include "diagnose/rules.h"

#include <math.h>
#include <string.h>

/* The functions of one card differ only after the dot. */
static bool share_a_card(const struct nml_device *a, const struct nml_device *b)
{
    return a->pci && b->pci && strncmp(a->pci, b->pci, strcspn(a->pci, ".") + 1) == 0;
}

static bool speaks_for_card(const struct nml_machine *machine, const struct nml_device *device)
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
    double sums[NML_DEVICE_GPU + 1] = {0};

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
    nml_check_say(check, NML_SUMMARY, TR("The PCIe link of %s is %s"), device->name,
                  slot_limits ? TR("too slow for its port") : TR("slower than both ends allow"));
    nml_check_say(check, NML_EVIDENCE, TR("Device %s runs at %g GT/s x%d, and can do %g GT/s x%d."),
                  device->pci, link->speed_gts, link->width, link->device_speed_gts,
                  link->device_width);
    if (link->slot_width > 0 && link->slot_speed_gts > 0) {
        nml_check_say(check, NML_EVIDENCE, TR("Its slot can do %g GT/s x%d."), link->slot_speed_gts,
                      link->slot_width);
    }
    nml_check_say(
        check, NML_COST, TR("By arithmetic, the link carries %.0f Gbit/s in place of %.0f%s."),
        data_gbit, possible_gbit,
        demand->sum_gbit > 0 ? nml_phrase_of(TR(", for ports of %.0f"), demand->sum_gbit).text
                             : "");
    nml_check_say(check, NML_REMEDY, "%s",
                  slot_limits
                      ? TR("Move the card to a slot that is as fast and as wide as it is.")
                      : TR("Reseat the card and its riser, and in the BIOS check the slot's "
                           "speed and bifurcation. If the slot is wired with fewer lanes, use "
                           "another."));
}

static void judge_link(struct nml_check *check, const struct nml_device *device)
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
        return;
    }
    if (data_gbit < common_gbit) {
        report_link(check, device, false, common_gbit, &demand);
    } else if (data_gbit < own_gbit && data_gbit < demand.fastest_gbit) {
        report_link(check, device, true, own_gbit, &demand);
    }
}

void nml_rule_pcie_link_degraded(struct nml_check *check)
{
    bool judged = false;

    if (check->machine->virtual_machine == NML_YES) {
        nml_check_skip(check, TR("a virtual machine's PCIe links are made up"));
        return;
    }
    NML_FOR_EACH (device, check->machine->devices) {
        if (device->pci && device->pcie.width > 0 && speaks_for_card(check->machine, device)) {
            judged = true;
            judge_link(check, device);
        }
    }
    if (!judged) {
        nml_check_skip(check, TR("no device's PCIe link is known"));
    }
}

void nml_rule_device_node_unknown(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    struct nml_phrase names = {{0}};
    int located = 0;
    int lost = 0;

    /* A hypervisor's devices are nowhere in particular. */
    if (machine->counts.nodes == 1 || machine->counts.packages == 1 ||
        machine->virtual_machine == NML_YES) {
        return;
    }
    NML_FOR_EACH (device, machine->devices) {
        const bool unknown = device->nodeless == NML_YES;

        located += !nml_idset_is_empty(&device->nodes);
        lost += unknown;
        if (unknown) {
            nml_phrase_append(&names, ", ", device->name);
        }
    }
    if (located + lost == 0 || machine->counts.nodes < 0) {
        nml_check_skip(check, TR("the input does not say where devices are"));
    } else if (lost > 0) {
        nml_check_report(check, NML_ADVICE, NML_CERTAIN, NULL);
        nml_check_say(check, NML_SUMMARY, TR("Firmware gives no node for %d device%s"), lost,
                      nml_plural(lost));
        nml_check_say(check, NML_EVIDENCE, TR("Without a node: %s."), names.text);
        nml_check_say(
            check, NML_COST,
            TR("Drivers, irqbalance and programs cannot keep their buffers and interrupts near "
               "them, so those are on the far socket as often as not."));
        nml_check_say(
            check, NML_REMEDY,
            TR("Update the BIOS, whose ACPI tables lack _PXM for these slots. Meanwhile, the "
               "board's manual says which socket each slot is wired to."));
    }
}
