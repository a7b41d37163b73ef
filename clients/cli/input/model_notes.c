/* Reads and writes what a model stores about the columns of its files.
 *
 * Its setting `roles` says which features a column makes, for every client. Its notes hold what only the
 * command line needs: the columns in their order, and which of them is the label or the weight. */
#include "clients/cli/input/columns.h"

static bool restore_column(columns *c, const json_t *item, fault *f) {
    const char *name = json_string_value(json_object_get(item, "name"));
    const char *given = json_string_value(json_object_get(item, "role"));
    role r = ROLE_UNDECIDED;
    while (given != NULL && r < ROLES && strcmp(given, role_name(r)) != 0)
        r++;
    if (name == NULL || given == NULL || r == ROLES)
        return refuse(f, "the model's notes on its columns cannot be read");
    file_column *col = dict_ensure(&c->by_name, span_of(name), sizeof *col);
    if (col == NULL)
        return fail_memory(f);
    column_set_role(col, r);
    col->full_role.is_exact = r == ROLE_CATEGORY;
    col->is_learned = col->model_has_role = true;
    col->takes_words =
        json_is_true(json_object_get(json_object_get(c->model.notes, "numbers_with_words"), name));
    column_restore_role(c, col);
    return true;
}

static bool restore_absent(columns *c, fault *f) {
    const json_t *list = c->model.absent;
    scoped_buffer words = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *word = json_array_get(list, i);
        object given = {MSGPACK_OBJECT_STR,
                        .via.str = {(uint32_t)json_string_length(word), json_string_value(word)}};
        buffer_append(&words, &given, sizeof given);
    }
    object all = {MSGPACK_OBJECT_ARRAY,
                  .via.array = {(uint32_t)BUFFER_COUNT(&words, object), BUFFER_ITEMS(&words, object)}};
    return absent_read(&c->model_absent, list ? &all : NULL, f) && (!words.failed || fail_memory(f));
}

bool columns_init(columns *c, const column_options *options, model_columns model, fault *f) {
    *c = (columns){.options = *options, .model = model, .usual_mark = '.'};
    const json_t *list = json_object_get(c->model.notes, "columns");
    c->model_lists_columns = json_array_size(list) > 0;
    c->keeps_strings_exact = c->model.has_learned && !c->model_lists_columns;
    c->absent = c->options.absent.is_given ? &c->options.absent : &c->model_absent;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!restore_column(c, json_array_get(list, i), f))
            return false;
    return restore_absent(c, f);
}

/* Producers may have sent a field in another type than this file shows, so no guess is forced on them. */
static bool model_needs_role(const columns *c, const file_column *col) {
    return !col->model_has_role && col->role != ROLE_UNDECIDED && (col->is_chosen || !c->keeps_strings_exact);
}

void columns_annotate(columns *c, json_t *notes, json_t *request) {
    json_t *list = json_array();
    json_t *roles = json_object();
    json_t *with_words = json_object();
    DICT_EACH (file_column, col, &c->by_name) {
        const char *name = dict_key(col).data;
        json_array_append_new(list, json_pack("{ssss}", "name", name, "role", role_name(col->role)));
        if (col->takes_words)
            json_object_set_new(with_words, name, json_true());
        if (model_needs_role(c, col))
            json_object_set_new(roles, name, json_string(role_spell(col->full_role).text));
        col->model_has_role = true;
    }
    json_object_set_new(notes, "columns", list);
    json_object_set_new(notes, "numbers_with_words", with_words);
    json_object_set_new(request, "roles", roles);
    if (c->mark_to_note != 0)
        json_object_set_new(notes, "decimal", json_stringn(&c->mark_to_note, 1));
    if (!c->options.absent.is_given)
        return;
    json_t *words = json_array();
    DICT_EACH (char, word, &c->options.absent.words)
        json_array_append_new(words, json_string(dict_key(word).data));
    json_object_set_new(request, "absent", words);
}
