#include "diagnose/diagnose.h"
#include "support/check.h"
#include "support/server.h"

static const struct server_shape sockets_merged = {2, 1, 2, 16, false};
static const struct server_shape dies_merged = {1, 1, 8, 24, false};
static const struct server_shape node_per_socket = {2, 2, 16, 48, false};
static const struct server_shape node_per_die = {2, 8, 16, 48, false};

static struct nml_snapshot *boot(struct server_shape shape, const char *command_line, int domains)
{
    struct nml_snapshot *server = server_new(shape);

    server_set_command_line(server, command_line);
    server->settings.srat.cpu_domains = domains;
    server->settings.srat.present = domains >= 0 ? NML_YES : NML_MAYBE;
    return server;
}

static struct nml_snapshot *hygon(struct nml_snapshot *server)
{
    server_set_processor(server, "HygonGenuine", 0x18, 1);
    return server;
}

/* Expects one numa-* finding as "id severity", whose remedy has `advice`; or "" for none. */
static void expect(struct nml_snapshot *server, const char *verdict, const char *advice)
{
    struct nml_phrase found = {{0}};

    assert_ok(nml_diagnose(server));
    NML_FOR_EACH (finding, server->findings) {
        if (nml_string_starts_with(finding->id, "numa-")) {
            found = nml_phrase_of("%s%s %s", found.text, finding->id,
                                  nml_names_get(&nml_severity_names, finding->severity));
            assert_true(finding->evidence.count > 0 && finding->cost);
            assert_contains(finding->remedy, advice);
        }
    }
    assert_string_equal(found.text, verdict);
    nml_snapshot_free(server);
}

TEST(the_kernel_is_blamed_by_command_line_or_srat)
{
    expect(boot(sockets_merged, "ro numa=off quiet", NML_UNKNOWN), "numa-off problem", "numa=off");
    expect(boot(sockets_merged, "numa=noacpi", 2), "numa-off problem", "numa=noacpi");
    expect(boot(sockets_merged, "quiet", 8), "numa-off problem", "CONFIG_NUMA");
    expect(boot(dies_merged, "numa=off", 4), "numa-off problem", "numa=off");
}

TEST(numa_off_with_nothing_to_hide_is_no_fault)
{
    expect(boot(dies_merged, "numa=off", 1), "", "");
    expect(boot(dies_merged, "numa=off", NML_UNKNOWN), "", "");
}

TEST(words_that_only_look_like_the_option_do_not_count)
{
    expect(boot(sockets_merged, "xnuma=off a=\"b numa=off\" -- numa=off", NML_UNKNOWN),
           "numa-interleaved problem", "BIOS");
}

TEST(firmware_is_blamed_by_srat_or_a_clean_command_line)
{
    expect(hygon(boot(sockets_merged, "quiet", NML_UNKNOWN)), "numa-interleaved problem",
           "Channel");
    expect(boot(sockets_merged, NULL, 1), "numa-interleaved problem", "Node Interleaving");
    expect(boot(sockets_merged, "numa=off", 1), "numa-interleaved problem", "Remove numa=off");
}

TEST(merged_dies_are_advice_and_only_where_dies_have_memory)
{
    struct nml_snapshot *rome = boot(node_per_socket, "quiet", 2);

    server_set_processor(rome, "AuthenticAMD", 0x17, 0x31);
    expect(rome, "", "");
    expect(hygon(boot(node_per_socket, NULL, NML_UNKNOWN)), "numa-interleaved advice", "Channel");
    expect(hygon(boot(dies_merged, "quiet", 1)), "numa-interleaved advice", "Channel");
    expect(hygon(boot(node_per_die, "quiet", 8)), "", "");
}

TEST(without_evidence_the_cause_is_unknown)
{
    struct nml_snapshot *masked = boot(sockets_merged, "quiet", NML_UNKNOWN);

    masked->settings.kernel_numa = NML_NO;
    expect(masked, "numa-hidden problem", "/proc/cmdline");
    expect(boot(sockets_merged, NULL, NML_UNKNOWN), "numa-hidden problem", "/proc/cmdline");
    expect(hygon(boot(dies_merged, NULL, NML_UNKNOWN)), "", "");
}

static struct nml_point *add_by_cpu(struct nml_snapshot *server, double near_ns, double far_ns)
{
    struct nml_measurement *by_cpu = server_add_measurement(server, NML_LATENCY_BY_CPU);

    server_add_cell(by_cpu, 0, 0, near_ns)->cpu = 0;
    server_add_cell(by_cpu, 0, 0, far_ns)->cpu = 8;
    return &by_cpu->points.items[1];
}

TEST(one_run_that_differs_by_cpu_is_proof_wherever_it_stands)
{
    for (int place = 0; place < 3; place++) {
        for (int disturbed = 0; disturbed < 2; disturbed++) {
            struct nml_snapshot *server = boot(sockets_merged, NULL, NML_UNKNOWN);

            for (int run = 0; run < 3; run++) {
                add_by_cpu(server, run == place ? 110 : 265, 270)->disturbed =
                    run == place && disturbed;
            }
            expect(server, disturbed ? "numa-hidden problem" : "numa-off problem", "numa=off");
        }
    }
}

TEST(a_virtual_machine_gets_a_note)
{
    struct nml_snapshot *guest = boot(sockets_merged, "quiet", 1);

    guest->machine.virtual_machine = NML_YES;
    expect(guest, "numa-interleaved note", "virtual machine");
}

TEST(a_single_node_can_be_correct)
{
    struct nml_snapshot *bus = boot(sockets_merged, "quiet", NML_UNKNOWN);
    struct nml_snapshot *clusters = boot(sockets_merged, "quiet", NML_UNKNOWN);
    struct nml_snapshot *node_offline = boot(sockets_merged, "quiet", 2);

    server_set_processor(bus, "GenuineIntel", 6, 0x17);
    expect(bus, "", "");
    assert_ok(nml_string_set(&clusters->machine.architecture, "aarch64"));
    expect(clusters, "", "");
    node_offline->machine.nodes.items[0].cpus = ids("0-7");
    expect(node_offline, "", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_is_blamed_by_command_line_or_srat),
        cmocka_unit_test(numa_off_with_nothing_to_hide_is_no_fault),
        cmocka_unit_test(words_that_only_look_like_the_option_do_not_count),
        cmocka_unit_test(firmware_is_blamed_by_srat_or_a_clean_command_line),
        cmocka_unit_test(merged_dies_are_advice_and_only_where_dies_have_memory),
        cmocka_unit_test(without_evidence_the_cause_is_unknown),
        cmocka_unit_test(one_run_that_differs_by_cpu_is_proof_wherever_it_stands),
        cmocka_unit_test(a_virtual_machine_gets_a_note),
        cmocka_unit_test(a_single_node_can_be_correct),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
