/* Tells the rows that a report adds below its sales, which are not sales themselves. */
#pragma once

#include "producer/import/sale.h"

/* Sums of the rows above, with refunds as written and as negative. Empty when zeroed. */
typedef struct {
    Decimal all[2];
    Decimal group[2]; /* since the last total */
    Decimal quantity;
    int64_t rows;
    bool in_footer; /* past the last total, where counts, taxes and averages follow */
} Totals;

/* Takes every row in turn. `good` tells whether it reads as a sale. */
bool totals_is_summary(Totals *totals, const SalesFile *file, const SalesRow *row, const Sale *sale,
                       bool good);
