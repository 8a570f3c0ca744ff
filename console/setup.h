/* Changing a pipeline's stored settings and registry, within what exact totals allow. */
#pragma once

#include "common/store/pipeline.h"

/* Both change `pipeline->rules` in memory only, and set `*changed` if they do. They refuse to
 * change what records already counted depend on. */
bool setup_change_values(Pipeline *pipeline, const json_t *values, bool *changed, GError **error);
bool setup_change_stores(Pipeline *pipeline, const json_t *entries, bool *changed, GError **error);

/* Creates the topics, or brings their settings into line. */
bool setup_topics(const Pipeline *pipeline, GError **error);

/* Creates the pipeline, or changes what `values` and `stores` (may be NULL) name. `*created` says
 * which. */
bool setup_init(Pipeline *pipeline, const json_t *values, const json_t *stores, bool *created,
                GError **error);
