#include "clients/cli/input/reader.h"

const char *reader_name(const reader *r) {
    return strcmp(r->options.path, "-") == 0 ? "standard input" : r->options.path;
}

bool reader_blame(const reader *r, fault *f) {
    if (r->row_number == 0)
        return fail_at(f, "%s: ", reader_name(r));
    if (r->lines.array.is_array)
        return fail_at(f, "%s: item %zu: ", reader_name(r), r->row_number);
    return fail_at(f, "%s:%zu: ", reader_name(r), r->row_number);
}

void reader_remark(reader *r, remark kind, const char *words) {
    if (!r->is_final || reader_has_remarked(r, kind))
        return;
    r->remarks_made |= 1U << kind;
    fault placed;
    fault_set(&placed, FAULT_BAD_REQUEST, "%s", words);
    reader_blame(r, &placed);
    buffer_printf(&r->remarks, "%s\n", placed.message);
}

static bool is_blank(span line) {
    return line.size == 0 || (!is_visible_ascii(line.data[0]) && text_trim(line).size == 0);
}

read_status reader_next_line(reader *r, span *line, fault *f) {
    read_status status;
    do {
        lines_mark(&r->lines);
        r->row_number = r->lines.number + 1;
        status = lines_next(&r->lines, line, f);
    } while (status == READ_OK && is_blank(*line));
    return status;
}

read_status reader_next_cells(reader *r, fault *f) {
    buffer_clear(&r->cells);
    read_status status = r->format->cells(r, f);
    return r->cells.failed ? read_as(READ_FAILED, fail_memory(f)) : status;
}

static read_status next_example(reader *r, fault *f) {
    if (r->format->cells != NULL) {
        read_status status = reader_next_cells(r, f);
        return status == READ_OK ? read_as(READ_BAD, columns_convert(&r->columns, &r->cells, r->labels_only,
                                                                     &r->example, f))
                                 : status;
    }
    for (span line;;) {
        read_status status = reader_next_line(r, &line, f);
        if (status != READ_OK || (status = r->format->parse(r, line, f)) != READ_IDLE)
            return status; /* a parser is idle on a comment */
    }
}

read_status reader_next(reader *r, fault *f) {
    example_clear(&r->example);
    read_status status = next_example(r, f);
    if (status == READ_OK && !example_check(&r->example, f))
        status = READ_BAD;
    if (status == READ_BAD || status == READ_FAILED)
        reader_blame(r, f);
    return status;
}

void reader_rewind(reader *r, extent how_far) {
    lines_rewind(&r->lines, how_far);
    r->is_final = how_far == EXTENT_FINAL;
    r->row_number = 0;
}

bool read_leading_label(reader *r, span word, fault *f) {
    file_label *y = &r->example.label;
    if (word.size > 0 && word.data[0] == '{')
        return refuse(f, "this looks like JSON; give --format jsonl");
    if (span_has(word, ',') || span_has(word, ';'))
        return refuse(f, "%s is several labels, and an example takes one; for a table give --format csv",
                      QUOTE(word));
    if (r->options.columns.has_targets)
        return target_parse(word, '.', &r->example, f);
    if (!label_parse(word, '.', y, f))
        return false;
    span start = word;
    return y->is_number || !number_take(&start, &(double){0}) ||
           refuse(f, "the label %s is not a number", QUOTE(word));
}
