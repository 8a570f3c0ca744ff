/* Closing a shift: everything written since the previous close. */
#pragma once

#include "producer/terminal/till.h"

/* Writes the closing records, and returns the report of the shift and its day. */
json_t *shift_close(Till *till, const TillmarkShift *shift, GError **error);
