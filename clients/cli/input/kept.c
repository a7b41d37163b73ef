/* What a model keeps about the columns of its files.
 *
 * Its setting `roles` says which features a column makes, at every door. Its notes hold what only the command
 * line needs: the columns in their order, and which of them is the label or the weight. */
#include "clients/cli/input/columns.h"

static const role role_of_kind[] = {[FIELD_NUMBER] = ROLE_NUMBER,
                                    [FIELD_CATEGORY] = ROLE_CATEGORY,
                                    [FIELD_TEXT] = ROLE_TEXT,
                                    [FIELD_DATE] = ROLE_DATE,
                                    [FIELD_IGNORED] = ROLE_IGNORED};

void column_set_role(column *col, role r) {
    if (col->role == r)
        return;
    col->role = r;
    col->is_told = false;
    col->how = (field_role){r == ROLE_UNDECIDED ? FIELD_NUMBER : FIELD_IGNORED};
    for (size_t kind = 0; kind < COUNT_OF(role_of_kind); kind++)
        if (role_of_kind[kind] == r)
            col->how.kind = (field_kind)kind;
}

void column_restore_role(const columns *c, column *col) {
    const char *word = json_string_value(json_object_get(c->model.roles, dict_key(col).data));
    field_role how;
    if (word == NULL || !role_parse(span_of(word), &how))
        return;
    if (how.kind != FIELD_IGNORED || role_makes_features(col->role))
        col->role = role_of_kind[how.kind];
    col->how = how;
    col->order = how.order;
    col->is_told = true;
    col->kept = c->model.has_learned;
}

static bool restore_column(columns *c, const json_t *item, fault *f) {
    const char *name = json_string_value(json_object_get(item, "name"));
    const char *given = json_string_value(json_object_get(item, "role"));
    role r = ROLE_UNDECIDED;
    while (given != NULL && r < ROLES && strcmp(given, role_name(r)) != 0)
        r++;
    if (name == NULL || given == NULL || r == ROLES)
        return refuse(f, "the model's notes on its columns cannot be read");
    column *col = dict_ensure(&c->by_name, span_of(name), sizeof *col);
    if (col == NULL)
        return fail_memory(f);
    column_set_role(col, r);
    col->how.is_exact = r == ROLE_CATEGORY;
    col->kept = col->is_told = true;
    col->takes_words =
        json_is_true(json_object_get(json_object_get(c->model.notes, "numbers_with_words"), name));
    column_restore_role(c, col);
    return true;
}

static bool restore_absent(columns *c, fault *f) {
    const json_t *list = c->model.absent;
    buffer words = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *word = json_array_get(list, i);
        object given = {MSGPACK_OBJECT_STR,
                        .via.str = {(uint32_t)json_string_length(word), json_string_value(word)}};
        buffer_append(&words, &given, sizeof given);
    }
    object all = {MSGPACK_OBJECT_ARRAY,
                  .via.array = {(uint32_t)BUFFER_COUNT(&words, object), BUFFER_ITEMS(&words, object)}};
    bool ok = absent_read(&c->kept_absent, list ? &all : NULL, f) && (!words.failed || fail_memory(f));
    buffer_fini(&words);
    return ok;
}

bool columns_restore(columns *c, fault *f) {
    const json_t *list = json_object_get(c->model.notes, "columns");
    c->has_kept = json_array_size(list) > 0;
    c->takes_cells_as_spelt = c->model.has_learned && !c->has_kept;
    c->absent = c->options.absent.is_given ? &c->options.absent : &c->kept_absent;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!restore_column(c, json_array_get(list, i), f))
            return false;
    return restore_absent(c, f);
}

/* Producers may have sent a field in another type than this file shows, so no guess is forced on their model.
 */
static bool is_news_to_model(const columns *c, const column *col) {
    return !col->is_told && col->role != ROLE_UNDECIDED && (col->is_chosen || !c->takes_cells_as_spelt);
}

void columns_keep(columns *c, json_t *notes, json_t *request) {
    json_t *list = json_array();
    json_t *roles = json_object();
    json_t *with_words = json_object();
    DICT_EACH (column, col, &c->by_name) {
        const char *name = dict_key(col).data;
        json_array_append_new(list, json_pack("{ssss}", "name", name, "role", role_name(col->role)));
        if (col->takes_words)
            json_object_set_new(with_words, name, json_true());
        if (is_news_to_model(c, col))
            json_object_set_new(roles, name, json_string(role_spell(col->how).text));
        col->is_told = true;
    }
    json_object_set_new(notes, "columns", list);
    json_object_set_new(notes, "numbers_with_words", with_words);
    json_object_set_new(request, "roles", roles);
    if (c->point_to_keep != 0)
        json_object_set_new(notes, "decimal", json_stringn(&c->point_to_keep, 1));
    if (!c->options.absent.is_given)
        return;
    json_t *words = json_array();
    DICT_EACH (char, word, &c->options.absent.words)
        json_array_append_new(words, json_string(dict_key(word).data));
    json_object_set_new(request, "absent", words);
}
