/* Cuts delimited text into rows of cells. */
#pragma once

#include "producer/import/input.h"

enum {
    MAX_COLUMNS = 16384
};

/* It lasts until the next row is read. Cells are not trimmed. */
typedef struct {
    const Text *cells;
    size_t count;
    int64_t line;        /* where it begins */
    bool unclosed_quote; /* then it is that line alone, cut as if no quote were special */
    Text text;           /* all of it, as written */
} CsvRow;

typedef struct CsvRows CsvRows;

/* Rewinds the input, which must outlive it. */
CsvRows *csv_rows_new(Input *input, char delimiter);
void csv_rows_free(CsvRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvRows, csv_rows_free)

/* The next row that is not empty. False at the end, or if input_check would fail. */
bool csv_rows_next(CsvRows *rows, CsvRow *row);

/* A trimmed cell, without the ="007" or `007 that keeps a spreadsheet from making it a number.
 * Beyond the row's end it is empty. */
Text csv_cell(const CsvRow *row, size_t column);
size_t csv_filled_cells(const CsvRow *row);
