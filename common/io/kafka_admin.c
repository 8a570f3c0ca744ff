#include "common/io/kafka_admin.h"

#include "common/core/wire.h"
#include "common/io/kafka_client.h"
#include "common/io/process.h"

#include <inttypes.h>
#include <librdkafka/rdkafka_mock.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_event_t, rd_kafka_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy)

struct KafkaAdmin {
    KafkaClient client;
    rd_kafka_queue_t *answers;
    int brokers;
};

KafkaAdmin *kafka_admin_new(const Site *site, GError **error) {
    g_autoptr(KafkaAdmin) admin = g_new0(KafkaAdmin, 1);
    if (!kafka_client_open(&admin->client, site, RD_KAFKA_PRODUCER, rd_kafka_conf_new(),
                           (const char *[]){NULL}, error)) {
        return NULL;
    }
    admin->answers = rd_kafka_queue_new(admin->client.handle);
    return g_steal_pointer(&admin);
}

void kafka_admin_free(KafkaAdmin *admin) {
    g_clear_pointer(&admin->answers, rd_kafka_queue_destroy);
    kafka_client_close(&admin->client);
    g_free(admin);
}

static bool fail_admin(KafkaAdmin *admin, rd_kafka_resp_err_t code, const char *topic,
                       GError **error) {
    rd_kafka_poll(admin->client.handle, 0); /* to learn the cause */
    return kafka_fail(&admin->client, code, topic, error);
}

/* Also counts the partitions that have a leader. */
static bool describe(KafkaAdmin *admin, const char *topic, int *partitions, int *led,
                     GError **error) {
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(admin->client.handle, true, NULL, &metadata, KAFKA_WAIT_MS);
    if (code) {
        return fail_admin(admin, code, topic, error);
    }
    admin->brokers = metadata->broker_cnt;
    *partitions = *led = 0;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *each = &metadata->topics[i];
        for (int j = 0; g_str_equal(each->topic, topic) && j < each->partition_cnt; j++) {
            ++*partitions;
            *led += each->partitions[j].leader >= 0;
        }
    }
    rd_kafka_metadata_destroy(metadata);
    return true;
}

bool kafka_topic_partitions(KafkaAdmin *admin, const char *topic, int *partitions, GError **error) {
    int led = 0;
    return describe(admin, topic, partitions, &led, error);
}

static rd_kafka_event_t *await(KafkaAdmin *admin, const char *topic, GError **error) {
    g_autoptr(rd_kafka_event_t) event = rd_kafka_queue_poll(admin->answers, KAFKA_WAIT_MS);
    rd_kafka_resp_err_t code = event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    return !code || fail_admin(admin, code, topic, error) ? g_steal_pointer(&event) : NULL;
}

static bool create(KafkaAdmin *admin, const char *topic, int partitions, const char *const *wanted,
                   GError **error) {
    int replicas = MIN(admin->brokers, 3);
    g_autoptr(rd_kafka_NewTopic_t) request =
        rd_kafka_NewTopic_new(topic, partitions, replicas, NULL, 0);
    for (const char *const *pair = wanted; *pair; pair += 2) {
        rd_kafka_NewTopic_set_config(request, pair[0], pair[1]);
    }
    rd_kafka_NewTopic_set_config(request, "min.insync.replicas", replicas == 3 ? "2" : "1");
    rd_kafka_CreateTopics(admin->client.handle, &request, 1, NULL, admin->answers);
    g_autoptr(rd_kafka_event_t) event = await(admin, topic, error);
    if (!event) {
        return false;
    }
    size_t count = 0;
    rd_kafka_resp_err_t code = rd_kafka_topic_result_error(
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event), &count)[0]);
    if (code && code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
        return fail_admin(admin, code, topic, error);
    }
    int found = 0;
    int led = 0;
    for (int64_t until_ms = clock_elapsed_ms() + KAFKA_WAIT_MS;
         led < partitions && clock_elapsed_ms() < until_ms; stop_sleep(led < partitions ? 20 : 0)) {
        if (!describe(admin, topic, &found, &led, error)) {
            return false;
        }
    }
    return true;
}

/* Copies what the topic has set into `request`, since altering replaces all of it, and says
 * whether anything wanted differs. */
static bool merge_config(const rd_kafka_ConfigResource_t *current, const char *const *wanted,
                         rd_kafka_ConfigResource_t *request) {
    bool differs = false;
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(current, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = rd_kafka_ConfigEntry_name(entries[i]);
        const char *value = rd_kafka_ConfigEntry_value(entries[i]);
        bool is_set =
            rd_kafka_ConfigEntry_source(entries[i]) == RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG;
        for (const char *const *pair = wanted; *pair; pair += 2) {
            if (g_str_equal(pair[0], name)) {
                differs |= g_strcmp0(pair[1], value) != 0;
                value = pair[1];
                is_set = true;
            }
        }
        if (is_set && value) {
            rd_kafka_ConfigResource_set_config(request, name, value);
        }
    }
    return differs;
}

static bool configure(KafkaAdmin *admin, const char *topic, const char *const *wanted,
                      GError **error) {
    g_autoptr(rd_kafka_ConfigResource_t) request =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_DescribeConfigs(admin->client.handle, &request, 1, NULL, admin->answers);
    g_autoptr(rd_kafka_event_t) described = await(admin, topic, error);
    if (!described) {
        return false;
    }
    size_t count = 0;
    const rd_kafka_ConfigResource_t *result = rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(described), &count)[0];
    g_autoptr(rd_kafka_event_t) altered = NULL;
    if (!rd_kafka_ConfigResource_error(result) && merge_config(result, wanted, request)) {
        rd_kafka_AlterConfigs(admin->client.handle, &request, 1, NULL, admin->answers);
        altered = await(admin, topic, error);
        if (!altered) {
            return false;
        }
        result = rd_kafka_AlterConfigs_result_resources(rd_kafka_event_AlterConfigs_result(altered),
                                                        &count)[0];
    }
    rd_kafka_resp_err_t code = rd_kafka_ConfigResource_error(result);
    return !code || fail_admin(admin, code, topic, error);
}

bool kafka_ensure_topic(KafkaAdmin *admin, const char *topic, int partitions, int64_t keep_ms,
                        GError **error) {
    g_autofree char *keep = g_strdup_printf("%" PRId64, keep_ms == FOREVER_MS ? -1 : keep_ms);
    g_autofree char *largest = g_strdup_printf("%d", MAX_MESSAGE_BYTES + (64 << 10));
    const char *const wanted[] = {"message.timestamp.type",
                                  "LogAppendTime",
                                  "retention.ms",
                                  keep,
                                  "cleanup.policy",
                                  "delete",
                                  "max.message.bytes",
                                  largest,
                                  NULL};
    int found = 0;
    if (!kafka_topic_partitions(admin, topic, &found, error)) {
        return false;
    }
    if (found > 0 && found != partitions) {
        return fail(error, ERROR_BAD_SETTINGS,
                    "the topic %s has %d partitions and the pipeline %d; they must be equal", topic,
                    found, partitions);
    }
    return found ? configure(admin, topic, wanted, error)
                 : create(admin, topic, partitions, wanted, error);
}

struct BuiltinBroker {
    rd_kafka_t *host; /* the broker runs inside a client */
    rd_kafka_mock_cluster_t *cluster;
};

BuiltinBroker *builtin_broker_start(GError **error) {
    char reason[512] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    rd_kafka_mock_cluster_t *cluster = host ? rd_kafka_mock_cluster_new(host, 1) : NULL;
    if (!cluster) {
        (void)fail(error, ERROR_BROKEN, "cannot start the built-in broker on loopback %s", reason);
        return NULL;
    }
    rd_kafka_brokers_add(host, rd_kafka_mock_cluster_bootstraps(cluster));
    return g_memdup2(&(BuiltinBroker){host, cluster}, sizeof(BuiltinBroker));
}

void builtin_broker_free(BuiltinBroker *broker) {
    rd_kafka_mock_cluster_destroy(broker->cluster);
    rd_kafka_destroy(broker->host);
    g_free(broker);
}

const char *builtin_broker_address(const BuiltinBroker *broker) {
    return rd_kafka_mock_cluster_bootstraps(broker->cluster);
}

void builtin_broker_add_topic(BuiltinBroker *broker, const char *topic, int partitions) {
    rd_kafka_mock_topic_create(broker->cluster, topic, partitions, 1);
    /* Its thread overlooks, for a second, an order that comes right after another. Asking it
     * something lets it finish with this one. */
    const rd_kafka_metadata_t *metadata = NULL;
    if (!rd_kafka_metadata(broker->host, true, NULL, &metadata, KAFKA_WAIT_MS)) {
        rd_kafka_metadata_destroy(metadata);
    }
}
