#include "cli/compat/mlc.h"

#include <string.h>
#include <unistd.h>

#include "cli/compat/measure.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "load/load.h"
#include "measure/probes/probes.h"
#include "model/host/topology.h"
#include "view/export/compat.h"

static const struct {
    enum nml_measurement_kind kind;
    nml_mlc_view *view;
} sections[] = {
    [MLC_LATENCY_MATRIX] = {NML_LATENCY_MATRIX, nml_view_mlc_latency_matrix},
    [MLC_PEAK] = {NML_BANDWIDTH_MIX, nml_view_mlc_peak},
    [MLC_BANDWIDTH_MATRIX] = {NML_BANDWIDTH_MATRIX, nml_view_mlc_bandwidth_matrix},
    [MLC_LOADED] = {NML_LOADED_LATENCY, nml_view_mlc_loaded},
    [MLC_C2C] = {NML_CACHE_TRANSFER, nml_view_mlc_transfers},
    [MLC_IDLE] = {NML_LATENCY_MATRIX, nml_view_mlc_idle},
    [MLC_MAXIMUM] = {NML_BANDWIDTH_MIX, nml_view_mlc_maximum},
};

struct job {
    struct mlc_arguments arguments;
    struct nml_snapshot *snapshot;
    struct nml_request requests[NML_COUNT(sections)];
    /* What is still to be written: the banner waits for the first result. */
    struct nml_text out;
    bool has_written;
    struct nml_error *error;
};

static bool runs(const struct job *job, enum mlc_mode mode)
{
    return job->arguments.mode == MLC_DEFAULT_RUN ? mode <= MLC_C2C : mode == job->arguments.mode;
}

static int flush(struct job *job)
{
    const int rc =
        job->out.failed ? -ENOMEM : output_write(NULL, STDOUT_FILENO, &job->out, job->error);

    nml_text_release(&job->out);
    job->has_written = true;
    return rc;
}

static int run_section(struct job *job, enum mlc_mode mode, char **words)
{
    struct nml_mlc_result result = {&job->snapshot->machine, NULL, &job->requests[mode], 0};
    int rc;

    job->requests[mode].kind = sections[mode].kind;
    rc = measure_completely(job->snapshot, result.request, nml_measure_one, &result.measurement,
                            job->error);
    if (rc < 0) {
        return rc;
    }
    if (job->has_written) {
        nml_text_puts(&job->out, "\n");
    } else if (*words) {
        nml_view_mlc_buffer(&job->out, &result);
    }
    result.base_ghz = mode == MLC_IDLE ? nml_base_clock_ghz() : 0;
    sections[mode].view(&job->out, &result);
    return flush(job);
}

static void say_what_is_left_out(const struct nml_machine *machine)
{
    const struct nml_idset cpus = nml_idset_minus(&machine->cpus, &machine->allowed.cpus);
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    const struct nml_idset nodes = nml_idset_minus(&with_memory, &machine->allowed.memory_nodes);

    if (!machine->allowed.cpus.unknown && !nml_idset_is_empty(&cpus)) {
        terminal_say("this process's affinity excludes %s from the measurements",
                     nml_idset_named("CPU", &cpus).text);
    }
    if (!machine->allowed.memory_nodes.unknown && !nml_idset_is_empty(&nodes)) {
        terminal_say("this process's cpuset excludes the memory of %s from the measurements",
                     nml_idset_named("node", &nodes).text);
    }
}

static int run_sections(struct job *job, char **words)
{
    int status = EXIT_DONE;
    int rc = nml_load_live(NML_DEPTH_CPUS, &job->snapshot, job->error);

    /* Every flag is checked before anything is measured. */
    for (enum mlc_mode mode = 0; rc == 0 && mode < NML_COUNT(sections); mode++) {
        rc = runs(job, mode) ? mlc_make_request(&job->arguments, mode, &job->snapshot->machine,
                                                &job->requests[mode], job->error)
                             : 0;
    }
    if (rc == 0) {
        say_what_is_left_out(&job->snapshot->machine);
    }
    for (enum mlc_mode mode = 0; rc == 0 && mode < NML_COUNT(sections); mode++) {
        rc = runs(job, mode) ? run_section(job, mode, words) : 0;
        if (job->arguments.mode == MLC_DEFAULT_RUN && (rc == -EBUSY || rc == -ENOTSUP)) {
            terminal_say("%s was skipped: %s", mlc_flag_at(mode)->name, job->error->message);
            status = EXIT_FAILED;
            rc = 0;
        }
    }
    return rc < 0 ? rc : status;
}

static int run(char **words, struct nml_error *error)
{
    struct job job = {.error = error};
    int rc = mlc_parse(words, &job.arguments, error);

    if (rc == 0) {
        const bool only_banner = job.arguments.mode == MLC_VERSION;

        nml_view_mlc_banner(&job.out, NUMALENS_VERSION, only_banner ? (char *[]){NULL} : words);
        rc = only_banner ? flush(&job) : run_sections(&job, words);
    }
    for (size_t i = 0; i < NML_COUNT(job.requests); i++) {
        mlc_release_request(&job.requests[i]);
    }
    nml_text_release(&job.out);
    nml_snapshot_free(job.snapshot);
    return rc;
}

static const struct stand_in stand_in = {"[MODE] [FLAG]...", mlc_flag_at, run, EXIT_BAD_INPUT};

const struct command mlc_command = {
    .name = "mlc",
    .summary = TR_LATER(
        "Replace Intel's Memory Latency Checker, with its common flags and its output layout."),
    .examples = "  numalens mlc --latency_matrix\n"
                "  numalens mlc --loaded_latency -d0 -T -W3 -k1-7 -t10\n",
    .stand_in = &stand_in,
};
