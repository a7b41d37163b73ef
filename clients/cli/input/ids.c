/* Detecting a column of ids, from which nothing can be learned since no value comes again.
 *
 * A role lasts for the model's life, and a sender or a user that is new in each row of a short file may well
 * come again later. So the less a column looks like ids, the more rows it takes to call it that. */
#include "clients/cli/input/columns.h"

enum {
    TRACKED_CELLS = 1024,
    CELLS_PER_REPEAT = 100, /* real files have a few rows twice */
    LONG_DIGITS = 16,       /* no quantity has so many */
    ROWS_IF_LIKELY = 20,
    ROWS_IF_COUNTING = 100,
    ROWS_IF_UNLIKELY = 1000,
};

static bool is_named_id(span name) {
    return is_one_of(name, (const char *const[]){"id", "uuid", "guid", "_id", "unnamed: 0", NULL});
}

static bool name_ends_in_id(span name) {
    if (name.size < strlen("x_id"))
        return false;
    span end = span_after(name, name.size - strlen("_id"));
    return is_one_of(end, (const char *const[]){"_id", " id", "-id", ".id", NULL});
}

static bool has_few_repeats(const column_survey *seen) {
    return seen->repeats * CELLS_PER_REPEAT <= dict_count(&seen->first_cells);
}

/* The first cells are remembered, and every later one is looked for among them. */
void ids_note_cell(file_column *col, span text, bool is_number) {
    column_survey *seen = &col->seen;
    size_t sign = span_starts(text, span_of("-"));
    size_t digits = span_count_within(span_after(text, sign), '0', '9');
    bool is_whole = digits > 0 && sign + digits == text.size;
    bool is_word = !is_number && !span_has(text, ' ');
    seen->wholes += is_whole;
    seen->long_wholes += is_whole && digits >= LONG_DIGITS;
    seen->spaceless += is_word && !is_whole;
    if (seen->repeats * CELLS_PER_REPEAT > TRACKED_CELLS || !(is_whole || is_word))
        return;
    if (dict_find(&seen->first_cells, text) != NULL)
        seen->repeats++;
    else if (dict_count(&seen->first_cells) < TRACKED_CELLS)
        dict_add(&seen->first_cells, text, 1);
}

bool ids_are_possible(const file_column *col) {
    const column_survey *seen = &col->seen;
    if (col->role != ROLE_UNDECIDED || !has_few_repeats(seen))
        return false;
    if (is_named_id(dict_key(col)) || name_ends_in_id(dict_key(col)))
        return true;
    return seen->spaceless > 0 || seen->long_wholes > 0;
}

bool ids_fill_column(const columns *c, const file_column *col) {
    const column_survey *seen = &col->seen;
    if (seen->filled < 2 || !has_few_repeats(seen))
        return false;
    if (seen->filled >= ROWS_IF_COUNTING && rises_throughout(seen))
        return true;
    if (seen->wholes + seen->spaceless < seen->filled)
        return false;
    if (is_named_id(dict_key(col)))
        return true;
    if (!c->can_survey_all)
        return false;
    if (name_ends_in_id(dict_key(col)) || seen->long_wholes > 0)
        return seen->filled >= ROWS_IF_LIKELY;
    return seen->filled >= ROWS_IF_UNLIKELY && 2 * seen->spaceless > seen->filled;
}
