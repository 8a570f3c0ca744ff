/* The six checks of one terminal's book. No I/O. */
#pragma once

#include "common/core/calendar.h"
#include "consumer/book.h"

/* {"sequence": {"ok": true, ...}, ...}, where `ok` is null for what could not be checked. NULL if
 * the terminal has nothing to show for the span. */
json_t *checks_run(const Book *book, const Calendar *calendar, Span span);
