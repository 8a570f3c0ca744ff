#include "cli/mounts.h"

#include "console/book_routes.h"
#include "console/dashboard.h"
#include "console/routes.h"

/* Each route is also described in producer/gateway/openapi.json. */
const Endpoint *const GATEWAY_MOUNTS[] = {
    CONSOLE_ROUTES,
    DASHBOARD_ROUTES,
    BOOK_ROUTES,
    NULL,
};
