#include "cli/mounts.h"

/* Each route is also described in producer/gateway/openapi.json. */
const Endpoint *const GATEWAY_MOUNTS[] = {
    NULL,
};
