/* Credit outlasts the history, and may outlast the log. So the records that bear on a credit sale
 * are kept with the partition's state, by terminal and order number, until well after it is paid.
 */
#pragma once

#include "consumer/partition.h"

/* Notes a counted record, if it opens an account or belongs to one. */
void accounts_note(Partition *partition, const Arrival *arrival);

/* Drops those that were settled long ago. */
void accounts_sweep(Partition *partition);

/* Appends the records of an account as stored to `records` (of Held). False if it is damaged. */
bool account_records(Text stored, GPtrArray *records);
