#include "support/check.h"
#include "support/tree.h"
#include "support/verdict.h"

#include "discover/sysfs/smbios.h"
#include "discover/sysfs/sysfs.h"
#include "load/slots.h"

#define E3 "Intel(R) Xeon(R) CPU E3-1230 v6 @ 3.50GHz"
#define WESTMERE "Intel(R) Xeon(R) CPU X5650 @ 2.67GHz"
#define E5_EN "Intel(R) Xeon(R) CPU E5-2420 v2 @ 2.20GHz"
#define E5 "Intel(R) Xeon(R) CPU E5-2650 v4 @ 2.20GHz"
#define SKYLAKE "Intel(R) Xeon(R) Gold 6130 CPU @ 2.10GHz"
#define ICE_LAKE "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz"
#define MILAN "AMD EPYC 7543 32-Core Processor"
#define GENOA "AMD EPYC 9354 32-Core Processor"
#define SOCKET(name, version, status)                                            \
    "Processor Information\n\tSocket Designation: " name "\n\tVersion: " version \
    "\n\tStatus: " status "\n"
#define IN_USE "Populated, Enabled"
#define START "# dmidecode 3.4\n"
#define UDEV "run/udev/data/+dmi:id"

/* Slots as "LOCATOR/BANK", separated by commas; a star before one fills it. */
static struct nml_snapshot *board(const char *model, int packages, const char *slots)
{
    struct nml_text text = {0};
    struct nml_snapshot *snapshot;
    int count = 0;

    for (const char *at = slots; *at; count++) {
        const bool filled = *at == '*';
        const int length = (int)strcspn(at += filled, ",");
        const int locator = (int)strcspn(at, "/,");

        nml_text_printf(&text, "Memory Device\n\tSize: %s\n\tLocator: %.*s\n\tBank Locator: %.*s\n",
                        filled ? "16 GB" : "No Module Installed", locator, at,
                        locator < length ? length - locator - 1 : 4,
                        locator < length ? at + locator + 1 : "None");
        at += length + (at[length] == ',');
    }
    snapshot = snapshot_of_paste("Model name: %s\nSocket(s): %d\n" START
                                 "Physical Memory Array\n\tNumber Of Devices: %d\n%s",
                                 model, packages, count, text.data);
    nml_text_release(&text);
    return snapshot;
}

/* The first is filled. In the name, @ is the socket's letter, $ its number, # the slot's number in
 * it, and + that on the board. */
static struct nml_snapshot *numbered(const char *model, const char *name, int first, int second)
{
    struct nml_text slots = {0};
    struct nml_snapshot *snapshot;

    for (int i = 0; i < first + second; i++) {
        const int socket = i >= first;

        nml_text_puts(&slots, i ? "," : "*");
        for (const char *at = name; *at; at++) {
            if (strchr("$#+", *at)) {
                nml_text_printf(&slots, "%d",
                                1 + (*at == '$' ? socket : i - (*at == '#') * socket * first));
            } else {
                nml_text_printf(&slots, "%c", *at == '@' ? 'A' + socket : *at);
            }
        }
    }
    snapshot = board(model, second > 0 ? 2 : 1, slots.data);
    nml_text_release(&slots);
    return snapshot;
}

static struct nml_phrase place_of(const struct nml_dimm *dimm)
{
    return nml_phrase_of("%d:%s:%d%s", dimm->socket, dimm->channel ? dimm->channel : "",
                         dimm->position, dimm->channel_assumed == NML_YES ? "?" : "");
}

/* Expects "SOCKET:CHANNEL:POSITION" of the slots from one on, and the same when placed again. */
static void expect_places(struct nml_snapshot *snapshot, size_t from, const char *expected)
{
    for (int round = 0; round < 2; round++) {
        struct nml_phrase places = {{0}};

        for (size_t i = from;
             i < snapshot->machine.dimms.count && strlen(places.text) < strlen(expected); i++) {
            nml_phrase_append(&places, " ", place_of(&snapshot->machine.dimms.items[i]).text);
        }
        assert_string_equal(places.text, expected);
        assert_int_equal(snapshot->warnings.count, 0);
        assert_ok(nml_load_slots(snapshot));
    }
    nml_snapshot_free(snapshot);
}

static void expect_fault(struct nml_snapshot *snapshot, const char *words)
{
    assert_ok(nml_load_slots(snapshot));
    REQUIRE(snapshot->warnings.count == 1);
    assert_non_null(strstr(snapshot->warnings.items[0], words));
    assert_int_equal(snapshot->machine.dimms_listed, NML_SOME_SLOTS);
    expect(snapshot, "channels-unpopulated", "skipped");
}

static void expect_processors(const char *paste, int packages, const char *model)
{
    struct nml_snapshot *snapshot = snapshot_of_paste("%s", paste);

    assert_int_equal(snapshot->machine.counts.packages, packages);
    assert_string_equal(snapshot->machine.model ? snapshot->machine.model : "", model);
    nml_snapshot_free(snapshot);
}

TEST(dell_deals_its_slots_out_to_the_channels)
{
    expect_places(numbered(WESTMERE, "DIMM_@#", 9, 9), 6, "0:A1/A4/A7:2");
    expect_places(numbered(E5, "@#", 12, 12), 19, "1:B4/B8/B12:1");
    expect_places(numbered(SKYLAKE, "@#", 12, 12), 7, "0:A2/A8:1");
    expect_places(numbered(GENOA, "@#", 12, 12), 7, "0:A8:0");
    expect_places(numbered(E5, "@#", 8, 4), 7, "0:A4/A8:1 1:B1:0");
    expect_places(numbered(SKYLAKE, "@#", 10, 6), 7, "0:A2/A8:1? 0:A4/A9:1? 0:A5/A10:1? 1:B1:0?");
    expect_places(numbered(ICE_LAKE, "@#", 16, 16), 8, "0:A1/A9:1");
    expect_places(numbered(MILAN, "@#", 16, 16), 8, "0:A1/A9:1?");
    expect_places(numbered(E3, "@#", 4, 0), 0, "0:A1/A3:0 0:A2/A4:0 0:A1/A3:1");
    expect_places(numbered("Some new processor 123", "@#", 12, 12), 11, "0::-1 1::-1");
}

TEST(hpe_and_lenovo_pair_neighbours)
{
    expect_places(numbered(E5, "PROC $ DIMM #", 12, 12), 5, "0:DIMM 4/5/6:2 0:DIMM 9/8/7:2");
    expect_places(numbered(E3, "PROC $ DIMM #", 4, 0), 0, "0:DIMM 1/2:0");
    expect_places(numbered("Intel(R) Xeon(R) CPU E3-1220 v3", "PROC $ DIMM #", 4, 0), 0,
                  "0:DIMM 2/1:1");
    expect_places(numbered(E5_EN, "PROC $ DIMM #", 6, 6), 10, "1:DIMM 5/6:0");
    expect_places(numbered(SKYLAKE, "PROC $ DIMM #", 8, 8), 1, "0:DIMM 2:0? 0:DIMM 3/4:0?");
    expect_places(numbered(SKYLAKE, "DIMM +/CPU $", 8, 8), 12, "1:DIMM 14/13:1 1:DIMM 14/13:0");
    expect_places(numbered(ICE_LAKE, "DIMM +/CPU $", 16, 16), 16, "1:DIMM 17/18:0");
    expect_places(numbered(E5, "DIMM +/Bank +", 12, 12), 23, "1:DIMM 24/23/22:0");
    expect_places(board(WESTMERE, 1,
                        "PROC 1 DIMM 1D,*PROC 1 DIMM 2A,PROC 1 DIMM 3E,PROC 1 DIMM 4B,PROC 1 DIMM "
                        "5F,PROC 1 DIMM 6C"),
                  0, "0:DIMM 2/1:1 0:DIMM 2/1:0");
}

TEST(unknown_numberings_are_placed_only_where_their_order_tells)
{
    expect_places(board(E3, 1, "DIMM3,*DIMM1,DIMM4,DIMM2"), 0, "0:DIMM 1/3:1? 0:DIMM 1/3:0?");
    expect_places(board(E3, 1, "*DIMM1,DIMM2,DIMM3,DIMM4"), 0, "-1::-1");
    expect_places(board(E3, 1, "*DIMM4,DIMM3,DIMM2,DIMM1"), 0, "-1::-1");
    expect_places(board(E5, 1, "*DIMM1,DIMM2,DIMM3,DIMM4"), 1, "0:DIMM 2:0?");
    expect_places(board(E5, 1, "*DIMM1,DIMM2,DIMM5,DIMM6"), 0, "-1::-1");
}

TEST(names_that_say_the_channel_are_read_as_on_the_board)
{
    static const char *const boards[][2] = {
        {"*DIMM000,DIMM001,DIMM130 J4,DIMM131 J5", "0:0:0 0:0:1 1:3:0 1:3:1"},
        {"*P1-DIMM1A/P0_Node0_Channel0_Dimm0,P2-DIMM1D/P1_Node1_Channel0_Dimm0", "0:A:0 1:D:0"},
        {"P1_DIMM1B/BANK0,*P1_DIMM1A/BANK1,P2_DIMM2A/BANK2", "0:1:1 0:1:0 1:2:0"},
        {"*DIMM-1A,DIMM-2A,DIMM-1B,DIMM-2B", "0:A:0 0:A:1 1:B:0 1:B:1"},
        {"*DIMM_P0_A0,DIMM_P1_I0", "0:A:0 1:I:0"},
        {"*CPU0_C3D0,CPU1_C3D1,CPU1_C3D0", "0:3:0 1:3:1 1:3:0"},
        {"*P0-ChD-DIMM0,P1-ChA-DIMM0", "0:D:0 1:A:0"},
        {"*CPU_0_DIMM_A_0,CPU_1_DIMM_M_0", "0:A:0 1:M:0"},
        {"*DIMM_A1/NODE 0 CHANNEL 0 DIMM 0,DIMM_E1/NODE 1 CHANNEL 0 DIMM 0", "0:A:0 1:E:0"},
        {"*A0/_Node0_Channel0_Dimm0,B2/_Node1_Channel1_Dimm0", "0:0:0 1:1:0"},
        {"*DIMM 0/P0 CHANNEL A,DIMM 0/P1 CHANNEL A", "0:A:0 1:A:0"},
        {"*NODE 0 CHANNEL 1 DIMM 0/NODE 0,NODE 1 CHANNEL 1 DIMM 0/NODE 4", "0:1:0 1:1:0"},
    };

    for (size_t i = 0; i < NML_COUNT(boards); i++) {
        expect_places(board(E5_EN, 2, boards[i][0]), 0, boards[i][1]);
    }
}

TEST(letters_run_on_into_the_socket_of_an_absent_processor)
{
    expect_places(board(E3, 1, "*DIMM_A1,DIMM_B1,DIMM_J1,DIMM_K1"), 1, "0:B:0 1:J:0");
    expect_places(board(WESTMERE, 1, "*DIMM_A1,DIMM_B1,DIMM_D1,DIMM_E1"), 1, "0:B:0 1:D:0");
    expect_places(board(E3, 1, "*DIMM_A1,DIMM_B1,*DIMM_C1,DIMM_D1"), 2, "0:C:0");
}

TEST(names_mean_less_where_memory_is_on_risers_or_behind_a_chipset)
{
    struct nml_snapshot *snapshot =
        board("Xeon 2.66GHz", 2, "*DIMM1A/BANK1,*DIMM1B/BANK1,DIMM2A/BANK2,DIMM2B/BANK2");

    assert_ok(nml_string_set(&snapshot->machine.vendor, "GenuineIntel"));
    snapshot->machine.cpu_family = 15;
    snapshot->machine.cpu_model = 2;
    assert_ok(nml_load_slots(snapshot));
    expect_places(snapshot, 0, "-1::-1");
    expect_places(board("Intel(R) Xeon(R) CPU E7- 4870", 1, "*A1,A2,*B1,B2"), 0, "-1::-1");
}

TEST(the_lone_modules_show_which_slot_comes_first)
{
    expect_places(board(E3, 1, "DIMMA1,*DIMMA2,DIMMB1,DIMMB2"), 0, "0:A:1 0:A:0 0:B:1 0:B:0");
    expect_places(board(E3, 1, "DIMMA1,*DIMMA2,*DIMMB1,DIMMB2"), 0, "0:A:0 0:A:1");
    expect_places(board(MILAN, 1, "*DIMMA1,*DIMMA2,DIMMB1,DIMMB2"), 2, "0:B:1 0:B:0");
    expect_places(board(MILAN, 1, "*DIMMA1,DIMMA2,DIMMB1,DIMMB2"), 2, "0:B:0 0:B:1");
}

TEST(slots_named_no_dimm_get_assumed_channels)
{
#define NO "NO DIMM/NO DIMM"
    expect_places(board(E3, 1, "*DIMM_A1/NODE 1," NO "," NO "," NO), 1, "0:A:1? 0:B:0?");
    expect_places(board(E3, 2, NO ",*P1_DIMMB1," NO ",*P2_DIMMD1"), 0, "0:A:0? 0:B:0? 1:C:0?");
    expect_places(board(E3, 2, NO ",*P1_DIMMB1," NO ",*P2_DIMMB1"), 2, "1:A:0?");
    expect_places(board(E3, 1, "*DIMM_B1," NO "," NO "," NO), 0, "-1::-1");
}

TEST(a_table_that_no_running_machine_has_is_not_checked)
{
    expect_fault(board(E3, 1, "DIMMA1,DIMMB1"), "every slot as empty");
    expect_fault(board(E3, 1, "*P1-DIMMA1,*P2-DIMMA1"), "no processor");
    expect_fault(board(E3, 1, "*DIMMA1,*DIMMA1,*DIMMB1"), "more than once");
    expect_fault(
        board(E3, 1,
              "*P1_DIMM1A/P1_BANK1,P1_DIMM2A/P1_BANK1,*P1_DIMM1B/P1_BANK2,P1_DIMM2B/P1_BANK2"),
        "disagree");
    expect_fault(board(MILAN, 1, "*DIMM_A2,*DIMM_B2"), "too few slots");
}

TEST(a_saved_snapshot_is_placed_afresh)
{
    struct nml_snapshot *snapshot = snapshot_of_json(
        "'machine': {'model': '" E3
        "', 'counts': {'packages': 1}, 'dimms_listed': 'all', 'dimms': ["
        "{'locator': 'DIMM000', 'socket': 0, 'channel': '0', 'size_bytes': 8589934592},"
        "{'locator': 'DIMM010', 'socket': 10, 'channel': '1', 'size_bytes': 0}]}");

    assert_ok(nml_load_slots(snapshot));
    expect_places(snapshot, 0, "0:0:0 0:1:0");
}

TEST(processor_records_are_counted_by_socket)
{
    expect_processors(START SOCKET("CPU1", "  " E5, IN_USE) SOCKET("CPU2", E5, "Populated, Idle")
                          SOCKET("CPU3", "Not Specified", "Unpopulated"),
                      2, E5);
    expect_processors(START SOCKET("CPU-A (00)", E5, IN_USE) SOCKET("CPU-A (01)", E5, IN_USE)
                          SOCKET("CPU-B (00)", E5, IN_USE) SOCKET("CPU-B (01)", E5, IN_USE),
                      2, E5);
    expect_processors(START SOCKET("Socket 939", "AMD", IN_USE) SOCKET("Socket 939", "AMD", IN_USE),
                      1, "");
    expect_processors(START SOCKET("LGA771", "0000", IN_USE) SOCKET("LGA771", "0000", IN_USE), 2,
                      "");
    expect_processors(START SOCKET("P0", MILAN, "Populated, Disabled By BIOS"), 1, MILAN);
    expect_processors(START SOCKET("P0", MILAN, IN_USE)
                          SOCKET("P1", MILAN, "Populated, Disabled By User"),
                      1, MILAN);
    expect_processors(START SOCKET("P0", MILAN, "Unpopulated"), NML_UNKNOWN, MILAN);
}

TEST(of_two_names_for_one_processor_the_more_precise_is_kept)
{
    expect_processors(START SOCKET("CPU1", "Intel(R) Xeon(R) CPU E5",
                                   IN_USE) "\n$ lscpu\nModel name: " E5 "\nSocket(s): 1\n",
                      1, E5);
    expect_processors(
        "Model name: FTC662\nSocket(s): 1\n" START SOCKET("CPU0", "FT-2000+/64", IN_USE), 1,
        "FT-2000+/64");
    expect_processors("Model name: Neoverse-N1\nSocket(s): 1\n" START SOCKET(
                          "CPU0", "Ampere(R) Altra(R) Processor", IN_USE),
                      1, "Ampere(R) Altra(R) Processor");
}

TEST(a_wrong_signature_in_firmware_is_not_another_machine)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(
        START
        "Processor Information\n\tSignature: Family 11, Model 15, Stepping 15\n\tVersion: " MILAN
        "\n\tStatus: " IN_USE "\n\n$ lscpu\nArchitecture: x86_64\nSocket(s): 1\nCPU family: "
        "25\nModel: 1\nModel name: " MILAN "\n");

    assert_int_equal(snapshot->machine.cpu_family, 25);
    assert_int_equal(snapshot->machine.cpu_model, 1);
    nml_snapshot_free(snapshot);
}

TEST(a_title_that_begins_with_a_digit_is_no_wrapped_line)
{
#define ERRORS(handle)                                                                        \
    "Handle 0x00" handle ", DMI type 18, 23 bytes\n32-bit Memory Error Information\n\tType: " \
    "OK\n\n"
    struct nml_snapshot *snapshot = snapshot_of_paste(START "\n" ERRORS("10") ERRORS("11") ERRORS(
        "12") ERRORS("13") SOCKET("P0", "EPYC 7543", IN_USE));

    assert_int_equal(snapshot->warnings.count, 0);
    nml_snapshot_free(snapshot);
}

TEST(the_raw_table_gives_sockets_and_its_own_number_of_slots)
{
#define PROCESSOR(status)                                                  \
    "\x04\x1a\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0" status "\0" \
    "EPYC 7543\0\0"
    static const unsigned char table[] = PROCESSOR("\x41") PROCESSOR("\x44")
        PROCESSOR("\x00") "\x10\x0f\x02\0\x03\x03\0\0\0\0\0\0\0\x02\0\0\0"
                          "\x11\x15\x03\0\x02\0\0\0\0\0\0\0\0\x40\x09\0\x01\0\x1a\0\0"
                          "DIMMA1\0";
    struct nml_snapshot *snapshot = nml_snapshot_new();

    assert_ok(nml_smbios_read_slots(table, sizeof(table), &snapshot->machine));
    assert_int_equal(snapshot->machine.counts.packages, 2);
    assert_string_equal(snapshot->machine.model, "EPYC 7543");
    assert_int_equal(snapshot->machine.dimms.count, 1);
    assert_int_equal(snapshot->machine.dimms_listed, NML_SOME_SLOTS);
    nml_snapshot_free(snapshot);
}

static void expect_udev(const struct tree *tree, int padding_bytes, const char *end,
                        enum nml_dimm_listing listing, size_t count)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    struct nml_text text = {0};

    for (int i = 0; i < 4; i++) {
        nml_text_printf(&text,
                        "E:MEMORY_DEVICE_%d_SIZE=8589934592\nE:MEMORY_DEVICE_%d_LOCATOR=DIMM%c1\n",
                        i, i, 'A' + i);
    }
    nml_text_printf(&text, "E:ID_MODEL=%*s\n%s", padding_bytes, "", end);
    tree_write(tree, text.data, UDEV);
    assert_ok(nml_sysfs_read_dimms(&tree->root, snapshot));
    assert_int_equal(snapshot->machine.dimms_listed, listing);
    assert_int_equal(snapshot->machine.dimms.count, count);
    assert_int_equal(snapshot->warnings.count, listing != NML_ALL_SLOTS);
    assert_int_equal(nml_strings_contain(&snapshot->settings.needs_root, "SMBIOS"),
                     listing != NML_ALL_SLOTS);
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
}

static void udevs_list_is_whole_only_if_its_count_says_so(void **state)
{
    expect_udev(*state, 16384, "E:MEMORY_ARRAY_NUM_DEVICES=4", NML_ALL_SLOTS, 4);
    expect_udev(*state, 0, "E:MEMORY_ARRAY_NUM_DEVICES=2", NML_ALL_SLOTS, 4);
    expect_udev(*state, 16384, "E:MEMORY_ARRAY_NUM_DEVICES=2", NML_SOME_SLOTS, 3);
    expect_udev(*state, 0, "E:MEMORY_ARRAY_NUM_DEVICES=8", NML_SOME_SLOTS, 3);
    expect_udev(*state, 0, "V:1", NML_SOME_SLOTS, 3);
    tree_write(*state, "8192", "sys/devices/system/edac/mc/mc0/dimm0/size");
    expect_udev(*state, 0, "V:1", NML_FILLED_SLOTS, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dell_deals_its_slots_out_to_the_channels),
        cmocka_unit_test(hpe_and_lenovo_pair_neighbours),
        cmocka_unit_test(unknown_numberings_are_placed_only_where_their_order_tells),
        cmocka_unit_test(names_that_say_the_channel_are_read_as_on_the_board),
        cmocka_unit_test(letters_run_on_into_the_socket_of_an_absent_processor),
        cmocka_unit_test(names_mean_less_where_memory_is_on_risers_or_behind_a_chipset),
        cmocka_unit_test(the_lone_modules_show_which_slot_comes_first),
        cmocka_unit_test(slots_named_no_dimm_get_assumed_channels),
        cmocka_unit_test(a_table_that_no_running_machine_has_is_not_checked),
        cmocka_unit_test(a_saved_snapshot_is_placed_afresh),
        cmocka_unit_test(processor_records_are_counted_by_socket),
        cmocka_unit_test(of_two_names_for_one_processor_the_more_precise_is_kept),
        cmocka_unit_test(a_wrong_signature_in_firmware_is_not_another_machine),
        cmocka_unit_test(a_title_that_begins_with_a_digit_is_no_wrapped_line),
        cmocka_unit_test(the_raw_table_gives_sockets_and_its_own_number_of_slots),
        tree_test(udevs_list_is_whole_only_if_its_count_says_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
