#include "console/log_copy.h"

#include "common/core/upload_document.h"
#include "common/core/wire.h"
#include "common/io/kafka_admin.h"
#include "common/io/kafka_reader.h"
#include "common/io/kafka_writer.h"
#include "common/io/log.h"

#include <inttypes.h>

enum {
    READ_WAIT_MS = 20,
    MAX_EMPTY_READS = 600
};

typedef struct {
    const Pipeline *target;
    KafkaWriter *writer;
    Message *message;
    GString *packed;
    CopyCounts *counts;
} Copy;

static bool write_for(const Copy *copy, const LedgerId *id, Text value, GError **error) {
    if (!ledger_id_check(id, NULL)) {
        copy->counts->unplaced++;
        return true;
    }
    Route route = rules_route(copy->target->rules, id);
    KafkaOutgoing message = {
        copy->target->site->uploads_topic, route.partition, {route.bytes, route.length}, value};
    copy->counts->copied++;
    return kafka_write(copy->writer, &message, error);
}

static bool copy_upload(const Copy *copy, Upload upload, const Record *records, size_t count,
                        int64_t log_ms, GError **error) {
    upload.arrive_ms = upload.arrive_ms == NO_TIME ? log_ms : MIN(upload.arrive_ms, log_ms);
    upload.sent_ms = NO_TIME; /* against the new log time it would look like a slow clock */
    wire_put_upload(g_string_truncate(copy->packed, 0), &upload, records, count);
    return count == 0 || write_for(copy, &upload.id, text_of_buffer(copy->packed), error);
}

static bool copy_json(const Copy *copy, const KafkaMessage *old, GError **error) {
    g_autoptr(json_t) body = document_parse_json(old->value, NULL);
    g_autoptr(UploadDocument) read =
        body ? upload_document_read(body, copy->target->rules, NULL, NULL) : NULL;
    copy->counts->unplaced += !read;
    return !read || copy_upload(copy, read->upload, read->records, read->count, old->log_ms, error);
}

static bool copy_message(const Copy *copy, const KafkaMessage *old, GError **error) {
    Message *message = copy->message;
    if (!wire_read(old->value, message, NULL)) {
        return copy_json(copy, old, error);
    }
    if (message->kind == MESSAGE_UPLOAD) {
        return copy_upload(copy, message->upload, message->records, message->count, old->log_ms,
                           error);
    }
    copy->counts->decisions += message->kind == MESSAGE_DECISION;
    if (message->kind == MESSAGE_DECISION || message->kind == MESSAGE_TICK ||
        message->kind == MESSAGE_SETTINGS) {
        return true;
    }
    g_autoptr(json_t) body = unpack_document(message->body, NULL);
    LedgerId id = {document_text(body, "store_id"), document_text(body, "terminal_id")};
    return write_for(copy, &id, old->value, error);
}

static bool copy_partition(const Copy *copy, KafkaReader *reader, int partition, int64_t from_ms,
                           GError **error) {
    int64_t first = 0;
    int64_t next = 0;
    int64_t end = 0;
    if (!kafka_reader_bounds(reader, partition, &first, &end, error) ||
        !kafka_reader_offset_at(reader, partition, from_ms, &next, error)) {
        return false;
    }
    if (first > 0 && next == first) {
        log_warning("partition %d has lost its first %" PRId64
                    " messages: their sales will be in the old pipeline alone",
                    partition, first);
    }
    kafka_reader_start(reader, partition, next < 0 ? end : next);
    for (int empty = 0; next >= 0 && next < end;) {
        KafkaMessage old;
        KafkaRead read = kafka_read(reader, partition, READ_WAIT_MS, &old, error);
        if (read == KAFKA_FAILED || (read == KAFKA_MESSAGE && !copy_message(copy, &old, error))) {
            return false;
        }
        next = read == KAFKA_MESSAGE ? old.offset + 1 : read == KAFKA_END ? end : next;
        empty = read == KAFKA_NOTHING_YET ? empty + 1 : 0;
        if (empty > MAX_EMPTY_READS) {
            return fail(error, ERROR_UNAVAILABLE, "Kafka has stopped sending partition %d",
                        partition);
        }
        log_progress("Copying partition %d: %" PRId64 " messages to go", partition, end - next);
    }
    kafka_reader_stop(reader, partition);
    return kafka_flush(copy->writer, error);
}

bool log_copy(const Pipeline *target, const char *source_topic, int64_t from_ms, CopyCounts *counts,
              GError **error) {
    if (g_str_equal(source_topic, target->site->uploads_topic)) {
        return fail(error, ERROR_BAD_SETTINGS,
                    "%s is this pipeline's own topic: --name must name the new pipeline",
                    source_topic);
    }
    int partitions = 0;
    g_autoptr(KafkaAdmin) admin = kafka_admin_new(target->site, error);
    if (!admin || !kafka_topic_partitions(admin, source_topic, &partitions, error)) {
        return false;
    }
    if (partitions == 0 || partitions > MAX_PARTITIONS) {
        return fail(error, ERROR_BAD_SETTINGS, "Kafka at %s has no uploads topic named %s",
                    target->site->brokers, source_topic);
    }
    g_autoptr(KafkaReader) reader = kafka_reader_new(target->site, source_topic, error);
    g_autoptr(KafkaWriter) writer = reader ? kafka_writer_new(target->site, NULL, error) : NULL;
    g_autofree Message *message = g_new0(Message, 1);
    g_autoptr(GString) packed = g_string_new(NULL);
    Copy copy = {target, writer, message, packed, counts};
    bool done = writer != NULL;
    for (int i = 0; done && i < partitions; i++) {
        done = copy_partition(&copy, reader, i, from_ms, error);
    }
    return done;
}
