#include "measure/runner/backend.h"

#include "measure/probes/probes.h"
#include "measure/probes/team.h"

static const struct nml_root *root_of(struct nml_rig *rig)
{
    return &((struct nml_live_rig *)rig)->root;
}

static int64_t now_ns(struct nml_rig *rig)
{
    (void)rig;
    return nml_now_ns();
}

static int watch(struct nml_rig *rig, int64_t window_ns, struct nml_activity *activity)
{
    return nml_activity_watch(root_of(rig), window_ns, activity);
}

static struct nml_room room(struct nml_rig *rig, int node)
{
    return nml_memory_room(root_of(rig), node);
}

static int map(struct nml_rig *rig, size_t size_bytes, int node, enum nml_paging paging,
               struct nml_mapping *mapping)
{
    return nml_mapping_open(root_of(rig), size_bytes, node, paging, mapping);
}

static struct nml_residence locate(struct nml_rig *rig, const struct nml_mapping *mapping)
{
    return nml_mapping_locate(root_of(rig), mapping);
}

static void unmap(struct nml_rig *rig, struct nml_mapping *mapping)
{
    (void)rig;
    nml_mapping_close(mapping);
}

static int work(struct nml_rig *rig, const struct nml_idset *cpus, const struct nml_chore *chore,
                const struct nml_limits *limits, struct nml_error *error)
{
    (void)rig;
    return nml_team_work(cpus, chore, limits, error);
}

static int sample(struct nml_rig *rig, const struct nml_idset *cpus,
                  const struct nml_workload *workload, struct nml_batch *batch,
                  struct nml_error *error)
{
    (void)rig;
    return nml_team_sample(cpus, workload, batch, error);
}

static int time_chunks(struct nml_rig *rig, int cpu, struct nml_timings *timings,
                       struct nml_error *error)
{
    (void)rig;
    return nml_time_chunks(cpu, timings, error);
}

static int time_lines(struct nml_rig *rig, int cpu, struct nml_timings *timings,
                      struct nml_error *error)
{
    (void)rig;
    return nml_time_lines(cpu, timings, error);
}

static int ping_pong(struct nml_rig *rig, int cpu_a, int cpu_b, struct nml_timings *timings,
                     struct nml_error *error)
{
    (void)rig;
    return nml_ping_pong(cpu_a, cpu_b, timings, error);
}

static int time_transfers(struct nml_rig *rig, int writer, int reader, bool modified,
                          struct nml_timings *timings, struct nml_error *error)
{
    (void)rig;
    return nml_time_transfers(writer, reader, modified, timings, error);
}

static int relay(struct nml_rig *rig, struct nml_relay *run, struct nml_error *error)
{
    (void)rig;
    return nml_relay(run, error);
}

int nml_live_rig_open(struct nml_live_rig *live)
{
    live->rig =
        (struct nml_rig){now_ns, watch,       room,       map,       locate,         unmap, work,
                         sample, time_chunks, time_lines, ping_pong, time_transfers, relay};
    return nml_root_open_live(&live->root);
}

void nml_live_rig_close(struct nml_live_rig *live)
{
    nml_root_close(&live->root);
}
