/* Gathers rows priced by quantity into orders. It keeps each order's sum and none of its lines. */
#pragma once

#include "producer/import/sale.h"

#define MAX_LINE_GAP_MS (6 * HOUR_MS)

typedef struct LineOrders LineOrders;

LineOrders *line_orders_new(void);
void line_orders_free(LineOrders *orders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineOrders, line_orders_free)

/* `problem` is NULL for a good line. A bad one spoils its order. */
void line_orders_add(LineOrders *orders, const Sale *line, const char *problem);

/* Whether some order has lines of more than one seq. */
bool line_orders_joined_seqs(const LineOrders *orders);
/* How many of the orders given so far last longer than the gap, their lines linking up. */
int64_t line_orders_long(const LineOrders *orders);

/* Once all lines are in, gives the orders in order of time, each at its first line, or its first
 * bad one. `*problem` is as above. Their amounts are not yet booked. */
bool line_orders_next(LineOrders *orders, Sale *order, const char **problem);
