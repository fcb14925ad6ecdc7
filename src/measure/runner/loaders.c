#include "measure/runner/loaders.h"

#include <stdlib.h>

#include "measure/runner/calibrate.h"

/* A thread with two memory nodes divides every ROUND_KIB of its traffic between them. */
#define ROUND_KIB 100

struct nml_load_thread {
    struct nml_traffic_source *sources[2];
    size_t second_kib;
};

/* Calibration runs only on the loader's CPUs, since the team's other threads have no slice. */
static int tune(struct nml_runner *runner, const struct nml_idset *team, struct nml_loader *loader,
                int64_t calibration_ns)
{
    const struct nml_idset *cpus = &loader->memory.cpus;
    struct nml_traffic_source tested = {.traffic = loader->source.traffic,
                                        .shuffled = loader->source.shuffled};
    int rc = nml_local_assign(runner, &loader->memory, cpus, &tested);

    rc = rc < 0 ? rc : nml_calibrate(runner, cpus, &tested, calibration_ns);
    rc = rc < 0 ? rc : nml_record_tuning(runner, &tested);
    rc = rc < 0 ? rc : nml_local_assign(runner, &loader->memory, team, &loader->source);
    if (rc == 0) {
        nml_traffic_tune(&loader->source, tested.tuning);
    }
    nml_traffic_close(&tested);
    return rc;
}

static struct nml_loader *add_loader(struct nml_loaders *loaders, const struct nml_idset *cpus,
                                     const struct nml_idset *team, enum nml_traffic traffic,
                                     int second_percent)
{
    struct nml_loader *loader = &loaders->items[loaders->count++];
    struct nml_load_thread *own = loaders->threads;

    loader->source.traffic = traffic;
    NML_FOR_EACH_ID (cpu, team) {
        if (nml_idset_has(cpus, cpu)) {
            own->sources[own->sources[0] != NULL] = &loader->source;
            own->second_kib = (size_t)second_percent * ROUND_KIB / 100;
        }
        own++;
    }
    return loader;
}

static int open_team(struct nml_runner *runner, const struct nml_load_team *asked,
                     const struct nml_idset *team, struct nml_loaders *loaders)
{
    const int64_t size_bytes = asked->thread_bytes * nml_idset_count(&asked->cpus) *
                               nml_buffers_per_thread(asked->traffic);
    int rc = 0;

    for (int i = 0; rc == 0 && i < (asked->second_percent > 0 ? 2 : 1); i++) {
        struct nml_loader *loader =
            add_loader(loaders, &asked->cpus, team, asked->traffic, asked->second_percent);

        loader->source.shuffled = asked->shuffled;
        rc = nml_local_add(runner, &asked->cpus, asked->nodes[i], size_bytes, &loader->memory);
    }
    return rc;
}

int nml_loaders_open(struct nml_runner *runner, const struct nml_idset *cpus,
                     const struct nml_idset *team, struct nml_loaders *loaders)
{
    const struct nml_request *request = runner->request;
    int64_t calibration_ns;
    int rc = 0;

    loaders->items = calloc(2 * request->load.teams.count + 1, sizeof(*loaders->items));
    loaders->threads = calloc((size_t)nml_idset_count(team), sizeof(*loaders->threads));
    if (!loaders->items || !loaders->threads) {
        return -ENOMEM;
    }
    if (request->load.teams.count == 0) {
        rc = nml_local_open(runner, cpus, request->traffic,
                            &add_loader(loaders, cpus, team, request->traffic, 0)->memory);
    }
    NML_FOR_EACH (asked, request->load.teams) {
        rc = rc < 0 ? rc : open_team(runner, asked, team, loaders);
    }
    calibration_ns = nml_runner_time_left_ns(runner) / 4;
    NML_FOR_EACH (loader, *loaders) {
        rc = rc < 0 ? rc : tune(runner, team, loader, calibration_ns / (int64_t)loaders->count);
    }
    return rc;
}

const struct nml_mapping *nml_loaders_first_buffer(const struct nml_loaders *loaders)
{
    return loaders->items[0].source.first_buffer;
}

uint64_t nml_loaders_step(struct nml_loaders *loaders, size_t thread, size_t kib,
                          size_t delay_cycles)
{
    const struct nml_load_thread *own = &loaders->threads[thread];
    uint64_t bytes = 0;

    if (!own->sources[1]) {
        return nml_traffic_throttled(own->sources[0], thread, kib, delay_cycles);
    }
    for (size_t done = 0; done < kib; done += ROUND_KIB) {
        bytes += nml_traffic_throttled(own->sources[0], thread, ROUND_KIB - own->second_kib,
                                       delay_cycles);
        bytes += nml_traffic_throttled(own->sources[1], thread, own->second_kib, delay_cycles);
    }
    return bytes;
}

void nml_loaders_mark(struct nml_runner *runner, const struct nml_loaders *loaders,
                      struct nml_point *point)
{
    NML_FOR_EACH (loader, *loaders) {
        nml_local_mark(runner, &loader->memory, point);
    }
}

void nml_loaders_close(struct nml_runner *runner, struct nml_loaders *loaders)
{
    NML_FOR_EACH (loader, *loaders) {
        nml_traffic_close(&loader->source);
        nml_local_close(runner, &loader->memory);
    }
    free(loaders->items);
    free(loaders->threads);
    *loaders = (struct nml_loaders){0};
}
