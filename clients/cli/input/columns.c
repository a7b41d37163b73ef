/* The columns by name, and the roles that the model and the flags give them. */
#include "clients/cli/input/columns.h"

#include <stdlib.h>

static const char *const role_names[ROLES] = {"undecided", "number", "category", "text", "label", "ignored"};
static const char *const role_flags[ROLES] = {"",       "--numeric", "--categorical",
                                              "--text", "--label",   "--ignore"};
/* In order of preference. */
static const char *const label_names[] = {"label", "class", "target", "y", NULL};

const char *role_name(role r) {
    return role_names[r];
}

/* As the daemon folds a feature's name. */
static span fold(columns *c, span name) {
    text_fold(name, &c->folded);
    return text_trim(buffer_span(&c->folded));
}

static bool restore_column(columns *c, const json_t *item, fault *f) {
    const char *name = json_string_value(json_object_get(item, "name"));
    const char *given = json_string_value(json_object_get(item, "role"));
    role r = ROLE_UNDECIDED;
    while (given != NULL && r < ROLES && strcmp(given, role_names[r]) != 0)
        r++;
    if (name == NULL || given == NULL || r == ROLES)
        return refuse(f, "the model's notes on its columns cannot be read");
    column *col = dict_ensure(&c->by_name, span_of(name), sizeof *col);
    if (col == NULL)
        return fail_memory(f);
    *col = (column){.role = r, .kept = true};
    return true;
}

bool columns_init(columns *c, const column_options *options, const json_t *kept, fault *f) {
    const json_t *list = json_object_get(kept, "columns");
    *c = (columns){.options = *options, .has_kept = json_array_size(list) > 0, .usual_point = '.'};
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!restore_column(c, json_array_get(list, i), f))
            return false;
    return true;
}

void columns_fini(columns *c) {
    dict_fini(&c->by_name);
    buffer_fini(&c->text_columns);
    buffer_fini(&c->folded);
}

json_t *columns_to_json(const columns *c) {
    json_t *list = json_array();
    DICT_EACH (column, col, &c->by_name)
        json_array_append_new(list,
                              json_pack("{ssss}", "name", dict_key(col).data, "role", role_names[col->role]));
    return list;
}

column *columns_find(columns *c, span name) {
    return text_is_valid(name) ? dict_find(&c->by_name, fold(c, name)) : NULL;
}

column *columns_meet(columns *c, span name, fault *f) {
    column *col = columns_find(c, name);
    if (col == NULL) {
        span folded = fold(c, name);
        if (folded.size == 0 || dict_count(&c->by_name) == MAX_COLUMNS) {
            (void)(folded.size == 0 ? refuse(f, "a column has no name")
                                    : refuse(f, "there are more than the limit of %d columns", MAX_COLUMNS));
            return NULL;
        }
        if ((col = dict_add(&c->by_name, folded, sizeof *col)) == NULL) {
            (void)fail_memory(f);
            return NULL;
        }
        col->role = c->has_kept && !c->options.learning ? ROLE_IGNORED : ROLE_UNDECIDED;
        c->changed = true;
    }
    col->position = col->position ? col->position : ++c->present;
    return col;
}

bool columns_expect(columns *c, span name) {
    if (columns_find(c, name) != NULL || is_one_of(text_trim(name), label_names))
        return true;
    buffer chosen = {0};
    span folded = fold(c, name);
    bool found = false;
    for (size_t i = 0; i < c->options.choice_count && !found; i++) {
        span given = span_of(c->options.choices[i].column);
        found = !number_parse(given, &(double){0}) && text_fold(given, &chosen) &&
                span_equal(text_trim(buffer_span(&chosen)), folded);
    }
    buffer_fini(&chosen);
    return found;
}

/* Ends the fault's message with the names of the file's columns, and is false. */
static bool list_columns(const columns *c, fault *f) {
    enum { LIST_BYTES = 480 };
    buffer list = {0};
    size_t listed = 0;
    DICT_EACH (column, col, &c->by_name) {
        if (col->position == 0 || list.size > LIST_BYTES)
            continue;
        buffer_printf(&list, "%s", listed++ > 0 ? ", " : "");
        text_escape(dict_key(col), &list);
    }
    fault start = *f;
    fault_set(f, start.code, "%s; the columns are %s%s", start.message, listed ? buffer_text(&list) : "none",
              listed < c->present ? "..." : "");
    buffer_fini(&list);
    return false;
}

static column *find_chosen(columns *c, const char *given) {
    column *named = columns_find(c, span_of(given));
    if (named != NULL)
        return named;
    char *end = NULL;
    size_t position = strtoul(given, &end, 10);
    DICT_EACH (column, col, &c->by_name)
        if (*end == '\0' && position > 0 && col->position == position)
            return col;
    return NULL;
}

static column *find_label(const columns *c) {
    DICT_EACH (column, col, &c->by_name)
        if (col->role == ROLE_LABEL)
            return col;
    return NULL;
}

static bool apply_choice(columns *c, const column_choice *choice, fault *f) {
    column *col = find_chosen(c, choice->column);
    const char *flag = role_flags[choice->role];
    if (col == NULL) {
        if (!c->options.needs_label && (choice->role == ROLE_LABEL || choice->role == ROLE_IGNORED))
            return true; /* a file to predict may well lack them */
        fault_set(f, FAULT_BAD_REQUEST, "%s %s names no column", flag, QUOTE(span_of(choice->column)));
        return list_columns(c, f);
    }
    bool is_set = col->role != ROLE_UNDECIDED && col->role != ROLE_IGNORED;
    if (is_set && col->role != choice->role && (choice->role != ROLE_IGNORED || !col->kept))
        return refuse(f, "%s %s: %s that column the role \"%s\"", flag, QUOTE(dict_key(col)),
                      col->kept ? "the model has learned with" : "another flag gives", role_names[col->role]);
    column *label = choice->role == ROLE_LABEL ? find_label(c) : NULL;
    if (label != NULL)
        label->role = ROLE_IGNORED;
    c->changed |= col->role != choice->role;
    col->role = choice->role;
    return true;
}

static column *find_unused(columns *c, const char *name) {
    column *col = columns_find(c, span_of(name));
    return col != NULL && col->position > 0 && col->role == ROLE_UNDECIDED ? col : NULL;
}

/* "y" is also a coordinate, so it yields to the others. Two of those leave it open. */
static column *obvious_label(columns *c) {
    column *found = NULL;
    for (const char *const *name = label_names; *name != NULL; name++) {
        column *col = find_unused(c, *name);
        if (col != NULL && found != NULL)
            return name[1] == NULL ? found : NULL;
        found = col ? col : found;
    }
    return found;
}

static bool check_label(columns *c, fault *f) {
    column *label = find_label(c);
    if (label == NULL && (label = obvious_label(c)) != NULL)
        label->role = ROLE_LABEL;
    if (!c->options.needs_label || (label != NULL && label->position > 0))
        return true;
    if (label != NULL)
        fault_set(f, FAULT_BAD_REQUEST, "the model's label column %s is missing; name another with --label",
                  QUOTE(dict_key(label)));
    else
        fault_set(f, FAULT_BAD_REQUEST, "say which column holds the label with --label");
    return list_columns(c, f);
}

static bool check_some_are_known(const columns *c, fault *f) {
    bool any_kept = false;
    DICT_EACH (column, col, &c->by_name) {
        bool is_feature = col->kept && col->role != ROLE_LABEL && col->role != ROLE_IGNORED;
        if (is_feature && col->position > 0)
            return true;
        any_kept |= is_feature;
    }
    if (!any_kept || c->options.learning)
        return true;
    fault_set(f, FAULT_BAD_REQUEST, "none of the columns that the model has learned from is here");
    return list_columns(c, f);
}

bool columns_assign(columns *c, fault *f) {
    if (c->present == 0)
        return true; /* no row could be read: the reading will say why */
    for (size_t i = 0; i < c->options.choice_count; i++)
        if (!apply_choice(c, &c->options.choices[i], f))
            return false;
    column *text = find_unused(c, "text");
    if (text != NULL && text->seen.numbers < text->seen.filled)
        text->role = ROLE_TEXT;
    DICT_EACH (column, col, &c->by_name)
        if (col->role == ROLE_TEXT && !buffer_append(&c->text_columns, &col, sizeof(column *)))
            return fail_memory(f);
    return check_label(c, f) && check_some_are_known(c, f);
}
