#include <numalens/ring.h>

#include "support/check.h"

#define SLOTS 1024

struct ring {
    uint64_t storage[SLOTS];
    struct numalens_ring_writer writer;
    struct numalens_ring_reader reader;
};

static int begin(struct ring *ring)
{
    memset(ring, 0xff, sizeof(*ring));
    return numalens_ring_init(ring->storage, sizeof(ring->storage), &ring->writer, &ring->reader);
}

TEST(items_arrive_at_once_and_the_capacity_is_as_documented)
{
    struct ring ring;
    uint64_t pushed = 0;
    uint64_t popped = 0;

    assert_ok(begin(&ring));
    for (int turn = 0; turn < 3 * SLOTS; turn++) {
        assert_int_equal(numalens_ring_pop(&ring.reader), 0);
        assert_ok(numalens_ring_push(&ring.writer, ++pushed));
        assert_int_equal(numalens_ring_pop(&ring.reader), ++popped);
        while (numalens_ring_push(&ring.writer, pushed + 1) == 0) {
            pushed++;
        }
        assert_in_range(pushed - popped, SLOTS - NUMALENS_RING_BATCH + 1, SLOTS);
        while (popped < pushed) {
            assert_int_equal(numalens_ring_pop(&ring.reader), ++popped);
        }
        /* Being full always ends at a batch's edge, so step to another place in it. */
        for (int i = 0; i < turn % 300; i++) {
            assert_ok(numalens_ring_push(&ring.writer, ++pushed));
            assert_int_equal(numalens_ring_pop(&ring.reader), ++popped);
        }
    }
}

TEST(the_reserved_item_and_bad_storage_are_refused)
{
    static const uint64_t items[] = {UINT64_MAX, 5, 0, 7};
    uint64_t taken[4];
    struct ring ring;

    assert_ok(begin(&ring));
    assert_int_equal(numalens_ring_push(&ring.writer, 0), -EINVAL);
    assert_int_equal(numalens_ring_push_bulk(&ring.writer, items, 4), 2);
    assert_int_equal(numalens_ring_pop_bulk(&ring.reader, taken, 4), 2);
    assert_memory_equal(taken, items, 2 * sizeof(*items));
    assert_int_equal(
        numalens_ring_init(ring.storage, NUMALENS_RING_LEAST_BYTES - 1, &ring.writer, &ring.reader),
        -EINVAL);
    assert_int_equal(numalens_ring_init((char *)ring.storage + 4, NUMALENS_RING_LEAST_BYTES,
                                        &ring.writer, &ring.reader),
                     -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_arrive_at_once_and_the_capacity_is_as_documented),
        cmocka_unit_test(the_reserved_item_and_bad_storage_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
