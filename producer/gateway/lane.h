/* A few worker threads, each with its own Pipeline, behind a queue of bounded length and wait. */
#pragma once

#include "common/store/pipeline.h"

typedef struct Lane Lane;

/* Called once for every job: with a freshly loaded pipeline, or with why there is none. */
typedef void LaneWork(void *job, Pipeline *pipeline, const GError *failure);

typedef struct {
    unsigned threads;
    int max_waiting;
    int64_t max_wait_ms;
} LaneLimits;

Lane *lane_new(const Site *site, LaneLimits limits, LaneWork *work, GError **error);
/* Finishes the jobs that it has. */
void lane_free(Lane *lane);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lane, lane_free)

/* Never waits. If the queue is full, the job fails on this thread. */
void lane_push(Lane *lane, void *job);
