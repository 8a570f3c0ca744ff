/* The metrics of the whole pipeline. They are read from Redis and Kafka at each scrape, so they
 * cost the roles nothing and outlive them. What cannot be read is left out, never left stale. */
#pragma once

#include "common/io/metrics.h"
#include "common/io/site.h"

typedef struct Vitals Vitals;

/* Adds them to every scrape of `metrics` until it is freed. It has connections of its own. */
Vitals *vitals_new(const Site *site, Metrics *metrics, GError **error);
void vitals_free(Vitals *vitals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vitals, vitals_free)
