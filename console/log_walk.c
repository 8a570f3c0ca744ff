#include "console/log_walk.h"

#include "common/io/process.h"

enum {
    READ_WAIT_MS = 5,
    SILENCE_LIMIT_MS = 10000,
    OLD_END_MS = 500,
};

typedef struct {
    KafkaReader *reader;
    int partition;
    int64_t next;
    int64_t silent_since_ms; /* 0 while messages come */
    bool met_end;
    bool restarted;
} Walk;

/* An end that comes too soon was met before the log grew, and more follows at once; or the last
 * offsets hold no messages. Only a fresh fetch tells which. */
static bool bear_silence(Walk *walk, GError **error) {
    if (walk->silent_since_ms == 0) {
        walk->silent_since_ms = clock_elapsed_ms();
        return true;
    }
    int64_t silence_ms = clock_elapsed_ms() - walk->silent_since_ms;
    if (walk->met_end && !walk->restarted && silence_ms > OLD_END_MS) {
        kafka_reader_start(walk->reader, walk->partition, walk->next);
        walk->restarted = true;
    }
    kafka_reader_nudge(walk->reader, walk->partition);
    return silence_ms <= SILENCE_LIMIT_MS ||
           (kafka_reader_check(walk->reader, error) &&
            fail(error, ERROR_UNAVAILABLE, "Kafka has stopped sending partition %d",
                 walk->partition));
}

bool log_walk(KafkaReader *reader, int partition, int64_t next, int64_t end, MessageVisitor *visit,
              void *context, GError **error) {
    Walk walk = {reader, partition, next};
    WalkStep step = WALK_ON;
    while (walk.next < end && step == WALK_ON) {
        KafkaMessage message;
        switch (kafka_read(reader, partition, walk.silent_since_ms ? READ_WAIT_MS : 0, &message,
                           error)) {
        case KAFKA_NOTHING_YET:
            step = bear_silence(&walk, error) ? WALK_ON : WALK_FAILED;
            break;
        case KAFKA_END:
            walk.met_end = true;
            step = walk.restarted ? WALK_DONE : WALK_ON;
            break;
        case KAFKA_FAILED:
            return false;
        case KAFKA_MESSAGE:
            if (message.offset >= end) {
                kafka_reader_start(reader, partition, end);
                return true;
            }
            walk.next = message.offset + 1;
            walk.silent_since_ms = 0;
            walk.met_end = false;
            step = visit(context, &message, error);
        }
    }
    return step != WALK_FAILED;
}

bool log_walk_once(KafkaReader *reader, int partition, int64_t first, int64_t end,
                   MessageVisitor *visit, void *context, GError **error) {
    if (first >= end) {
        return true;
    }
    kafka_reader_start(reader, partition, first);
    bool done = log_walk(reader, partition, first, end, visit, context, error);
    kafka_reader_stop(reader, partition);
    return done;
}
