#include "console/lag.h"

#include "common/store/publish.h"
#include "common/store/stock.h"

typedef bool OffsetReader(Pipeline *pipeline, const Heads *heads, int partition, int64_t *offset,
                          GError **error);

static bool consumer_offset(Pipeline *pipeline, const Heads *heads, int partition, int64_t *offset,
                            GError **error) {
    (void)pipeline;
    (void)error;
    *offset = heads_at(heads, partition)->offset;
    return true;
}

static bool corrector_offset(Pipeline *pipeline, const Heads *heads, int partition, int64_t *offset,
                             GError **error) {
    (void)heads;
    Bookmark bookmark = {0};
    bool read = bookmark_read(pipeline, partition, &bookmark, error);
    *offset = bookmark.offset;
    return read;
}

static bool stock_offset(Pipeline *pipeline, const Heads *heads, int partition, int64_t *offset,
                         GError **error) {
    (void)heads;
    g_autofree char *stored = stock_read_head(pipeline, partition, error);
    g_autoptr(json_t) head = stored ? json_loads(stored, 0, NULL) : NULL;
    *offset = document_int(head, "offset", 0);
    return stored != NULL;
}

static const struct {
    const char *role;
    size_t topic; /* where a Site has its name */
    OffsetReader *read_offset;
} GROUPS[GROUP_COUNT] = {
    [GROUP_CONSUMER] = {"consumer", offsetof(Site, uploads_topic), consumer_offset},
    [GROUP_CORRECTOR] = {"corrector", offsetof(Site, corrections_topic), corrector_offset},
    [GROUP_STOCK] = {"stock", offsetof(Site, stock_topic), stock_offset},
};

const char *group_role(Group group) {
    return GROUPS[group].role;
}

void lag_clear(Lag *lag) {
    for (Group group = 0; group < GROUP_COUNT; group++) {
        g_clear_pointer(&lag->groups[group], g_free);
    }
}

bool lag_read_offsets(Pipeline *pipeline, const Heads *heads, Lag *lag, GError **error) {
    lag_clear(lag);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        Unread *each = lag->groups[group] = g_new0(Unread, heads->each->len);
        for (int i = 0; i < (int)heads->each->len; i++) {
            if (!GROUPS[group].read_offset(pipeline, heads, i, &each[i].offset, error)) {
                return false;
            }
        }
    }
    return true;
}

bool lag_read_log(const Pipeline *pipeline, KafkaProbe *probe, Lag *lag, GError **error) {
    for (Group group = 0; group < GROUP_COUNT; group++) {
        const char *topic = G_STRUCT_MEMBER(char *, pipeline->site, GROUPS[group].topic);
        if (group == GROUP_STOCK && pipeline->site->embedded) { /* it has no such topic */
            for (int i = 0; i < pipeline->rules->partitions; i++) {
                lag->groups[group][i].oldest_ms = NO_TIME;
            }
        } else if (!kafka_probe_unread(probe, topic, lag->groups[group],
                                       pipeline->rules->partitions, error)) {
            return false;
        }
    }
    int partitions = 0;
    if (!kafka_probe_partitions(probe, pipeline->site->uploads_topic, &partitions, error)) {
        return false;
    }
    lag->added_partitions = MAX(partitions - pipeline->rules->partitions, 0);
    return true;
}
