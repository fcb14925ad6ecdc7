#include "support/check.h"
#include "support/verdict.h"

#define X86(vendor) "Architecture: x86_64\nVendor ID: " vendor "\n"
#define HYGON X86("HygonGenuine")
#define INTEL X86("GenuineIntel")
#define ARM "Architecture: aarch64\nVendor ID: HiSilicon\n"

static struct nml_snapshot *booted(const char *lscpu, const char *options)
{
    return snapshot_of_paste("%sBOOT_IMAGE=/vmlinuz-5.10.0 ro %s\n", lscpu, options);
}

static struct nml_snapshot *scaled(const char *driver, const char *governor, const char *preference)
{
    return snapshot_of_json("'settings': {'frequency_policies': [{'cpus': '0-3', 'driver': '%s', "
                            "'governor': '%s', 'energy_preference': %s, 'least_khz': 1000000, "
                            "'most_khz': 2500000}]}",
                            driver, governor, preference);
}

TEST(the_effect_of_powersave_depends_on_the_driver)
{
    static const char id[] = "cpu-frequency-scaling";

    assert_says(scaled("acpi-cpufreq", "powersave", "null"), id,
                "lowest clock. Calculated: a core is 2.5 times");
    assert_says(scaled("intel_pstate", "powersave", "null"), id, "up to 2.5 times");
    expect(scaled("acpi-cpufreq", "schedutil", "null"), id, "advice machine");
    expect(scaled("amd-pstate-epp", "powersave", "'balance_power'"), id, "advice machine");
    expect(scaled("intel_pstate", "powersave", "'balance_performance'"), id, "passed");
    expect(scaled("amd-pstate-epp", "powersave", "'performance'"), id, "passed");
    expect(scaled("acpi-cpufreq", "performance", "null"), id, "passed");
    expect(snapshot_of_paste(HYGON), id, "skipped");
}

TEST(boost_is_reported_only_where_it_is_supported)
{
    static const char id[] = "boost-off";
    static const char off[] = "%sFrequency boost: disabled\nFlags: fpu lahf_lm %s\n";

    expect(snapshot_of_paste(off, INTEL, "ida"), id, "advice machine");
    expect(snapshot_of_paste(off, HYGON, "cpb"), id, "advice machine");
    expect(snapshot_of_paste(off, INTEL, "arat"), id, "passed");
    expect(snapshot_of_paste(ARM "Frequency boost: disabled\n"), id, "skipped");
    expect(snapshot_of_paste(HYGON "Frequency boost: enabled\n"), id, "passed");
}

TEST(only_options_that_lose_data_are_unsafe)
{
    static const char id[] = "mount-unsafe";

    expect(snapshot_of_paste("/dev/sdb /my\\040data ext4 rw,nobarrier 0 0"), id,
           "problem mount:/my data");
    expect(snapshot_of_paste("/dev/sdb on /d type ext4 (rw,data=writeback) [x]"), id,
           "problem mount:/d");
    expect(snapshot_of_paste("/dev/sdb /d ext4 rw,noatime,lazytime,data=ordered 0 0"), id,
           "passed");
    expect(snapshot_of_paste("/dev/sdb /d ext4 ro,nobarrier 0 0"), id, "passed");
    expect(snapshot_of_paste("/dev/sdb /nobarrier xfs rw,barrier=1 0 0"), id, "passed");
    expect(snapshot_of_paste(HYGON "/dev/sdb /d ext4 defaults,nobarrier 0 0"), id, "skipped");
}

TEST(the_kernels_report_overrides_its_command_line)
{
    static const char id[] = "mitigations-off";

    expect(booted(HYGON, "mitigations=off"), id, "advice machine");
    expect(booted(INTEL, "nopti"), id, "advice machine");
    expect(booted(HYGON, "nopti mds=off"), id, "passed");
    expect(booted(HYGON, "mitigations=off mitigations=auto"), id, "passed");
    expect(booted(HYGON, "-- mitigations=off"), id, "passed");
    expect(booted(INTEL "Vulnerability Meltdown: Not affected\n", "nopti"), id, "passed");
    expect(snapshot_of_paste(INTEL "Vulnerability Meltdown: Vulnerable\n"), id, "advice machine");
    expect(snapshot_of_paste(INTEL "Vulnerability Mds: Vulnerable: no microcode\n"), id, "skipped");
}

TEST(an_option_is_ignored_only_where_that_is_known)
{
    static const char id[] = "kernel-option-ignored";

    assert_says(booted(HYGON, "nopti tsx=on noibrs no_stf_barrier numa=on quiet"), id,
                "5 kernel options");
    expect(booted(INTEL, "nopti tsx=on intel_iommu=on"), id, "passed");
    expect(booted("", "nopti"), id, "passed");
    expect(snapshot_of_paste("BOOT_IMAGE=/vmlinuz-3.10.0-957.el7 ro noibrs"), id, "passed");
}

TEST(the_iommu_is_judged_by_its_groups_before_its_options)
{
    static const char id[] = "iommu-translating";

    expect(snapshot_of_json("'settings': {'iommu': 'translating'}"), id, "advice machine");
    expect(snapshot_of_json(
               "'settings': {'iommu': 'passthrough', 'kernel_command_line': 'intel_iommu=on'}"),
           id, "passed");
    expect(booted(INTEL, "intel_iommu=on"), id, "advice machine");
    expect(booted(INTEL, "intel_iommu=on iommu=pt"), id, "passed");
    expect(booted(HYGON, "intel_iommu=on"), id, "skipped");
}

TEST(missing_aes_is_reported_only_from_a_complete_list_of_flags)
{
    static const char id[] = "crypto-missing";

    expect(snapshot_of_paste("Flags: fpu popcnt xsave lahf_lm"), id, "note machine");
    expect(snapshot_of_paste("Flags: fp asimd evtstrm crc32"), id, "note machine");
    expect(snapshot_of_paste("Flags: fpu popcnt aes xsave lahf_lm"), id, "passed");
    expect(snapshot_of_paste("Flags: fpu vme de pse ..."), id, "skipped");
    expect(
        snapshot_of_paste("Flags: fpu vme de pse tsc msr pae popcnt a\nes xsave avx f16c lahf_lm"),
        id, "passed");
}

TEST(lscpus_counts_are_enough_for_the_rules_about_nodes)
{
    static const char counts[] =
        HYGON "CPU family: 24\nModel: 1\nModel name: Hygon C86 7285\n"
              "Socket(s): 2\nNUMA node(s): %d\nL3: 128 MiB (16 instances)\n";

    expect(snapshot_of_paste(counts, 1), "numa-hidden", "problem machine");
    expect(snapshot_of_paste(counts, 2), "numa-interleaved", "advice machine");
    expect(snapshot_of_paste(counts, 8), "numa-interleaved", "passed");
    expect(snapshot_of_paste(counts, 8), "split-l3", "note machine");
    expect(snapshot_of_paste(counts, 16), "split-l3", "passed");
    expect(snapshot_of_paste(ARM "Socket(s): 2\nNUMA node(s): 1\n"), "numa-hidden",
           "problem machine");
    expect(snapshot_of_paste(HYGON "Socket(s): 2\nNUMA node0 CPU(s): 0-7\n"), "numa-hidden",
           "skipped");
    expect(snapshot_of_paste(
               HYGON
               "Socket(s): 2\nNUMA node(s): 1\ncore:0\n8.00000 9.000\ncore:6\n8.00000 30.000"),
           "numa-off", "passed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_effect_of_powersave_depends_on_the_driver),
        cmocka_unit_test(boost_is_reported_only_where_it_is_supported),
        cmocka_unit_test(only_options_that_lose_data_are_unsafe),
        cmocka_unit_test(the_kernels_report_overrides_its_command_line),
        cmocka_unit_test(an_option_is_ignored_only_where_that_is_known),
        cmocka_unit_test(the_iommu_is_judged_by_its_groups_before_its_options),
        cmocka_unit_test(missing_aes_is_reported_only_from_a_complete_list_of_flags),
        cmocka_unit_test(lscpus_counts_are_enough_for_the_rules_about_nodes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
