/*
 * Places three stages of a pipeline in the fewest L3 groups, each on a core of its own. With fewer
 * than three cores, stages share.
 */
#include <errno.h>
#include <numalens/numalens.h>
#include <pthread.h>
#include <stdio.h>

enum {
    STAGES = 3,
    QUEUE_BYTES = 1 << 20
};

struct stage {
    const struct numalens_plan *plan;
    unsigned number;
    pthread_t thread;
    bool placed;
};

static void *run_stage(void *argument)
{
    struct stage *stage = (struct stage *)argument;
    const unsigned thread = stage->number % numalens_plan_threads(stage->plan, 0);
    void *queue;

    if (numalens_bind_thread(stage->plan, 0, thread) < 0 ||
        numalens_memory_new(stage->plan, 0, QUEUE_BYTES, &queue) < 0) {
        fprintf(stderr, "stage %u: %s\n", stage->number, numalens_error());
        return NULL;
    }
    printf("stage %u runs on CPU %d\n", stage->number, numalens_plan_cpu(stage->plan, 0, thread));
    /* The stage's work goes here. */
    numalens_memory_free(queue, QUEUE_BYTES);
    stage->placed = true;
    return NULL;
}

/* Asks for a core for each stage, and then for fewer until they fit. */
static int make_plan(struct numalens_snapshot *host, struct numalens_plan **plan)
{
    int rc = -ENOSPC;

    for (unsigned cores = STAGES; rc == -ENOSPC && cores > 0; cores--) {
        struct numalens_request *request = NULL;

        rc = numalens_request_new(cores, &request);
        if (rc == 0) {
            rc = numalens_plan_new(host, request, plan);
        }
        numalens_request_free(request);
    }
    return rc;
}

int main(void)
{
    struct numalens_snapshot *host = NULL;
    struct numalens_plan *plan = NULL;
    struct stage stages[STAGES];
    unsigned started = 0;
    unsigned placed = 0;

    if (numalens_snapshot_take(&host) < 0 || make_plan(host, &plan) < 0) {
        fprintf(stderr, "%s\n", numalens_error());
        numalens_snapshot_free(host);
        return 1;
    }
    puts(numalens_plan_reason(plan, 0));
    if (numalens_plan_threads(plan, 0) < STAGES) {
        printf("there are fewer usable cores than the %d stages, so stages share a core\n", STAGES);
    }
    for (; started < STAGES; started++) {
        struct stage *stage = &stages[started];

        stage->plan = plan;
        stage->number = started;
        stage->placed = false;
        if (pthread_create(&stage->thread, NULL, run_stage, stage) != 0) {
            fprintf(stderr, "cannot start a thread for stage %u\n", started);
            break;
        }
    }
    for (unsigned i = 0; i < started; i++) {
        pthread_join(stages[i].thread, NULL);
        placed += stages[i].placed;
    }
    numalens_plan_free(plan);
    numalens_snapshot_free(host);
    return placed == STAGES ? 0 : 1;
}
