#include "diagnose/rules/dimms/slots.h"

bool nml_slots_are_partial(const struct nml_machine *machine)
{
    NML_FOR_EACH (dimm, machine->dimms) {
        if (dimm->size_bytes < 0) {
            return true;
        }
    }
    return machine->dimms_listed == NML_SOME_SLOTS;
}

bool nml_slots_are_nameless(const struct nml_machine *machine)
{
    NML_FOR_EACH (dimm, machine->dimms) {
        if (dimm->locator || dimm->bank || dimm->channel) {
            return false;
        }
    }
    return true;
}

enum nml_confidence nml_slots_confidence(const struct nml_machine *machine)
{
    return nml_slots_are_nameless(machine) || machine->dimms.items[0].paired == NML_YES
               ? NML_LIKELY
               : NML_CERTAIN;
}

void nml_check_skip_nameless(struct nml_check *check)
{
    nml_check_skip(check, TR("the DIMM slots have no names; to list them, run as root:"));
    nml_check_add_command(check, "dmidecode -t 4,16,17");
}

bool nml_check_has_dimms(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;

    if (machine->virtual_machine == NML_YES) {
        nml_check_skip(check, TR("a virtual machine cannot see its host's DIMMs"));
    } else if (machine->dimms.count == 0 &&
               nml_strings_contain(&check->snapshot->settings.needs_root, "SMBIOS")) {
        nml_check_skip_without_root(check, TR("the list of DIMMs could not be read"));
    } else if (machine->dimms.count == 0) {
        nml_check_skip(check, TR("the DIMMs are unknown; to list them, run as root:"));
        nml_check_add_command(check, "dmidecode -t 4,16,17");
    } else if (nml_slots_are_partial(machine)) {
        nml_check_skip(check, TR("the list of DIMM slots is incomplete"));
    } else {
        return true;
    }
    return false;
}

bool nml_is_dram(const struct nml_dimm *dimm)
{
    return dimm->size_bytes > 0 && !dimm->persistent;
}

struct nml_phrase nml_socket_phrase(int socket)
{
    return socket < 0 ? nml_phrase_of(TR("the machine")) : nml_phrase_of(TR("socket %d"), socket);
}
