/* What a till says about itself: its status, its warnings and its lists. */
#pragma once

#include "producer/terminal/till.h"

/* Sentences about unsent rows that near the offline window and about the clock, each under a
 * name for its kind. It is quick however long the ledger, and never fails. */
json_t *overview_warnings(Till *till);

json_t *overview_status(Till *till, GError **error);
/* As tillmark_list. */
json_t *overview_list(Till *till, const char *name, GError **error);
