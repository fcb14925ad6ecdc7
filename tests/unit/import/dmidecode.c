#include "support/check.h"
#include "support/verdict.h"

#include "import/import.h"

#define EMPTY "channels-unpopulated"
#define MIXED "dimms-mixed"
#define SLOW "dimm-speed-below-rated"
#define MILAN "Model name: AMD EPYC 7543 32-Core Processor\nSocket(s): 1\n"
#define GREP(what) "op@oak:~$ sudo dmidecode | grep " what "\n"
#define NAMES "Locator: P1-DIMMA1\nLocator: P1-DIMMB1\nLocator: P1-DIMMC1\nLocator: P1-DIMMD1\n"
#define NONE "Size: No Module Installed\n"
#define SIZES "Size: 32 GB\n" NONE "Size: 16 GB\n" NONE
#define SPEEDS(running) "Speed: 3200 MT/s\nConfigured Memory Speed: " running " MT/s\n"
#define RECORD(name) "Memory Device\n\tSize: 32 GB\n\tLocator: " name "\n"
#define TWO_CHANNELS(socket) RECORD(socket "-DIMMA1") RECORD(socket "-DIMMB1")

/* Expects "LISTING: NAME=GIB@SPEED ...". */
static void expect_slots(const char *paste, const char *expected)
{
    struct nml_snapshot *snapshot = snapshot_of_paste("%s", paste);
    struct nml_text text = {0};

    nml_text_printf(&text,
                    "%s:", nml_names_get(&nml_dimm_listing_names, snapshot->machine.dimms_listed));
    NML_FOR_EACH (dimm, snapshot->machine.dimms) {
        nml_text_printf(&text, " %s=%d%s", dimm->locator ? dimm->locator : "",
                        (int)(dimm->size_bytes >> 30), dimm->persistent ? "p" : "");
        if (dimm->speed_mts > 0) {
            nml_text_printf(&text, "@%d", dimm->speed_mts);
        }
    }
    assert_string_equal(text.data, expected);
    nml_text_release(&text);
    nml_snapshot_free(snapshot);
}

static size_t count_machines(const char *paste)
{
    struct nml_excerpts machines = {0};
    struct nml_strings notes = {0};
    struct nml_text text = {0};
    struct nml_error error;
    size_t count;

    nml_text_puts(&text, paste);
    count = nml_import_machines(&text, &machines, &notes, &error) < 0 ? 0 : machines.count;
    nml_excerpts_release(&machines);
    nml_strings_release(&notes);
    nml_text_release(&text);
    return count;
}

TEST(one_grep_gives_its_column)
{
    expect_slots(GREP("Size") "\tROM Size: 16 MB\n\tSize: 32 GB\n\tVolatile Size: 32 GB\n"
                              "\tRange Size: 32 GB\n\tSize: 129408 MB\n\t" NONE NONE,
                 "all: =32 =126p =0 =0");
    expect_slots(GREP("-i speed") "\tMax Speed: 4000 MHz\n\tSpeed: Unknown\n" SPEEDS("2933"),
                 "some: =-1@2933");
    expect_slots(GREP("Size | sort | uniq -c") "2 Size: 8 GB\n1 " NONE, "all: =8 =8 =0");
    expect_slots("2 Configured Clock Speed: 2400 MHz\n2 Size: 8 GB\n2 " NONE "2 Speed: 2666 MHz\n",
                 "all: =8@2400 =8@2400 =0 =0");
}

TEST(other_sizes_and_speeds_are_not_dimms)
{
    assert_int_equal(count_machines("Size: 600 GB\nSize: 600 GB\n"), 0);
    assert_int_equal(count_machines("Size: 132 kB\nSize: 4 kB\n"), 0);
    assert_int_equal(count_machines("Speed: 1000Mb/s\nSpeed: 1000Mb/s\n"), 0);
    assert_int_equal(count_machines("Our data set:\nSize: 64 GB\nRows: many\n"), 0);
}

TEST(separate_greps_are_paired_only_where_their_order_and_length_agree)
{
    struct nml_snapshot *snapshot = snapshot_of_paste(GREP("Locator") NAMES GREP("Size") SIZES);

    assert_int_equal(find_finding(snapshot, EMPTY)->confidence, NML_LIKELY);
    assert_says(snapshot, EMPTY, "Empty channels: B, D.");
    expect_slots(GREP("Speed") SPEEDS("2400") SPEEDS("2666") GREP("Locator") NAMES GREP("Size")
                     SIZES,
                 "all: P1-DIMMA1=32@2400 P1-DIMMB1=0 P1-DIMMC1=16@2666 P1-DIMMD1=0");
    expect_slots(SIZES "\n" NAMES, "all: P1-DIMMA1=32 P1-DIMMB1=0 P1-DIMMC1=16 P1-DIMMD1=0");
    expect_slots(GREP("Locator") NAMES GREP("Size") SIZES NONE, "all: =32 =0 =16 =0 =0");
    expect_slots(GREP("Locator") NAMES GREP("Size | sort") SIZES, "all: =32 =0 =16 =0");
}

TEST(a_fragment_is_not_taken_for_the_whole)
{
    static const char *const fragments[] = {
        TWO_CHANNELS("P2") RECORD("P2-DIMMC1") RECORD("P2-DIMMD1"),
        RECORD("P1-DIMMB1") TWO_CHANNELS("P2") RECORD("P2-DIMMC1"),
        "# dmidecode 3.3\n" TWO_CHANNELS("P1") RECORD("P2-DIMMA1"),
        "# dmidecode 3.3\n" RECORD("DIMMA1") RECORD("DIMMA2") RECORD("DIMMB1"),
        "# dmidecode 3.3\n" TWO_CHANNELS("P1") "...\n",
        "# dmidecode 3.3\n" TWO_CHANNELS("P1") "Memory Device\n\tTotal Width: 72 bits\n",
        RECORD("DIMMC1") RECORD("DIMMD1") RECORD("DIMME1") RECORD("DIMMF1"),
        TWO_CHANNELS("P1"),
        GREP("-A9 'Memory Device' | head -6") TWO_CHANNELS("P1"),
        GREP("Size | grep -v 'No Module'") "Size: 32 GB\nSize: 32 GB\n",
        "Size: 32 GB\nSize: 32 GB\nSize: 32 GB\nSize: 32 GB\n",
        "Socket(s): 2\nModel name: X\n# dmidecode 3.3\n" TWO_CHANNELS("P1"),
    };

    for (size_t i = 0; i < NML_COUNT(fragments); i++) {
        expect(snapshot_of_paste("%s", fragments[i]), EMPTY, "skipped");
    }
    expect(snapshot_of_paste("# dmidecode 3.3\n" TWO_CHANNELS("P1")), EMPTY, "passed");
    expect(snapshot_of_paste(TWO_CHANNELS("P1") "--\n" TWO_CHANNELS("P2")), EMPTY, "passed");
}

#define FULL(name) RECORD(name) "\tSpeed: 3200 MT/s\n\tRank: 2\n"
#define START "# dmidecode 3.3\n"
#define TWO_XEONS "Model name: Intel(R) Xeon(R) CPU E5-2680 v2 @ 2.80GHz\nSocket(s): 2\n"
#define A_TO_D FULL("DIMM_A1") FULL("DIMM_B1") FULL("DIMM_C1") FULL("DIMM_D1")
#define ARRAY(slots) "Physical Memory Array\n\tNumber Of Devices: " slots "\n"

TEST(a_listing_that_was_cut_at_its_end_is_not_judged)
{
    expect(snapshot_of_paste(START FULL("P1-DIMMA1") FULL("P1-DIMMB1")), EMPTY, "passed");
    expect(snapshot_of_paste(START FULL("P1-DIMMA1") RECORD("P1-DIMMB1")), EMPTY, "skipped");
    /* One socket's channels, or a board with two for each. */
    expect(snapshot_of_paste(TWO_XEONS START A_TO_D), EMPTY, "skipped");
    expect(snapshot_of_paste(TWO_XEONS START ARRAY("4") A_TO_D), EMPTY, "passed");
    expect(snapshot_of_paste(START FULL("J1") FULL(
               "J2") "Memory Device\n\tSize: 8 GB\n\tLocator: J3\n\tRank: 2\n"),
           MIXED, "skipped");
    for (int gib = 120; gib <= 240; gib += 120) {
        expect(snapshot_of_paste(
                   "available: 1 nodes (0)\nnode 0 cpus: 0 1\nnode 0 size: %d MB\n" START ARRAY("4")
                       A_TO_D,
                   gib * 1024),
               EMPTY, gib == 120 ? "passed" : "skipped");
    }
}

TEST(spaces_after_a_handle_are_no_wrap)
{
    struct nml_snapshot *snapshot =
        snapshot_of_paste("# dmidecode 3.2 \n\nHandle 0x0100, DMI type 1, 27 bytes \nSystem "
                          "Information \n\tManufacturer: Acme \n\n"
                          "Handle 0x0400, DMI type 4, 42 bytes \nProcessor Information \n\tStatus: "
                          "Populated, Enabled \n\n"
                          "Handle 0x0401, DMI type 4, 42 bytes \nProcessor Information \n\tStatus: "
                          "Populated, Enabled \n");

    assert_int_equal(snapshot->machine.counts.packages, 2);
    nml_snapshot_free(snapshot);
}

TEST(the_command_that_was_asked_for_is_not_asked_for_again)
{
    struct nml_snapshot *asked = snapshot_of_paste(
        START "Processor Information\n\tStatus: Populated, Enabled\n" ARRAY("8") A_TO_D);
    struct nml_snapshot *other = snapshot_of_paste(START ARRAY("8") A_TO_D);

    assert_int_equal(asked->machine.dimm_table_faulty, NML_YES);
    assert_int_equal(other->machine.dimm_table_faulty, NML_MAYBE);
    nml_snapshot_free(asked);
    nml_snapshot_free(other);
}

TEST(slots_without_names_are_judged_only_by_their_number)
{
    static const char paste[] = MILAN GREP("Size | uniq -c") "%d Size: 32 GB\n%d " NONE;

    assert_says(snapshot_of_paste(paste, 4, 12), EMPTY, "at most 4 of 8 channels");
    expect(snapshot_of_paste(paste, 8, 8), EMPTY, "skipped");
    expect(snapshot_of_paste(paste, 12, 4), MIXED, "problem machine");
    expect(snapshot_of_paste(SIZES "Size: 32 GB\n"), MIXED, "problem machine");
}

TEST(a_slow_dimm_shows_in_a_fragment)
{
    expect(snapshot_of_paste(MILAN SPEEDS("2133")), SLOW, "advice machine");
    expect(snapshot_of_paste(MILAN SPEEDS("2933")), SLOW, "skipped");
    expect(snapshot_of_paste(SPEEDS("1866")), SLOW, "note machine");
    expect(snapshot_of_paste(SPEEDS("2933")), SLOW, "skipped");
    expect(snapshot_of_paste(SPEEDS("3200")), SLOW, "skipped");
}

TEST(a_second_listing_is_another_machines)
{
    assert_int_equal(count_machines(GREP("Size") SIZES GREP("Size") SIZES NONE), 2);
    assert_int_equal(count_machines(SIZES "and the other one\n" SIZES NONE), 2);
    assert_int_equal(
        count_machines(TWO_CHANNELS("P1") TWO_CHANNELS("P2") "and the other one\n" TWO_CHANNELS(
            "P1") RECORD("P1-DIMMC1") RECORD("P1-DIMMD1") RECORD("P1-DIMME1")),
        2);
    expect_slots(TWO_CHANNELS("P1") "these are new\n" TWO_CHANNELS("P2"),
                 "all: P1-DIMMA1=32 P1-DIMMB1=32 P2-DIMMA1=32 P2-DIMMB1=32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_grep_gives_its_column),
        cmocka_unit_test(other_sizes_and_speeds_are_not_dimms),
        cmocka_unit_test(separate_greps_are_paired_only_where_their_order_and_length_agree),
        cmocka_unit_test(a_fragment_is_not_taken_for_the_whole),
        cmocka_unit_test(a_listing_that_was_cut_at_its_end_is_not_judged),
        cmocka_unit_test(spaces_after_a_handle_are_no_wrap),
        cmocka_unit_test(the_command_that_was_asked_for_is_not_asked_for_again),
        cmocka_unit_test(slots_without_names_are_judged_only_by_their_number),
        cmocka_unit_test(a_slow_dimm_shows_in_a_fragment),
        cmocka_unit_test(a_second_listing_is_another_machines),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
