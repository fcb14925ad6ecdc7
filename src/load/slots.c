#include "load/slots.h"

#include "hardware/slots.h"
#include "import/slot_names.h"

int nml_load_slots(struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    const char *fault;
    int rc;

    if (machine->dimms.count == 0 || machine->dimms_listed == NML_FILLED_SLOTS) {
        return 0;
    }
    rc = nml_read_slot_names(&machine->dimms, &fault);
    rc = rc < 0 ? rc : nml_place_slots(machine, &fault);
    if (rc < 0 || !fault || machine->dimms_listed != NML_ALL_SLOTS ||
        machine->virtual_machine == NML_YES) {
        return rc;
    }
    machine->dimms_listed = NML_SOME_SLOTS;
    if (machine->dimms_uncounted == NML_YES) {
        return nml_snapshot_warn(
            snapshot, "the list of DIMM slots is wrong or cut short, and is not checked: %s",
            fault);
    }
    machine->dimm_table_faulty = NML_YES;
    return nml_snapshot_warn(
        snapshot, "firmware's table of DIMM slots is wrong, and is not checked: %s", fault);
}
