#include "clients/cli/input/decision_line.h"

#include "proto/tasks/choose/choice.h"

#include <percept/percept.h>

bool decision_line_begin(decision_line *d, const json_t *roles, fault *f) {
    if (!feature_settings_read(&d->features, NULL, f))
        return false;
    const char *name = NULL;
    json_t *word = NULL;
    json_object_foreach((json_t *)roles, name, word) {
        field_role given;
        bool is_known = json_is_string(word) && role_parse(span_of(json_string_value(word)), &given);
        if (is_known && !roles_put(&d->features.roles, span_of(name), given, true, f))
            return false;
    }
    return true;
}

void decision_line_clear(decision_line *d) {
    json_decref(d->offer);
    json_decref(d->outcome);
    json_decref(d->key);
    free(d->message);
    d->offer = d->outcome = d->key = NULL;
    d->message = NULL;
}

void decision_line_fini(decision_line *d) {
    decision_line_clear(d);
    batch_fini(&d->batch);
    feature_settings_fini(&d->features);
    unpacker_fini(&d->unpacker);
}

bool decision_line_check(decision_line *d, bool is_logged, fault *f) {
    json_auto_t *whole = json_copy(d->offer);
    if (is_logged)
        json_object_update(whole, d->outcome);
    else if (d->key != NULL)
        json_object_set(whole, "key", d->key);
    char *text = json_dumps(whole, JSON_COMPACT);
    size_t size = 0;
    percept_error error;
    d->message = text ? percept_encode("learn", NULL, text, &size, &error) : NULL;
    free(text);
    if (d->message == NULL)
        return fail_memory(f);
    if (size > MAX_MESSAGE_BYTES / 2)
        return fail(f, FAULT_TOO_LARGE, "the line is over the limit of %d bytes", MAX_MESSAGE_BYTES / 2);
    object map;
    batch_options options = {&d->features, .labelled = is_logged, .targets = form_choose.targets};
    if (!unpack_map(&d->unpacker, (span){d->message, size}, MAX_ITEMS, &map, f) ||
        !batch_read(&d->batch, &map, options, f))
        return false;
    d->work = (d->batch.rows[0].count + 1) * size; /* a feature takes a byte at least */
    return true;
}
