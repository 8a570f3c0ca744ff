#include "consumer/moves.h"

#include "common/core/stock_move.h"
#include "consumer/versions.h"

enum {
    FULL_MESSAGE_BYTES = 256 << 10
};

void moves_message_free(void *message) {
    g_string_free(((MovesMessage *)message)->bytes, TRUE);
    g_free(message);
}

static GString *message_for(Partition *partition, int target) {
    for (guint i = partition->moves->len; i-- > 0;) {
        MovesMessage *last = partition->moves->pdata[i];
        if (last->partition == target) {
            if (last->bytes->len < FULL_MESSAGE_BYTES) {
                return last->bytes;
            }
            break;
        }
    }
    MovesMessage fresh = {target, g_string_new(NULL)};
    g_ptr_array_add(partition->moves, g_memdup2(&fresh, sizeof fresh));
    return fresh.bytes;
}

/* Order numbers get reused, so a void names its order by seq where the history still has it. */
static int64_t voided_seq(const Partition *partition, const Arrival *arrival) {
    const Record *record = arrival->record;
    Ledger *ledger = record->seq > 0 ? ledgers_find(&partition->ledgers, arrival->id, true) : NULL;
    int64_t entry =
        ledger ? history_order_before(&ledger->history, order_hash(record->order_no), record->seq)
               : -1;
    return entry >= 0 ? history_at(&ledger->history, entry)->place : 0;
}

void moves_note(Partition *partition, const Arrival *arrival) {
    const Record *record = arrival->record;
    bool is_void = record->type == TYPE_VOID;
    bool may_have_items = record->details.length > 0 && record->version == 1 &&
                          (record->type < TYPE_COUNT || record->type == TYPE_STOCK);
    if (is_void
            ? record->version == 1
            : !may_have_items || !memmem(record->details.at, record->details.length, "items", 5)) {
        return;
    }
    bool same_message = partition->last_move.offset == partition->offset;
    partition->last_move =
        (Position){partition->offset, same_message ? partition->last_move.index + 1 : 0};
    StockMove move = {partition->number, partition->last_move, *arrival->id, *record,
                      is_void ? voided_seq(partition, arrival) : 0};
    stock_move_put(message_for(partition, stock_partition(partition->rules, move.id.store_id)),
                   &move);
}
