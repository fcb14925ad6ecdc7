#include "os/sampling.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "os/counters.h"

/* The general registers, as asm/perf_regs.h numbers them. A sample has them in that order. */
#if defined(__x86_64__)
#define REGISTER_MASK UINT64_C(0xff01ff)
enum {
    RCX = 2,
    SECOND_ARGUMENT = 4,
    FIRST_ARGUMENT = 5,
    RIP = 8
};
#elif defined(__aarch64__)
#define REGISTER_MASK UINT64_C(0x1ffffffff)
enum {
    FIRST_ARGUMENT = 0,
    SECOND_ARGUMENT = 1,
    CALL_NUMBER = 8
};
#else
/* The kernel refuses that. */
#define REGISTER_MASK UINT64_C(0)
enum {
    FIRST_ARGUMENT = 0,
    SECOND_ARGUMENT = 1
};
#endif
#define REGISTER_COUNT ((size_t)__builtin_popcountll(REGISTER_MASK))

/* The header, the ids, the registers' ABI, the registers, the stack between its two sizes. */
#define RECORD_WORDS (5 + REGISTER_COUNT + NML_STACK_WORDS)
#define CALL_ARGUMENTS 6

int nml_sampler_open(struct nml_sampler *sampler, int thread, int cpu, int64_t period_ns,
                     size_t backlog)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTER_MASK,
        .sample_stack_user = NML_STACK_WORDS * sizeof(uint64_t),
        .exclude_kernel = cpu < 0,
        .exclude_hv = 1,
        .exclude_idle = 1,
    };
    const int descriptor = nml_event_open(&attributes, thread, cpu);
    size_t bytes = page_bytes;

    if (descriptor < 0) {
        return descriptor;
    }
    while (bytes < backlog * RECORD_WORDS * sizeof(uint64_t)) {
        bytes *= 2;
    }
    for (; bytes >= page_bytes; bytes /= 2) {
        void *ring =
            mmap(NULL, page_bytes + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

        if (ring != MAP_FAILED) {
            *sampler = (struct nml_sampler){descriptor, ring, bytes};
            return 0;
        }
    }
    close(descriptor);
    return -ENOBUFS;
}

static void find_call(struct nml_glimpse *sample, bool in_kernel)
{
    const uint64_t *registers = sample->registers;

    sample->arguments[0] = registers[FIRST_ARGUMENT];
    sample->arguments[1] = registers[SECOND_ARGUMENT];
    sample->call = NML_UNKNOWN;
    sample->in_call = in_kernel;
#if defined(__x86_64__)
    /* The syscall instruction leaves its return address in rcx. */
    sample->in_call = registers[RCX] == registers[RIP];
#elif defined(__aarch64__)
    sample->call = (int64_t)(registers[CALL_NUMBER] & INT_MAX);
#endif
}

/* The ring holds whole words, so it wraps between two. */
static uint64_t word_at(const struct nml_sampler *sampler, const uint64_t *data, uint64_t index)
{
    return data[index & (sampler->data_bytes / sizeof(*data) - 1)];
}

/* A kernel thread's record is shorter, since it has no user registers. */
static bool parse_record(const struct nml_sampler *sampler, const uint64_t *data, uint64_t at,
                         const struct perf_event_header *header, struct nml_glimpse *sample)
{
    const uint64_t ids = word_at(sampler, data, at + 1);
    uint32_t pid_and_thread[2];

    if (header->type != PERF_RECORD_SAMPLE || header->size != RECORD_WORDS * sizeof(*data)) {
        return false;
    }
    memcpy(pid_and_thread, &ids, sizeof(ids));
    sample->thread = (int)pid_and_thread[1];
    sample->register_count = REGISTER_COUNT;
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        sample->registers[i] = word_at(sampler, data, at + 3 + i);
    }
    sample->stack_count =
        NML_MIN(word_at(sampler, data, at + RECORD_WORDS - 1) / sizeof(*data), NML_STACK_WORDS);
    for (size_t i = 0; i < sample->stack_count; i++) {
        sample->stack[i] = word_at(sampler, data, at + 4 + REGISTER_COUNT + i);
    }
    find_call(sample, (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL);
    return true;
}

bool nml_sampler_next(struct nml_sampler *sampler, struct nml_glimpse *sample)
{
    struct perf_event_mmap_page *control = sampler->ring;
    bool found = false;

    while (control && !found &&
           control->data_tail < __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE)) {
        const uint64_t *data = (const uint64_t *)((char *)control + sysconf(_SC_PAGESIZE));
        const uint64_t at = control->data_tail / sizeof(*data);
        const uint64_t first = word_at(sampler, data, at);
        struct perf_event_header header;

        memcpy(&header, &first, sizeof(header));
        found = parse_record(sampler, data, at, &header, sample);
        __atomic_store_n(&control->data_tail, control->data_tail + header.size, __ATOMIC_RELEASE);
    }
    return found;
}

/* Closing is not enough while a child of ours still has the descriptor. */
static void end_event(int descriptor)
{
    ioctl(descriptor, PERF_EVENT_IOC_DISABLE, 0);
    close(descriptor);
}

void nml_sampler_close(struct nml_sampler *sampler)
{
    if (sampler->ring) {
        munmap(sampler->ring, (size_t)sysconf(_SC_PAGESIZE) + sampler->data_bytes);
        end_event(sampler->descriptor);
    }
    *sampler = (struct nml_sampler){0};
}

int64_t nml_peek(int pid, uint64_t address, void *buffer, size_t bytes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address. */
    const struct iovec theirs = {(void *)(uintptr_t)address, bytes};
    const ssize_t count = process_vm_readv(pid, &(struct iovec){buffer, bytes}, 1, &theirs, 1, 0);

    return count < 0 ? nml_errno() : count;
}

/* "202 0x55d0 0x189 0x0 0x0 0x0 0xffffffff SP PC", "running", or "-1 SP PC". */
int nml_sample_sleeper(const struct nml_root *root, int pid, int thread, struct nml_glimpse *sample)
{
    struct nml_phrase line;
    const int rc =
        nml_root_read_word(root, nml_phrase_of("proc/%d/task/%d/syscall", pid, thread).text, &line);
    char *cursor = line.text;
    int64_t bytes;

    if (rc < 0 || line.text[0] < '0' || line.text[0] > '9') {
        return rc < 0 ? rc : -EAGAIN;
    }
    sample->thread = thread;
    sample->in_call = true;
    sample->call = strtoll(cursor, &cursor, 10);
    sample->register_count = CALL_ARGUMENTS;
    for (size_t i = 0; i < CALL_ARGUMENTS; i++) {
        sample->registers[i] = strtoull(cursor, &cursor, 16);
    }
    memcpy(sample->arguments, sample->registers, sizeof(sample->arguments));
    bytes = nml_peek(thread, strtoull(cursor, NULL, 16), sample->stack, sizeof(sample->stack));
    sample->stack_count = (size_t)NML_MAX(bytes, 0) / sizeof(*sample->stack);
    return 0;
}

int nml_tripwire_open(int thread, uint64_t address, int most_hits)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof(attributes),
        .bp_type = HW_BREAKPOINT_RW,
        .bp_addr = address,
        .bp_len = HW_BREAKPOINT_LEN_4,
        .sample_period = 1,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    const int descriptor = nml_event_open(&attributes, thread, NML_UNKNOWN);

    /* A hit takes some 10 us, so the kernel must turn it off after a few. */
    if (descriptor >= 0 && ioctl(descriptor, PERF_EVENT_IOC_REFRESH, most_hits) < 0) {
        const int rc = nml_errno();

        close(descriptor);
        return rc;
    }
    return descriptor;
}

int64_t nml_tripwire_close(int descriptor)
{
    int64_t hits = 0;

    if (read(descriptor, &hits, sizeof(hits)) != sizeof(hits)) {
        hits = 0;
    }
    end_event(descriptor);
    return hits;
}
