#include "console/book_reader.h"

#include "console/replay.h"

/* How far from the period a line may lie and still be kept: a shift can be long, and a provider
 * late. Whatever bears on credit is kept regardless. */
static const int64_t MARGIN_MS = 35 * DAY_MS;

typedef struct {
    const BookQuestion *question;
    Span kept;
    GHashTable *books; /* a key of both ids to Book */
    Book *last;        /* neighbours are mostly of one terminal */
} Shelf;

bool book_question_parse(const Rules *rules, const char *day, const char *from, const char *to,
                         BookQuestion *question, GError **error) {
    if (day && (from || to)) {
        return fail(error, ERROR_BAD_INPUT, "give either a day or a range from and to, not both");
    }
    int64_t date = 0;
    if (day && !date_parse(text_of(day), &date) && !g_str_equal(day, "today") &&
        !g_str_equal(day, "yesterday")) {
        return fail(error, ERROR_BAD_INPUT,
                    "the day \"%s\" is not a date such as 2026-03-01, today or yesterday", day);
    }
    return (!question->store || id_check("store", text_of(question->store), error)) &&
           period_parse(day ? day : from, day ? day : to, rules->calendar, &question->period,
                        error);
}

/* NULL for a terminal that is not asked about. */
static Book *book_of(Shelf *shelf, const LedgerId *id) {
    const BookQuestion *question = shelf->question;
    if (shelf->last && text_is(id->store_id, shelf->last->store_id) &&
        text_is(id->terminal_id, shelf->last->terminal_id)) {
        return shelf->last;
    }
    if (id->store_id.length == 0 || (question->store && !text_is(id->store_id, question->store)) ||
        (question->terminal && !text_is(id->terminal_id, question->terminal))) {
        return NULL;
    }
    g_autofree char *key =
        g_strdup_printf("%.*s\n%.*s", TEXT_ARGS(id->store_id), TEXT_ARGS(id->terminal_id));
    shelf->last = g_hash_table_lookup(shelf->books, key);
    if (!shelf->last) {
        shelf->last = book_new(id->store_id, id->terminal_id);
        g_hash_table_insert(shelf->books, g_steal_pointer(&key), shelf->last);
    }
    return shelf->last;
}

static bool is_kept(const Shelf *shelf, const Arrival *arrival) {
    const Record *record = arrival->record;
    return span_holds(shelf->kept, arrival->booked_ms) || record->version > 1 ||
           record_method(record) == PAY_CREDIT || record->type == TYPE_SETTLEMENT ||
           record->type == TYPE_PAYMENT;
}

static void on_outcome(void *shelf, const Arrival *arrival, Outcome outcome, Reason reason) {
    (void)reason;
    bool counted =
        outcome == OUTCOME_ON_TIME || outcome == OUTCOME_LATE || outcome == OUTCOME_SUPERSEDED;
    Book *book = counted ? book_of(shelf, arrival->id) : NULL;
    if (book) {
        book->has_closed |= arrival->record->type == TYPE_CLOSE;
        if (is_kept(shelf, arrival)) {
            book_add(book, arrival, outcome);
        }
    }
}

static void note_holes(Book *book, const Ledger *ledger, bool log_is_whole) {
    g_auto(Ranges) known = {0};
    ranges_add_all(&known, &ledger->seen);
    ranges_add_all(&known, &ledger->filled);
    GArray *holes = g_array_new(FALSE, FALSE, sizeof(Range));
    ranges_holes(&known, holes, MAX_BOOK_HOLES);
    if (!log_is_whole && holes->len > 0 && g_array_index(holes, Range, 0).first == 1) {
        g_array_remove_index(holes, 0); /* those seqs have left the log */
    }
    g_hash_table_insert(book->holes, text_copy(ledger->id.ledger), holes);
}

static void note_state(Shelf *shelf, const Partition *partition, bool log_is_whole) {
    GHashTableIter each;
    void *value = NULL;
    g_hash_table_iter_init(&each, partition->ledgers);
    while (g_hash_table_iter_next(&each, &value, NULL)) {
        const Ledger *ledger = value;
        Book *book = ledger->numbered ? book_of(shelf, &ledger->id) : NULL;
        if (book) {
            note_holes(book, ledger, log_is_whole);
        }
    }
    g_hash_table_iter_init(&each, partition->held);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        Book *book = book_of(shelf, &((Held *)value)->id);
        if (book) {
            g_ptr_array_add(book->held, value);
        }
    }
}

static bool visit_partition(const Pipeline *pipeline, KafkaReader *reader, int number, Shelf *shelf,
                            BookVisitor *visit, void *context, GError **error) {
    g_autoptr(Partition) partition = replay_partition_new(pipeline, number, (Wanted){0});
    partition->observer = (Observer){.outcome = on_outcome, .context = shelf};
    int64_t first = 0;
    int64_t end = 0;
    if (!kafka_reader_bounds(reader, number, &first, &end, error) ||
        !replay(reader, partition, first, end, NULL, NULL, error)) {
        return false;
    }
    note_state(shelf, partition, first == 0);
    GHashTableIter each;
    void *value = NULL;
    g_hash_table_iter_init(&each, shelf->books);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        Book *book = value;
        const Calendar *calendar = rules_calendar(pipeline->rules, text_of(book->store_id));
        held_sort(book->held);
        book_balance(book);
        visit(context, book, calendar, period_span(&shelf->question->period, calendar));
    }
    return true;
}

bool books_visit(const Pipeline *pipeline, const BookQuestion *question, BookVisitor *visit,
                 void *context, GError **error) {
    g_autoptr(KafkaReader) reader =
        kafka_reader_new(pipeline->site, pipeline->site->uploads_topic, error);
    Span bounds = period_bounds(&question->period);
    bool read = reader != NULL;
    for (int number = 0; read && number < pipeline->rules->partitions; number++) {
        g_autoptr(GHashTable) books =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)book_free);
        Shelf shelf = {question, {bounds.start_ms - MARGIN_MS, bounds.end_ms + MARGIN_MS}, books};
        read = visit_partition(pipeline, reader, number, &shelf, visit, context, error);
    }
    return read;
}
