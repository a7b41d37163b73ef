/* The cells of a batch of a table's rows, gathered by column. */
#pragma once

#include "clients/cli/input/rows.h"

/* Zero it. */
typedef struct {
    size_t rows;
    size_t bytes;    /* at most what they take in a message */
    buffer gathered; /* two for each of the file's columns */
    buffer lent;     /* of percept_column */
} cells_by_column;

/* Adds the example's cells as the next row. False without memory. */
bool by_column_add(cells_by_column *all, const table_state *table, const example *e);
/* Gives the batch the columns that have any cell, until by_column_clear(). False without memory. */
bool by_column_lend(cells_by_column *all, const table_state *table, percept_batch *batch);
void by_column_clear(cells_by_column *all);
void by_column_fini(cells_by_column *all);
