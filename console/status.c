#include "console/status.h"

#include "common/io/kafka_reader.h"
#include "common/store/inspect.h"
#include "common/store/publish.h"

enum {
    MAX_TERMINALS_LISTED = 1000
};

typedef struct {
    const Rules *rules;
    const char *store;
    json_t *listed;
} Terminals;

static json_t *time_or_null(int64_t at_ms) {
    return at_ms == NO_TIME ? json_null() : json_integer(at_ms);
}

static void add_terminal(void *context, const LedgerId *id, bool numbered, const LedgerState *state,
                         const Ack *ack) {
    Terminals *terminals = context;
    if (!numbered || json_array_size(terminals->listed) == MAX_TERMINALS_LISTED ||
        (terminals->store && !text_is(id->store_id, terminals->store))) {
        return;
    }
    json_t *row =
        json_pack("{so so so so so sI}", "store_id", document_of_text(id->store_id), "terminal_id",
                  document_of_text(id->terminal_id), "ledger", document_of_text(id->ledger),
                  "last_upload_ms", time_or_null(state->last_upload_ms), "skew_ms",
                  time_or_null(state->skew_ms), "missing", (json_int_t)ack->missing);
    json_object_update_new(row, ack_document(ack));
    json_array_append_new(terminals->listed, row);
}

static json_t *partition_rows(Pipeline *pipeline, const Heads *heads, GError **error) {
    const Site *site = pipeline->site;
    g_autoptr(KafkaReader) uploads = kafka_reader_new(site, site->uploads_topic, error);
    g_autoptr(KafkaReader) corrections =
        uploads ? kafka_reader_new(site, site->corrections_topic, error) : NULL;
    g_autoptr(json_t) rows = json_array();
    for (int i = 0; i < pipeline->rules->partitions; i++) {
        const Head *head = heads_at(heads, i);
        int64_t first = 0;
        int64_t end = 0;
        int64_t corrections_end = 0;
        Bookmark bookmark;
        if (!corrections || !bookmark_read(pipeline, i, &bookmark, error) ||
            !kafka_reader_bounds(uploads, i, &first, &end, error) ||
            !kafka_reader_bounds(corrections, i, &first, &corrections_end, error)) {
            return NULL;
        }
        json_array_append_new(
            rows, json_pack("{si sI sI so sI}", "partition", i, "offset", (json_int_t)head->offset,
                            "lag", (json_int_t)(end - head->offset), "watermark_ms",
                            time_or_null(head->marks.watermark_ms), "corrections_waiting",
                            (json_int_t)(corrections_end - bookmark.offset)));
    }
    return g_steal_pointer(&rows);
}

json_t *status_document(Pipeline *pipeline, const char *store, GError **error) {
    g_auto(Heads) heads = {0};
    Tally tally;
    g_autoptr(json_t) listed = json_array();
    Terminals terminals = {pipeline->rules, store, listed};
    if (!heads_read(pipeline, &heads, error) || !inspect_tally(pipeline, &tally, error)) {
        return NULL;
    }
    for (int i = 0; i < pipeline->rules->partitions; i++) {
        if (!inspect_ledgers(pipeline, i, add_terminal, &terminals, error)) {
            return NULL;
        }
    }
    json_t *partitions = partition_rows(pipeline, &heads, error);
    if (!partitions) {
        return NULL;
    }
    json_t *status = tally_document(&tally);
    json_object_update_new(status,
                           json_pack("{so so sO}", "watermark_ms", time_or_null(heads.watermark_ms),
                                     "partitions", partitions, "terminals", listed));
    return status;
}
