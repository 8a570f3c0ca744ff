#include "console/setup.h"

#include "common/io/kafka_admin.h"
#include "common/io/kafka_reader.h"
#include "common/store/announce.h"
#include "common/store/inspect.h"

#include <inttypes.h>

#define REBUILD_REMEDY "`tillmark rebuild` under a new --key-prefix counts them again"

bool setup_change_values(Pipeline *pipeline, const json_t *values, bool *changed, GError **error) {
    Rules *rules = pipeline->rules;
    Rules before = *rules;
    g_autoptr(json_t) values_before = json_incref(rules->values);
    bool has_uploads = false;
    if (!rules_update(rules, values, error) ||
        !inspect_has_uploads(pipeline, (Text){0}, &has_uploads, error)) {
        return false;
    }
    *changed |= !json_equal(values_before, rules->values);
    if (rules->partitions != before.partitions ||
        rules->key_by_terminal != before.key_by_terminal) {
        return fail(error, ERROR_BAD_SETTINGS,
                    "partitions (%d) and partition_key (%s) cannot be changed: they say where each "
                    "terminal's records are",
                    before.partitions, document_text(values_before, "partition_key").at);
    }
    if (rules->shards != before.shards) {
        return fail(
            error, ERROR_BAD_SETTINGS,
            "shards (%d) cannot be changed in place: `tillmark rebuild --shards %d` does it, "
            "under a new --key-prefix or in an empty Redis",
            before.shards, rules->shards);
    }
    if (has_uploads && rules->currency_digits != before.currency_digits) {
        return fail(error, ERROR_BAD_SETTINGS,
                    "currency_digits (%d) cannot be changed once sales are counted",
                    before.currency_digits);
    }
    return !has_uploads || rules->calendar == before.calendar ||
           fail(error, ERROR_BAD_SETTINGS,
                "sales are already counted in %s with days from %s; " REBUILD_REMEDY,
                before.calendar->zone_name, before.calendar->day_start);
}

bool setup_change_stores(Pipeline *pipeline, const json_t *entries, bool *changed, GError **error) {
    for (size_t i = 0; i < json_array_size(entries); i++) {
        Text id = document_text(json_array_get(entries, i), "store_id");
        const RegisteredStore *known = rules_store(pipeline->rules, id);
        const Calendar *calendar = rules_calendar(pipeline->rules, id);
        g_autoptr(json_t) before = known ? rules_store_entry(known) : NULL;
        bool has_uploads = false;
        if (!rules_put_store(pipeline->rules, json_array_get(entries, i), error) ||
            (rules_calendar(pipeline->rules, id) != calendar &&
             !inspect_has_uploads(pipeline, id, &has_uploads, error))) {
            return false;
        }
        if (has_uploads) {
            return fail(
                error, ERROR_BAD_SETTINGS,
                "store %s already has sales counted in %s with days from %s; " REBUILD_REMEDY,
                id.at, calendar->zone_name, calendar->day_start);
        }
        g_autoptr(json_t) after = rules_store_entry(rules_store(pipeline->rules, id));
        *changed |= !json_equal(before, after);
    }
    return true;
}

bool setup_topics(const Pipeline *pipeline, GError **error) {
    const Site *site = pipeline->site;
    const Rules *rules = pipeline->rules;
    g_autoptr(KafkaAdmin) admin = kafka_admin_new(site, error);
    return admin &&
           kafka_ensure_topic(admin, site->uploads_topic, rules->partitions, rules->keep_log_ms,
                              error) &&
           kafka_ensure_topic(admin, site->corrections_topic, rules->partitions, rules->keep_log_ms,
                              error) &&
           /* Kept for good, since the levels are its sum. */
           kafka_ensure_topic(admin, site->stock_topic, rules->partitions, FOREVER_MS, error);
}

/* A new pipeline reads a topic from offset 0. */
static bool check_whole(const Site *site, const char *topic, int partitions, GError **error) {
    g_autoptr(KafkaReader) reader = kafka_reader_new(site, topic, error);
    for (int i = 0; reader && i < partitions; i++) {
        int64_t first = 0;
        int64_t end = 0;
        if (!kafka_reader_bounds(reader, i, &first, &end, error)) {
            return false;
        }
        if (first > 0) {
            return fail(error, ERROR_BAD_SETTINGS,
                        "the topic %s has already dropped its oldest messages, so its first days "
                        "would be counted in part: run `tillmark rebuild` instead",
                        topic);
        }
    }
    return reader != NULL;
}

static bool begin(Pipeline *pipeline, const json_t *values, GError **error) {
    const Site *site = pipeline->site;
    if (!json_object_get(values, "timezone")) {
        return fail(error, ERROR_BAD_SETTINGS,
                    "the first init needs --timezone, such as Europe/Berlin or UTC: it says where "
                    "each day ends");
    }
    pipeline->rules = rules_new();
    if (!rules_update(pipeline->rules, values, error)) {
        return false;
    }
    g_autoptr(KafkaAdmin) admin = kafka_admin_new(site, error);
    int uploads = 0;
    int corrections = 0;
    if (!admin || !kafka_topic_partitions(admin, site->uploads_topic, &uploads, error) ||
        !kafka_topic_partitions(admin, site->corrections_topic, &corrections, error)) {
        return false;
    }
    if (uploads > 0 && !json_object_get(values, "partitions")) {
        g_autoptr(json_t) adopted = json_pack("{so}", "partitions", json_sprintf("%d", uploads));
        if (!rules_update(pipeline->rules, adopted, error)) {
            return false;
        }
    }
    return check_whole(site, site->uploads_topic, uploads, error) &&
           check_whole(site, site->corrections_topic, corrections, error);
}

bool setup_init(Pipeline *pipeline, const json_t *values, const json_t *stores, bool *created,
                GError **error) {
    bool exists = false;
    if (!pipeline_exists(pipeline, &exists, error) || !pipeline_check_eviction(pipeline, error)) {
        return false;
    }
    bool changed = *created = !exists;
    bool settled = exists ? pipeline_load(pipeline, error) &&
                                setup_change_values(pipeline, values, &changed, error)
                          : begin(pipeline, values, error);
    return settled && setup_change_stores(pipeline, stores, &changed, error) &&
           setup_topics(pipeline, error) && (!changed || pipeline_save(pipeline, error)) &&
           announce_settings(pipeline, error);
}
