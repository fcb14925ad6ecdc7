#include "measure/runner/loaders.h"

#include <stdlib.h>

#include "measure/runner/calibrate.h"

/* A thread with two nodes divides this much between them, over and over. */
#define ROUND_KIB 100

struct nml_duty {
    struct nml_traffic_source *sources[2];
    size_t second_kib;
};

/* The race has no place for the rest of the team, so it runs on the loader's CPUs alone. */
static int tune(struct nml_runner *runner, const struct nml_idset *team, struct nml_loader *loader,
                int64_t race_ns)
{
    const struct nml_idset *cpus = &loader->memory.cpus;
    struct nml_traffic_source trial = {.traffic = loader->source.traffic};
    int rc = nml_local_feed(runner, &loader->memory, cpus, &trial);

    rc = rc < 0 ? rc : nml_calibrate(runner, cpus, &trial, race_ns);
    rc = rc < 0 ? rc : nml_record_tuning(runner, &trial);
    rc = rc < 0 ? rc : nml_local_feed(runner, &loader->memory, team, &loader->source);
    if (rc == 0) {
        nml_traffic_tune(&loader->source, trial.tuning);
    }
    nml_traffic_close(&trial);
    return rc;
}

static struct nml_loader *add_loader(struct nml_loaders *loaders, const struct nml_idset *cpus,
                                     const struct nml_idset *team, enum nml_traffic traffic,
                                     int second_percent)
{
    struct nml_loader *loader = &loaders->items[loaders->count++];
    struct nml_duty *duty = loaders->duties;

    loader->source.traffic = traffic;
    NML_FOR_EACH_ID (cpu, team) {
        if (nml_idset_has(cpus, cpu)) {
            duty->sources[duty->sources[0] != NULL] = &loader->source;
            duty->second_kib = (size_t)second_percent * ROUND_KIB / 100;
        }
        duty++;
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

        rc = nml_local_add(runner, &asked->cpus, asked->nodes[i], size_bytes, &loader->memory);
    }
    return rc;
}

int nml_loaders_open(struct nml_runner *runner, const struct nml_idset *cpus,
                     const struct nml_idset *team, struct nml_loaders *loaders)
{
    const struct nml_request *request = runner->request;
    int64_t races_ns;
    int rc = 0;

    loaders->items = calloc(2 * request->load.teams.count + 1, sizeof(*loaders->items));
    loaders->duties = calloc((size_t)nml_idset_count(team), sizeof(*loaders->duties));
    if (!loaders->items || !loaders->duties) {
        return -ENOMEM;
    }
    if (request->load.teams.count == 0) {
        rc = nml_local_open(runner, cpus, request->traffic,
                            &add_loader(loaders, cpus, team, request->traffic, 0)->memory);
    }
    NML_FOR_EACH (asked, request->load.teams) {
        rc = rc < 0 ? rc : open_team(runner, asked, team, loaders);
    }
    races_ns = nml_runner_time_left_ns(runner) / 4;
    NML_FOR_EACH (loader, *loaders) {
        rc = rc < 0 ? rc : tune(runner, team, loader, races_ns / (int64_t)loaders->count);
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
    const struct nml_duty *duty = &loaders->duties[thread];
    uint64_t bytes = 0;

    if (!duty->sources[1]) {
        return nml_traffic_trickle(duty->sources[0], thread, kib, delay_cycles);
    }
    for (size_t done = 0; done < kib; done += ROUND_KIB) {
        bytes += nml_traffic_trickle(duty->sources[0], thread, ROUND_KIB - duty->second_kib,
                                     delay_cycles);
        bytes += nml_traffic_trickle(duty->sources[1], thread, duty->second_kib, delay_cycles);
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
    free(loaders->duties);
    *loaders = (struct nml_loaders){0};
}
