#include "clients/cli/input/rows.h"

#include "proto/base/byte_search.h"

#include <stdlib.h>

enum { MAX_QUOTED_BYTES = 15 << 20 };

table_state *table_state_create(bool is_tsv) {
    table_state *t = calloc(1, sizeof *t);
    if (t != NULL) {
        t->is_tsv = is_tsv;
        csv_init(&t->parser, 0);
        csv_set_blk_size(&t->parser, 1 << 16);
    }
    return t;
}

void table_state_destroy(table_state *t) {
    if (t == NULL)
        return;
    csv_free(&t->parser);
    BUFFERS_DO(buffer_fini, &t->bytes, &t->ends, &t->header, &t->columns);
    free(t);
}

bool row_is_header(const table_state *t) {
    span rest = buffer_span(&t->header);
    for (size_t i = 0; i < row_fields(t); i++) {
        span field = row_field(t, i);
        if (field.size == 0)
            continue;
        if (field.size > rest.size || field.data[0] != rest.data[0] || !span_starts(rest, field))
            return false;
        rest = span_after(rest, field.size);
    }
    return rest.size == 0;
}

void row_keep_as_header(table_state *t) {
    for (size_t i = 0; i < row_fields(t); i++)
        buffer_append(&t->header, row_field(t, i).data, row_field(t, i).size);
}

static void on_field(void *data, size_t size, void *context) {
    table_state *t = context;
    if (buffer_append(&t->bytes, data, size) && buffer_append(&t->bytes, ",", 1))
        buffer_append(&t->ends, &(uint32_t){(uint32_t)t->bytes.size - 1}, sizeof(uint32_t));
    t->row = t->bytes.data;
}

static void on_row(int, void *context) {
    ((table_state *)context)->row_ended = true;
}

/* Drops all but the first `kept` fields, and readies the parser. */
static void restart(table_state *t, size_t kept, bool strict) {
    csv_set_opts(&t->parser, 0);
    csv_fini(&t->parser, NULL, NULL, NULL);
    csv_set_opts(&t->parser, strict ? CSV_STRICT : 0);
    csv_set_delim(&t->parser, (unsigned char)t->delimiter);
    t->row_ended = false;
    t->ends.size = kept * sizeof(uint32_t);
    t->bytes.size = kept > 0 ? BUFFER_ITEMS(&t->ends, uint32_t)[kept - 1] + 1 : 0;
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

/* A line with no quote needs no parser and no copy. */
static void split_in_place(table_state *t, span line) {
    t->row = line.data;
    buffer_clear(&t->ends);
    if (!buffer_reserve(&t->ends, (line.size + 2) * sizeof(uint32_t)))
        return;
    uint32_t *ends = BUFFER_ITEMS(&t->ends, uint32_t);
    size_t count = 0;
    uint32_t at = 0;
    while (line.size >= BYTES_AT_ONCE && at < line.size) {
        uint64_t found = 0; /* a bit for each of up to 64 bytes from `start` */
        uint32_t start = at;
        for (; at < start + 64 && at < line.size; at += BYTES_AT_ONCE) {
            size_t from = size_min(at, line.size - BYTES_AT_ONCE);
            found |= bytes_matching(line.data + from, t->delimiter) >> (at - from) << (at - start);
        }
        for (; found != 0; found &= found - 1)
            ends[count++] = start + (uint32_t)__builtin_ctzll(found);
    }
    for (; at < line.size; at++) {
        ends[count] = at;
        count += line.data[at] == t->delimiter;
    }
    ends[count++] = (uint32_t)line.size;
    t->ends.size = count * sizeof *ends;
}

static bool row_is_empty(const table_state *t) {
    for (size_t i = 0; i < row_fields(t); i++)
        if (row_field(t, i).size > 0)
            return false;
    return true;
}

/* Only a line with a quote can hold the start of a row that goes on, so any other can be skipped unread. */
static read_status next_row(reader *r, fault *f) {
    table_state *t = r->table;
    span line;
    read_status status = READ_OK;
    bool has_quote = false;
    do {
        if ((status = reader_next_line(r, &line, f)) != READ_OK)
            return status;
        has_quote = span_has(line, '"');
    } while (!has_quote && reader_skips_row(r));
    if (!has_quote) {
        split_in_place(t, line);
        return READ_OK;
    }
    if (t->is_tsv) {
        split_line(t, line);
        return READ_OK;
    }
    restart(t, 0, false);
    return feed_line(t, line) && t->row_ended ? READ_OK : continue_row(r, line, f);
}

read_status rows_next(reader *r, fault *f) {
    table_state *t = r->table;
    read_status status;
    do {
        status = next_row(r, f);
        if (t->bytes.failed || t->ends.failed)
            return read_as(READ_FAILED, fail_memory(f));
    } while (status == READ_OK && (row_is_empty(t) || reader_skips_row(r)));
    return status;
}
