/* Making topics, on a cluster or on the built-in broker. */
#pragma once

#include "common/io/site.h"

typedef struct KafkaAdmin KafkaAdmin;

KafkaAdmin *kafka_admin_new(const Site *site, GError **error);
void kafka_admin_free(KafkaAdmin *admin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaAdmin, kafka_admin_free)

/* Sets `*partitions` to 0 if there is no such topic. */
bool kafka_topic_partitions(KafkaAdmin *admin, const char *topic, int *partitions, GError **error);

/* Creates a topic with log-append time and that retention (or FOREVER_MS), with up to three
 * replicas. One that exists must have that many partitions, and is given those two settings. */
bool kafka_ensure_topic(KafkaAdmin *admin, const char *topic, int partitions, int64_t keep_ms,
                        GError **error);

/* librdkafka's own broker, in this process and on loopback. It keeps 5 MiB of each partition. */
typedef struct BuiltinBroker BuiltinBroker;

BuiltinBroker *builtin_broker_start(GError **error);
void builtin_broker_free(BuiltinBroker *broker);
const char *builtin_broker_address(const BuiltinBroker *broker);
void builtin_broker_add_topic(BuiltinBroker *broker, const char *topic, int partitions);
