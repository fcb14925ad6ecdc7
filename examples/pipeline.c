/* Three stages of a pipeline, each on a core of its own, in the fewest L3 groups. */
#include <numalens/numalens.h>
#include <pthread.h>
#include <stdio.h>

enum {
    STAGES = 3,
    QUEUE_BYTES = 1 << 20
};

static struct numalens_plan *plan;

static void *stage(void *number)
{
    const unsigned thread = *(const unsigned *)number;
    void *queue;

    if (numalens_bind_thread(plan, 0, thread) < 0 ||
        numalens_memory_new(plan, 0, QUEUE_BYTES, &queue) < 0) {
        fprintf(stderr, "stage %u: %s\n", thread, numalens_error());
        return NULL;
    }
    printf("stage %u runs on CPU %d\n", thread, numalens_plan_cpu(plan, 0, thread));
    numalens_memory_free(queue, QUEUE_BYTES);
    return NULL;
}

int main(void)
{
    static unsigned numbers[STAGES] = {0, 1, 2};
    struct numalens_snapshot *host;
    struct numalens_request *request;
    pthread_t threads[STAGES];

    if (numalens_snapshot_take(&host) < 0 || numalens_request_new(STAGES, &request) < 0 ||
        numalens_plan_new(host, request, &plan) < 0) {
        fprintf(stderr, "%s\n", numalens_error());
        return 1;
    }
    puts(numalens_plan_reason(plan, 0));
    for (int i = 0; i < STAGES; i++) {
        pthread_create(&threads[i], NULL, stage, &numbers[i]);
    }
    for (int i = 0; i < STAGES; i++) {
        pthread_join(threads[i], NULL);
    }
    numalens_plan_free(plan);
    numalens_request_free(request);
    numalens_snapshot_free(host);
    return 0;
}
