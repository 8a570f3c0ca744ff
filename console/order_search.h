/* Finds, in the log, the orders of amendments that came after history had forgotten them. */
#pragma once

#include "common/core/held.h"
#include "common/store/pipeline.h"

/* `amendments` are Held of one partition. Returns an array with, for each in turn, its order as a
 * decision carries it, or null. */
json_t *order_search(Pipeline *pipeline, int partition, const GPtrArray *amendments,
                     GError **error);
