/* Writes the stored settings into the log, where the rules take them from. */
#pragma once

#include "common/store/pipeline.h"

/* The messages (of GString) that carry the settings and the registry to one partition. */
GPtrArray *announce_messages(const Pipeline *pipeline);

/* Returns once every partition has them. */
bool announce_settings(Pipeline *pipeline, GError **error);
