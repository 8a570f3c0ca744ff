/* The stock moves of a batch, on their way to the topic that is keyed by store. Each is named by
 * the offset that caused it, so every owner of a partition gives the same move the same name. */
#pragma once

#include "consumer/partition.h"

/* Notes a counted record, if it bears on stock. */
void moves_note(Partition *partition, const Arrival *arrival);

/* The batch's moves as messages (of MovesMessage), which the stock topic must have before the batch
 * is committed. Those for one partition must be acknowledged one by one, in order. */
static inline GPtrArray *moves_unsent(Partition *partition) {
    return partition->moves;
}

typedef struct {
    int partition;
    GString *bytes;
} MovesMessage;

void moves_message_free(void *message);
