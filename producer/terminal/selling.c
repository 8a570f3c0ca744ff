#include "producer/terminal/selling.h"

#include "producer/terminal/members.h"
#include "producer/terminal/reservations.h"

/* A copy of the file that was lost may have amended an order of a retired ledger too. The
 * server keeps the highest version, so ours jumps well past those. */
enum {
    RETIRED_VERSION_STEP = 100
};

/* An entry on its way into the ledger. */
typedef struct {
    Till *till;
    TillmarkEntry entry; /* with its defaults filled in as they become known */
    json_t *items;
    TillmarkReceipt *receipt;
} Writing;

static bool pays(const TillmarkEntry *entry, PayMethod method) {
    return g_strcmp0(entry->pay_method, PAY_METHOD_NAMES[method]) == 0;
}

static const char *implied_method(const TillmarkEntry *entry, const char *otherwise) {
    return entry->pay_method   ? entry->pay_method
           : entry->payment_no ? PAY_METHOD_NAMES[PAY_ONLINE]
           : entry->member     ? PAY_METHOD_NAMES[PAY_PREPAID]
                               : otherwise;
}

static bool check_number(const char *field, const char *number, GError **error) {
    Text text = text_of(number);
    return !number ||
           (text.length > strspn(number, " ") && text.length <= MAX_NUMBER_BYTES &&
            text_is_plain(text)) ||
           fail(error, ERROR_BAD_INPUT,
                "%s must be 1 to %d bytes of UTF-8, not blank, without control characters", field,
                MAX_NUMBER_BYTES);
}

static bool check_fields(const TillmarkEntry *entry, GError **error) {
    bool opens_order = entry->action == TILLMARK_SELL || entry->action == TILLMARK_REFUND;
    bool keeps_amount =
        entry->action == TILLMARK_AMEND && entry->amount_minor == TILLMARK_SAME_AMOUNT;
    if (!keeps_amount && (entry->amount_minor < 0 || entry->amount_minor > MAX_AMOUNT_MINOR)) {
        return fail(error, ERROR_BAD_INPUT, "the amount must be from 0 to 10^12 minor units");
    }
    if (entry->pay_method && text_index(text_of(entry->pay_method), PAY_METHOD_NAMES) < 0) {
        return fail(error, ERROR_BAD_INPUT,
                    "the pay method must be cash, credit, prepaid, online or other");
    }
    if (!opens_order && (!entry->order_no || entry->item_count > 0)) {
        return fail(error, ERROR_BAD_INPUT,
                    "an amendment, void or settlement needs an order number, and has no items");
    }
    return check_number("the order number", entry->order_no, error) &&
           check_number("the number of the sale refunded", entry->refund_of, error) &&
           check_number("the payment number", entry->payment_no, error) &&
           (!entry->member || id_check("member", text_of(entry->member), error));
}

/* `spend_minor` is how much more this would take from a prepaid member. */
static bool check_payment(const Writing *writing, bool refund, int64_t spend_minor,
                          GError **error) {
    const TillmarkEntry *entry = &writing->entry;
    if (pays(entry, PAY_ONLINE) && !entry->payment_no) {
        return fail(error, ERROR_BAD_INPUT,
                    "paying online needs the provider's payment number (--payment-no). Without "
                    "one, %s (--pay credit) or use cash",
                    refund ? "refund to the account" : "sell on credit");
    }
    if (pays(entry, PAY_PREPAID) && !entry->member) {
        return fail(error, ERROR_BAD_INPUT, "paying prepaid needs the member (--member)");
    }
    return !pays(entry, PAY_PREPAID) ||
           members_afford(writing->till, entry->member, spend_minor, error);
}

static json_t *make_document(const Writing *writing, const char *type) {
    const TillmarkEntry *entry = &writing->entry;
    json_t *items = json_array_size(writing->items) > 0 ? writing->items : NULL;
    return json_pack("{si sI ss ss* sI ss* ss* ss* sO*}", "seq", 0, "biz_time",
                     (json_int_t)entry->at_ms, "type", type, "order_no", entry->order_no,
                     "amount_minor", (json_int_t)entry->amount_minor, "pay_method",
                     entry->pay_method, "payment_no", entry->payment_no, "member", entry->member,
                     "items", items);
}

static const char *sale_type(const TillmarkEntry *entry) {
    return RECORD_TYPE_NAMES[pays(entry, PAY_CREDIT) ? TYPE_CREDIT : TYPE_SALE];
}

static bool write_sale(Writing *writing, GError **error) {
    TillmarkEntry *entry = &writing->entry;
    entry->pay_method = implied_method(entry, PAY_METHOD_NAMES[PAY_CASH]);
    if (!check_payment(writing, false, entry->amount_minor, error) ||
        (!entry->oversell && !reservations_in_stock(writing->till, writing->items, error))) {
        return false;
    }
    g_autoptr(json_t) document = make_document(writing, sale_type(entry));
    int64_t id =
        till_append(writing->till, document, (Placing){.opens_order = true}, writing->receipt);
    reservations_move(writing->till, id, id, writing->items, -1);
    return true;
}

/* A refund of a sale's whole amount that lists no items brings back all that are still out. */
static bool choose_returns(Writing *writing, const json_t *sale, GError **error) {
    if (writing->entry.item_count == 0 &&
        writing->entry.amount_minor == row_int(sale, "amount_minor")) {
        g_autoptr(json_t) out =
            database_rows(writing->till->db, "items_out", "i", row_int(sale, "id"));
        json_array_extend(writing->items, out);
    }
    return reservations_returnable(writing->till, sale, writing->items, error);
}

static bool write_refund(Writing *writing, GError **error) {
    TillmarkEntry *entry = &writing->entry;
    entry->pay_method = implied_method(entry, PAY_METHOD_NAMES[PAY_CASH]);
    g_autoptr(json_t) sale = database_row(writing->till->db, "latest_sale", "s",
                                          entry->refund_of ? entry->refund_of : entry->order_no);
    if (entry->refund_of && !sale) {
        return fail(error, ERROR_BAD_INPUT,
                    "this till has no sale %s: to refund another till's sale, name none",
                    entry->refund_of);
    }
    if (!check_payment(writing, true, 0, error) ||
        (sale && !choose_returns(writing, sale, error))) {
        return false;
    }
    g_autoptr(json_t) document = make_document(writing, RECORD_TYPE_NAMES[TYPE_REFUND]);
    if (entry->refund_of) {
        json_object_set_new(document, "refund_of", json_string(entry->refund_of));
    }
    Placing placing = {.opens_order = true, .sale_id = row_int(sale, "id")};
    int64_t id = till_append(writing->till, document, placing, writing->receipt);
    reservations_move(writing->till, id, sale ? placing.sale_id : id, writing->items, 1);
    return true;
}

/* The order that the server will bind an amendment of this number to. */
static json_t *find_order(const Writing *writing, GError **error) {
    const char *order_no = writing->entry.order_no;
    g_autoptr(json_t) order = database_row(writing->till->db, "latest_order", "s", order_no);
    const char *problem = !order                            ? "is not in this till's ledger"
                          : row_is(order, "type", "void")   ? "has been voided"
                          : row_is(order, "status", "dead") ? "is a dead row: re-enter it first"
                                                            : NULL;
    if (problem) {
        (void)fail(error, ERROR_BAD_INPUT, "order %s %s", order_no, problem);
        return NULL;
    }
    return g_steal_pointer(&order);
}

/* Appends the next version of an order, in the order's own ledger. Returns its id, or 0. */
static int64_t append_version(Writing *writing, const json_t *order, json_t *document,
                              GError **error) {
    int64_t settled_minor = row_int(order, "settled_minor");
    if (settled_minor > 0 && (!row_is(document, "type", "credit") ||
                              row_int(document, "amount_minor") < settled_minor)) {
        char settled[MONEY_TEXT_SIZE];
        return fail(error, ERROR_BAD_INPUT,
                    "%s of order %s has been settled, so it stays a credit sale of at least that: "
                    "refund it instead",
                    till_money(writing->till, settled_minor, settled), writing->entry.order_no);
    }
    int64_t version =
        row_int(order, "last_version") + (row_int(order, "retired") ? RETIRED_VERSION_STEP : 1);
    if (version > MAX_VERSION) {
        return fail(error, ERROR_BAD_INPUT, "order %s has reached the highest version, %d",
                    writing->entry.order_no, MAX_VERSION);
    }
    row_set_int(document, "version", version);
    Placing placing = {.ledger = row_text(order, "ledger"), .order_id = row_int(order, "id")};
    return till_append(writing->till, document, placing, writing->receipt);
}

/* What an order takes from its member as it stands; below 0 for a refund. */
static int64_t prepaid_minor(const json_t *order) {
    return !row_is(order, "pay_method", "prepaid") ? 0
           : row_is(order, "type", "refund")       ? -row_int(order, "amount_minor")
                                                   : row_int(order, "amount_minor");
}

/* A refund to a member can be taken back only while the member has not spent it. */
static bool check_undoing(const Writing *writing, const json_t *order, GError **error) {
    return prepaid_minor(order) >= 0 ||
           members_afford(writing->till, row_text(order, "member"), -prepaid_minor(order), error);
}

static bool write_amendment(Writing *writing, GError **error) {
    g_autoptr(json_t) order = find_order(writing, error);
    if (!order) {
        return false;
    }
    TillmarkEntry *entry = &writing->entry;
    if (entry->amount_minor == TILLMARK_SAME_AMOUNT) {
        entry->amount_minor = row_int(order, "amount_minor");
    }
    entry->pay_method = implied_method(entry, row_text(order, "pay_method"));
    entry->member = entry->member ? entry->member : row_text(order, "member");
    if (!entry->payment_no && row_is(order, "pay_method", entry->pay_method)) {
        entry->payment_no = row_text(order, "payment_no");
    }
    bool refund = row_is(order, "type", "refund");
    g_autoptr(json_t) document =
        make_document(writing, refund ? RECORD_TYPE_NAMES[TYPE_REFUND] : sale_type(entry));
    bool same_account = pays(entry, PAY_PREPAID) && row_is(order, "member", entry->member);
    int64_t spend_minor = prepaid_minor(document) - (same_account ? prepaid_minor(order) : 0);
    return (same_account || check_undoing(writing, order, error)) &&
           check_payment(writing, refund, spend_minor, error) &&
           append_version(writing, order, document, error) != 0;
}

static bool write_void(Writing *writing, GError **error) {
    g_autoptr(json_t) order = find_order(writing, error);
    if (!order || !check_undoing(writing, order, error)) {
        return false;
    }
    writing->entry = (TillmarkEntry){.order_no = writing->entry.order_no,
                                     .at_ms = writing->entry.at_ms,
                                     .pay_method = row_text(order, "pay_method")};
    g_autoptr(json_t) document = make_document(writing, RECORD_TYPE_NAMES[TYPE_VOID]);
    g_autoptr(json_t) moves =
        database_rows(writing->till->db, "moves_to_undo", "i", row_int(order, "id"));
    if (json_array_size(moves) > 0) {
        row_set_int(document, "order_seq", row_int(order, "seq"));
        json_object_set_new(document, "returns_stock", json_true());
    }
    int64_t id = append_version(writing, order, document, error);
    reservations_move(writing->till, id, 0, id ? moves : NULL, 1);
    return id != 0;
}

static bool write_settlement(Writing *writing, GError **error) {
    TillmarkEntry *entry = &writing->entry;
    entry->pay_method = implied_method(entry, PAY_METHOD_NAMES[PAY_CASH]);
    if (!pays(entry, PAY_CASH) && !pays(entry, PAY_OTHER)) {
        return fail(error, ERROR_BAD_INPUT,
                    "a settlement is paid in cash or other: an online payment settles the order "
                    "when its provider reports it");
    }
    g_autoptr(json_t) debt = database_row(writing->till->db, "oldest_debt", "s", entry->order_no);
    if (!debt) {
        return fail(error, ERROR_BAD_INPUT, "this till has no open credit sale %s",
                    entry->order_no);
    }
    if (entry->amount_minor == 0 || entry->amount_minor > row_int(debt, "open_minor")) {
        char open[MONEY_TEXT_SIZE];
        return fail(error, ERROR_BAD_INPUT,
                    "order %s has %s open: a settlement is above 0 and no more than that",
                    entry->order_no, till_money(writing->till, row_int(debt, "open_minor"), open));
    }
    g_autoptr(json_t) document = make_document(writing, "settlement");
    row_set_int(document, "order_seq", row_int(debt, "seq"));
    json_object_set(document, "order_ledger", json_object_get(debt, "ledger"));
    till_append(writing->till, document, (Placing){.sale_id = row_int(debt, "id")},
                writing->receipt);
    return true;
}

static bool write_entry(Till *till, const TillmarkEntry *entry, TillmarkReceipt *receipt,
                        GError **error) {
    static bool (*const WRITERS[])(Writing *, GError **) = {
        [TILLMARK_SELL] = write_sale,         [TILLMARK_REFUND] = write_refund,
        [TILLMARK_AMEND] = write_amendment,   [TILLMARK_VOID] = write_void,
        [TILLMARK_SETTLE] = write_settlement,
    };
    if ((size_t)entry->action >= G_N_ELEMENTS(WRITERS)) {
        return fail(error, ERROR_BAD_INPUT, "the action is unknown");
    }
    g_autoptr(json_t) items = reservations_items(entry, error);
    Writing writing = {till, *entry, items, receipt};
    return items && check_fields(entry, error) &&
           till_time(entry->timed, entry->at_ms, &writing.entry.at_ms, error) &&
           WRITERS[entry->action](&writing, error);
}

bool selling_record(Till *till, const TillmarkEntry *entries, size_t count,
                    TillmarkReceipt *receipts, GError **error) {
    database_begin_write(till->db);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = write_entry(till, &entries[i], receipts ? &receipts[i] : NULL, error);
    }
    return database_end(till->db, ok, error);
}

json_t *selling_describe(Till *till, const TillmarkReceipt *receipt) {
    json_t *row = json_pack("{ss sI ss}", "ledger", receipt->ledger, "seq",
                            (json_int_t)receipt->seq, "order_no", receipt->order_no);
    json_object_update_new(row,
                           database_row(till->db, "receipt", "si", receipt->ledger, receipt->seq));
    database_end(till->db, true, NULL);
    return row;
}
