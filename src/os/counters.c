#include "os/counters.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

void nml_allow_all_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int nml_event_open(struct perf_event_attr *attributes, int thread, int cpu)
{
    /* No PERF_FLAG_FD_CLOEXEC, which Linux 3.10 refuses. */
    const int descriptor = (int)syscall(SYS_perf_event_open, attributes, thread, cpu, -1, 0UL);

    if (descriptor < 0) {
        return nml_errno();
    }
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}

static int open_one(const struct nml_event *event, int thread, bool at_exec)
{
    struct perf_event_attr attributes = {
        .type = event->type,
        .size = sizeof(attributes),
        .config = event->config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = 1,
        .disabled = at_exec,
        .enable_on_exec = at_exec,
        .exclude_kernel = !event->in_kernel_too,
        .exclude_hv = !event->in_kernel_too,
    };

    return nml_event_open(&attributes, thread, NML_UNKNOWN);
}

int nml_counter_open(struct nml_counter *counter, const struct nml_event *event,
                     const struct nml_ids *threads, bool at_exec)
{
    nml_allow_all_descriptors();
    NML_FOR_EACH (thread, *threads) {
        const int descriptor = open_one(event, *thread, at_exec);
        int *slot = descriptor < 0 ? NULL : NML_LIST_ADD(&counter->descriptors);

        if (slot) {
            *slot = descriptor;
        } else if (descriptor != -ESRCH) {
            close(descriptor);
            nml_counter_close(counter);
            return descriptor < 0 ? descriptor : -ENOMEM;
        }
    }
    return counter->descriptors.count > 0 ? 0 : -ESRCH;
}

struct nml_reading nml_counter_read(const struct nml_counter *counter)
{
    struct nml_reading sum = {0};

    NML_FOR_EACH (descriptor, counter->descriptors) {
        struct nml_reading one;

        if (read(*descriptor, &one, sizeof(one)) == sizeof(one)) {
            sum.count += one.count;
            sum.enabled_ns += one.enabled_ns;
            sum.running_ns += one.running_ns;
        }
    }
    return sum;
}

double nml_scaled_count(struct nml_reading reading)
{
    if (reading.running_ns == reading.enabled_ns) {
        return (double)reading.count;
    }
    return reading.running_ns == 0 ? (double)NAN
                                   : round((double)reading.count * (double)reading.enabled_ns /
                                           (double)reading.running_ns);
}

void nml_counter_close(struct nml_counter *counter)
{
    NML_FOR_EACH (descriptor, counter->descriptors) {
        close(*descriptor);
    }
    free(counter->descriptors.items);
    *counter = (struct nml_counter){0};
}
