/* Random sales, written in random dialects, must read back as the same records. */
#include "tests/unit/import_trial.h"

#include <criterion/redirect.h>

#define PICK(random, list) ((list)[g_rand_int_range((random), 0, G_N_ELEMENTS(list))])

typedef struct {
    const char *delimiter;
    const char *newline;
    const char *date;
    const char *clock;
    const char *marks; /* the decimal one, then any for grouping */
    const char *positive;
    const char *negative;
    const char *encoding;
    bool apart; /* date and time in two columns */
    bool lines; /* each sale as lines of an order */
    bool quote_all;
} Dialect;

static Dialect random_dialect(GRand *random) {
    static const char *const DELIMITERS[] = {",", ";", "\t", "|"};
    static const char *const NEWLINES[] = {"\n", "\r\n", "\r"};
    static const char *const DATES[] = {
        "%F",        "%Y/%-m/%-d", "%d.%m.%Y",     "%-m/%-d/%Y",     "%d/%m/%y",
        "%-d-%b-%y", "%B %-d, %Y", "%a %-d %b %Y", "%Y年%-m月%-d日", "%Y%m%d"};
    static const char *const CLOCKS[] = {"%T", "%-H:%M", "%-I:%M %p", "%I:%M:%S%P", "%H%M%S"};
    static const char *const MARKS[] = {".", ",", ".,", ",.", ",\u00a0", ".'"};
    static const char *const SIGNS[][2] = {
        {"N", "-N"}, {"$N", "-$N"}, {" $N ", "($N)"}, {"N €", "N- €"}, {"CHF N", "CHF −N"}};
    static const char *const ENCODINGS[] = {NULL, NULL, "UTF-16", "GB18030"};
    const char *const *signs = PICK(random, SIGNS);
    return (Dialect){PICK(random, DELIMITERS),
                     PICK(random, NEWLINES),
                     PICK(random, DATES),
                     PICK(random, CLOCKS),
                     PICK(random, MARKS),
                     signs[0],
                     signs[1],
                     PICK(random, ENCODINGS),
                     g_rand_boolean(random),
                     g_rand_boolean(random),
                     g_rand_boolean(random)};
}

static void put_row(GString *file, const Dialect *dialect, const char *const *cells) {
    for (const char *const *cell = cells; *cell; cell++) {
        g_autoptr(GString) text = g_string_new(*cell);
        if (dialect->quote_all || strpbrk(*cell, "\"\n") || strstr(*cell, dialect->delimiter)) {
            g_string_replace(text, "\"", "\"\"", 0);
            g_string_append_c(g_string_prepend_c(text, '"'), '"');
        }
        g_string_append_printf(file, "%s%s", text->str,
                               cell[1] ? dialect->delimiter : dialect->newline);
    }
}

static char *money_in(const Dialect *dialect, int cents) {
    g_autoptr(GString) number = g_string_new(NULL);
    g_string_printf(number, "%d%c%02d", ABS(cents) / 100, dialect->marks[0], ABS(cents) % 100);
    for (gssize at = (gssize)number->len - 6; at > 0; at -= 3) {
        g_string_insert(number, at, dialect->marks + 1);
    }
    GString *text = g_string_new(cents < 0 ? dialect->negative : dialect->positive);
    g_string_replace(text, "N", number->str, 1);
    return g_string_free(text, FALSE);
}

static void put_sale(GString *file, GRand *random, const Dialect *dialect, GDateTime *time,
                     const char *order_no, int cents) {
    static const char *const NOTES[] = {
        "", "tea; milk, sugar", "12\" pizza", "two\nlines", "Total", "茶"};
    g_autofree char *date = g_date_time_format(time, dialect->date);
    g_autofree char *clock = g_date_time_format(time, dialect->clock);
    g_autofree char *both = g_strconcat(date, " ", clock, NULL);
    for (int left = dialect->lines ? g_rand_int_range(random, 1, 4) : 1; left > 0; left--) {
        int quantity = left > 1 ? g_rand_int_range(random, 1, 4) : 1;
        int price = left > 1 ? g_rand_int_range(random, 0, 200000) : cents;
        cents -= quantity * price;
        g_autofree char *count = g_strdup_printf("%d", quantity);
        g_autofree char *money = money_in(dialect, price);
        put_row(file, dialect,
                (const char *[]){order_no, PICK(random, NOTES), dialect->apart ? date : both,
                                 dialect->apart ? clock : "", count, money, NULL});
    }
}

static void try_seed(guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Dialect dialect = random_dialect(random);
    g_autoptr(GString) file = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    if (g_rand_boolean(random)) {
        put_row(file, &dialect, (const char *[]){"Sales, by receipt", NULL});
        put_row(file, &dialect, (const char *[]){"", "", NULL});
    }
    put_row(file, &dialect,
            (const char *[]){"Order No", "note", " BIZ_TIME", "Clock", "Quantity",
                             dialect.lines ? "unitPrice" : "Amount", NULL});
    int64_t seconds = 1770000000 / 60 * 60;
    for (int sale = 0; sale < 30; sale++) {
        /* Half a day or more each, so that some day is past the 12th and settles the order. */
        seconds += 60 * g_rand_int_range(random, 720, 2000);
        int cents = g_rand_int_range(random, -50000, g_rand_boolean(random) ? 90000 : 900000000);
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
        g_autofree char *minute = g_date_time_format(time, "%FT%R");
        put_sale(file, random, &dialect, time, sale % 2 ? "001" : "002", cents);
        g_string_append_printf(expected, "%s %d;", minute, cents);
    }
    if (g_rand_boolean(random)) {
        put_row(file, &dialect, (const char *[]){"TOTAL", "", "", "", "", "1.234", NULL});
    }
    gsize length = 0;
    const char *encoding = dialect.encoding ? dialect.encoding : "UTF-8";
    g_autofree char *bytes = g_convert(file->str, -1, encoding, "UTF-8", NULL, &length, NULL);
    g_autofree char *flags = g_strconcat(dialect.apart ? "--column biz_time=biz_time+clock " : "",
                                         dialect.encoding ? "--encoding=" : NULL, encoding, NULL);
    g_auto(Trial) trial = trial_run((Text){bytes, length}, flags, NULL);
    cr_assert_null(trial.refusal, "seed %u: %s", seed, trial.refusal);
    cr_assert_str_eq(trial.records->str, expected->str, "seed %u:\n%s\ngave %s", seed, file->str,
                     trial.records->str);
}

Test(dialects, read_back_alike) {
    for (guint32 seed = 1; seed <= 200; seed++) {
        try_seed(seed);
    }
}

Test(dialects, rows_across_the_ends_of_buffers_are_whole) {
    g_autoptr(GString) file = g_string_new("note,biz_time,amount\r\n");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int row = 1; file->len < 9 << 20; row++) {
        g_string_append_printf(file, "\"茶%*s\r\n茶\",2026-05-20,%d\r\n", row * 37 % 9000, "x",
                               row);
        g_string_append_printf(expected, "2026-05-20T00:00 %d00;", row);
    }
    g_auto(Trial) trial = trial_run(text_of_buffer(file), "", NULL);
    cr_assert(g_string_equal(trial.records, expected));
}

/* trial_run asserts that each is refused as bad input, or gives valid records under valid ids. */
Test(dialects, damaged_files_are_refused_or_read, .init = cr_redirect_stderr) {
    static const char *const SAMPLES[] = {
        "store_id,order_no,biz_time,quantity,unit_price\nS1,A,20/5/26 "
        "9:00,2,\"1,204.50\"\nS1,A,20/5/26 9:01,1,(2.00)\nTotal,,,3,\n",
        "idem_key;created_at;arrive_time;amount_minor\r\nS-T-1;2026-05-20;1779271200;5\r\nS-T-2;;"
        "20 May 2026;7\r\n",
        "[{\"seq\": 1, \"biz_time\": \"2026-05-20\", \"amount\": 1.5, \"items\": [{\"sku\": \"a\", "
        "\"quantity\": 1}]},\n{\"seq\": 2, \"biz_time\": 1779271200000, \"amount\": \"2\"}]"};
    static const char *const DAMAGE[] = {"\"", ",", ";", "\n", "\r", "-", "9999999999",
                                         "e9", "{", "]", "\\", "€",  " ", ""};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 400; round++) {
        g_autoptr(GString) file = g_string_new(PICK(random, SAMPLES));
        for (int harm = g_rand_int_range(random, 1, 4); harm > 0; harm--) {
            int at = g_rand_int_range(random, 0, (int)file->len);
            g_string_insert(g_string_erase(file, at, g_rand_boolean(random)), at,
                            PICK(random, DAMAGE));
        }
        g_auto(Trial) trial = trial_run(text_of_buffer(file), "", NULL);
        cr_assert((trial.refusal != NULL) == (trial.records->len == 0), "%s", file->str);
    }
}
