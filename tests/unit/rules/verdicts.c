/* When a machine is clear, and that the command of an inconclusive verdict settles it. */
#include "diagnose/commands.h"
#include "diagnose/diagnose.h"
#include "load/load.h"
#include "support/check.h"
#include "support/server.h"
#include "view/view.h"

enum tool {
    LSCPU,
    NUMACTL,
    CMDLINE,
    DMIDECODE,
    TOOL_COUNT,
};

enum extent {
    ABSENT,
    FRAGMENT,
    WHOLE,
    EXTENT_COUNT,
};

static const char *const commands[] = {"lscpu", "numactl -H", "cat /proc/cmdline",
                                       "sudo dmidecode -t 4,16,17"};

struct host {
    const char *model;
    /* lscpu's lines on the vendor, the family and the hypervisor. */
    const char *identity;
    int sockets;
    int nodes;
    /* Of each socket, with one slot each. */
    int channels;
    int filled;
    enum nml_verdict verdict;
};

#define CORES 8
#define XEON "Intel(R) Xeon(R) Gold 6134 CPU @ 3.20GHz"
#define INTEL "Vendor ID: GenuineIntel\nCPU family: 6\nModel: 85\n"

static const struct host healthy = {XEON, INTEL, 2, 2, 6, 6, NML_CLEAR};

static void write_lscpu(const struct host *host, enum extent extent, struct nml_text *out)
{
    const int each = host->sockets * CORES / host->nodes;

    if (extent == FRAGMENT) {
        nml_text_printf(out, "Architecture: x86_64\nModel name: %s\n", host->model);
        return;
    }
    nml_text_printf(out,
                    "Architecture: x86_64\nCPU(s): %d\nThread(s) per core: 1\n"
                    "Core(s) per socket: %d\nSocket(s): %d\nNUMA node(s): %d\n%sModel name: %s\n",
                    host->sockets * CORES, CORES, host->sockets, host->nodes, host->identity,
                    host->model);
    for (int node = 0; node < host->nodes; node++) {
        nml_text_printf(out, "NUMA node%d CPU(s): %d-%d\n", node, node * each,
                        (node + 1) * each - 1);
    }
    nml_text_puts(out, "Flags: fpu sse2 aes pclmulqdq sha_ni avx2\n");
}

static void write_numactl(const struct host *host, enum extent extent, struct nml_text *out)
{
    const int each = host->sockets * CORES / host->nodes;

    nml_text_printf(out, "available: %d nodes (0-%d)\n", host->nodes, host->nodes - 1);
    for (int node = 0; node < host->nodes; node++) {
        nml_text_printf(out, "node %d cpus:", node);
        for (int cpu = node * each; cpu < (node + 1) * each; cpu++) {
            nml_text_printf(out, " %d", cpu);
        }
        nml_text_puts(out, "\n");
        if (extent == WHOLE) {
            nml_text_printf(out, "node %d size: %d MB\n", node,
                            16000 * host->sockets * host->filled / host->nodes);
        }
    }
}

static void write_dmidecode(const struct host *host, enum extent extent, struct nml_text *out)
{
    const int slots = host->sockets * host->channels;

    nml_text_puts(out, "# dmidecode 3.4\n\n");
    for (int socket = 0; socket < host->sockets; socket++) {
        nml_text_printf(out,
                        "Handle 0x000%d, DMI type 4, 48 bytes\nProcessor Information\n"
                        "\tSocket Designation: CPU%d\n\tType: Central Processor\n\tVersion: %s\n"
                        "\tStatus: Populated, Enabled\n\n",
                        socket, socket, host->model);
    }
    nml_text_printf(out,
                    "Handle 0x0010, DMI type 16, 23 bytes\nPhysical Memory Array\n"
                    "\tUse: System Memory\n\tNumber Of Devices: %d\n\n",
                    slots);
    for (int slot = 0; slot < (extent == WHOLE ? slots : 3); slot++) {
        nml_text_printf(out, "Handle 0x01%02X, DMI type 17, 40 bytes\nMemory Device\n\tSize: %s\n",
                        slot,
                        slot % host->channels < host->filled ? "16 GB" : "No Module Installed");
        nml_text_printf(out, "\tLocator: CPU%d_DIMM_%c1\n", slot / host->channels,
                        'A' + slot % host->channels);
        nml_text_puts(out, extent == WHOLE || slot < 2 ? "\tType: DDR4\n\tSpeed: 2666 MT/s\n"
                                                         "\tConfigured Memory Speed: 2666 MT/s\n\n"
                                                       : "");
    }
}

static void write_output(const struct host *host, enum tool tool, enum extent extent,
                         struct nml_text *out)
{
    if (extent == ABSENT) {
        return;
    }
    if (tool == LSCPU) {
        write_lscpu(host, extent, out);
    } else if (tool == NUMACTL) {
        write_numactl(host, extent, out);
    } else if (tool == CMDLINE) {
        nml_text_puts(out, "BOOT_IMAGE=/vmlinuz-6.1 root=/dev/sda1 ro quiet\n");
    } else {
        write_dmidecode(host, extent, out);
    }
}

static struct nml_snapshot *judge(const struct nml_text *paste)
{
    struct nml_snapshot *snapshot;
    struct nml_error error = {{0}};

    nml_load_buffer(paste->data, paste->length, &(struct nml_load_options){.diagnose = true},
                    &snapshot, &error);
    if (error.message[0]) {
        print_message("%s", paste->data);
    }
    assert_string_equal(error.message, "");
    return snapshot;
}

/* The output of every tool but one, which may be TOOL_COUNT; and then some more text. */
static struct nml_snapshot *judge_without(const struct host *host, enum tool left_out,
                                          const char *more)
{
    struct nml_text paste = {0};
    struct nml_snapshot *snapshot;

    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        write_output(host, tool, tool == left_out ? ABSENT : WHOLE, &paste);
    }
    nml_text_puts(&paste, more);
    snapshot = judge(&paste);
    nml_text_release(&paste);
    return snapshot;
}

/* "" if there is none. There may not be several. */
static struct nml_phrase command_of(const struct nml_snapshot *snapshot)
{
    const char *marked = snapshot->verdict_reason ? snapshot->verdict_reason : "";
    struct nml_phrase command = {{0}};
    struct nml_piece piece = {0};

    while (nml_take_piece(&marked, &piece)) {
        if (piece.is_command) {
            assert_string_equal(command.text, "");
            command = nml_phrase_of("%s", piece.text.data);
        }
    }
    nml_text_release(&piece.text);
    return command;
}

/* Frees the snapshot. */
static void expect_verdict(struct nml_snapshot *snapshot, enum nml_verdict verdict,
                           const char *command, const char *words)
{
    struct nml_text page = {0};

    nml_view_findings(&(struct nml_page){&page, {.width = 1000}}, snapshot);
    assert_contains(page.data, words);
    assert_int_equal(snapshot->verdict, verdict);
    assert_string_equal(command_of(snapshot).text, command);
    assert_int_equal(strstr(page.data, "No problems") != NULL, verdict == NML_CLEAR);
    nml_text_release(&page);
    nml_snapshot_free(snapshot);
}

static void follow_advice(const struct host *host, const enum extent *extents)
{
    struct nml_text paste = {0};
    struct nml_snapshot *snapshot;
    struct nml_phrase command;

    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        write_output(host, tool, extents[tool], &paste);
    }
    snapshot = judge(&paste);
    command = command_of(snapshot);
    nml_snapshot_free(snapshot);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        if (strstr(command.text, commands[tool])) {
            assert_int_not_equal(extents[tool], WHOLE);
            write_output(host, tool, WHOLE, &paste);
        }
    }
    snapshot = judge(&paste);
    if (snapshot->verdict != host->verdict) {
        fail_msg("%s\nafter %s: %s", paste.data, command.text, snapshot->verdict_reason);
    }
    nml_snapshot_free(snapshot);
    nml_text_release(&paste);
}

TEST(the_output_that_is_asked_for_settles_any_partial_paste)
{
    const struct host hosts[] = {
        healthy,
        {XEON, INTEL, 1, 1, 6, 6, NML_CLEAR},
        {XEON, INTEL, 2, 4, 6, 6, NML_CLEAR},
        {XEON, INTEL, 2, 2, 6, 4, NML_PROBLEMS},
        {XEON, INTEL, 2, 1, 6, 6, NML_PROBLEMS},
        /* Four dies in one node: only the command line says whether that is a problem. */
        {"AMD EPYC 7251 8-Core Processor", "Vendor ID: AuthenticAMD\nCPU family: 23\nModel: 1\n", 1,
         1, 8, 8, NML_CLEAR},
    };

    for (size_t i = 0; i < NML_COUNT(hosts); i++) {
        for (unsigned mix = 1; mix < EXTENT_COUNT * EXTENT_COUNT * EXTENT_COUNT * 2; mix++) {
            follow_advice(&hosts[i], (enum extent[]){
                                         [LSCPU] = mix % EXTENT_COUNT,
                                         [NUMACTL] = mix / EXTENT_COUNT % EXTENT_COUNT,
                                         [DMIDECODE] = mix / 9 % EXTENT_COUNT,
                                         [CMDLINE] = mix / 27 ? WHOLE : ABSENT,
                                     });
        }
    }
}

#define BANDWIDTH(mbs)                                                         \
    "Intel(R) Memory Latency Checker - v3.9\n"                                 \
    "Measuring Memory Bandwidths between nodes within system\n"                \
    "Bandwidths are in MB/sec (1 MB/sec = 1,000,000 Bytes/sec)\n"              \
    "Using Read-only traffic type\n\t\tNuma node\nNuma node\t     0\t     1\n" \
    "       0\t" mbs "\t34000.0\n       1\t34000.0\t" mbs "\n"

TEST(the_channels_or_the_bandwidth_must_be_judged)
{
    expect_verdict(judge_without(&healthy, CMDLINE, ""), NML_CLEAR, "", "No problems.");
    expect_verdict(judge_without(&healthy, DMIDECODE, ""), NML_INCONCLUSIVE, commands[DMIDECODE],
                   "Checked: the NUMA mode and the nodes' memory. Not checked: the memory channels "
                   "and the bandwidth.");
    expect_verdict(judge_without(&healthy, DMIDECODE, BANDWIDTH("100000.0")), NML_CLEAR, "", "");
    expect_verdict(judge_without(&healthy, DMIDECODE, BANDWIDTH("35000.0")), NML_PROBLEMS, "",
                   "bandwidth-below-expected");
    expect_verdict(judge_without(&healthy, NUMACTL, BANDWIDTH("100000.0")), NML_INCONCLUSIVE,
                   commands[NUMACTL], "Not checked: the nodes' memory.");
}

TEST(a_guest_and_soldered_memory_have_no_channels_to_check)
{
    const struct host guest = {XEON, INTEL "Hypervisor vendor: KVM\n", 2, 2, 6, 6, NML_CLEAR};
    const struct host grace = {"NVIDIA Grace", "", 2, 2, 6, 6, NML_CLEAR};

    expect_verdict(judge_without(&guest, DMIDECODE, ""), NML_CLEAR, "", "virtual machine");
    expect_verdict(judge_without(&guest, NUMACTL, ""), NML_INCONCLUSIVE, commands[NUMACTL], "");
    expect_verdict(judge_without(&grace, DMIDECODE, ""), NML_CLEAR, "", "soldered");
}

TEST(nothing_is_asked_for_that_cannot_help)
{
    const struct host buffered = {"Intel(R) Xeon(R) CPU E7-8890 v4", INTEL, 2, 2, 6, 6, 0};
    const struct host power = {"POWER9", "", 2, 2, 6, 6, 0};
    struct nml_text paste = {0};

    expect_verdict(judge_without(&buffered, DMIDECODE, ""), NML_INCONCLUSIVE, "",
                   "no figures of healthy machines are known");
    expect_verdict(judge_without(&power, DMIDECODE, ""), NML_INCONCLUSIVE, "", "numalens fleet");
    /* A running machine cannot have only empty slots. */
    write_lscpu(&healthy, WHOLE, &paste);
    write_numactl(&healthy, WHOLE, &paste);
    write_dmidecode(&(struct host){XEON, INTEL, 2, 2, 6, 0, 0}, WHOLE, &paste);
    expect_verdict(judge(&paste), NML_INCONCLUSIVE, "numalens", "table of DIMM slots is wrong");
    nml_text_puts(&paste, BANDWIDTH("100000.0"));
    expect_verdict(judge(&paste), NML_CLEAR, "", "");
    nml_text_release(&paste);
    /* A short list was not cut short if the table goes on to its end. */
    write_dmidecode(&healthy, FRAGMENT, &paste);
    expect_verdict(judge_without(&healthy, DMIDECODE, paste.data), NML_INCONCLUSIVE,
                   commands[DMIDECODE], "incomplete");
    nml_text_puts(&paste, "\nHandle 0xFEFF, DMI type 127, 4 bytes\nEnd Of Table\n");
    expect_verdict(judge_without(&healthy, DMIDECODE, paste.data), NML_INCONCLUSIVE, "numalens",
                   "table of DIMM slots is wrong or incomplete");
    nml_text_release(&paste);
}

TEST(an_ignored_problem_was_judged)
{
    const struct host half_full = {XEON, INTEL, 2, 2, 6, 4, NML_PROBLEMS};

    for (enum tool left_out = NUMACTL; left_out <= CMDLINE; left_out++) {
        struct nml_snapshot *snapshot = judge_without(&half_full, left_out, "");

        assert_ok(nml_ignore_findings(snapshot, "channels-unpopulated:node:0"));
        assert_int_equal(snapshot->verdict, NML_PROBLEMS);
        assert_ok(nml_ignore_findings(snapshot, "channels-unpopulated:machine"));
        if (left_out == CMDLINE) {
            expect_verdict(snapshot, NML_CLEAR, "", "1 finding was ignored");
        } else {
            expect_verdict(snapshot, NML_INCONCLUSIVE, commands[NUMACTL], "");
        }
    }
}

/* As numalens sees it on the host, without the DIMMs. With gbs 0, nothing was measured. */
static struct nml_snapshot *live(const char *model, bool as_root, double gbs, bool busy)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 2, 2, 2 * CORES, false});

    assert_ok(nml_string_set(&server->host.taken_at, "2026-01-01T00:00:00Z"));
    assert_ok(nml_string_set(&server->machine.model, model));
    server->host.as_root = nml_tristate_of(as_root);
    if (!as_root) {
        assert_ok(nml_strings_add(&server->settings.needs_root, "SMBIOS"));
    }
    if (gbs > 0) {
        struct nml_measurement *matrix = server_add_measurement(server, NML_BANDWIDTH_MATRIX);

        matrix->conditions.host_busy = nml_tristate_of(busy);
        server_add_cell(matrix, 0, 0, gbs)->threads = CORES;
        server_add_cell(matrix, 1, 1, gbs)->threads = CORES;
    }
    assert_ok(nml_diagnose(server));
    return server;
}

TEST(on_the_host_it_takes_root_or_a_measurement)
{
    expect_verdict(live(XEON, false, 0, false), NML_INCONCLUSIVE, "sudo numalens", "");
    expect_verdict(live(XEON, false, 100, false), NML_CLEAR, "", "");
    expect_verdict(live(XEON, true, 0, false), NML_INCONCLUSIVE, "numalens", "container");
    expect_verdict(live(XEON, true, 20, true), NML_INCONCLUSIVE, "numalens", "while it is idle");
    expect_verdict(live(XEON, true, 100, false), NML_CLEAR, "", "");
    expect_verdict(live("Unheard-of", false, 100, false), NML_INCONCLUSIVE, "sudo numalens", "");
    expect_verdict(live("Unheard-of", true, 100, false), NML_INCONCLUSIVE, "", "this processor");
}

/* A server with a process that is bound to node 0, and of which everything was read. */
static struct nml_snapshot *with_process(void)
{
    struct nml_snapshot *server = server_new((struct server_shape){2, 2, 2, 2 * CORES, false});
    struct nml_process *process = nml_record_add(&nml_process_schema, &server->processes);

    REQUIRE(process);
    process->pid = 7;
    process->allowed_cpus = ids("0-7");
    process->busy_cpus = 0;
    process->devices.unknown = process->pages.unknown = false;
    return server;
}

static void expect_inspection(struct nml_snapshot *server, enum nml_verdict verdict,
                              const char *command, const char *words)
{
    assert_ok(nml_diagnose_only(server, NML_CATEGORY_PROCESSES));
    expect_verdict(server, verdict, command, words);
}

TEST(processes_are_clear_only_if_all_could_be_judged)
{
    struct nml_snapshot *server;

    expect_inspection(with_process(), NML_CLEAR, "", "The machine itself was not checked");
    for (int as_root = 0; as_root <= 1; as_root++) {
        server = with_process();
        server->host.as_root = nml_tristate_of(as_root);
        server->processes.items->pages.unknown = true;
        expect_inspection(server, NML_INCONCLUSIVE, as_root ? "" : "sudo numalens inspect 7",
                          "root");
    }
    server = with_process();
    server->processes.items->pages.unknown = true;
    server->processes.items->too_large = NML_YES;
    expect_inspection(server, NML_INCONCLUSIVE, "numalens inspect 7", "not examined closely");
    server = with_process();
    server->hidden_processes = NML_OTHER_USERS_HIDDEN;
    expect_inspection(server, NML_INCONCLUSIVE, "sudo numalens inspect", "other users'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_output_that_is_asked_for_settles_any_partial_paste),
        cmocka_unit_test(the_channels_or_the_bandwidth_must_be_judged),
        cmocka_unit_test(a_guest_and_soldered_memory_have_no_channels_to_check),
        cmocka_unit_test(nothing_is_asked_for_that_cannot_help),
        cmocka_unit_test(an_ignored_problem_was_judged),
        cmocka_unit_test(on_the_host_it_takes_root_or_a_measurement),
        cmocka_unit_test(processes_are_clear_only_if_all_could_be_judged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
