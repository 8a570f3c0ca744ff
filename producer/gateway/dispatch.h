/* Carries a request from its headers to its reply: the endpoint, the guard, the handler's lane,
 * and Kafka's acknowledgement. */
#pragma once

#include "common/io/kafka_writer.h"
#include "common/io/monitor.h"
#include "producer/gateway/guard.h"
#include "producer/gateway/lane.h"
#include "producer/gateway/rulebook.h"
#include "producer/gateway/throttle.h"

enum {
    MAX_BODY_BYTES = 1 << 20,
    MAX_QUEUED_BODY_BYTES = 64 << 10, /* where a request may wait for a worker */
};

/* The gateway owns all of these. */
typedef struct {
    const Site *site;
    GPtrArray *endpoints;
    Guard guard;
    Throttle *throttle;
    Rulebook *rulebook;
    Monitor *monitor;
    KafkaWriter *writer;
    Lane *lanes[LANE_DIRECT];
    gint kafka_away;   /* while set, an upload is refused at once instead of after a timeout */
    gint kafka_broken; /* the writer will never work again */
} Dispatcher;

/* For HttpOptions, with the Dispatcher as the context. */
void dispatch_screen(void *dispatcher, HttpRequest *request);
void dispatch_handle(void *dispatcher, HttpRequest *request);
void dispatch_count(void *dispatcher, void *note, unsigned status, int64_t took_us);

LaneWork dispatch_work;
KafkaDelivered dispatch_delivered;
