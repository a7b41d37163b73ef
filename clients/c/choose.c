/* Choices, their rewards, and batches of decisions. */
#include "clients/c/batch.h"
#include "clients/c/client.h"
#include "proto/scoring/policy/policy.h"

/* The key is made here, and not by the daemon, so that the request can be sent again. */
percept_value *percept_choose(percept_client *client, const char *model, const percept_batch *context,
                              const percept_batch *actions, const char *options_json, percept_error *error) {
    char key[MADE_KEY_BYTES + 1];
    fault f;
    REQUEST(r, client, "choose", model);
    bool ok = offer_write(context, actions, true, &r.fields, error);
    if (ok && context->keys.size == 0) {
        ok = choice_make_key(key, &f) || error_from(error, &f);
        pack_text(field(&r.fields, "key"), span_of(ok ? key : ""));
    }
    return ok && fields_from_json(&r.fields, options_json, error) ? request_call(client, &r, true, error)
                                                                  : NULL;
}

percept_value *percept_reward(percept_client *client, const char *model, const char *key, double reward,
                              percept_error *error) {
    if (key == NULL)
        return no_object(error_fail(error, "bad_request", "the key is missing"));
    REQUEST(r, client, "reward", model);
    pack_text(field(&r.fields, "key"), span_of(key));
    pack_double(field(&r.fields, "reward"), reward);
    return request_call(client, &r, true, error);
}

/* Takes the example back unless it is `ok`. */
static bool end_whole_example(percept_batch *b, size_t start, bool ok) {
    b->needs_maps = true;
    b->whole_count += ok;
    if (!ok)
        b->whole.size = start;
    return ok;
}

bool percept_add_decision(percept_batch *decisions, const percept_batch *context,
                          const percept_batch *actions, const percept_value *choice, double reward,
                          percept_error *error) {
    const percept_value *taken = percept_get(choice, "action");
    if (taken == NULL)
        return error_fail(error, "bad_request", "the choice has no action");
    size_t start = decisions->whole.size;
    fields map = fields_open(&decisions->whole);
    pack_object(field(&map, "action"), value_object(taken));
    pack_double(field(&map, "probability"), percept_number(percept_get(choice, "probability")));
    pack_double(field(&map, "reward"), reward);
    return end_whole_example(decisions, start, offer_write(context, actions, false, &map, error));
}

bool percept_add_json(percept_batch *examples, const char *example_json, percept_error *error) {
    size_t start = examples->whole.size;
    fields map = fields_open(&examples->whole);
    return end_whole_example(examples, start, fields_from_json(&map, example_json, error));
}
