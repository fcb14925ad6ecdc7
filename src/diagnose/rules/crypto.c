/* A processor without AES instructions, as some of Hygon's are. */
#include "diagnose/rules.h"

#include "diagnose/facts.h"
#include "model/host/topology.h"

void nml_rule_crypto_missing(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    /* The kernel lists these after aes, on x86 and on Arm, so a line that has one was not cut
     * before. */
    const bool whole = nml_has_cpu_flag(machine, "lahf_lm") || nml_has_cpu_flag(machine, "crc32");

    if (nml_has_cpu_flag(machine, "aes")) {
        return;
    }
    if (!whole) {
        nml_check_skip(check, TR("the CPU's flags are unknown, or cut short"));
        return;
    }
    nml_check_report(check, NML_NOTE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The CPU has no AES instructions"));
    nml_check_say(check, NML_EVIDENCE, TR("Its flags lack aes."));
    nml_check_say(
        check, NML_COST,
        TR("Not measured: TLS, SSH and disk encryption with AES run in software, several times "
           "as slowly."));
    if (machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("Give the guest a CPU model that has them, or the host's own."));
    } else {
        nml_check_say(
            check, NML_REMEDY, "%s",
            nml_is_vendor(machine, "HygonGenuine")
                ? TR("Parts of one Hygon model come with and without them: ask the vendor.")
                : TR("Look for a switch for AES in the BIOS."));
    }
    nml_check_say(check, NML_REMEDY, TR("Meanwhile prefer ChaCha20-Poly1305, which needs none."));
}
