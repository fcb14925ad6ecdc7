/* Does to random populations what the remedy says, as an operator would, and checks the result. */
#include <stdlib.h>

#include "base/units.h"
#include "diagnose/check.h"
#include "hardware/platforms.h"
#include "import/scan.h"
#include "support/check.h"
#include "support/verdict.h"

#define ROUNDS 1500
#define MOST_SOCKETS 4
#define MOST_CHANNELS 12
#define INSTEAD "do this instead. "

/* A slot is named by its index, as in "S17". */
struct board {
    const char *model;
    int sockets;
    int channels;
    int depths[MOST_CHANNELS];
    int gib[MOST_SOCKETS * MOST_CHANNELS * NML_MOST_DIMMS_IN_CHANNEL];
};

static int below(unsigned *seed, int limit)
{
    *seed = *seed * 1103515245U + 12345U;
    return (int)(*seed >> 16) % limit;
}

static int first_slot(int socket, int channel)
{
    return (socket * MOST_CHANNELS + channel) * NML_MOST_DIMMS_IN_CHANNEL;
}

static void add_slot(struct nml_machine *machine, int socket, int channel, int index, int gib)
{
    struct nml_dimm *dimm = nml_record_add(&nml_dimm_schema, &machine->dimms);

    REQUIRE(dimm);
    dimm->socket = socket;
    dimm->position = index % NML_MOST_DIMMS_IN_CHANNEL;
    dimm->size_bytes = gib * NML_GIB;
    assert_ok(nml_string_set(&dimm->channel, nml_phrase_of("%d", channel).text));
    assert_ok(nml_string_set(&dimm->locator, nml_phrase_of("S%d", index).text));
}

static struct nml_snapshot *snapshot_of_board(const struct board *board)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();

    REQUIRE(snapshot);
    assert_ok(nml_string_set(&snapshot->machine.model, board->model));
    snapshot->machine.counts.packages = board->sockets;
    snapshot->machine.dimms_listed = NML_ALL_SLOTS;
    /* Deepest first, so that the order of the list is no help. */
    for (int position = NML_MOST_DIMMS_IN_CHANNEL - 1; position >= 0; position--) {
        for (int i = 0; i < board->sockets * board->channels; i++) {
            const int socket = i / board->channels;
            const int channel = i % board->channels;
            const int index = first_slot(socket, channel) + position;

            if (position < board->depths[channel]) {
                add_slot(&snapshot->machine, socket, channel, index, board->gib[index]);
            }
        }
    }
    return snapshot;
}

static const char *remedy_of(struct nml_snapshot *snapshot, const char *id)
{
    assert_ok(nml_check_run(snapshot, nml_rule_by_id(id)));
    NML_FOR_EACH (finding, snapshot->findings) {
        if (strcmp(finding->id, id) == 0) {
            return finding->remedy;
        }
    }
    assert_true(nml_strings_contain(&snapshot->passed_checks, id));
    return NULL;
}

/* The next slot that the sentence names, or NULL. */
static int *take_slot(struct board *board, const char **cursor)
{
    char *end;
    long index;

    *cursor += strcspn(*cursor, "S.");
    if (**cursor != 'S') {
        return NULL;
    }
    index = strtol(*cursor + 1, &end, 10);
    *cursor = end;
    assert_true(index % NML_MOST_DIMMS_IN_CHANNEL <
                board->depths[index / NML_MOST_DIMMS_IN_CHANNEL % MOST_CHANNELS]);
    return &board->gib[index];
}

static void move(struct board *board, const char *sentence, bool all_out_first)
{
    struct board held = *board;
    const char *cursor = sentence;

    memset(held.gib, 0, sizeof(held.gib));
    for (int *from; (from = take_slot(board, &cursor));) {
        const int *to = take_slot(board, &cursor);

        REQUIRE(to);
        assert_true(*from > 0 && (all_out_first || *to == 0) && !held.gib[to - board->gib]);
        held.gib[to - board->gib] = *from;
        *from = 0;
    }
    for (size_t i = 0; i < NML_COUNT(held.gib); i++) {
        assert_false(board->gib[i] && held.gib[i]);
        board->gib[i] += held.gib[i];
    }
}

static void follow(struct board *board, const char *steps)
{
    for (const char *cursor = steps; *cursor; cursor += strspn(cursor, ". ")) {
        const char *end = strstr(cursor, ". ") ? strstr(cursor, ". ") : strrchr(cursor, '.');
        int64_t count;
        int64_t gib;

        REQUIRE(end);
        if (strstr(cursor, INSTEAD) && strstr(cursor, INSTEAD) < end) {
            return;
        }
        if (nml_string_starts_with(cursor, "Move ")) {
            move(board, cursor, nml_string_starts_with(end, ". Take them all out"));
        } else if (nml_string_starts_with(cursor, "Remove ")) {
            for (int *slot; (slot = take_slot(board, &cursor)); *slot = 0) {
                assert_true(*slot > 0);
            }
        } else if (nml_scan(cursor, "Add %d DIMM of %d GiB", &count, &gib) ||
                   nml_scan(cursor, "Add %d DIMMs of %d GiB", &count, &gib)) {
            for (int *slot; (slot = take_slot(board, &cursor)); count--) {
                assert_int_equal(*slot, 0);
                *slot = (int)gib;
            }
            assert_int_equal(count, 0);
        }
        cursor = end;
    }
}

static int total_gib(const struct board *board)
{
    int gib = 0;

    for (size_t i = 0; i < NML_COUNT(board->gib); i++) {
        gib += board->gib[i];
    }
    return gib;
}

static int count_in_fullest(const struct board *board)
{
    int most = 0;

    for (int i = 0; i < (int)NML_COUNT(board->gib); i++) {
        most = board->gib[i] ? NML_MAX(most, i % NML_MOST_DIMMS_IN_CHANNEL + 1) : most;
    }
    return most;
}

/* Returns the memory that the machine then has. */
static int expect_cure(const struct board *before, const char *steps)
{
    struct board board = *before;
    struct nml_snapshot *snapshot;

    follow(&board, steps);
    snapshot = snapshot_of_board(&board);
    assert_null(remedy_of(snapshot, "channels-unpopulated"));
    assert_null(remedy_of(snapshot, "dimms-mixed"));
    assert_true(nml_top_mts(&snapshot->machine, count_in_fullest(&board)) >=
                nml_top_mts(&snapshot->machine, count_in_fullest(before)));
    for (size_t i = 0; i < NML_COUNT(board.gib); i++) {
        assert_true(i % NML_MOST_DIMMS_IN_CHANNEL == 0 || !board.gib[i] || board.gib[i - 1]);
    }
    nml_snapshot_free(snapshot);
    return total_gib(&board);
}

/* Returns whether there was a finding. */
static bool check_remedies(const struct board *board, bool moving_is_enough)
{
    struct nml_snapshot *snapshot = snapshot_of_board(board);
    const char *for_empty = remedy_of(snapshot, "channels-unpopulated");
    const char *for_mixed = remedy_of(snapshot, "dimms-mixed");
    const char *remedy = for_mixed ? for_mixed : for_empty;
    const char *other = remedy ? strstr(remedy, INSTEAD) : NULL;

    if (for_empty && for_mixed) {
        assert_contains(for_empty, for_mixed);
    }
    if (remedy && !strstr(remedy, "fewer slots than others")) {
        assert_true(expect_cure(board, remedy) >= total_gib(board));
    } else if (remedy) {
        assert_true(other && board->depths[0] != board->depths[board->channels - 1]);
    }
    if (other) {
        const int64_t bytes = expect_cure(board, other + strlen(INSTEAD)) * NML_GIB;

        assert_contains(remedy, nml_phrase_of("If %s is", nml_size_phrase(bytes).text).text);
    }
    if (remedy && moving_is_enough) {
        assert_contains(remedy, "No new DIMM is needed.");
        assert_null(strstr(remedy, "Remove"));
    }
    nml_snapshot_free(snapshot);
    return remedy != NULL;
}

static struct board random_board(unsigned *seed)
{
    static const struct board boards[] = {
        {NULL, 0, 2, {2, 2}, {0}},
        {NULL, 0, 4, {3, 3, 3, 3}, {0}},
        {NULL, 0, 6, {2, 2, 2, 2, 2, 2}, {0}},
        {"Intel(R) Xeon(R) CPU X5670 @ 2.93GHz", 0, 3, {3, 3, 3}, {0}},
        {"Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz", 0, 4, {3, 3, 3, 3}, {0}},
        {"Intel(R) Xeon(R) Gold 6130 CPU @ 2.10GHz", 0, 6, {2, 1, 1, 2, 1, 1}, {0}},
        {"AMD EPYC 7282 16-Core Processor", 0, 8, {2, 2, 2, 2, 2, 2, 2, 2}, {0}},
        {"AMD EPYC 9654 96-Core Processor", 0, 12, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {0}},
    };
    struct board board = boards[below(seed, NML_COUNT(boards))];

    board.sockets = 1 << below(seed, 3);
    return board;
}

/* Into the first free slot of some channel. There must be one. */
static void insert(struct board *board, unsigned *seed, int gib)
{
    for (;;) {
        const int channel = below(seed, board->channels);
        int *slots = &board->gib[first_slot(below(seed, board->sockets), channel)];

        for (int position = 0; position < board->depths[channel]; position++) {
            if (!slots[position]) {
                slots[position] = gib;
                return;
            }
        }
    }
}

TEST(the_steps_clear_both_findings)
{
    unsigned seed = 1;
    int findings = 0;

    for (int round = 0; round < ROUNDS; round++) {
        struct board board = random_board(&seed);
        const int sizes = 1 + below(&seed, 2) * below(&seed, 6);
        int slots = 0;

        for (int channel = 0; channel < board.channels; channel++) {
            slots += board.sockets * board.depths[channel];
        }
        for (int modules = below(&seed, slots); modules >= 0; modules--) {
            insert(&board, &seed, 4 << below(&seed, sizes));
        }
        findings += check_remedies(&board, false);
    }
    assert_true(findings > ROUNDS / 2);
}

TEST(a_balanced_set_in_the_wrong_slots_is_only_moved)
{
    unsigned seed = 2;
    int findings = 0;

    for (int round = 0; round < ROUNDS; round++) {
        struct board board = random_board(&seed);

        /* Without a model, every channel is wanted. */
        board.model = NULL;
        for (int in_kit = below(&seed, board.depths[board.channels - 1]); in_kit >= 0; in_kit--) {
            const int gib = 8 << below(&seed, 3);

            for (int i = 0; i < board.sockets * board.channels; i++) {
                insert(&board, &seed, gib);
            }
        }
        findings += check_remedies(&board, true);
    }
    assert_true(findings > ROUNDS / 4);
}

TEST(the_longest_list_of_slots_is_named_whole)
{
    struct nml_snapshot *snapshot = nml_snapshot_new();
    const char *remedy;

    REQUIRE(snapshot);
    snapshot->machine.counts.packages = 1;
    for (int i = 0; i < NML_MOST_DIMMS; i++) {
        add_slot(&snapshot->machine, 0, i, i, i == 0 ? 16 : 0);
    }
    remedy = remedy_of(snapshot, "channels-unpopulated");
    assert_contains(remedy, "Add 4095 DIMMs of 16 GiB, in S1, S2, ");
    assert_contains(remedy, ", S4094, S4095.");
    assert_contains(snapshot->findings.items[0].evidence.items[0], ", 4094, 4095.");
    nml_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_steps_clear_both_findings),
        cmocka_unit_test(a_balanced_set_in_the_wrong_slots_is_only_moved),
        cmocka_unit_test(the_longest_list_of_slots_is_named_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
