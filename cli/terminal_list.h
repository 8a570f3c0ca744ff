/* The list that `token --list` reads: a CSV with store_id and terminal_id among its columns. */
#pragma once

#include "producer/gateway/token.h"

enum {
    MAX_LISTED_TERMINALS = 100000
};

/* Appends a Bearer for each row. One bad row fails the whole. */
bool terminal_list_read(const char *path, GArray *bearers, GError **error);
