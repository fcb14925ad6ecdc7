/* A processor without AES instructions, such as some of Hygon's. */
#include "diagnose/check.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

static void give_remedy(struct nml_check *check)
{
    if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("Give the virtual machine a CPU model that has AES, or pass the host's "
                         "model through."));
    } else if (nml_is_vendor(check->machine, "HygonGenuine")) {
        nml_check_say(
            check, NML_REMEDY,
            TR("Ask the vendor: the same Hygon model is sold both with and without AES."));
    } else if (nml_processor_of(check->machine)->never_had_aes ||
               nml_architecture_of(check->machine) == NML_ARM) {
        nml_check_say(check, NML_REMEDY, TR("This processor was made without them."));
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("If its maker lists AES for this model, enable it in the BIOS."));
    }
    nml_check_say(check, NML_REMEDY,
                  TR("Without AES instructions, prefer the cipher ChaCha20-Poly1305, which needs "
                     "none."));
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const enum nml_architecture architecture = nml_architecture_of(machine);

    if (nml_has_cpu_flag(machine, "aes")) {
        return;
    }
    if (machine->cpu_flags && architecture != NML_X86 && architecture != NML_ARM) {
        nml_check_skip(check, TR("only the CPU flags of x86 and Arm are understood"));
        return;
    }
    /* The kernel lists these after aes. Without them, aes may be cut off too. */
    if (!nml_has_cpu_flag(machine, architecture == NML_ARM ? "crc32" : "lahf_lm")) {
        nml_check_skip(check, TR("the list of CPU flags is missing or incomplete"));
        return;
    }
    nml_check_report(check, NML_NOTE, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The CPU has no AES instructions"));
    nml_check_say(check, NML_EVIDENCE, TR("The CPU flags do not include aes."));
    nml_check_say(check, NML_COST,
                  TR("TLS, SSH and disk encryption compute AES in software, which is "
                     "several times slower."));
    give_remedy(check);
}

const struct nml_rule nml_crypto_missing_rule = {
    .id = "crypto-missing",
    .category = NML_CATEGORY_CPUS,
    .run = run,
};
