/* The aggregator role: publishes open buckets, closes those that every partition has passed, and
 * keeps time moving in silent partitions. Several may run at once. */
#pragma once

#include "common/store/pipeline.h"

typedef struct Aggregator Aggregator;

/* The pipeline must be loaded, and is the aggregator's to use until it is freed. */
Aggregator *aggregator_new(Pipeline *pipeline, int64_t tick_ms, GError **error);
void aggregator_free(Aggregator *aggregator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aggregator, aggregator_free)

/* A RoleStep. */
bool aggregator_step(void *aggregator, int64_t *rest_ms, GError **error);
