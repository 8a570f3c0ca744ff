/* What a person does about rows that the server rejected. */
#pragma once

#include "producer/terminal/till.h"

/* Returns the rows that it re-entered or wrote off. A re-entered row keeps its seq: the server
 * has not counted that seq, and the order's amendments must still come after it. */
json_t *dead_rows_resolve(Till *till, const TillmarkResolution *resolution, GError **error);
