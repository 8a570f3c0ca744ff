/* Copies an uploads topic into a pipeline with another partition count. What has been seen of a
 * terminal lives in its partition, so the only way to move it is to have it seen again. */
#pragma once

#include "common/store/pipeline.h"

typedef struct {
    int64_t copied;    /* messages */
    int64_t decisions; /* left behind: they name offsets of the old topic */
    int64_t unplaced;  /* left behind: unreadable, or of no terminal */
} CopyCounts;

/* Copies the messages logged from `from_ms` on. Each upload keeps its time of arrival. */
bool log_copy(const Pipeline *target, const char *source_topic, int64_t from_ms, CopyCounts *counts,
              GError **error);
