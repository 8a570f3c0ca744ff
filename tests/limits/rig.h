/* One partition with its consumer, corrector and aggregator on a real Redis. It keeps no log, so
 * the memory of the process is that of the product. */
#pragma once

#include "tests/scenarios/world.h"

typedef struct {
    World *world;
    Consuming consuming;
    Correcting correcting;
    int64_t records; /* sent so far */
    GString *message;
} Rig;

/* `settings` is a JSON object, as `init` would store it. */
Rig *rig_new(const char *settings);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* A sale made now. */
Record rig_sale(const Rig *rig, int64_t seq);
/* An upload of terminal T`till` of store S`store`. It commits whenever the batch is full. */
void rig_upload(Rig *rig, int64_t store, int64_t till, const Record *records, size_t count);
void rig_send(Rig *rig, Text message);
void rig_commit(Rig *rig);
/* Moves the clock on, ticks, and lets every role finish its work. */
void rig_pass(Rig *rig, int64_t duration_ms);
/* Drops the consumer's memory and loads it from Redis. */
void rig_restart(Rig *rig);

int64_t rig_outcomes(Rig *rig, Outcome outcome);

typedef struct {
    double cpu_s;
    double redis_cpu_s;
    int64_t heap_bytes;
    int64_t redis_bytes;
    int64_t redis_traffic_bytes; /* both ways */
} Usage;

Usage rig_usage(Rig *rig);
/* What has been used since `before`. */
Usage rig_usage_since(Rig *rig, Usage before);
json_t *usage_document(Usage usage);
