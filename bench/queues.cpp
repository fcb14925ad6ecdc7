// queues CPU CPU QUEUE rate|work|trip: one figure for one single-producer, single-consumer queue.
// It prints the distance between the CPUs (core, near, far or moving), and then millions of items
// per second, or ns per round trip.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <pthread.h>

#include <atomic_queue/atomic_queue.h>
#include <boost/lockfree/spsc_queue.hpp>
#include <numalens/ring.h>
#include <readerwriterqueue/readerwriterqueue.h>

// Version 0.7.1 returns false for a pointer, which C++ refuses.
#define false 0
#include <ck_ring.h>
#undef false

namespace
{

constexpr unsigned slots = 65536;
constexpr uint64_t items = 10000000;
constexpr uint64_t trips = 100000;
// Dependent multiplications of three cycles: about 8 ns.
constexpr unsigned work_steps = 8;

int cpus[2];

struct ours {
    struct writer {
        numalens_ring_writer end;
        bool push(uint64_t item)
        {
            return numalens_ring_push(&end, item) == 0;
        }
    };
    struct reader {
        numalens_ring_reader end;
        bool pop(uint64_t &item)
        {
            return (item = numalens_ring_pop(&end)) != 0;
        }
    };
    alignas(4096) uint64_t storage[slots];
    writer in;
    reader out;
    ours()
    {
        numalens_ring_init(storage, sizeof(storage), &in.end, &out.end);
    }
    writer writing()
    {
        return in;
    }
    reader reading()
    {
        return out;
    }
};

// The peers have one object for both ends.
template <typename Queue> struct both_ends {
    Queue &writing()
    {
        return static_cast<Queue &>(*this);
    }
    Queue &reading()
    {
        return writing();
    }
};

// With its options for contention and throughput both off or both on.
template <bool Options> struct with_atomic_queue : both_ends<with_atomic_queue<Options>> {
    atomic_queue::AtomicQueue<uint64_t, slots, 0, Options, Options, false, true> queue;
    bool push(uint64_t item)
    {
        return queue.push(item), true;
    }
    bool pop(uint64_t &item)
    {
        return item = queue.pop(), true;
    }
};

struct with_readerwriterqueue : both_ends<with_readerwriterqueue> {
    moodycamel::ReaderWriterQueue<uint64_t> queue{slots};
    bool push(uint64_t item)
    {
        return queue.try_enqueue(item);
    }
    bool pop(uint64_t &item)
    {
        return queue.try_dequeue(item);
    }
};

struct with_boost : both_ends<with_boost> {
    boost::lockfree::spsc_queue<uint64_t, boost::lockfree::capacity<slots - 1>> queue;
    bool push(uint64_t item)
    {
        return queue.push(item);
    }
    bool pop(uint64_t &item)
    {
        return queue.pop(item);
    }
};

struct with_ck : both_ends<with_ck> {
    alignas(128) ck_ring_t ring;
    alignas(128) ck_ring_buffer_t buffer[slots];
    with_ck()
    {
        ck_ring_init(&ring, slots);
    }
    bool push(uint64_t item)
    {
        return ck_ring_enqueue_spsc(&ring, buffer, reinterpret_cast<void *>(item));
    }
    bool pop(uint64_t &item)
    {
        return ck_ring_dequeue_spsc(&ring, buffer, &item);
    }
};

template <typename End> inline void send(End &end, uint64_t item)
{
    while (!end.push(item)) {
        atomic_queue::spin_loop_pause();
    }
}

template <typename End> inline uint64_t receive(End &end)
{
    uint64_t item;

    while (!end.pop(item)) {
        atomic_queue::spin_loop_pause();
    }
    return item;
}

template <unsigned Steps> inline void work(uint64_t &state)
{
    for (unsigned i = 0; i < Steps; i++) {
        state *= state;
        asm volatile("" : "+r"(state));
    }
}

// Starts both functions together, each on its CPU, and returns the longer of their times.
template <typename First, typename Second> double time_ns(First first, Second second)
{
    using clock = std::chrono::steady_clock;
    std::atomic<int> ready{0};
    clock::duration taken[2];
    auto on = [&](int side, auto body) {
        return std::thread([&, side, body] {
            cpu_set_t set;

            CPU_ZERO(&set);
            CPU_SET(cpus[side], &set);
            if (pthread_setaffinity_np(pthread_self(), sizeof(set), &set) != 0) {
                std::fprintf(stderr, "queues: cannot use CPU %d\n", cpus[side]);
                std::_Exit(1);
            }
            for (ready++; ready < 2;) {
            }
            const auto start = clock::now();
            body();
            taken[side] = clock::now() - start;
        });
    };
    std::thread a = on(0, first);
    std::thread b = on(1, second);

    a.join();
    b.join();
    return std::chrono::duration<double, std::nano>(std::max(taken[0], taken[1])).count();
}

void check(uint64_t sum, uint64_t count)
{
    if (sum != count * (count + 1) / 2) {
        std::fputs("queues: wrong sum\n", stderr);
        std::_Exit(1);
    }
}

template <typename Queue, unsigned Steps> double rate()
{
    const auto queue = std::make_unique<Queue>();
    double figure = 0;

    // The first pass takes the page faults. Whole laps leave every ring as it was.
    for (const uint64_t count : {uint64_t{2} * slots, items / slots * slots}) {
        figure = 1e3 * count /
                 time_ns(
                     [&queue, count] {
                         auto &&end = queue->writing();
                         uint64_t state = 3;

                         for (uint64_t i = 1; i <= count; i++) {
                             work<Steps>(state);
                             send(end, i);
                         }
                     },
                     [&queue, count] {
                         auto &&end = queue->reading();
                         uint64_t state = 3;
                         uint64_t sum = 0;

                         for (uint64_t i = 1; i <= count; i++) {
                             sum += receive(end);
                             work<Steps>(state);
                         }
                         check(sum, count);
                     });
    }
    return figure;
}

template <typename Queue> double trip()
{
    const auto there = std::make_unique<Queue>();
    const auto back = std::make_unique<Queue>();
    constexpr uint64_t count = trips / slots * slots;
    double figure = 0;

    for (int pass = 0; pass < 2; pass++) {
        figure = time_ns(
                     [&] {
                         auto &&out = there->writing();
                         auto &&in = back->reading();
                         uint64_t sum = 0;

                         for (uint64_t i = 1; i <= count; i++) {
                             send(out, i);
                             sum += receive(in);
                         }
                         check(sum, count);
                     },
                     [&] {
                         auto &&in = there->reading();
                         auto &&out = back->writing();

                         for (uint64_t i = 1; i <= count; i++) {
                             send(out, receive(in));
                         }
                     }) /
                 count;
    }
    return figure;
}

// How far apart the hypervisor has the two CPUs now.
std::string distance()
{
    constexpr unsigned hops = 20000;
    alignas(128) static std::atomic<unsigned> line;
    const auto player = [](unsigned side) {
        return [side] {
            for (unsigned turn = side; turn < hops; turn += 2) {
                for (unsigned seen = turn; !line.compare_exchange_strong(seen, turn + 1);) {
                    seen = turn;
                }
            }
        };
    };

    line = 0;
    const double ns = time_ns(player(0), player(1)) / hops;
    return ns < 15 ? "core" : ns < 50 ? "near" : ns > 70 ? "far" : "moving";
}

template <typename Queue> double measure(const std::string &what)
{
    return what == "trip"   ? trip<Queue>()
           : what == "work" ? rate<Queue, work_steps>()
                            : rate<Queue, 0>();
}

} // namespace

int main(int argc, char **argv)
{
    const std::map<std::string, double (*)(const std::string &)> queues = {
        {"numalens", measure<ours>},
        {"atomic_queue", measure<with_atomic_queue<false>>},
        {"atomic_queue-on", measure<with_atomic_queue<true>>},
        {"readerwriterqueue", measure<with_readerwriterqueue>},
        {"boost", measure<with_boost>},
        {"ck_ring", measure<with_ck>},
    };

    if (argc != 5 || !queues.count(argv[3])) {
        std::fputs("usage: queues CPU CPU QUEUE rate|work|trip\n", stderr);
        return 2;
    }
    cpus[0] = std::stoi(argv[1]);
    cpus[1] = std::stoi(argv[2]);
    const std::string before = distance();
    const double figure = queues.at(argv[3])(argv[4]);
    std::printf("%s %.1f\n", before == distance() ? before.c_str() : "moving", figure);
    return 0;
}
