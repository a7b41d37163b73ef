/* The columns by name, and the roles that the model and the flags give them. */
#include "clients/cli/input/columns.h"

#include <stdlib.h>

static const char *const role_names[ROLES] = {"undecided", "number", "category", "text",
                                              "date",      "label",  "weight",   "ignored"};
static const char *const role_flags[ROLES] = {"",       "--numeric", "--categorical", "--text",
                                              "--date", "--label",   "--weight",      "--ignore"};
/* In order of preference. */
static const char *const label_names[] = {"label", "class", "target", "y", NULL};

const char *role_name(role r) {
    return role_names[r];
}

static const role role_of_kind[] = {[FIELD_NUMBER] = ROLE_NUMBER,
                                    [FIELD_CATEGORY] = ROLE_CATEGORY,
                                    [FIELD_TEXT] = ROLE_TEXT,
                                    [FIELD_DATE] = ROLE_DATE,
                                    [FIELD_IGNORED] = ROLE_IGNORED};

void column_set_role(file_column *col, role r) {
    if (col->role == r)
        return;
    col->role = r;
    col->model_has_role = false;
    col->full_role = (field_role){r == ROLE_UNDECIDED ? FIELD_NUMBER : FIELD_IGNORED};
    for (size_t kind = 0; kind < COUNT_OF(role_of_kind); kind++)
        if (role_of_kind[kind] == r)
            col->full_role.kind = (field_kind)kind;
}

void column_restore_role(const columns *c, file_column *col) {
    const char *word = json_string_value(json_object_get(c->model.roles, dict_key(col).data));
    field_role full_role;
    if (word == NULL || !role_parse(span_of(word), &full_role))
        return;
    if (full_role.kind != FIELD_IGNORED || role_makes_features(col->role))
        col->role = role_of_kind[full_role.kind];
    col->full_role = full_role;
    col->order = full_role.order;
    col->model_has_role = true;
    col->is_learned = c->model.has_learned;
}

/* As the daemon folds a feature's name. */
static span fold(columns *c, span name) {
    text_fold(name, &c->folded);
    return text_trim(buffer_span(&c->folded));
}

void columns_fini(columns *c) {
    DICT_EACH (file_column, col, &c->by_name) {
        dict_fini(&col->seen.first_cells);
        buffer_fini(&col->text);
    }
    dict_fini(&c->by_name);
    absent_fini(&c->model_absent);
    BUFFERS_DO(buffer_fini, &c->text_columns, &c->folded);
}

/* In the order in which the daemon joins texts: those that the model knows, and then the new ones. */
static bool list_text_columns(columns *c, fault *f) {
    json_t *roles = (json_t *)c->model.roles;
    buffer_clear(&c->text_columns);
    for (void *at = json_object_iter(roles); at != NULL; at = json_object_iter_next(roles, at)) {
        file_column *col = dict_find(&c->by_name, span_of(json_object_iter_key(at)));
        if (col != NULL && col->role == ROLE_TEXT)
            buffer_append(&c->text_columns, &col, sizeof(file_column *));
    }
    DICT_EACH (file_column, col, &c->by_name)
        if (col->role == ROLE_TEXT && json_object_get(roles, dict_key(col).data) == NULL)
            buffer_append(&c->text_columns, &col, sizeof(file_column *));
    return !c->text_columns.failed || fail_memory(f);
}

file_column *columns_find(columns *c, span name) {
    return text_is_valid(name) ? dict_find(&c->by_name, fold(c, name)) : NULL;
}

static bool add_column(columns *c, span folded, file_column **col, fault *f) {
    if (folded.size == 0)
        return refuse(f, "a column has no name");
    if (dict_count(&c->by_name) == MAX_COLUMNS)
        return refuse(f, "there are more than the limit of %d columns", MAX_COLUMNS);
    *col = dict_add(&c->by_name, folded, sizeof **col);
    if (*col == NULL)
        return fail_memory(f);
    c->changed = true;
    column_restore_role(c, *col);
    if ((*col)->role == ROLE_UNDECIDED && c->model_lists_columns && !c->options.learning)
        column_set_role(*col, ROLE_IGNORED);
    return (*col)->role != ROLE_TEXT || list_text_columns(c, f);
}

file_column *columns_ensure(columns *c, span name, fault *f) {
    file_column *col = columns_find(c, name);
    if (col == NULL && !add_column(c, fold(c, name), &col, f))
        return NULL;
    col->position = col->position ? col->position : ++c->present;
    return col;
}

static bool is_given_as(span folded, const char *given) {
    scoped_buffer chosen = {0};
    return given != NULL && !number_parse(span_of(given), &(double){0}) &&
           text_fold(span_of(given), &chosen) && span_equal(text_trim(buffer_span(&chosen)), folded);
}

bool columns_leave_out(columns *c, span name) {
    const file_column *col = columns_find(c, name);
    if (col != NULL && col->role == ROLE_IGNORED && col->is_learned)
        return true;
    for (size_t i = 0; i < c->options.choice_count; i++)
        if (c->options.choices[i].role == ROLE_IGNORED &&
            is_given_as(fold(c, name), c->options.choices[i].column))
            return true;
    return false;
}

bool columns_expect(columns *c, span name) {
    if (columns_find(c, name) != NULL || is_one_of(text_trim(name), label_names))
        return true;
    span folded = fold(c, name);
    for (size_t i = 0; i < c->options.choice_count; i++)
        if (is_given_as(folded, c->options.choices[i].column))
            return true;
    return is_given_as(folded, c->options.key);
}

/* Ends the fault's message with the names of the file's columns. Always returns false. */
static bool list_columns(const columns *c, fault *f) {
    enum { LIST_BYTES = 480 };
    scoped_buffer list = {0};
    size_t listed = 0;
    DICT_EACH (file_column, col, &c->by_name) {
        if (col->position == 0 || list.size > LIST_BYTES)
            continue;
        buffer_printf(&list, "%s", listed++ > 0 ? ", " : "");
        text_escape(dict_key(col), &list);
    }
    fault start = *f;
    fault_set(f, start.code, "%s; the columns are %s%s", start.message, listed ? buffer_text(&list) : "none",
              listed < c->present ? "..." : "");
    return false;
}

static file_column *find_chosen(columns *c, const char *given) {
    file_column *named = columns_find(c, span_of(given));
    if (named != NULL)
        return named;
    char *end = NULL;
    size_t position = strtoul(given, &end, 10);
    DICT_EACH (file_column, col, &c->by_name)
        if (*end == '\0' && position > 0 && col->position == position)
            return col;
    return NULL;
}

static file_column *find_with_role(const columns *c, role r) {
    DICT_EACH (file_column, col, &c->by_name)
        if (col->role == r)
            return col;
    return NULL;
}

static bool refuse_choice(const columns *c, const char *flag, const char *given, fault *f) {
    fault_set(f, FAULT_BAD_REQUEST, "%s %s names no column", flag, QUOTE(span_of(given)));
    return list_columns(c, f);
}

static void give_role(columns *c, file_column *col, role r) {
    c->changed |= col->role != r;
    column_set_role(col, r);
    col->full_role.is_exact |= r == ROLE_CATEGORY && !col->model_has_role && c->keeps_strings_exact;
}

static bool apply_choice(columns *c, const column_choice *choice, fault *f) {
    file_column *col = find_chosen(c, choice->column);
    const char *flag = role_flags[choice->role];
    if (col == NULL) /* a file to predict may well lack one that makes no features */
        return (!c->options.needs_label && !role_makes_features(choice->role)) ||
               refuse_choice(c, flag, choice->column, f);
    bool is_set =
        col->role != ROLE_UNDECIDED && col->role != ROLE_IGNORED && (col->is_learned || col->is_chosen);
    /* Dates that were read as categories, for want of a role, may be given one yet. */
    if (choice->role == ROLE_DATE && !col->is_chosen &&
        json_object_get(c->model.roles, dict_key(col).data) == NULL)
        is_set = false;
    if (is_set && col->role != choice->role && (choice->role != ROLE_IGNORED || !col->is_learned))
        return refuse(f, "%s %s: %s that column the role \"%s\"", flag, QUOTE(dict_key(col)),
                      col->is_learned ? "the model has learned with" : "another flag gives",
                      role_names[col->role]);
    file_column *other =
        choice->role == ROLE_LABEL || choice->role == ROLE_WEIGHT ? find_with_role(c, choice->role) : NULL;
    if (other != NULL && other != col)
        give_role(c, other, ROLE_IGNORED);
    give_role(c, col, choice->role);
    col->is_chosen = true;
    return true;
}

/* A key is no feature, unless the model or a flag has made it one. */
static bool find_key(columns *c, fault *f) {
    const char *given = c->options.key;
    if (given == NULL && !c->options.is_feedback)
        return true;
    c->key = find_chosen(c, given ? given : "key");
    if (given != NULL && (c->key == NULL || c->key->position == 0))
        return refuse_choice(c, "--key", given, f);
    if (c->key == NULL || c->key->position == 0) {
        fault_set(f, FAULT_BAD_REQUEST, "say which column holds the key with --key");
        return list_columns(c, f);
    }
    if (c->key->role == ROLE_UNDECIDED)
        give_role(c, c->key, ROLE_IGNORED);
    return true;
}

static file_column *find_unused(columns *c, const char *name) {
    file_column *col = columns_find(c, span_of(name));
    if (col == NULL || col->position == 0 || col == c->key || col->is_chosen)
        return NULL;
    return col->role == ROLE_UNDECIDED || col->role == ROLE_IGNORED ? col : NULL;
}

/* "y" is also a coordinate, so it yields to the others. Two of those leave it open. */
static file_column *obvious_label(columns *c) {
    file_column *found = c->options.has_rewards ? find_unused(c, "reward") : NULL;
    if (found != NULL)
        return found;
    for (const char *const *name = label_names; *name != NULL; name++) {
        file_column *col = find_unused(c, *name);
        if (col != NULL && found != NULL)
            return name[1] == NULL ? found : NULL;
        found = col ? col : found;
    }
    return found ? found : c->usual_label;
}

static bool check_label(columns *c, fault *f) {
    file_column *label = find_with_role(c, ROLE_LABEL);
    bool may_choose = label == NULL || (label->position == 0 && c->options.is_feedback);
    file_column *obvious = may_choose ? obvious_label(c) : NULL;
    if (obvious != NULL) {
        label = obvious;
        give_role(c, label, ROLE_LABEL);
    }
    if (!c->options.needs_label || (label != NULL && label->position > 0))
        return true;
    if (label != NULL)
        fault_set(f, FAULT_BAD_REQUEST, "the model's label column %s is missing; name another with --label",
                  QUOTE(dict_key(label)));
    else if (find_unused(c, "actions") != NULL && find_unused(c, "reward") != NULL)
        fault_set(f, FAULT_BAD_REQUEST,
                  "these look like logged decisions, which a new model learns with --task choose");
    else
        fault_set(f, FAULT_BAD_REQUEST, "say which column holds the %s with --label",
                  c->options.has_rewards ? "reward" : "label");
    return list_columns(c, f);
}

static bool check_some_are_known(const columns *c, fault *f) {
    bool any_learned = false;
    DICT_EACH (file_column, col, &c->by_name) {
        bool is_feature = col->is_learned && role_makes_features(col->role);
        if (is_feature && col->position > 0)
            return true;
        any_learned |= is_feature;
    }
    if (!any_learned || !c->model_lists_columns || c->options.learning || c->options.is_feedback)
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
    if (!find_key(c, f))
        return false;
    file_column *text = find_unused(c, "text");
    if (text != NULL && text->role == ROLE_UNDECIDED && text->seen.numbers < text->seen.filled)
        give_role(c, text, ROLE_TEXT);
    if (!check_label(c, f))
        return false;
    DICT_EACH (file_column, col, &c->by_name) {
        if (c->options.is_feedback && role_makes_features(col->role))
            column_set_role(col, ROLE_IGNORED);
        else if (col->role == ROLE_UNDECIDED && col->declared == ROLE_TEXT)
            give_role(c, col, ROLE_TEXT);
    }
    return list_text_columns(c, f) && check_some_are_known(c, f);
}
