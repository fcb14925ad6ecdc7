#include "support/check.h"
#include "support/verdict.h"

#define EMPTY "channels-unpopulated"
#define MIXED "dimms-mixed"
#define SLOW "dimm-speed-below-rated"
#define MILAN "Model name: AMD EPYC 7543 32-Core Processor\nSocket(s): 1\n"
#define ONE(model) "Model name: " model "\nSocket(s): 1\n"
#define HASWELL ONE("Intel(R) Xeon(R) CPU E5-2680 v3 @ 2.50GHz")
#define SKYLAKE ONE("Intel(R) Xeon(R) Gold 6130 CPU @ 2.10GHz")
#define WESTMERE ONE("Intel(R) Xeon(R) CPU X5670 @ 2.93GHz")
#define TWO_MILANS "Model name: AMD EPYC 7543 32-Core Processor\nSocket(s): 2\n"

struct board {
    /* Other output, to go before it. */
    const char *prefix;
    int slots_per_socket;
    /* 0: the names do not tell the channel. */
    int slots_per_channel;
    int speed_mts;
};

/* A slot for each character: '.' is empty, 'p' persistent, and a digit counts 16 GB. */
static struct nml_snapshot *with_dimms(struct board board, const char *slots)
{
    struct nml_text text = {0};
    struct nml_snapshot *snapshot;

    for (int i = 0; slots[i]; i++) {
        const int socket = i / board.slots_per_socket;
        const int slot = i % board.slots_per_socket;

        nml_text_printf(&text, "Memory Device\nSize: %s\nType: DDR4\nType Detail: %s\n",
                        slots[i] == '.' ? "No Module Installed"
                                        : nml_phrase_of("%d GB", 16 * (slots[i] - '0')).text,
                        slots[i] == 'p' ? "Non-Volatile" : "Synchronous");
        if (board.slots_per_channel) {
            nml_text_printf(&text, "Locator: DIMM %d\nBank Locator: P%d CHANNEL %c\n",
                            slot % board.slots_per_channel, socket,
                            'A' + slot / board.slots_per_channel);
        } else {
            nml_text_printf(&text, "Locator: CPU%d J%d\n", socket + 1, slot + 1);
        }
        nml_text_printf(&text, "Speed: 3200 MT/s\nConfigured Memory Speed: %d MT/s\n",
                        board.speed_mts);
    }
    snapshot = snapshot_of_paste("%s%s", board.prefix, nml_text_string(&text));
    nml_text_release(&text);
    return snapshot;
}

TEST(a_channel_is_empty_when_all_its_slots_are)
{
    const struct board one_slot = {"", 4, 1, 3200};
    const struct board two_slots = {"", 8, 2, 3200};

    assert_says(with_dimms(one_slot, "2.2.2222"), EMPTY,
                "Socket 0 has DIMMs in 2 of 4 channels. Empty channels: B, D.");
    assert_says(with_dimms(one_slot, "2.2.2222"), EMPTY,
                "75 % of what it could be (154 instead of 205 GB/s)");
    expect(with_dimms(two_slots, "2222...."), EMPTY, "problem machine");
    expect(with_dimms(two_slots, ".2.2.2.2"), EMPTY, "passed");
}

TEST(a_socket_without_a_cpu_needs_no_dimms)
{
    expect(with_dimms((struct board){MILAN, 4, 1, 3200}, "2222...."), EMPTY, "passed");
    expect(with_dimms((struct board){"", 4, 1, 3200}, "2222...."), EMPTY, "skipped");
    expect(with_dimms((struct board){TWO_MILANS, 4, 1, 3200}, "2222...."), EMPTY,
           "problem machine");
}

TEST(without_channels_in_the_names_the_model_decides)
{
    const struct board known = {MILAN, 16, 0, 3200};
    const struct board four_channels = {"Model name: AMD EPYC 7282 16-Core\nSocket(s): 1\n", 8, 1,
                                        3200};

    assert_says(with_dimms(known, "2.2.2.2........."), EMPTY, "at most 4 of 8 channels");
    expect(with_dimms(known, "2.2.2.2.2.2.2.2."), EMPTY, "skipped");
    expect(with_dimms(known, "222222222222222."), EMPTY, "passed");
    expect(with_dimms(known, "22222222222222.."), EMPTY, "skipped");
    expect(with_dimms((struct board){SKYLAKE, 8, 0, 3200}, "2222222."), EMPTY, "skipped");
    expect(with_dimms(known, "2222"), EMPTY, "passed");
    expect(with_dimms((struct board){"", 16, 0, 3200}, "2.2.2.2........."), EMPTY, "skipped");
    expect(with_dimms(four_channels, "..22..22"), EMPTY, "passed");
    assert_says(with_dimms(four_channels, "..2...22"), EMPTY, "Empty channels: D.");
    assert_says(with_dimms(four_channels, "..2...22"), EMPTY,
                "Add 1 DIMM of 32 GiB, in P0 CHANNEL D");
    assert_says(
        with_dimms((struct board){TWO_MILANS, 16, 0, 3200}, "2222222222222222................"),
        EMPTY, "No new DIMM is needed");
}

static enum nml_confidence confidence_of(struct nml_snapshot *snapshot)
{
    const struct nml_finding *finding = find_finding(snapshot, EMPTY);
    enum nml_confidence confidence;

    REQUIRE(finding);
    confidence = finding->confidence;
    nml_snapshot_free(snapshot);
    return confidence;
}

TEST(only_channels_of_both_the_board_and_the_processor_count)
{
    const struct board phantoms = {ONE("AMD Ryzen Threadripper 7960X 24-Cores"), 8, 1, 3200};

    expect(with_dimms((struct board){MILAN, 6, 1, 3200}, "222222"), EMPTY, "passed");
    assert_says(with_dimms((struct board){MILAN, 6, 1, 3200}, "22222."), EMPTY, "1 of 6 memory");
    expect(with_dimms(phantoms, "2.2.2.2."), EMPTY, "passed");
    assert_says(with_dimms(phantoms, "2...2..."), EMPTY, "at most 2 of 4 channels");
    assert_int_equal(confidence_of(with_dimms(phantoms, "2...2...")), NML_LIKELY);
}

TEST(a_recalled_fact_gives_a_likely_finding)
{
    const struct board recalled = {ONE("AMD EPYC 4564P 16-Core Processor"), 4, 0, 3200};
    struct nml_snapshot *assumed = with_dimms((struct board){MILAN, 4, 1, 3200}, "222.");

    assumed->machine.dimms.items[3].channel_assumed = NML_YES;
    assert_int_equal(confidence_of(assumed), NML_LIKELY);
    assert_int_equal(confidence_of(with_dimms(recalled, "2...")), NML_LIKELY);
    assert_int_equal(confidence_of(with_dimms((struct board){HASWELL, 8, 0, 3200}, "2.......")),
                     NML_CERTAIN);
}

TEST(an_empty_slot_without_a_name_may_not_exist)
{
    struct nml_snapshot *named = with_dimms((struct board){HASWELL, 12, 0, 3200}, "2.2.........");
    struct nml_snapshot *unnamed = snapshot_of_paste(
        HASWELL "%s", "Memory Device\nSize: 8 GB\nLocator: J1\n"
                      "Memory Device\nSize: No Module Installed\nLocator: NO DIMM\n"
                      "Memory Device\nSize: No Module Installed\nLocator: J3\n"
                      "Memory Device\nSize: No Module Installed\nLocator: J4\n"
                      "Memory Device\nSize: No Module Installed\nLocator: J5\n");

    assert_int_equal(confidence_of(named), NML_CERTAIN);
    assert_int_equal(find_finding(unnamed, EMPTY)->confidence, NML_LIKELY);
    assert_says(unnamed, EMPTY, "the board may not have them");
}

TEST(layouts_that_leave_a_channel_empty_by_design_raise_no_alarm)
{
    const struct board buffered = {ONE("Intel(R) Xeon(R) CPU E7-8890 v4 @ 2.20GHz"), 4, 1, 1866};

    expect(with_dimms(buffered, "24.."), EMPTY, "skipped");
    expect(with_dimms(buffered, "24.."), MIXED, "skipped");
    expect(with_dimms(buffered, "24.."), SLOW, "skipped");
    expect(with_dimms((struct board){WESTMERE, 6, 2, 3200}, "..2.2."), EMPTY, "note machine");
    expect(with_dimms((struct board){WESTMERE, 6, 2, 3200}, "..2.4."), EMPTY, "problem machine");
    assert_says(with_dimms((struct board){WESTMERE, 6, 2, 3200}, "2.2..."), EMPTY, "lockstep");
    expect(with_dimms((struct board){"", 8, 1, 3200}, "222p222."), EMPTY, "skipped");
    expect(with_dimms((struct board){"", 8, 1, 3200}, "2p2p2p2p"), EMPTY, "passed");
    expect(with_dimms((struct board){"", 8, 1, 3200}, "2p2p...."), EMPTY, "problem machine");
    expect(with_dimms((struct board){ONE("Intel(R) Xeon(R) CPU Max 9480"), 8, 1, 3200}, "........"),
           EMPTY, "skipped");
}

TEST(the_remedy_names_slots_and_modules)
{
    const struct board two_slots = {"", 4, 2, 3200};

    assert_says(with_dimms(two_slots, "22.."), EMPTY,
                "Move the DIMM in P0 CHANNEL A DIMM 1 to P0 CHANNEL B DIMM 0. No new DIMM");
    assert_says(with_dimms(two_slots, "2..."), EMPTY,
                "Add 1 DIMM of 32 GiB, in P0 CHANNEL B DIMM 0.");
    /* This board evidently fills DIMM 1 first. */
    assert_says(with_dimms(two_slots, ".2.."), EMPTY,
                "Add 1 DIMM of 32 GiB, in P0 CHANNEL B DIMM 1.");
    assert_says(with_dimms((struct board){MILAN, 8, 2, 3200}, "222....."), EMPTY,
                "Moving alone is not enough. Add 1 DIMM");
    assert_says(with_dimms((struct board){MILAN, 8, 1, 3200}, "11111112"), MIXED,
                "If 128 GiB is enough, do this instead. Remove the DIMM in P0 CHANNEL H DIMM 0.");
}

TEST(guests_and_partial_lists_are_not_judged)
{
    expect(with_dimms((struct board){"Hypervisor vendor: KVM\n", 4, 1, 3200}, "2..."), EMPTY,
           "skipped");
    expect(
        with_dimms(
            (struct board){"Handle 0x1, DMI type 16\nPhysical Memory Array\nNumber Of Devices: 8\n",
                           8, 2, 3200},
            ".2."),
        EMPTY, "skipped");
}

TEST(sizes_are_compared_by_channel)
{
    const struct board named = {"", 8, 2, 3200};
    const struct board unnamed = {MILAN, 16, 0, 3200};

    assert_says(with_dimms(named, "2.2.4.2."), MIXED,
                "not have 32 GiB: P0 CHANNEL C DIMM 0 (64 GiB).");
    assert_says(with_dimms(named, "2.2.4.2."), MIXED, "20 % of the memory");
    assert_says(with_dimms(named, "2.2.2.2.4.4.4.4."), MIXED, "the socket with less memory");
    expect(with_dimms(named, "22222.2."), MIXED, "problem machine");
    expect(with_dimms(named, "21212121"), MIXED, "passed");
    expect(with_dimms(named, "2p2p2.2."), MIXED, "passed");
    expect(with_dimms(unnamed, "2.2.2.2.4.4.4.4."), MIXED, "problem machine");
    expect(with_dimms(unnamed, "2121212121212121"), MIXED, "skipped");
    expect(with_dimms((struct board){HASWELL, 12, 3, 3200}, "211121112211"), MIXED, "passed");
    expect(with_dimms((struct board){HASWELL, 12, 3, 3200}, "2..11.2..11."), MIXED, "passed");
}

TEST(without_channels_sizes_are_judged_only_where_counting_is_proof)
{
    const struct board twelve = {HASWELL, 12, 0, 3200};
    const struct board two_sockets = {TWO_MILANS, 16, 0, 3200};

    expect(with_dimms(twelve, "111111111111"), MIXED, "passed");
    expect(with_dimms(twelve, "11111111...."), MIXED, "skipped");
    expect(with_dimms(twelve, "222211111111"), MIXED, "skipped");
    expect(with_dimms(twelve, "111111......"), MIXED, "problem machine");
    expect(with_dimms(twelve, "5111........"), MIXED, "problem machine");
    expect(with_dimms((struct board){SKYLAKE, 8, 0, 3200}, "11111111"), MIXED, "problem machine");
    expect(with_dimms((struct board){"", 8, 0, 3200}, "11111111"), MIXED, "skipped");
    expect(with_dimms((struct board){ONE("Quad-Core AMD Opteron(tm) Processor 2376"), 8, 0, 3200},
                      "11111111"),
           MIXED, "passed");
    expect(with_dimms(two_sockets, "111111111111111111111111........"), MIXED, "problem machine");
    expect(with_dimms(two_sockets, "111111111111111122222222........"), MIXED, "skipped");
}

/* Four channels with so many DIMMs each. */
static void expect_speed(const char *model, int in_channel, struct nml_dimm kind,
                         const char *verdict)
{
    static const char *const slots[] = {"2..2..2..2..", "22.22.22.22.", "222222222222"};
    struct nml_snapshot *snapshot =
        with_dimms((struct board){model, 12, 3, 3200}, slots[in_channel - 1]);

    NML_FOR_EACH (dimm, snapshot->machine.dimms) {
        assert_ok(nml_string_set(&dimm->type, kind.type));
        dimm->ranks = kind.ranks;
        dimm->speed_mts = kind.speed_mts;
        dimm->rated_mts = kind.rated_mts;
    }
    expect(snapshot, SLOW, verdict);
}

#define DDR(generation, rank_count, running, rated)                                         \
    (struct nml_dimm)                                                                       \
    {                                                                                       \
        .type = (char[]){"DDR" #generation}, .ranks = (rank_count), .speed_mts = (running), \
        .rated_mts = (rated)                                                                \
    }

TEST(a_rate_that_the_dimms_or_the_board_explain_is_no_finding)
{
    static const char ivy[] = ONE("Intel(R) Xeon(R) CPU E5-2680 v2 @ 2.80GHz");
    static const char broadwell[] = ONE("Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz");
    static const char turin[] = ONE("AMD EPYC 9355 32-Core Processor");

    expect_speed(ivy, 1, DDR(3, 2, 1066, 1600), "advice machine");
    expect_speed(ivy, 1, DDR(3, 2, 1333, 1600), "skipped");
    expect_speed(ivy, 1, DDR(3, 4, 1066, 1600), "skipped");
    expect_speed(ivy, 1, DDR(3, NML_UNKNOWN, 1066, 1600), "skipped");
    expect_speed(ivy, 2, DDR(3, 4, 800, 1866), "skipped");
    expect_speed(ivy, 3, DDR(3, 2, 1066, 1866), "passed");
    expect_speed(broadwell, 1, DDR(4, 2, 1866, 2133), "advice machine");
    expect_speed(broadwell, 2, DDR(4, 2, 1866, 2133), "skipped");
    expect_speed(broadwell, 2, DDR(4, 2, 1866, 2400), "advice machine");
    expect_speed(broadwell, 3, DDR(4, 2, 1600, 2400), "passed");
    expect_speed(broadwell, 1, DDR(4, 2, 1067, 1200), "skipped");
    expect_speed(ONE("Intel(R) Xeon(R) w5-3433"), 1, DDR(5, 2, 4400, 4800), "passed");
    expect_speed(ONE("Intel(R) Xeon(R) w5-3425"), 1, DDR(5, 2, 4400, 4800), "advice machine");
    expect_speed(turin, 1, DDR(5, 2, 4800, 6400), "skipped");
    expect_speed(turin, 1, DDR(5, 2, 4000, 6400), "advice machine");
}

TEST(speed_is_compared_with_the_rating_and_the_processors_limit)
{
    expect(with_dimms((struct board){MILAN, 8, 2, 2666}, "2.2.2.2."), SLOW, "advice machine");
    expect(with_dimms((struct board){MILAN, 8, 2, 2933}, "22222222"), SLOW, "passed");
    expect(with_dimms((struct board){MILAN, 8, 2, 3200}, "2.2.2.2."), SLOW, "passed");
    expect(with_dimms((struct board){MILAN, 8, 2, 1600}, "2.2.2.2."), SLOW, "skipped");
    expect(with_dimms((struct board){"", 8, 2, 2133}, "2.2.2.2."), SLOW, "skipped");
}

TEST(fewer_dimms_make_a_slow_node_a_problem)
{
    const struct board board = {TWO_MILANS "Numa node 0 1\n0 50000.0 30000.0\n1 30000.0 99000.0\n",
                                4, 1, 3200};

    expect(with_dimms(board, "4.4.2222"), "node-bandwidth-uneven", "problem node:0");
    expect(with_dimms(board, "22222222"), "node-bandwidth-uneven", "advice node:0");
}

/* Expects "SOCKET/CHANNEL" of the last of two slots, each given as "LOCATOR|BANK". */
static void expect_place(const char *first, const char *last, const char *place)
{
    static const char record[] = "Size: 8 GB\nLocator: %.*s\nBank Locator: %s\n";
    const int lengths[] = {(int)strcspn(first, "|"), (int)strcspn(last, "|")};
    struct nml_snapshot *snapshot = snapshot_of_paste(
        "%s%s", nml_phrase_of(record, lengths[0], first, first + lengths[0] + 1).text,
        nml_phrase_of(record, lengths[1], last, last + lengths[1] + 1).text);
    const struct nml_dimm *dimm = &snapshot->machine.dimms.items[1];

    assert_int_equal(snapshot->machine.dimms.count, 2);
    assert_string_equal(
        nml_phrase_of("%d/%s", dimm->socket, dimm->channel ? dimm->channel : "").text, place);
    nml_snapshot_free(snapshot);
}

TEST(each_maker_names_its_slots_in_its_own_way)
{
    expect_place("DIMM 0|P0 CHANNEL A", "DIMM 1|P1 CHANNEL K", "1/K");
    expect_place("CPU1_DIMM_A1|P0 CHANNEL A", "CPU2_DIMM_C1|P1 CHANNEL C", "1/C");
    expect_place("CPU0_DIMM_A1|NODE 0", "CPU1_DIMM_D2|NODE 3", "1/D");
    expect_place("P1-DIMMA1|P0_Node0_Channel0_Dimm0", "P2-DIMME1|P0_Node1_Channel0_Dimm0", "1/E");
    expect_place("DIMMA1|P0_Node0_Channel0_Dimm0", "DIMMG2|P0_Node0_Channel6_Dimm1", "0/G");
    expect_place("DIMM 1|P0_Node0_Channel0_Dimm0", "DIMM 9|P0_Node1_Channel0_Dimm0", "0/1.0");
    expect_place("DIMM_P0_A0|BANK 0", "DIMM_P1_I0|BANK 0", "1/I");
    expect_place("P1_DIMM1A|BANK", "P2_DIMM3B|BANK", "1/3");
    expect_place("CPU0_C0D0|NODE 0", "CPU1_C5D1|NODE 1", "1/5");
    expect_place("CPU0_A0|", "CPU1_F0|", "1/F");
    expect_place("DIMM000 J1|SOCKET 0 CHANNEL 0 DIMM 0", "DIMM171 J9|SOCKET 1 CHANNEL 7 DIMM 1",
                 "1/7");
    expect_place("A1|Not Specified", "B12|Not Specified", "1/");
    expect_place("PROC 1 DIMM 3|Not Specified", "PROC 2 DIMM 14|Not Specified", "1/");
    expect_place("DIMM 1|CPU 1", "DIMM 24|CPU 2", "1/");
    expect_place("RAM slot 0|RAM slot 0", "RAM slot 1|RAM slot 1", "-1/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_channel_is_empty_when_all_its_slots_are),
        cmocka_unit_test(a_socket_without_a_cpu_needs_no_dimms),
        cmocka_unit_test(without_channels_in_the_names_the_model_decides),
        cmocka_unit_test(only_channels_of_both_the_board_and_the_processor_count),
        cmocka_unit_test(a_recalled_fact_gives_a_likely_finding),
        cmocka_unit_test(an_empty_slot_without_a_name_may_not_exist),
        cmocka_unit_test(layouts_that_leave_a_channel_empty_by_design_raise_no_alarm),
        cmocka_unit_test(the_remedy_names_slots_and_modules),
        cmocka_unit_test(without_channels_sizes_are_judged_only_where_counting_is_proof),
        cmocka_unit_test(a_rate_that_the_dimms_or_the_board_explain_is_no_finding),
        cmocka_unit_test(guests_and_partial_lists_are_not_judged),
        cmocka_unit_test(sizes_are_compared_by_channel),
        cmocka_unit_test(speed_is_compared_with_the_rating_and_the_processors_limit),
        cmocka_unit_test(fewer_dimms_make_a_slow_node_a_problem),
        cmocka_unit_test(each_maker_names_its_slots_in_its_own_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
