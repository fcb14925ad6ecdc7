/* Verdicts that depend on the architecture, the processor's design, or lscpu's layout. */
#include "support/check.h"
#include "support/verdict.h"

#define X86(vendor, family, model) \
    "Architecture: x86_64\nVendor ID: " vendor "\nCPU family: " #family "\nModel: " #model "\n"
#define INTEL(model) X86("GenuineIntel", 6, model)
#define AMD(family, model) X86("AuthenticAMD", family, model)
#define ARM "Architecture: aarch64\nVendor ID: ARM\n"
#define BOOT "BOOT_IMAGE=/vmlinuz-6.1.0 ro "
#define BARE_METAL "Flags: fpu lahf_lm\n"

static void expect_remedy(struct nml_snapshot *snapshot, const char *id, const char *with,
                          const char *without)
{
    const struct nml_finding *finding = find_finding(snapshot, id);

    assert_non_null(finding);
    assert_contains(finding->remedy, with);
    assert_null(strstr(finding->remedy, without));
    nml_snapshot_free(snapshot);
}

TEST(an_option_counts_only_on_its_own_architecture)
{
    static const char for_x86[] = "%s" BOOT "nopti spectre_v2=off intel_iommu=on iommu=nopt\n";
    static const char for_arm[] = "%s" BOOT "kpti=0 ssbd=force-off\n";

    expect(snapshot_of_paste(for_x86, ARM), "mitigations-off", "passed");
    expect(snapshot_of_paste(for_x86, ARM), "iommu-translating", "skipped");
    assert_says(snapshot_of_paste(for_x86, ARM), "kernel-option-ignored", "4 kernel options");
    expect(snapshot_of_paste(for_x86, INTEL(85)), "mitigations-off", "advice machine");
    expect(snapshot_of_paste(for_x86, INTEL(85)), "iommu-translating", "advice machine");
    expect(snapshot_of_paste(for_x86, INTEL(85)), "kernel-option-ignored", "passed");

    expect(snapshot_of_paste(for_arm, ARM), "mitigations-off", "advice machine");
    expect(snapshot_of_paste(for_arm, ARM), "kernel-option-ignored", "passed");
    expect(snapshot_of_paste(for_arm, INTEL(85)), "mitigations-off", "passed");
    assert_says(snapshot_of_paste(for_arm, INTEL(85)), "kernel-option-ignored", "Only for Arm");
}

static struct nml_snapshot *with_flaws(const char *architecture, const char *meltdown,
                                       const char *mds, const char *boot)
{
    return snapshot_of_paste("Architecture: %s\nVulnerability Mds: %s\nVulnerability Meltdown: %s\n"
                             "Vulnerability Spectre v2: Mitigation; Retpolines\n%s\n",
                             architecture, mds, meltdown, boot);
}

TEST(an_option_is_blamed_only_for_its_own_vulnerability)
{
    static const char id[] = "mitigations-off";
    static const char fine[] = "Not affected";
    static const char awaits[] = "Vulnerable: Clear CPU buffers attempted, no microcode";

    expect(with_flaws("x86_64", fine, awaits, BOOT "nopti"), id, "passed");
    expect(with_flaws("x86_64", fine, awaits, BOOT "mds=off"), id, "passed");
    expect(with_flaws("x86_64", fine, "Vulnerable", BOOT "nopti"), id, "passed");
    expect_remedy(with_flaws("x86_64", fine, "Vulnerable", BOOT "nopti mds=off"), id,
                  "--remove-args=mds=off", "nopti");
    /* A kernel that does not list the vulnerability does not know the option either. */
    expect(with_flaws("x86_64", fine, fine, BOOT "retbleed=off"), id, "passed");
    expect(snapshot_of_paste(AMD(23, 49) "Vulnerability Meltdown: Not affected\n" BOOT
                                         "mitigations=off\n"),
           id, "advice machine");
}

TEST(without_the_command_line_only_a_sure_sign_counts)
{
    static const char id[] = "mitigations-off";

    expect(with_flaws("x86_64", "Vulnerable", "Not affected", ""), id, "advice machine");
    expect(with_flaws("i686", "Vulnerable", "Not affected", ""), id, "skipped");
    expect(with_flaws("ppc64le", "Vulnerable", "Not affected", ""), id, "skipped");
    expect(with_flaws("x86_64", "Mitigation; PTI", "Vulnerable", ""), id, "skipped");
    expect(with_flaws("x86_64", "Mitigation; PTI", "Vulnerable: No microcode", ""), id, "passed");
}

static struct nml_snapshot *translating(const char *machine, const char *options)
{
    return snapshot_of_json(
        "'machine': {%s}, 'settings': {'iommu': 'translating', 'kernel_command_line': '%s'}",
        machine, options);
}

TEST(passthrough_is_advised_only_where_it_works_and_breaks_nothing)
{
    static const char id[] = "iommu-translating";
    static const char amd[] = "'vendor': 'AuthenticAMD'";
    static const char sev[] = "'vendor': 'AuthenticAMD', 'cpu_flags': 'sme sev sev_es'";

    expect(translating("'vendor': 'AuthenticAMD', 'cpu_flags': 'sev sev_snp'", "ro"), id, "passed");
    expect(translating(amd, "kvm_amd.sev_snp=1"), id, "passed");
    expect(translating(sev, "mem_encrypt=on"), id, "passed");
    expect_remedy(translating(sev, "ro"), id, "--args=iommu=pt", "SNP");
    assert_says(translating(amd, "ro"), id, "passthrough turns SNP off");
    expect_remedy(translating("'vendor': 'GenuineIntel'", "iommu=pt iommu=nopt"), id,
                  "--remove-args=iommu=nopt --args=iommu=pt", "SNP");
    expect(translating(sev, "iommu=nopt iommu=pt"), id, "passed");
    expect_remedy(translating("'architecture': 'aarch64'", "iommu=pt"), id,
                  "--args=iommu.passthrough=1", "x2APIC");
    expect(translating("'architecture': 'ppc64le'", "ro"), id, "skipped");
}

static struct nml_snapshot *in_one_node(const char *processor, int cores_per_socket)
{
    return snapshot_of_paste("%sCore(s) per socket: %d\nSocket(s): 2\nNUMA node(s): 1\n", processor,
                             cores_per_socket);
}

TEST(sockets_hide_nodes_only_if_each_has_its_own_memory)
{
    static const char id[] = "numa-hidden";

    expect(in_one_node(INTEL(26), 4), id, "problem machine");
    expect(in_one_node(INTEL(23), 4), id, "passed");
    expect(in_one_node("Model name: Intel(R) Xeon(R) CPU X5460 @ 3.16GHz\n", 4), id, "passed");
    expect(in_one_node("Model name: Intel(R) Xeon(R) CPU X5560 @ 2.80GHz\n", 4), id,
           "problem machine");
    expect(in_one_node("Architecture: x86_64\n", 6), id, "skipped");
    expect(in_one_node("Architecture: x86_64\n", 8), id, "problem machine");
    expect(in_one_node(ARM, 4), id, "skipped");
    expect(in_one_node(ARM, 80), id, "problem machine");
    expect(in_one_node("Vendor ID: IBM/S390\n", 8), id, "passed");
    expect(in_one_node("Architecture: riscv64\n", 8), id, "skipped");
    expect(in_one_node("", 8), id, "skipped");
}

/* Four sockets of one CPU each. */
static struct nml_snapshot *four_sockets(const char *members)
{
    return snapshot_of_json(
        "'machine': {'vendor': 'GenuineIntel', 'cpu_family': 6, 'cpu_model': 47, 'cpus': '0-3', "
        "'virtual_machine': false, 'packages': [{'id': 0, 'cpus': '0'}, {'id': 1, 'cpus': '1'}, "
        "{'id': 2, 'cpus': '2'}, {'id': 3, 'cpus': '3'}], %s}",
        members);
}

TEST(sockets_that_share_an_l3_may_not_be_real)
{
    expect(four_sockets("'nodes': [{'id': 0, 'cpus': '0-3'}], 'l3_groups': [{'cpus': '0-3'}]"),
           "numa-hidden", "skipped");
    expect(four_sockets("'nodes': [{'id': 0, 'cpus': '0-3'}]"), "numa-hidden", "problem machine");
}

TEST(irregular_nodes_point_to_missing_memory_and_not_to_interleaving)
{
    static const char *const irregular[] = {
        "'nodes': [{'id': 0, 'cpus': '0'}, {'id': 1, 'cpus': '1'}, {'id': 2, 'cpus': '2-3'}]",
        "'nodes': [{'id': 0, 'cpus': '0-1'}, {'id': 2, 'cpus': '2-3'}]",
    };
    static const char regular[] = "'nodes': [{'id': 0, 'cpus': '0-1'}, {'id': 1, 'cpus': '2-3'}]";

    for (size_t i = 0; i < NML_COUNT(irregular); i++) {
        struct nml_snapshot *snapshot = four_sockets(irregular[i]);
        const struct nml_finding *finding = find_finding(snapshot, "numa-hidden");

        assert_non_null(finding);
        assert_int_equal(finding->confidence, NML_LIKELY);
        expect_remedy(snapshot, "numa-hidden", "dmidecode", "BIOS");
        expect(four_sockets(irregular[i]), "numa-interleaved", "passed");
    }
    assert_says(four_sockets(regular), "numa-interleaved", "2 sockets");
    expect(four_sockets(regular), "numa-hidden", "passed");
}

TEST(the_bios_is_not_blamed_if_the_processor_never_had_aes)
{
    static const char id[] = "crypto-missing";

    expect_remedy(snapshot_of_paste(INTEL(23) BARE_METAL), id, "made without", "BIOS");
    expect_remedy(snapshot_of_paste(INTEL(26) BARE_METAL), id, "made without", "BIOS");
    expect_remedy(snapshot_of_paste(AMD(16, 9) BARE_METAL), id, "made without", "BIOS");
    expect_remedy(snapshot_of_paste(ARM "Flags: fp asimd crc32\n"), id, "made without", "BIOS");
    expect_remedy(snapshot_of_paste(INTEL(44) BARE_METAL), id, "BIOS", "made without");
    expect_remedy(
        snapshot_of_paste(INTEL(158) "Model name: Intel(R) Core(TM) i3-9100\n" BARE_METAL), id,
        "BIOS", "made without");
    expect(snapshot_of_paste("Architecture: loongarch64\nFlags: cpucfg crc32\n"), id, "skipped");
}

static struct nml_snapshot *rome(const char *model, int cores, int nodes, const char *l3)
{
    return snapshot_of_paste(AMD(23, 49) "Model name: AMD EPYC %s\nCore(s) per socket: %d\n"
                                         "Socket(s): 1\nNUMA node(s): %d\nL3 cache: %s\n",
                             model, cores, nodes, l3);
}

TEST(l3_groups_follow_from_the_design_where_lscpu_does_not_count_them)
{
    static const char id[] = "split-l3";

    assert_says(rome("7302", 16, 1, "128 MiB"), id, "There are 8 L3 groups");
    assert_says(rome("7302", 16, 1, "16384K"), id, "at least 4 L3 groups");
    assert_says(rome("7742", 64, 4, "16384K"), id, "There are 16 L3 groups in 4 nodes");
    assert_says(rome("7232P", 8, 1, "32 MiB"), id, "There are 4 L3 groups");
    expect(rome("7302", 16, 8, "128 MiB"), id, "passed");
    expect(rome("7302", 16, 4, "16384K"), id, "skipped");
    expect(rome("7302", 16, 1, "16384K\nHypervisor vendor: KVM"), id, "skipped");
}

static void expect_model(const char *lscpu, const char *model, enum nml_tristate is_guest)
{
    struct nml_snapshot *snapshot = snapshot_of_paste("%s", lscpu);

    assert_string_equal(snapshot->machine.model, model);
    assert_int_equal(snapshot->machine.virtual_machine, is_guest);
    nml_snapshot_free(snapshot);
}

TEST(on_arm_firmware_names_the_processor)
{
#define N1 ARM "Model name: Neoverse-N1\nBIOS Model name: "
    expect_model(N1 "Ampere(R) Altra(R) Processor Q80-30 CPU @ 3.0GHz\n",
                 "Ampere(R) Altra(R) Processor Q80-30 (Neoverse-N1)", NML_MAYBE);
    expect_model("Model name: Kunpeng-920\nBIOS Model name: HUAWEI Kunpeng 920 5250 To be filled "
                 "by O.E.M. CPU @ 2.6GHz\n",
                 "HUAWEI Kunpeng 920 5250", NML_MAYBE);
    expect_model(N1 "Not Specified Not Specified CPU @ 2.0GHz\n", "Neoverse-N1", NML_MAYBE);
    expect_model(N1 "virt-8.2 CPU @ 2.0GHz\n", "Neoverse-N1", NML_YES);
    expect_model("Model name: AMD EPYC 7302\nBIOS Model name: AMD Other CPU @ 3.0GHz\n",
                 "AMD EPYC 7302", NML_MAYBE);
    /* Without root, lscpu names only the core. That is still the same machine. */
    expect_model(N1 "Altra\nSocket(s): 1\n$ lscpu\n" ARM "Model name: Neoverse-N1\nSocket(s): 1\n",
                 "Altra (Neoverse-N1)", NML_MAYBE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_option_counts_only_on_its_own_architecture),
        cmocka_unit_test(an_option_is_blamed_only_for_its_own_vulnerability),
        cmocka_unit_test(without_the_command_line_only_a_sure_sign_counts),
        cmocka_unit_test(passthrough_is_advised_only_where_it_works_and_breaks_nothing),
        cmocka_unit_test(sockets_hide_nodes_only_if_each_has_its_own_memory),
        cmocka_unit_test(sockets_that_share_an_l3_may_not_be_real),
        cmocka_unit_test(irregular_nodes_point_to_missing_memory_and_not_to_interleaving),
        cmocka_unit_test(the_bios_is_not_blamed_if_the_processor_never_had_aes),
        cmocka_unit_test(l3_groups_follow_from_the_design_where_lscpu_does_not_count_them),
        cmocka_unit_test(on_arm_firmware_names_the_processor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
