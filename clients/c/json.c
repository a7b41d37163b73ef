/* Values to JSON, and JSON to msgpack. Both recurse no deeper than their input's parser allows. */
#include "clients/c/value.h"

#include <jansson.h>

// NOLINTNEXTLINE(misc-no-recursion)
static json_t *to_json(const percept_value *value) {
    percept_type type = percept_type_of(value);
    if (type == PERCEPT_ARRAY || type == PERCEPT_MAP) {
        json_t *all = type == PERCEPT_MAP ? json_object() : json_array();
        for (size_t i = 0; i < percept_count(value); i++) {
            span key = value_span(percept_key_at(value, i));
            if (type == PERCEPT_MAP)
                json_object_setn_new(all, key.data, key.size, to_json(percept_at(value, i)));
            else
                json_array_append_new(all, to_json(percept_at(value, i)));
        }
        return all;
    }
    json_t *simple = NULL;
    if (type == PERCEPT_BOOLEAN)
        simple = json_boolean(percept_integer(value));
    else if (type == PERCEPT_INTEGER)
        simple = json_integer(percept_integer(value));
    else if (type == PERCEPT_FLOAT)
        simple = json_real(percept_number(value));
    else if (type == PERCEPT_TEXT)
        simple = json_stringn(value_span(value).data, value_span(value).size);
    return simple ? simple : json_null();
}

char *percept_json(const percept_value *value) {
    json_auto_t *json = to_json(value);
    return json_dumps(json, JSON_ENCODE_ANY);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void pack_json(buffer *out, json_t *json) {
    if (json_is_object(json)) {
        pack_map(out, json_object_size(json));
        for (void *at = json_object_iter(json); at != NULL; at = json_object_iter_next(json, at)) {
            pack_text(out, span_of(json_object_iter_key(at)));
            pack_json(out, json_object_iter_value(at));
        }
    } else if (json_is_array(json)) {
        pack_array(out, json_array_size(json));
        for (size_t i = 0; i < json_array_size(json); i++)
            pack_json(out, json_array_get(json, i));
    } else if (json_is_string(json)) {
        pack_text(out, (span){json_string_value(json), json_string_length(json)});
    } else if (json_is_integer(json)) {
        pack_int(out, json_integer_value(json));
    } else if (json_is_real(json)) {
        pack_double(out, json_real_value(json));
    } else if (json_is_boolean(json)) {
        pack_bool(out, json_is_true(json));
    } else {
        pack_nil(out);
    }
}

bool fields_from_json(fields *map, const char *json, percept_error *error) {
    if (json == NULL)
        return true;
    json_error_t why;
    json_auto_t *members = json_loads(json, JSON_REJECT_DUPLICATES, &why);
    bool ok =
        json_is_object(members) || error_fail(error, "bad_request", "the fields are not a JSON object%s%s",
                                              members ? "" : ": ", members ? "" : why.text);
    for (void *at = json_object_iter(members); at != NULL; at = json_object_iter_next(members, at))
        pack_json(field(map, json_object_iter_key(at)), json_object_iter_value(at));
    return ok;
}
