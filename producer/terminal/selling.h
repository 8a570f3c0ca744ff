/* Turns what happens at the counter into rows of the ledger. It never uses the network. */
#pragma once

#include "producer/terminal/till.h"

/* As tillmark_record. */
bool selling_record(Till *till, const TillmarkEntry *entries, size_t count,
                    TillmarkReceipt *receipts, GError **error);

/* The row of a receipt; only what the receipt says, if the row cannot be read. */
json_t *selling_describe(Till *till, const TillmarkReceipt *receipt);
