/* Rules 4 to 6: an order stands at its highest version, whatever order the versions came in.
 *
 * An order is an entry of its ledger's history. Its amendments are kept beside the history, by
 * order number, for as long as the order is; so an order that is never amended costs nothing. */
#pragma once

#include "consumer/partition.h"

enum {
    MAX_AMENDMENTS = 1000
}; /* of one order number in one ledger's history */

typedef struct {
    Ledger *ledger;
    uint64_t order;
} OrderKey;

uint64_t order_hash(Text order_no);

/* Where a record stands among its ledger's: its seq or, without one, its time. */
static inline int64_t versions_place(const Arrival *arrival) {
    const Record *record = arrival->record;
    return record->seq > 0 ? record->seq : 2 * arrival->booked_ms + (record->version > 1);
}

bool versions_are_full(const Ledger *ledger, const Record *record);

/* Puts a record that has passed the earlier rules into the history, and gives it its outcome. */
void versions_count(Partition *partition, Ledger *ledger, const Arrival *arrival, Entry *entry);

/* Puts a record that is held as too old into the history. If it is an order, its amendments wait
 * for it, and are not taken for those of an older order of that number. */
void versions_withhold(Partition *partition, Ledger *ledger, const Arrival *arrival, Entry *entry);

/* The order with that entry number is about to leave the history. */
void versions_forget_order(Partition *partition, Ledger *ledger, int64_t entry);

/* An order that has left the history, as somebody found it in the log. */
typedef struct {
    Standing standing;
    int64_t next_place; /* of the next order of that number, or INT64_MAX */
    int64_t as_of;      /* the offset up to which the log was read */
} FoundOrder;

/* Each decides about an amendment that this rule holds. Accepting leaves it held if its order is
 * neither in the history nor `found` (which may be NULL). */
void versions_accept(Partition *partition, const Held *held, const FoundOrder *found);
void versions_discard(Partition *partition, const Held *held);

/* An order number's amendments as stored; none if nothing is written. */
void versions_put(GString *out, OrderKey key);
bool versions_get(Text bytes, OrderKey key);
