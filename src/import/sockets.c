#include "import/sockets.h"

#include <string.h>

#include "import/identity.h"
#include "model/host/slot_name.h"

/* No board has two of these, but some firmware lists one twice, or once for each core. */
static const char lone_sockets[] = "SOCKET 939|SOCKET 775|LGA 775|LGA 115y|SOCKET AMy";

/* Firmware also writes "AMD", "Not Specified" or zeros there, and a hypervisor its own version. */
static bool names_a_processor(const struct nml_socket_record *record)
{
    return (strpbrk(record->version, "123456789") || strstr(record->version, "Ampere") ||
            strstr(record->version, "Grace")) &&
           !nml_platform_is_virtual(record->maker, NULL);
}

void nml_sockets_add(struct nml_sockets *sockets, const struct nml_socket_record *record)
{
    const bool named = names_a_processor(record);
    struct nml_slot_name parts = NML_NO_SLOT_NAME;

    /* coreboot names the processor of a socket that it calls empty. */
    if (named && (!sockets->model.text[0] ||
                  (record->status == NML_SOCKET_IN_USE && sockets->in_use == 0))) {
        sockets->model = nml_phrase_of("%s", record->version);
        nml_string_squeeze(sockets->model.text);
    }
    sockets->disabled += record->status == NML_SOCKET_DISABLED && named;
    if (record->status != NML_SOCKET_IN_USE) {
        return;
    }
    sockets->in_use++;
    /* Apple's "CPU-B (07)". */
    if (nml_slot_name_matches("CPU_l_#_", record->designation, &parts)) {
        sockets->letters |= 1U << parts.socket;
    } else if (nml_slot_name_matches(lone_sockets, record->designation, &parts)) {
        sockets->letters = 1;
    }
}

int nml_sockets_describe(const struct nml_sockets *sockets, struct nml_machine *machine)
{
    /* Some firmware calls every processor disabled, though one of them runs it. */
    const int records = sockets->in_use > 0 ? sockets->in_use : sockets->disabled;

    if (machine->counts.packages < 0 && records > 0) {
        machine->counts.packages =
            sockets->letters ? __builtin_popcount(sockets->letters) : records;
    }
    return machine->model || !sockets->model.text[0]
               ? 0
               : nml_string_set(&machine->model, sockets->model.text);
}
