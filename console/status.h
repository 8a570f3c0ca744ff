/* How far the pipeline has come, and what holds a number back from being final. */
#pragma once

#include "common/io/report.h"
#include "common/store/pipeline.h"

/* What `status --format json` and GET /v1/status give. `store` (may be NULL) lists that store's
 * every terminal, in place of those that need attention. */
json_t *status_document(Pipeline *pipeline, const char *store, GError **error);
