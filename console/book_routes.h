/* Payments, stock and reconciliation, as routes for the gateway. */
#pragma once

#include "common/store/endpoint.h"

extern const Endpoint BOOK_ROUTES[];
