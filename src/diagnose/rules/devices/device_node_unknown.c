/* PCI devices for which firmware gives no node. */
#include "diagnose/check.h"
#include "diagnose/facts.h"

static void report(struct nml_check *check, int count)
{
    struct nml_text names = {0};

    NML_FOR_EACH (device, check->machine->devices) {
        if (device->nodeless == NML_YES) {
            nml_add_item(&names, ", ", device->name);
        }
    }
    nml_check_report(check, NML_ADVICE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY,
                  TRN("Firmware gives no NUMA node for %d device",
                      "Firmware gives no NUMA node for %d devices", count),
                  count);
    nml_check_say(check, NML_EVIDENCE,
                  TRN("This device has no node: %s.", "These devices have no node: %s.", count),
                  nml_check_keep(check, &names));
    nml_check_say(check, NML_COST,
                  TR("Drivers, irqbalance and programs cannot keep buffers and interrupts near "
                     "such a device, so about half of them end up on another socket."));
    nml_check_say(check, NML_REMEDY,
                  TR("Update the BIOS: its ACPI tables give no node (_PXM) for these slots. Until "
                     "then, see the board's manual for the socket that each slot is wired to."));
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    int with_node = 0;
    int without_node = 0;

    /* A hypervisor's devices normally have no node. */
    if (!machine->devices.unknown && (machine->counts.nodes == 1 || machine->counts.packages == 1 ||
                                      machine->virtual_machine == NML_YES)) {
        return;
    }
    NML_FOR_EACH (device, machine->devices) {
        with_node += !nml_idset_is_empty(&device->nodes);
        without_node += device->nodeless == NML_YES;
    }
    if (with_node + without_node == 0 || machine->counts.nodes < 0) {
        nml_check_skip(check, TR("it is unknown which node each device is on"));
    } else if (without_node > 0) {
        report(check, without_node);
    }
}

const struct nml_rule nml_device_node_unknown_rule = {
    .id = "device-node-unknown",
    .category = NML_CATEGORY_DEVICES,
    .run = run,
};
