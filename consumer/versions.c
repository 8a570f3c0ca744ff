#include "consumer/versions.h"

#include "common/core/hash.h"
#include "consumer/waiting.h"

enum {
    NO_ORDER = -1,
    FOUND_ORDER = -2
};

typedef struct {
    Position position;
    int64_t place;
    int64_t version;
    Terms terms;
    int64_t order;      /* the entry that it amends, or NO_ORDER */
    int64_t found_from; /* its order, found in the log, last changed at this offset */
    bool waiting;       /* it is held, and takes no part yet */
    bool accepted;      /* a person has put it above the other record of its version */
} Amendment;

/* The amendments under one number, in order of arrival. */
typedef struct {
    uint64_t hash;
    GArray *amendments;
} OrderNumber;

/* All that settling one order's amendments needs. */
typedef struct {
    Partition *partition;
    Ledger *ledger;
    OrderNumber *number;
    int64_t entry;
    Standing first; /* what stands if no amendment does */
    bool withheld;
} Order;

#define EACH_AMENDMENT(each, number)                                                               \
    for (Amendment * (each) = (Amendment *)(void *)(number)->amendments->data;                     \
         (each) &&                                                                                 \
         (each) < (Amendment *)(void *)(number)->amendments->data + (number)->amendments->len;     \
         (each)++)

uint64_t order_hash(Text order_no) {
    return order_no.length ? hash_text(0, order_no) | 1 : 0;
}

static void number_free(void *data) {
    g_array_unref(((OrderNumber *)data)->amendments);
    g_free(data);
}

static OrderNumber *find_number(const Ledger *ledger, uint64_t hash) {
    return ledger->amended ? g_hash_table_lookup(ledger->amended, &hash) : NULL;
}

static OrderNumber *make_number(Ledger *ledger, uint64_t hash) {
    OrderNumber *number = find_number(ledger, hash);
    if (!number) {
        number = g_new(OrderNumber, 1);
        *number = (OrderNumber){hash, g_array_new(FALSE, FALSE, sizeof(Amendment))};
        if (!ledger->amended) {
            ledger->amended = g_hash_table_new_full(word_hash, g_int64_equal, NULL, number_free);
        }
        g_hash_table_insert(ledger->amended, &number->hash, number);
    }
    return number;
}

/* Marks the number for saving, and frees it if it is empty. */
static void number_changed(Partition *partition, Ledger *ledger, OrderNumber *number) {
    g_array_append_vals(partition->changed_orders, &(OrderKey){ledger, number->hash}, 1);
    if (number->amendments->len == 0) {
        g_hash_table_remove(ledger->amended, &number->hash);
    }
}

bool versions_are_full(const Ledger *ledger, const Record *record) {
    const OrderNumber *number = find_number(ledger, order_hash(record->order_no));
    return number && number->amendments->len >= MAX_AMENDMENTS;
}

static Order order_at(Partition *partition, Ledger *ledger, OrderNumber *number, int64_t entry) {
    Order order = {partition, ledger, number, entry};
    if (entry >= 0) {
        const Entry *first = history_at(&ledger->history, entry);
        order.first = (Standing){first->place, first->order, first->booked_ms, 1, first->terms};
        order.withheld = first->withheld;
    }
    return order;
}

static Standing standing_of(const Order *order) {
    Standing standing = order->first;
    EACH_AMENDMENT(each, order->number) {
        if (each->order == order->entry && !each->waiting &&
            each->version + each->accepted > standing.version) {
            standing.version = each->version;
            standing.terms = each->terms;
        }
    }
    return standing;
}

static void announce(const Partition *partition, const Ledger *ledger, const Standing *standing) {
    if (partition->observer.standing && standing->number) {
        partition->observer.standing(partition->observer.context, ledger, standing);
    }
}

/* Moves the figures from how the order stood to how it stands. */
static void rebook(const Order *order, const Standing *before, bool *late) {
    Standing after = standing_of(order);
    if (!order->withheld && (after.version != before->version || after.terms != before->terms)) {
        Figures *figures =
            partition_figures(order->partition, order->ledger->shop, after.booked_ms, late);
        figures_book(figures, before->terms, -1);
        figures_book(figures, after.terms, 1);
        announce(order->partition, order->ledger, &after);
    }
}

/* Why a waiting amendment must go on waiting, or REASON_COUNT. */
static Reason obstacle(const Order *order, const Amendment *amendment) {
    if (order->entry == NO_ORDER || order->withheld) {
        return REASON_UNKNOWN_ORDER;
    }
    bool rival =
        order->first.version == amendment->version && order->first.terms != amendment->terms;
    EACH_AMENDMENT(each, order->number) {
        rival |= each->order == order->entry && !each->waiting &&
                 each->version == amendment->version && each->terms != amendment->terms;
    }
    return rival && !amendment->accepted ? REASON_RIVAL_VERSION : REASON_COUNT;
}

static void amend(const Order *order, Amendment *amendment, const Arrival *arrival) {
    Partition *partition = order->partition;
    Standing before = standing_of(order);
    EACH_AMENDMENT(each, order->number) { /* of rivals, the one accepted last stands */
        if (each->order == order->entry && each->version == amendment->version &&
            each != amendment && amendment->accepted) {
            each->accepted = false;
        }
    }
    amendment->waiting = false;
    if (amendment->version + amendment->accepted <= before.version) {
        partition_conclude(partition, arrival, OUTCOME_SUPERSEDED);
        return;
    }
    bool late = false;
    marks_observe(&partition->marks, partition->rules, arrival->booked_ms, arrival->arrived_ms);
    rebook(order, &before, &late);
    partition_conclude(partition, arrival, late ? OUTCOME_LATE : OUTCOME_ON_TIME);
}

/* Counts those of the order's held amendments that can be, and keeps the others' reasons true. */
static void release_waiting(const Order *order) {
    EACH_AMENDMENT(each, order->number) {
        Held *held = each->waiting && each->order == order->entry
                         ? waiting_find(order->partition, each->position)
                         : NULL;
        Reason reason = held ? obstacle(order, each) : REASON_COUNT;
        if (held && reason != held->reason) {
            g_autofree Held *released = waiting_release(order->partition, held);
            if (reason == REASON_COUNT) {
                amend(order, each, &released->arrival);
            } else {
                waiting_hold(order->partition, &released->arrival, reason, (Text){0});
            }
        }
    }
}

static void count_amendment(Partition *partition, Ledger *ledger, const Arrival *arrival,
                            const Entry *entry) {
    history_append(&ledger->history, entry);
    OrderNumber *number = make_number(ledger, order_hash(arrival->record->order_no));
    int64_t amended = history_order_before(&ledger->history, number->hash, entry->place);
    Amendment added = {arrival->position, entry->place, arrival->record->version,
                       entry->terms,      amended,      .waiting = true};
    g_array_append_val(number->amendments, added);
    Order order = order_at(partition, ledger, number, amended);
    Reason reason = obstacle(&order, &added);
    if (reason == REASON_COUNT) {
        amend(&order, &g_array_index(number->amendments, Amendment, number->amendments->len - 1),
              arrival);
    } else {
        waiting_hold(partition, arrival, reason, (Text){0});
    }
    number_changed(partition, ledger, number);
}

/* A new order takes the amendments that follow it from the order before, or from none. */
static Order take_amendments(const Order *order, bool *late) {
    Partition *partition = order->partition;
    Ledger *ledger = order->ledger;
    int64_t loser = NO_ORDER;
    g_autoptr(GPtrArray) moving = g_ptr_array_new();
    EACH_AMENDMENT(each, order->number) {
        bool bound = each->order != NO_ORDER;
        if (each->place > order->first.place &&
            (!bound || (each->order >= ledger->history.restart &&
                        history_at(&ledger->history, each->order)->place <= order->first.place))) {
            loser = bound ? each->order : loser;
            g_ptr_array_add(moving, each);
        }
    }
    Order older = order_at(partition, ledger, order->number, loser);
    Standing before = standing_of(&older);
    for (guint i = 0; i < moving->len; i++) {
        ((Amendment *)moving->pdata[i])->order = order->entry;
    }
    if (loser != NO_ORDER) {
        rebook(&older, &before, late);
    }
    rebook(order, &order->first, late);
    return older;
}

static void release_after_move(const Order *order, const Order *older) {
    release_waiting(order);
    release_waiting(older); /* the rival of one of its own may just have moved */
    number_changed(order->partition, order->ledger, order->number);
}

void versions_withhold(Partition *partition, Ledger *ledger, const Arrival *arrival, Entry *entry) {
    entry->order = arrival->record->version == 1 ? order_hash(arrival->record->order_no) : 0;
    entry->withheld = true;
    int64_t appended = history_append(&ledger->history, entry);
    OrderNumber *number = entry->order ? find_number(ledger, entry->order) : NULL;
    if (number) {
        bool late = false;
        Order order = order_at(partition, ledger, number, appended);
        Order older = take_amendments(&order, &late);
        release_after_move(&order, &older);
    }
}

void versions_count(Partition *partition, Ledger *ledger, const Arrival *arrival, Entry *entry) {
    if (arrival->record->version > 1) {
        count_amendment(partition, ledger, arrival, entry);
        return;
    }
    entry->order = order_hash(arrival->record->order_no);
    int64_t appended =
        ledger->numbered || entry->order ? history_append(&ledger->history, entry) : 0;
    bool late = false;
    marks_observe(&partition->marks, partition->rules, arrival->booked_ms, arrival->arrived_ms);
    figures_book(partition_figures(partition, ledger->shop, entry->booked_ms, &late), entry->terms,
                 1);
    announce(partition, ledger,
             &(Standing){entry->place, entry->order, entry->booked_ms, 1, entry->terms});
    OrderNumber *number = entry->order ? find_number(ledger, entry->order) : NULL;
    if (!number) {
        partition_conclude(partition, arrival, late ? OUTCOME_LATE : OUTCOME_ON_TIME);
        return;
    }
    Order order = order_at(partition, ledger, number, appended);
    Order older = take_amendments(&order, &late);
    partition_conclude(partition, arrival, late ? OUTCOME_LATE : OUTCOME_ON_TIME);
    release_after_move(&order, &older);
}

/* An order's amendments go with it, but for those still held. */
static void unbind(OrderNumber *number, int64_t entry, int64_t offset) {
    for (guint i = number->amendments->len; i-- > 0;) {
        Amendment *each = &g_array_index(number->amendments, Amendment, i);
        if (each->order == entry && each->waiting) {
            each->order = NO_ORDER;
            each->found_from = offset;
        } else if (each->order == entry) {
            g_array_remove_index(number->amendments, i);
        }
    }
}

void versions_forget_order(Partition *partition, Ledger *ledger, int64_t entry) {
    OrderNumber *number = find_number(ledger, history_at(&ledger->history, entry)->order);
    if (number) {
        unbind(number, entry, 0);
        number_changed(partition, ledger, number);
    }
}

/* The order that a held amendment is bound to, and the amendment's index under its number. */
static Order locate(Partition *partition, const Held *held, guint *index) {
    Ledger *ledger = partition_ledger(partition, &held->id, held->record.seq > 0);
    OrderNumber *number = find_number(ledger, order_hash(held->record.order_no));
    const Amendment *all = (const Amendment *)(void *)number->amendments->data;
    *index = 0;
    while (position_compare(&all[*index].position, &held->arrival.position) != 0) {
        ++*index;
    }
    return order_at(partition, ledger, number, all[*index].order);
}

void versions_accept(Partition *partition, const Held *held, const FoundOrder *found) {
    guint index = 0;
    Order order = locate(partition, held, &index);
    Amendment *amendment = &g_array_index(order.number->amendments, Amendment, index);
    if (order.entry == NO_ORDER) {
        if (!found || found->as_of <= amendment->found_from) {
            return;
        }
        order.entry = FOUND_ORDER;
        order.first = found->standing;
        order.first.number = order.number->hash;
        EACH_AMENDMENT(each, order.number) {
            if (each->order == NO_ORDER && each->place > order.first.place &&
                each->place <= found->next_place) {
                each->order = FOUND_ORDER;
            }
        }
    }
    amendment->accepted = held->reason == REASON_RIVAL_VERSION;
    release_waiting(&order);
    unbind(order.number, FOUND_ORDER, partition->offset);
    number_changed(partition, order.ledger, order.number);
}

void versions_discard(Partition *partition, const Held *held) {
    guint index = 0;
    Order order = locate(partition, held, &index);
    g_array_remove_index(order.number->amendments, index);
    number_changed(partition, order.ledger, order.number);
}

void versions_put(GString *out, OrderKey key) {
    const OrderNumber *number = find_number(key.ledger, key.order);
    if (!number) {
        return;
    }
    EACH_AMENDMENT(each, number) {
        const int64_t numbers[] = {each->position.offset, each->position.index, each->place,
                                   each->version,         (int64_t)each->terms, each->order,
                                   each->found_from,      each->waiting,        each->accepted};
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
            bytes_put_signed(out, numbers[i]);
        }
    }
}

bool versions_get(Text bytes, OrderKey key) {
    OrderNumber *number = make_number(key.ledger, key.order);
    Bytes in = {bytes};
    while (bytes_remain(&in)) {
        int64_t stored[9];
        for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
            stored[i] = bytes_get_signed(&in);
        }
        Amendment amendment = {{stored[0], stored[1]},
                               stored[2],
                               stored[3],
                               (Terms)stored[4],
                               stored[5],
                               stored[6],
                               stored[7],
                               stored[8]};
        g_array_append_val(number->amendments, amendment);
    }
    return !in.failed;
}
