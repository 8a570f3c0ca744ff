#include "console/replay.h"

#include "common/io/log.h"
#include "common/io/process.h"

#include <inttypes.h>

enum {
    STRETCH_MESSAGES = 5000,
    READ_WAIT_MS = 5,
    SILENCE_LIMIT_MS = 12000
};

Partition *replay_partition_new(const Pipeline *pipeline, int number, Wanted wanted) {
    Rules *rules = rules_new();
    rules_update(rules, pipeline->rules->values, NULL);
    g_autoptr(json_t) stores = rules_store_entries(pipeline->rules);
    for (size_t i = 0; i < json_array_size(stores); i++) {
        rules_put_store(rules, json_array_get(stores, i), NULL);
    }
    return partition_new(number, pipeline->site->key_prefix, rules, wanted);
}

static void end_stretch(Partition *partition, ChangesVisitor *visit, void *context) {
    if (visit) {
        visit(context, sums_finish(partition->sums, partition->rules, &partition->marks));
    }
    partition_end_batch(partition);
}

static bool read_log(KafkaReader *reader, Partition *partition, int64_t next, int64_t end,
                     ChangesVisitor *visit, void *context, GError **error) {
    int64_t silent_since_ms = 0;
    for (int64_t taken = 1; next < end;) {
        KafkaMessage message;
        KafkaRead read = kafka_read(reader, partition->number, silent_since_ms ? READ_WAIT_MS : 0,
                                    &message, error);
        if (read == KAFKA_NOTHING_YET) {
            if (silent_since_ms) {
                kafka_reader_nudge(reader, partition->number);
            }
            silent_since_ms = silent_since_ms ? silent_since_ms : clock_elapsed_ms();
            if (clock_elapsed_ms() - silent_since_ms > SILENCE_LIMIT_MS) {
                return kafka_reader_check(reader, error) &&
                       fail(error, ERROR_UNAVAILABLE, "Kafka has stopped sending partition %d",
                            partition->number);
            }
            continue;
        }
        if (read != KAFKA_MESSAGE || message.offset >= end) {
            return read != KAFKA_FAILED;
        }
        silent_since_ms = 0;
        partition_take(partition, message.offset, message.log_ms, message.value);
        next = message.offset + 1;
        if (taken++ % STRETCH_MESSAGES == 0 || partition->records > 100000) {
            end_stretch(partition, visit, context);
            log_progress("Reading partition %d of the log: %" PRId64 " messages to go",
                         partition->number, end - next);
        }
    }
    return true;
}

bool replay(KafkaReader *reader, Partition *partition, int64_t first, int64_t end,
            ChangesVisitor *visit, void *context, GError **error) {
    if (first >= end) {
        return true;
    }
    kafka_reader_start(reader, partition->number, first);
    bool done = read_log(reader, partition, first, end, visit, context, error);
    kafka_reader_stop(reader, partition->number);
    end_stretch(partition, visit, context);
    return done;
}
