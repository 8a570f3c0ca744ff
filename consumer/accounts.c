#include "consumer/accounts.h"

#include "consumer/book.h"
#include "consumer/versions.h"

enum {
    MAX_ACCOUNT_BYTES = 64 << 10,
    SETTLED_KEPT_S = 45 * 24 * 3600, /* a month-end check still finds what a payment was for */
};

/* An account is a word, which is the log time at which it was settled or 0, and then its records.
 */
static int64_t settled_at_s(const GString *account) {
    return (int64_t)bytes_get_word(&(Bytes){text_of_buffer(account)});
}

static void set_settled_at(GString *account, uint32_t log_s) {
    g_autoptr(GString) word = g_string_new(NULL);
    bytes_put_word(word, log_s);
    g_string_overwrite_len(account, 0, word->str, (gssize)word->len);
}

bool account_records(Text stored, GPtrArray *records) {
    Bytes in = {stored};
    bytes_get_word(&in);
    while (bytes_remain(&in)) {
        Held *record = held_from_stored(bytes_get_text(&in));
        if (!record) {
            return false;
        }
        g_ptr_array_add(records, record);
    }
    return !in.failed;
}

static void append(GString *account, const Arrival *arrival) {
    Record record = *arrival->record;
    record.details =
        record.type == TYPE_SALE || record.type == TYPE_CREDIT ? (Text){0} : record.details;
    Arrival bare = *arrival;
    bare.record = &record;
    g_autofree Held *kept = held_new(&bare, REASON_REJECTED, (Text){0}); /* for its encoding */
    bytes_put_text(account, kept->stored);
}

/* An amendment has put an order on credit, and stands in for the version 1 that was not kept. */
static void append_first_version(Partition *partition, GString *account, const Arrival *arrival) {
    Record record = *arrival->record;
    Ledger *ledger = partition_find_ledger(partition, arrival->id, record.seq > 0);
    int64_t number = ledger ? history_order_before(&ledger->history, order_hash(record.order_no),
                                                   versions_place(arrival))
                            : -1;
    if (number >= 0 && record.seq > 0) {
        const Entry *entry = history_at(&ledger->history, number);
        record.seq = entry->place;
        record.version = 1;
        append(account, &(Arrival){arrival->position, arrival->id, &record, arrival->arrived_ms,
                                   entry->booked_ms});
    }
}

/* A settlement that has come before its sale also keeps an account open. */
static bool is_open(const GString *account, const LedgerId *id) {
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Book) book = book_new(id->store_id, id->terminal_id);
    account_records(text_of_buffer(account), records);
    for (guint i = 0; i < records->len; i++) {
        book_add(book, &((Held *)records->pdata[i])->arrival, OUTCOME_ON_TIME);
    }
    book_balance(book);
    bool open = book->strays->len > 0;
    for (guint i = 0; i < book->orders->len; i++) {
        open |= order_open_minor(book->orders->pdata[i]) > 0;
    }
    return open;
}

/* NULL if the record names no order. */
static char *account_name(const Arrival *arrival) {
    const Record *record = arrival->record;
    g_autoptr(json_t) details = record->type == TYPE_REFUND && record->details.length
                                    ? unpack_document(record->details, NULL)
                                    : NULL;
    Text named = document_text(details, "refund_of");
    named = named.length && named.length <= MAX_NUMBER_BYTES ? named : record->order_no;
    return named.length ? g_strdup_printf("%.*s\t%.*s\t%.*s", TEXT_ARGS(arrival->id->store_id),
                                          TEXT_ARGS(arrival->id->terminal_id), TEXT_ARGS(named))
                        : NULL;
}

void accounts_note(Partition *partition, const Arrival *arrival) {
    const Record *record = arrival->record;
    bool lends = (record->type == TYPE_SALE || record->type == TYPE_CREDIT) &&
                 record_method(record) == PAY_CREDIT;
    bool opens = lends || record->type == TYPE_SETTLEMENT;
    bool may_belong = record->type < TYPE_COUNT || record->type == TYPE_PAYMENT;
    if (!opens && (!may_belong || g_hash_table_size(partition->accounts) == 0)) {
        return;
    }
    g_autofree char *name = account_name(arrival);
    GString *account = name ? g_hash_table_lookup(partition->accounts, name) : NULL;
    if (account && account->len > MAX_ACCOUNT_BYTES) {
        if (!opens || settled_at_s(account) == 0) {
            return; /* the log still has the rest */
        }
        account = NULL;
    }
    bool fresh = !account;
    if (fresh) {
        if (!name || !opens) {
            return;
        }
        set_settled_at(account = g_string_new(NULL), 0);
        g_hash_table_replace(partition->accounts, g_strdup(name), account);
        if (record->version > 1) {
            append_first_version(partition, account, arrival);
        }
    }
    append(account, arrival);
    if (!(fresh && record->version == 1 && record->amount_minor > 0)) {
        set_settled_at(account, is_open(account, arrival->id) ? 0 : MAX(partition->log_s, 1));
    }
    g_hash_table_add(partition->changed_accounts, g_steal_pointer(&name));
}

void accounts_sweep(Partition *partition) {
    GHashTableIter each;
    void *name = NULL;
    void *account = NULL;
    g_hash_table_iter_init(&each, partition->accounts);
    while (g_hash_table_iter_next(&each, &name, &account)) {
        int64_t settled_s = settled_at_s(account);
        if (settled_s > 0 && settled_s + SETTLED_KEPT_S < partition->log_s) {
            g_hash_table_add(partition->changed_accounts, g_strdup(name));
            g_hash_table_iter_remove(&each);
        }
    }
}
