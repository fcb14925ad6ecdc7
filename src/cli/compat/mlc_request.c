/* From MLC's flags to a request. */
#include "cli/compat/mlc.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "discover/lines.h"
#include "measure/kernels/scalar.h"
#include "measure/mlc_terms.h"
#include "model/host/topology.h"

#define WIDEST_STRIDE_BYTES NML_SMALLEST_BUFFER_BYTES
#define LONGEST_POINT_NS (INT64_C(86400) * NML_SECOND)

struct translation {
    const struct mlc_arguments *arguments;
    enum mlc_mode mode;
    const struct nml_machine *machine;
    /* The CPUs that this process may use. */
    struct nml_idset usable;
    struct nml_request *request;
    struct nml_error *error;
    /* The first failure. After it, the other steps do nothing. */
    int rc;
};

static const char *value_of(const struct translation *job, char letter)
{
    return job->rc < 0 ? NULL : mlc_value(job->arguments, job->mode, letter);
}

static void refuse(struct translation *job, char letter, const char *expected)
{
    const char *value = value_of(job, letter);

    if (value) {
        job->rc = NML_FAIL(job->error, -EINVAL, "-%c%s: %s", letter, value, expected);
    }
}

/* NML_UNKNOWN if the flag is absent or wrong. */
static int64_t number_of(struct translation *job, char letter, int64_t least, int64_t most)
{
    const char *digits = value_of(job, letter);
    int64_t number = NML_UNKNOWN;

    if (digits && (nml_string_take_number(&digits, &number) < 0 || *digits || number < least ||
                   number > most)) {
        refuse(job, letter,
               nml_phrase_of("give a number from %lld to %lld", (long long)least, (long long)most)
                   .text);
    }
    return job->rc < 0 ? NML_UNKNOWN : number;
}

static bool measures_only_latency(enum mlc_mode mode)
{
    return mode == MLC_LATENCY_MATRIX || mode == MLC_IDLE;
}

static void translate_buffers(struct translation *job)
{
    struct nml_request *request = job->request;
    const char *size = value_of(job, 'b');
    const int64_t lines = number_of(job, 'D', 1, INT_MAX);

    if (size && nml_mlc_parse_size(size, &request->size_bytes) < 0) {
        refuse(job, 'b', "give 4 KiB or more, as in -b512, -b64m or -b1g");
    }
    request->thread_bytes = measures_only_latency(job->mode) ? NML_UNKNOWN : request->size_bytes;
    request->stride_bytes = number_of(job, 'l', NML_LINE_BYTES, WIDEST_STRIDE_BYTES);
    if (request->stride_bytes > NML_LINE_BYTES && !measures_only_latency(job->mode)) {
        refuse(job, 'l', "for load threads only a stride of 64 is implemented");
    }
    if (request->stride_bytes % NML_LINE_BYTES > 0) {
        refuse(job, 'l', "only multiples of 64 are implemented");
    }
    request->window_bytes = lines > 0 ? lines * NML_LINE_BYTES : NML_UNKNOWN;
    if (value_of(job, 'h') || value_of(job, 'L')) {
        request->reserved_page_bytes = value_of(job, 'h') ? NML_GIB : 2 * NML_MIB;
    }
}

static void translate_timing(struct translation *job)
{
    struct nml_request *request = job->request;
    const char *seconds = value_of(job, 't');
    const int64_t millions = number_of(job, 'x', 0, 1000000);

    if (seconds && (nml_parse_duration(seconds, &request->point_ns) < 0 ||
                    request->point_ns > LONGEST_POINT_NS)) {
        refuse(job, 't', "give seconds, up to a day");
    }
    request->point_loads = millions < 0 ? NML_UNKNOWN : millions * 1000000;
}

static void translate_traffic(struct translation *job)
{
    struct nml_request *request = job->request;
    const char wide = value_of(job, 'Z') ? 'Z' : 'Y';

    request->threads = value_of(job, 'X') ? NML_UNKNOWN : NML_EVERY_CPU;
    request->without_writes = job->mode == MLC_PEAK || job->mode == MLC_MAXIMUM;
    if (value_of(job, 'W')) {
        request->traffic = nml_mlc_traffic(number_of(job, 'W', 0, 99));
    }
    if (!request->traffic) {
        refuse(job, 'W', "that mix is not implemented; give " NML_MLC_TRAFFIC_TYPES);
    }
    if (value_of(job, wide)) {
        request->kernels = wide == 'Z' ? "avx512" : "avx2";
        if (!nml_kernel_set_named(request->kernels)) {
            refuse(job, wide, "this processor lacks those instructions; leave it out");
        }
    }
}

static void read_file(struct translation *job, char letter,
                      int (*read)(const struct nml_strings *, struct nml_load_request *,
                                  struct nml_error *))
{
    const char *path = value_of(job, letter);
    struct nml_strings lines = {0};

    if (path) {
        job->rc = nml_read_lines(path, &lines, job->error);
        if (job->rc == 0 && read(&lines, &job->request->load, job->error) < 0) {
            refuse(job, letter, job->error->message);
        }
    }
    nml_strings_release(&lines);
}

static void translate_delays(struct translation *job)
{
    /* With longer delays, the cores of a full socket begin to get less bandwidth. */
    static const int short_delays[] = {8, 15, 30, 60};
    struct nml_load_request *load = &job->request->load;
    const int64_t delay = number_of(job, 'd', 0, NML_LONGEST_MLC_DELAY);

    read_file(job, 'g', nml_mlc_read_delays);
    if (job->rc == 0 && job->mode == MLC_LOADED && load->delays.count == 0) {
        job->rc = delay < 0 ? nml_mlc_usual_delays(load) : nml_mlc_add_delay(load, delay);
    }
    for (size_t i = 0; job->rc == 0 && job->mode == MLC_MAXIMUM && i < NML_COUNT(short_delays);
         i++) {
        job->rc = nml_mlc_add_delay(load, short_delays[i]);
    }
}

static void check_memory_node(struct translation *job, char letter, int node)
{
    const struct nml_idset *allowed = &job->machine->allowed.memory_nodes;
    struct nml_idset nodes = nml_nodes_with_memory(job->machine);

    nodes = allowed->unknown ? nodes : nml_idset_and(&nodes, allowed);
    if (!nml_idset_has(&nodes, node)) {
        refuse(job, letter,
               nml_phrase_of("node %d has no usable memory; use %s", node,
                             nml_idset_named("node", &nodes).text)
                   .text);
    }
}

/* The CPUs that -k, -m or -o name; unknown without them. */
static struct nml_idset named_loaders(struct translation *job)
{
    const char *list = value_of(job, 'k');
    const char *mask = value_of(job, 'm');
    struct nml_idset cpus = {.unknown = true};

    if (list && (nml_idset_parse_list(list, &cpus) < 0 || nml_idset_is_empty(&cpus))) {
        refuse(job, 'k', "give a list such as 3-6,9");
    }
    if (mask) {
        const char *digits = mask + (strncasecmp(mask, "0x", 2) == 0 ? 2 : 0);
        struct nml_text grouped = {0};

        for (size_t left = strlen(digits); left > 0; digits++) {
            nml_text_printf(&grouped, "%c%s", *digits, --left % 8 || !left ? "" : ",");
        }
        if (nml_idset_parse_mask(nml_text_string(&grouped), &cpus) < 0 ||
            nml_idset_is_empty(&cpus)) {
            refuse(job, 'm', "give a mask such as fe");
        }
        nml_text_release(&grouped);
    }
    read_file(job, 'o', nml_mlc_read_teams);
    NML_FOR_EACH (team, job->request->load.teams) {
        cpus = nml_idset_or(&cpus, &team->cpus);
        cpus.unknown = false;
        check_memory_node(job, 'o', team->nodes[0]);
        check_memory_node(job, 'o', team->nodes[team->second_percent > 0]);
    }
    return cpus;
}

/* Where a page lands that this CPU touches first. */
static int home_of(struct translation *job, char letter, int cpu)
{
    const struct nml_machine *machine = job->machine;
    const struct nml_idset one = nml_idset_of(cpu);
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &one);
    struct nml_idset memory = nml_nodes_with_memory(machine);

    if (nml_idset_is_empty(&nodes)) {
        refuse(
            job, letter,
            nml_phrase_of("this machine has CPUs %s", nml_idset_phrase(&machine->cpus).text).text);
        return NML_UNKNOWN;
    }
    if (!machine->allowed.memory_nodes.unknown) {
        memory = nml_idset_and(&memory, &machine->allowed.memory_nodes);
    }
    return nml_nearest_node(machine, nml_idset_first(&nodes), &memory);
}

static void choose_probe(struct translation *job, const struct nml_idset *loaders)
{
    struct nml_load_request *load = &job->request->load;
    const struct nml_idset idle = nml_idset_minus(&job->usable, loaders);
    const int cpu = (int)number_of(job, 'c', 0, NML_MAX_CPUS - 1);
    const int home_cpu = (int)number_of(job, 'i', 0, NML_MAX_CPUS - 1);
    const int node = (int)number_of(job, 'j', 0, NML_MAX_NODES - 1);

    load->probe_cpu = cpu >= 0 ? cpu : nml_idset_first(&idle);
    if (job->rc == 0 && (load->probe_cpu < 0 || nml_idset_has(loaders, cpu))) {
        job->rc = NML_FAIL(
            job->error, -EINVAL,
            "no CPU is free to measure the latency; leave one out of the load, or give -T");
    }
    load->probe_node = home_of(job, 'c', load->probe_cpu);
    load->probe_node = home_cpu >= 0 ? home_of(job, 'i', home_cpu) : load->probe_node;
    if (node >= 0) {
        check_memory_node(job, 'j', node);
        load->probe_node = node;
    }
}

static void translate_places(struct translation *job)
{
    struct nml_request *request = job->request;
    const struct nml_core *core;

    request->row_per_cpu = value_of(job, 'a');
    request->load.alone = value_of(job, 'T');
    request->cpus = named_loaders(job);
    if ((job->mode != MLC_IDLE && job->mode != MLC_LOADED) || request->load.alone) {
        return;
    }
    choose_probe(job, &request->cpus);
    core = nml_core_of_cpu(job->machine, request->load.probe_cpu);
    if (job->mode == MLC_IDLE) {
        request->cpus = (struct nml_idset){0};
        request->memory_nodes = nml_idset_of(request->load.probe_node);
    } else if (request->cpus.unknown) {
        request->cpus = core ? nml_idset_minus(&job->usable, &core->cpus) : job->usable;
    }
    nml_idset_add(&request->cpus, request->load.probe_cpu);
}

int mlc_make_request(const struct mlc_arguments *arguments, enum mlc_mode mode,
                     const struct nml_machine *machine, struct nml_request *request,
                     struct nml_error *error)
{
    const char *forced = getenv("NUMALENS_FORCE");
    struct translation job = {arguments, mode, machine, machine->cpus, request, error, 0};

    if (!machine->allowed.cpus.unknown) {
        job.usable = nml_idset_and(&machine->cpus, &machine->allowed.cpus);
    }
    *request = nml_request_default();
    request->size_option = "-b";
    request->force = arguments->force || (forced && strcmp(forced, "1") == 0);
    translate_buffers(&job);
    translate_timing(&job);
    translate_traffic(&job);
    translate_delays(&job);
    translate_places(&job);
    return job.rc;
}

void mlc_release_request(struct nml_request *request)
{
    free(request->load.delays.items);
    free(request->load.teams.items);
}
