#include "measure/runner/backend.h"

#include "measure/probes/probes.h"
#include "measure/probes/team.h"

static const struct nml_root *root_of(struct nml_backend *backend)
{
    return &((struct nml_live_backend *)backend)->root;
}

static struct nml_lookout *lookout_of(struct nml_backend *backend)
{
    return &((struct nml_live_backend *)backend)->lookout;
}

static int64_t now_ns(struct nml_backend *backend)
{
    (void)backend;
    return nml_now_ns();
}

static int watch(struct nml_backend *backend, int64_t window_ns, struct nml_activity *activity)
{
    return nml_activity_watch(root_of(backend), window_ns, activity);
}

static struct nml_room room(struct nml_backend *backend, int node)
{
    return nml_lookout_room(lookout_of(backend), node);
}

static int map(struct nml_backend *backend, size_t size_bytes, int node, enum nml_paging paging,
               struct nml_mapping *mapping)
{
    const int rc = nml_mapping_open(root_of(backend), size_bytes, node, paging, mapping);

    if (rc == 0) {
        nml_lookout_add(lookout_of(backend), size_bytes);
    }
    return rc;
}

static struct nml_residence locate(struct nml_backend *backend, const struct nml_mapping *mapping)
{
    return nml_mapping_locate(root_of(backend), mapping);
}

static void unmap(struct nml_backend *backend, struct nml_mapping *mapping)
{
    nml_lookout_remove(lookout_of(backend), mapping->size_bytes);
    nml_mapping_close(mapping);
}

static int work(struct nml_backend *backend, const struct nml_idset *cpus,
                const struct nml_setup_job *job, const struct nml_limits *limits,
                struct nml_error *error)
{
    return nml_team_work(cpus, job, limits, lookout_of(backend), error);
}

static int sample(struct nml_backend *backend, const struct nml_idset *cpus,
                  const struct nml_workload *workload, struct nml_batch *batch,
                  struct nml_error *error)
{
    return nml_team_sample(cpus, workload, batch, lookout_of(backend), error);
}

static int time_chunks(struct nml_backend *backend, int cpu, struct nml_timings *timings,
                       struct nml_error *error)
{
    const int rc = nml_lookout_check(lookout_of(backend), error);

    return rc < 0 ? rc : nml_time_chunks(cpu, timings, error);
}

static int time_lines(struct nml_backend *backend, int cpu, struct nml_timings *timings,
                      struct nml_error *error)
{
    const int rc = nml_lookout_check(lookout_of(backend), error);

    return rc < 0 ? rc : nml_time_lines(cpu, timings, error);
}

static int ping_pong(struct nml_backend *backend, int cpu_a, int cpu_b, struct nml_timings *timings,
                     struct nml_error *error)
{
    (void)backend;
    return nml_ping_pong(cpu_a, cpu_b, timings, error);
}

static int time_transfers(struct nml_backend *backend, int writer, int reader, bool modified,
                          struct nml_timings *timings, struct nml_error *error)
{
    (void)backend;
    return nml_time_transfers(writer, reader, modified, timings, error);
}

static int run_pipeline(struct nml_backend *backend, struct nml_pipeline_run *run,
                        struct nml_error *error)
{
    (void)backend;
    return nml_run_pipeline(run, error);
}

int nml_live_backend_open(struct nml_live_backend *live)
{
    const int rc = nml_root_open_live(&live->root);

    if (rc < 0) {
        return rc;
    }
    live->lookout = nml_lookout_of(&live->root);
    live->backend = (struct nml_backend){
        now_ns, watch,       room,       map,       locate,         unmap,       work,
        sample, time_chunks, time_lines, ping_pong, time_transfers, run_pipeline};
    return 0;
}

void nml_live_backend_close(struct nml_live_backend *live)
{
    nml_root_close(&live->root);
}
