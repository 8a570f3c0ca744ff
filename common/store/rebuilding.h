/* The lock that a rebuild holds. While it stands nobody else can load the pipeline, so no role
 * works on half-filled state and no command reports from it. It outlives a rebuild that is killed,
 * and passes to the next one. */
#pragma once

#include "common/store/pipeline.h"

typedef enum {
    FOUND_NOTHING,
    FOUND_UNFINISHED, /* settings, from a rebuild that has not ended or an init that nothing
                         followed */
    FOUND_IN_USE,
    FOUND_REMAINS, /* state without its settings */
} Found;

bool rebuilding_look(Pipeline *pipeline, Found *found, GError **error);

/* Takes the lock for `pipeline->rebuilder`. */
bool rebuilding_lock(Pipeline *pipeline, GError **error);
/* Hands the pipeline to the roles, with correctors to start at `corrections` (one offset for each
 * partition). Stale if the lock has been lost. */
bool rebuilding_unlock(Pipeline *pipeline, const int64_t *corrections, GError **error);
