#include "producer/gateway/lane.h"

#include "common/io/process.h"

enum {
    QUICK_FAILURE_MS = 200
};

struct Lane {
    LaneLimits limits;
    LaneWork *work;
    GThreadPool *threads;
    GAsyncQueue *idle_pipelines; /* as many as threads, so there is always one to take */
};

typedef struct {
    void *job;
    int64_t queued_ms;
} Ticket;

static bool fail_busy(GError **error) {
    return fail(error, ERROR_UNAVAILABLE, "too many requests are waiting for Redis");
}

/* A connection that Redis closed while it lay idle fails at once, and deserves a second try. */
static bool load(Pipeline *pipeline, GError **error) {
    int64_t began_ms = clock_elapsed_ms();
    g_autoptr(GError) cause = NULL;
    if (pipeline_load(pipeline, &cause)) {
        return true;
    }
    return clock_elapsed_ms() - began_ms < QUICK_FAILURE_MS ? pipeline_load(pipeline, error)
                                                            : fail_with(error, &cause);
}

static void serve(void *data, void *context) {
    Lane *lane = context;
    g_autofree Ticket *ticket = data;
    Pipeline *pipeline = g_async_queue_pop(lane->idle_pipelines);
    g_autoptr(GError) error = NULL;
    bool ready = clock_elapsed_ms() - ticket->queued_ms > lane->limits.max_wait_ms
                     ? fail_busy(&error)
                     : load(pipeline, &error);
    lane->work(ticket->job, ready ? pipeline : NULL, error);
    g_async_queue_push_front(lane->idle_pipelines, pipeline);
}

Lane *lane_new(const Site *site, LaneLimits limits, LaneWork *work, GError **error) {
    g_autoptr(Lane) lane = g_new(Lane, 1);
    *lane = (Lane){limits, work, g_thread_pool_new(serve, lane, (gint)limits.threads, TRUE, NULL),
                   g_async_queue_new_full((GDestroyNotify)pipeline_free)};
    for (unsigned i = 0; i < limits.threads; i++) {
        Pipeline *pipeline = pipeline_new(site, error);
        if (!pipeline) {
            return NULL;
        }
        g_async_queue_push(lane->idle_pipelines, pipeline);
    }
    return g_steal_pointer(&lane);
}

void lane_free(Lane *lane) {
    g_thread_pool_free(lane->threads, FALSE, TRUE);
    g_async_queue_unref(lane->idle_pipelines);
    g_free(lane);
}

void lane_push(Lane *lane, void *job) {
    if ((int)g_thread_pool_unprocessed(lane->threads) >= lane->limits.max_waiting) {
        g_autoptr(GError) error = NULL;
        fail_busy(&error);
        lane->work(job, NULL, error);
        return;
    }
    Ticket *ticket = g_new(Ticket, 1);
    *ticket = (Ticket){job, clock_elapsed_ms()};
    g_thread_pool_push(lane->threads, ticket, NULL);
}
