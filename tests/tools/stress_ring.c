/*
 * stress_ring LAPS: sends pointers to plain data through the smallest ring, singly and in bulk. It
 * is valid C and C++, and meant for ThreadSanitizer, which sees any access that the ring leaves
 * unordered.
 */
#include <numalens/ring.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define SLOTS (NUMALENS_RING_LEAST_BYTES / sizeof(uint64_t))
#define MOST_IN_BULK 300

static uint64_t storage[SLOTS];
static struct numalens_ring_writer writer;
static struct numalens_ring_reader reader;
static uint64_t *payloads;
static size_t total;

static size_t bulk_size(size_t done, size_t salt)
{
    const size_t size = 1 + done * salt % MOST_IN_BULK;

    return size < total - done ? size : total - done;
}

static void *produce(void *nothing)
{
    uint64_t items[MOST_IN_BULK];

    for (size_t done = 0; done < total;) {
        const size_t count = done % 3 ? 1 : bulk_size(done, 7);
        size_t pushed;

        for (size_t i = 0; i < count; i++) {
            payloads[done + i] = ~(done + i);
            items[i] = (uintptr_t)&payloads[done + i];
        }
        pushed = count == 1 ? (size_t)(numalens_ring_push(&writer, items[0]) == 0)
                            : numalens_ring_push_bulk(&writer, items, count);
        if (pushed == 0) {
            sched_yield();
        }
        done += pushed;
    }
    return nothing;
}

static size_t count_wrong_items(void)
{
    uint64_t items[MOST_IN_BULK];
    size_t wrong = 0;

    for (size_t done = 0; done < total;) {
        const size_t popped = numalens_ring_pop_bulk(&reader, items, bulk_size(done, 11));

        for (size_t i = 0; i < popped; i++, done++) {
            wrong += items[i] != (uintptr_t)&payloads[done] || payloads[done] != ~done;
        }
        if (popped == 0) {
            sched_yield();
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    pthread_t producer;
    size_t wrong;

    total = SLOTS * (argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
    payloads = (uint64_t *)calloc(total, sizeof(*payloads));
    if (!payloads || numalens_ring_init(storage, sizeof(storage), &writer, &reader) < 0 ||
        pthread_create(&producer, NULL, produce, NULL) != 0) {
        return 2;
    }
    wrong = count_wrong_items();
    pthread_join(producer, NULL);
    printf("%zu items, %zu wrong\n", total, wrong);
    free(payloads);
    return wrong > 0 || numalens_ring_pop(&reader) != 0;
}
