#include "clients/cli/input/rows.h"

#include <stdlib.h>

enum { MAX_QUOTED_BYTES = 15 << 20 };

table_state *table_state_create(bool spans_lines) {
    table_state *t = calloc(1, sizeof *t);
    if (t != NULL) {
        t->spans_lines = spans_lines;
        csv_init(&t->parser, 0);
        csv_set_blk_size(&t->parser, 1 << 16);
    }
    return t;
}

void table_state_destroy(table_state *t) {
    if (t == NULL)
        return;
    csv_free(&t->parser);
    buffer_fini(&t->bytes);
    buffer_fini(&t->ends);
    buffer_fini(&t->header);
    buffer_fini(&t->columns);
    free(t);
}

span row_field(const table_state *t, size_t place) {
    const size_t *ends = BUFFER_ITEMS(&t->ends, size_t);
    size_t start = place > 0 ? ends[place - 1] : 0;
    return (span){buffer_span(&t->bytes).data + start, ends[place] - start};
}

static void on_field(void *data, size_t size, void *context) {
    table_state *t = context;
    span field = text_trim((span){size ? data : "", size});
    if (buffer_append(&t->bytes, field.data, field.size))
        buffer_append(&t->ends, &t->bytes.size, sizeof(size_t));
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    ((table_state *)context)->row_ended = true;
}

/* Drops all but the first `kept` fields, and readies the parser. */
static void restart(table_state *t, size_t kept, bool strict) {
    csv_set_opts(&t->parser, 0);
    csv_fini(&t->parser, NULL, NULL, NULL);
    csv_set_opts(&t->parser, strict ? CSV_STRICT : 0);
    csv_set_delim(&t->parser, (unsigned char)t->delimiter);
    t->row_ended = false;
    t->ends.size = kept * sizeof(size_t);
    t->bytes.size = kept > 0 ? BUFFER_ITEMS(&t->ends, size_t)[kept - 1] : 0;
}

static bool feed_line(table_state *t, span line) {
    return csv_parse(&t->parser, line.data, line.size, on_field, on_row, t) == line.size &&
           csv_parse(&t->parser, "\n", 1, on_field, on_row, t) == 1;
}

/* A field that is properly quoted is unquoted. In any other, quotes are text. */
static void split_line(table_state *t, span line) {
    restart(t, 0, true);
    bool whole = feed_line(t, line) && t->row_ended;
    if (whole && row_fields(t) >= t->least_fields)
        return;
    restart(t, 0, true);
    for (bool last = false; !last && !t->ends.failed;) {
        last = !span_has(line, t->delimiter);
        span field = span_take_until(&line, t->delimiter);
        size_t before = row_fields(t);
        restart(t, before, true);
        if (feed_line(t, field) && t->row_ended)
            continue;
        restart(t, before, true);
        on_field((void *)field.data, field.size, t);
    }
}

/* Only a row in strict form may go on over lines. Otherwise a stray quote would swallow the rows after it. */
static read_status continue_row(reader *r, span line, fault *f) {
    table_state *t = r->table;
    restart(t, 0, true);
    read_status status = READ_OK;
    bool strict = feed_line(t, line);
    for (size_t size = 0; strict && !t->row_ended && status == READ_OK; size += line.size + 1) {
        status = lines_next(&r->lines, &line, f);
        strict = status == READ_IDLE || (status != READ_END && size < MAX_QUOTED_BYTES);
        if (status == READ_OK || status == READ_BAD)
            strict = strict && feed_line(t, line);
        if (status == READ_BAD && !t->row_ended)
            status = READ_OK;
    }
    if (strict && status != READ_IDLE)
        return status == READ_OK && !text_is_valid(buffer_span(&t->bytes))
                   ? read_as(READ_BAD, lines_refuse_bytes(&r->lines, f))
                   : status;
    lines_back(&r->lines);
    if (status == READ_IDLE)
        return status;
    lines_next(&r->lines, &line, f);
    return read_as(READ_BAD,
                   refuse(f, "a quote is not closed, or a quote inside a quoted field is not doubled"));
}

static read_status next_row(reader *r, fault *f) {
    table_state *t = r->table;
    span line;
    read_status status = reader_next_line(r, &line, f);
    if (status != READ_OK)
        return status;
    if (!t->spans_lines) {
        split_line(t, line);
        return READ_OK;
    }
    restart(t, 0, false);
    return feed_line(t, line) && t->row_ended ? READ_OK : continue_row(r, line, f);
}

read_status rows_next(reader *r, fault *f) {
    table_state *t = r->table;
    read_status status;
    do
        status = next_row(r, f);
    while (status == READ_OK && t->bytes.size == 0 && !t->bytes.failed);
    return t->bytes.failed || t->ends.failed ? read_as(READ_FAILED, fail_memory(f)) : status;
}
