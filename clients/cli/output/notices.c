#include "clients/cli/output/notices.h"

#include "clients/cli/input/rows.h"
#include "clients/cli/output/show.h"

enum { NAMES_LISTED = 40, CLASSES_LISTED = 12, ROWS_TO_JUDGE = 20 };

static bool is_new_with_role(const file_column *col, role r) {
    return !col->is_learned && !col->is_id && col->role == r;
}

static bool holds_ids(const file_column *col, role) {
    return col->is_id;
}

static bool has_na_as_absent(const file_column *col, role r) {
    return is_new_with_role(col, r) && col->seen.nas > 0 && !col->full_role.keeps_na &&
           !col->full_role.is_exact;
}

static bool is_absent(const file_column *col, role) {
    return col->position == 0 && role_makes_features(col->role);
}

static void print_list(const columns *c, const char *title, bool (*wanted)(const file_column *, role),
                       role r) {
    scoped_buffer list = {0};
    size_t count = 0;
    DICT_EACH (file_column, col, &c->by_name)
        if (wanted(col, r) && count++ < NAMES_LISTED)
            buffer_printf(&list, "%s%s", count > 1 ? ", " : "", dict_key(col).data);
    if (count > NAMES_LISTED)
        buffer_printf(&list, " and %zu more", count - NAMES_LISTED);
    if (count > 0)
        say("%s: %s", title, buffer_text(&list));
}

static void print_column_warnings(const file_column *col) {
    const column_survey *seen = &col->seen;
    if (is_new_with_role(col, ROLE_CATEGORY) && col->full_role.is_exact && !col->is_chosen &&
        2 * seen->dates[DATE_NO_ORDER] > seen->filled)
        say("warning: the column %s is read as categories, since the model has no role for it; if producers "
            "send it as timestamps, give percept learn --date",
            QUOTE(dict_key(col)));
    if (is_new_with_role(col, ROLE_NUMBER) && col->takes_words && seen->numbers < seen->filled)
        say("the column %s has words among its numbers, and those are categories", QUOTE(dict_key(col)));
    if (is_new_with_role(col, ROLE_CATEGORY) && !col->is_chosen && !col->full_role.is_exact &&
        column_has_unclear_dates(col))
        say("warning: the column %s is read as categories, since its dates may have the day or the month "
            "first; give --date-order dmy or mdy",
            QUOTE(dict_key(col)));
    else if (is_new_with_role(col, ROLE_CATEGORY) && 2 * seen->prose > seen->filled)
        say("warning: the column %s looks like prose; --text would learn from its words",
            QUOTE(dict_key(col)));
    else if (is_new_with_role(col, ROLE_CATEGORY) && 2 * seen->numbers >= seen->filled &&
             seen->codes < seen->filled && seen->numbers < seen->filled && !col->is_chosen)
        say("warning: the column %s mixes numbers with other cells; --numeric would report those",
            QUOTE(dict_key(col)));
    if (col->is_learned || col->is_chosen || seen->filled < ROWS_TO_JUDGE || !rises_throughout(seen))
        return;
    if (col->is_id)
        say("the column %s only counts the rows", QUOTE(dict_key(col)));
    else if (col->role == ROLE_NUMBER)
        say("warning: the column %s only counts the rows; --ignore leaves it out", QUOTE(dict_key(col)));
}

static void print_layout(const reader *r) {
    const table_state *t = r->table;
    if (t->header_number > 1)
        say("the header is line %zu; the lines above it are left out", t->header_number);
    for (size_t i = 0; i < t->least_fields; i++)
        if (BUFFER_ITEMS(&t->columns, file_column *)[i] == NULL)
            say("column %zu has no name, and is left out", i + 1);
    if (r->columns.decimal_mark == ',')
        say("numbers are read with a decimal comma");
}

void print_columns(const reader *r) {
    static const char *const titles[ROLES] = {"empty so far", "numbers", "categories", "text",
                                              "dates",        "label",   "weight",     "ignored"};
    static const role order[] = {ROLE_LABEL, ROLE_WEIGHT,   ROLE_TEXT,      ROLE_NUMBER,
                                 ROLE_DATE,  ROLE_CATEGORY, ROLE_UNDECIDED, ROLE_IGNORED};
    const columns *c = &r->columns;
    if (r->table != NULL)
        print_layout(r);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        print_list(c, titles[order[i]], is_new_with_role, order[i]);
    print_list(c, "left out as ids, which never recur (--categorical or --numeric keeps one)", holds_ids,
               ROLES);
    if (!c->absent || !c->absent->is_given)
        print_list(c, "NA is read as no value (--absent sets the words for that) in", has_na_as_absent,
                   ROLE_CATEGORY);
    if (c->present > 0)
        print_list(c, "warning: the model has learned from columns that are missing here", is_absent, ROLES);
    DICT_EACH (file_column, col, &c->by_name)
        print_column_warnings(col);
}

void print_remarks(reader *r) {
    for (span rest = buffer_span(&r->remarks); rest.size > 0;) {
        span line = span_take_until(&rest, '\n');
        say("%.*s", (int)line.size, line.data);
    }
    buffer_clear(&r->remarks);
}

/* `listed` holds the first few of `count` classes. */
static void print_class_list(const char *before, json_t *listed, size_t count, const char *after) {
    scoped_buffer list = {0};
    add_plain(&list, listed);
    if (count > CLASSES_LISTED)
        buffer_printf(&list, " and %zu more", count - CLASSES_LISTED);
    if (count > 0)
        say("%s%s%s", before, buffer_text(&list), after);
    json_decref(listed);
}

void print_new_classes(const labels *l, size_t known) {
    size_t count = labels_count(l) - known;
    json_t *listed = json_array();
    for (size_t i = 0; i < size_min(count, CLASSES_LISTED); i++)
        json_array_append_new(listed, label_to_json(&labels_at(l, known + i)->label));
    print_class_list(count == 1 ? "a new class: " : "new classes: ", listed, count, "");
}

void print_warnings(const json_t *stats) {
    const json_t *held = json_object_get(stats, "held_classes");
    json_t *listed = json_array();
    for (size_t i = 0; i < size_min(json_array_size(held), CLASSES_LISTED); i++)
        json_array_append(listed, json_array_get(held, i));
    print_class_list("warning: too few examples to be predicted yet: ", listed, json_array_size(held),
                     "; check the spelling, or send more");
    double wild = number_at(stats, "wild_targets");
    if (wild > 0)
        say("the model has not learned %s target%s far outside all before", grouped(wild).text,
            wild == 1 ? " that lay" : "s that lay");
    const json_t *alarms = json_object_get(stats, "alarms");
    for (size_t i = 0; i < json_array_size(alarms); i++)
        say("warning: %s", text_at(json_array_get(alarms, i), "message"));
}
