/* Tells a line that an export repeats from a second line of the same order.
 * Where a seq numbers the order, its lines share it and two of them may be alike. Where it numbers
 * the line, a second line with that seq is a retry. The whole file decides which it is. */
#pragma once

#include "producer/import/sale.h"

typedef struct LineRetries LineRetries;

/* Reads the file if its lines repeat seqs, so no other pass over it may be under way. */
LineRetries *line_retries_new(const SalesFile *file);
void line_retries_free(LineRetries *retries);

/* Takes each good line in turn, and tells whether it has been given before. Fails as bad input if
 * its seq has, but with other content. */
bool line_retries_check(LineRetries *retries, const Sale *line, bool *is_retry, GError **error);
