/* The smallest point of sale. Each line of standard input is one customer, with one amount in
 * minor units for each of that customer's orders. At the end it syncs, unless told --offline.
 *
 *     cc counter.c $(pkg-config --cflags --libs tillmark-till) -o counter
 *     echo 1250 400 | ./counter till.db
 */
#include <tillmark_till.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ORDERS = 1000
};

static void show(void *context, const char *text) {
    fprintf(context, "%s\n", text);
}

/* A customer's orders reach the disk together or not at all. */
static bool ring_up(TillmarkTill *till, char *line, TillmarkError *error) {
    static TillmarkEntry entries[MAX_ORDERS];
    static TillmarkReceipt receipts[MAX_ORDERS];
    size_t count = 0;
    for (char *end = line; count < MAX_ORDERS; line = end) {
        long long amount = strtoll(line, &end, 10);
        if (end == line) {
            break;
        }
        entries[count++] = (TillmarkEntry){.action = TILLMARK_SELL, .amount_minor = amount};
    }
    if (!tillmark_record(till, entries, count, receipts, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        printf("receipt %s\n", receipts[i].order_no);
    }
    fflush(stdout);
    return true;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("Usage: counter LEDGER [--offline]\n", stderr);
        return 2;
    }
    TillmarkError error;
    TillmarkTill *till = tillmark_open(argv[1], NULL, &error);
    bool ok = till != NULL;
    static char line[16 * MAX_ORDERS];
    while (ok && fgets(line, sizeof line, stdin)) {
        ok = ring_up(till, line, &error);
    }
    if (ok && strcmp(argv[argc - 1], "--offline") != 0) {
        TillmarkRound round;
        tillmark_on_notice(till, show, stderr);
        ok = tillmark_sync(till, NULL, NULL, &round, &error);
        printf("%lld sent, %lld pending\n", (long long)round.sent, (long long)round.pending);
    }
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
    }
    tillmark_free(till);
    return ok ? 0 : 1;
}
