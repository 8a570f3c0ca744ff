/* Takes objects one at a time from JSON Lines or from one JSON array. */
#pragma once

#include "common/core/pack.h"
#include "producer/import/input.h"

typedef struct {
    Input *input;
    bool by_lines; /* then a broken line costs that line alone */
    int open_arrays;
} JsonRows;

/* Whether the input looks like JSON. It is rewound. */
bool json_rows_begin(JsonRows *rows, Input *input);

/* The text of the next value. False at the end, or if input_check would fail. */
bool json_rows_next(JsonRows *rows, Text *value, int64_t *line);
