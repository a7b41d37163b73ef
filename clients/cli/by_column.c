#include "clients/cli/by_column.h"

/* A column gets its absent cells only when a filled one follows them, or the batch is sent. Each of the
 * file's columns has two, for its numbers and for its words, since the wire's hold only one kind. */
typedef struct {
    buffer cells;
    size_t count;
    bool has_numbers;
} gathered_column;

static size_t width_of(const cells_by_column *all) {
    return BUFFER_COUNT(&all->gathered, gathered_column);
}

static gathered_column *column_at(const cells_by_column *all, size_t place) {
    return &BUFFER_ITEMS(&all->gathered, gathered_column)[place];
}

static void add_absent_cells(gathered_column *c, size_t count) {
    for (; c->count < count; c->count++)
        if (c->has_numbers)
            buffer_append(&c->cells, &(float){NAN}, sizeof(float));
        else
            buffer_append(&c->cells, "", 1);
}

static void add_cell(gathered_column *c, const table_cell *x, size_t row) {
    c->has_numbers = x->category == NULL;
    add_absent_cells(c, row);
    c->count++;
    if (c->has_numbers) {
        buffer_append(&c->cells, &x->number, sizeof x->number);
        return;
    }
    char *room = buffer_extend(&c->cells, x->size + 1);
    if (room != NULL) {
        memcpy(room, x->category, x->size);
        room[x->size] = '\0';
    }
}

bool by_column_add(cells_by_column *all, const table_state *table, const example *e) {
    if (!buffer_grow_zeroed(&all->gathered,
                            2 * BUFFER_COUNT(&table->columns, file_column *) * sizeof(gathered_column)))
        return false;
    BUFFER_EACH (const table_cell, x, &e->cells)
        add_cell(column_at(all, 2 * x->column + (x->category != NULL)), x, all->rows);
    all->rows++;
    all->bytes += e->category_bytes + width_of(all) / 2 * sizeof(float);
    return true;
}

bool by_column_lend(cells_by_column *all, const table_state *table, percept_batch *batch) {
    bool ok = true;
    for (size_t place = 0; place < width_of(all); place++) {
        gathered_column *c = column_at(all, place);
        if (c->count == 0)
            continue;
        add_absent_cells(c, all->rows);
        percept_column lent = {dict_key(BUFFER_ITEMS(&table->columns, file_column *)[place / 2]).data,
                               c->has_numbers ? BUFFER_ITEMS(&c->cells, float) : NULL, c->cells.data,
                               c->cells.size};
        ok &= !c->cells.failed && buffer_append(&all->lent, &lent, sizeof lent);
    }
    percept_batch_borrow_columns(batch, BUFFER_ITEMS(&all->lent, percept_column),
                                 BUFFER_COUNT(&all->lent, percept_column));
    return ok;
}

void by_column_clear(cells_by_column *all) {
    for (size_t place = 0; place < width_of(all); place++) {
        buffer_recycle(&column_at(all, place)->cells);
        column_at(all, place)->count = 0;
    }
    buffer_clear(&all->lent);
    all->rows = all->bytes = 0;
}

void by_column_fini(cells_by_column *all) {
    for (size_t place = 0; place < width_of(all); place++)
        buffer_fini(&column_at(all, place)->cells);
    BUFFERS_DO(buffer_fini, &all->gathered, &all->lent);
}
