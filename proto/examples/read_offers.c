#include "proto/examples/batch.h"

#include "proto/base/hash.h"
#include "proto/base/sort.h"

/* A sort key is an id's hash, with the action's place in these lowest bits. */
enum { PLACE_BITS = 10, PLACE_MASK = (1 << PLACE_BITS) - 1 };

_Static_assert(MAX_ACTIONS <= PLACE_MASK + 1, "every place fits a sort key");

/* Logs often hold the id 3 as "3", so the two are one action. The text of a number lies in `room`. */
static span spell_id(const label *id, quotation *room) {
    if (id->text.data != NULL)
        return id->text;
    *room = label_quote(id);
    return span_of(room->text);
}

static uint64_t hash_of(const label *id) {
    quotation room;
    return features_hash_id(spell_id(id, &room)) & ~(uint64_t)PLACE_MASK;
}

/* label_read() would take true and 1.0 for the id 1, and the reply would then name an action that the caller
 * does not know. */
static bool read_id(const object *given, const char *name, label *id, fault *f) {
    bool is_other = given != NULL && given->type != MSGPACK_OBJECT_STR &&
                    given->type != MSGPACK_OBJECT_POSITIVE_INTEGER &&
                    given->type != MSGPACK_OBJECT_NEGATIVE_INTEGER;
    if (is_other)
        return refuse(f, "%s must be an integer or a string, not %s", name, object_kind(given));
    return label_read(given, name, id, f);
}

/* An action that has no features may be given as its id alone. */
static bool read_action_id(const object *given, label *id, fault *f) {
    static const char *const keys[] = {"id", FEATURE_KEYS, NULL};
    if (given->type != MSGPACK_OBJECT_MAP)
        return read_id(given, "the id", id, f);
    if (!check_keys(given, keys, f))
        return fail_at(f, "an action has an id, with its features in x and text: ");
    return read_id(object_get_filled(given, "id"), "id", id, f);
}

static bool read_action_list(const object *example, const msgpack_object_array **list, fault *f) {
    const object *given = object_get_filled(example, "actions");
    if (given == NULL)
        return refuse(f, "actions is missing; the model's task is choose, so it needs a list of them");
    if (!read_type(given, "actions", MSGPACK_OBJECT_ARRAY, f))
        return false;
    *list = &given->via.array;
    if (given->via.array.size == 0)
        return refuse(f, "actions is empty, so there is nothing to choose from");
    if (given->via.array.size > MAX_ACTIONS)
        return fail(f, FAULT_TOO_LARGE, "%u actions are more than the limit of %d", given->via.array.size,
                    MAX_ACTIONS);
    return true;
}

/* Fills `actions` with their ids and places, in the order of their hashes. */
static bool sort_actions(const msgpack_object_array *list, action *actions, uint64_t *ids_hash, fault *f) {
    uint64_t keys[MAX_ACTIONS];
    label ids[MAX_ACTIONS];
    for (size_t place = 0; place < list->size; place++) {
        if (!read_action_id(&list->ptr[place], &ids[place], f))
            return fail_at(f, "actions[%zu]: ", place);
        keys[place] = hash_of(&ids[place]) | place;
    }
    sort_keys(keys, list->size);
    for (size_t k = 0; k < list->size; k++) {
        size_t place = keys[k] & PLACE_MASK;
        if (k > 0 && keys[k] >> PLACE_BITS == keys[k - 1] >> PLACE_BITS)
            return refuse(f, "actions[%zu] repeats the id %s of actions[%zu]", place,
                          label_quote(&ids[place]).text, actions[k - 1].place);
        actions[k] = (action){ids[place], place};
        *ids_hash = hash_cross(*ids_hash, keys[k] >> PLACE_BITS);
    }
    return true;
}

bool check_crossed_count(size_t context_features, size_t action_features, fault *f) {
    if (crossed_count(context_features, action_features) <= MAX_CROSSED_FEATURES)
        return true;
    return fail(f, FAULT_TOO_LARGE,
                "crossing the context's %zu features with an action's %zu makes more than the limit of %d; a "
                "number that most have counts even where it is absent",
                context_features, action_features, MAX_CROSSED_FEATURES);
}

static bool read_context(feature_maker *m, const object *example, size_t *count, fault *f) {
    return example_read_features(m, example, f) && features_end_context(m, count, f);
}

static bool read_action(feature_maker *m, const msgpack_object_array *list, const action *a, size_t *count,
                        fault *f) {
    quotation room;
    if (example_read_features(m, &list->ptr[a->place], f) &&
        features_end_action(m, spell_id(&a->id, &room), count, f))
        return true;
    return fail_at(f, "actions[%zu]: ", a->place);
}

static bool read_what_was_taken(const object *example, const action *actions, offer *o, fault *f) {
    label id;
    if (!read_id(object_get_filled(example, "action"), "action", &id, f))
        return false;
    uint64_t wanted = hash_of(&id);
    while (o->taken < o->action_count && hash_of(&actions[o->taken].id) != wanted)
        o->taken++;
    if (o->taken == o->action_count)
        return refuse(f, "the action %s is not among the actions", label_quote(&id).text);
    const object *given = object_get_filled(example, "probability");
    if (given == NULL)
        return true;
    if (!object_as_number(given, &o->probability))
        return refuse(f, "probability must be a number, not %s", object_kind(given));
    if (!(o->probability > 0 && o->probability <= 1))
        return refuse(f, "probability must be above 0 and at most 1, not %g; leave it out if it is not known",
                      o->probability);
    return true;
}

/* The other actions are not learned from, but a fault in one is a fault of the producer all the same. */
static bool read_logged_actions(feature_maker *m, const msgpack_object_array *list, const action *actions,
                                size_t taken, row *x, fault *f) {
    size_t count = 0;
    if (!read_action(m, list, &actions[taken], &count, f) || !check_crossed_count(x->count, count, f))
        return false;
    x->count += count;
    size_t made_bytes = m->indices.size;
    for (size_t k = 0; k < list->size; k++) {
        if (k != taken && !read_action(m, list, &actions[k], &count, f))
            return false;
        m->indices.size = m->values.size = made_bytes;
    }
    return true;
}

static bool read_offered_actions(feature_maker *m, const msgpack_object_array *list, action *actions,
                                 const row *context, fault *f) {
    for (action *a = actions; a < actions + list->size; a++) {
        if (!read_action(m, list, a, &a->x.count, f))
            return false;
        if (!check_crossed_count(context->count, a->x.count, f))
            return fail_at(f, "actions[%zu]: ", a->place);
    }
    return true;
}

bool offer_read(batch *b, const object *example, row *x, fault *f) {
    const msgpack_object_array *list = NULL;
    if (!read_action_list(example, &list, f))
        return false;
    offer o = {BUFFER_COUNT(&b->action_list, action), list->size};
    if (o.first_action + o.action_count > MAX_EXAMPLES)
        return fail(f, FAULT_TOO_LARGE, "the actions are more than the limit of %d a message", MAX_EXAMPLES);
    action *actions = buffer_extend(&b->action_list, list->size * sizeof *actions);
    if (actions == NULL)
        return fail_memory(f);
    if (!sort_actions(list, actions, &o.ids_hash, f) || !read_context(&b->maker, example, &x->count, f))
        return false;
    pace_spend(b->pace, list->size * (size_t)WORK_PER_MADE_FEATURE);
    if (b->labelled) {
        if (!read_what_was_taken(example, actions, &o, f) ||
            !read_logged_actions(&b->maker, list, actions, o.taken, x, f))
            return false;
        actions[0] = actions[o.taken];
        o.taken = 0;
        b->action_list.size = (o.first_action + 1) * sizeof *actions;
    } else if (!read_offered_actions(&b->maker, list, actions, x, f)) {
        return false;
    }
    return buffer_append(&b->offer_list, &o, sizeof o) || fail_memory(f);
}

void offers_adopt_made_rows(batch *b) {
    for (size_t i = 0; i < b->count; i++) {
        batch_adopt_made_row(b, &BUFFER_ITEMS(&b->row_list, row)[i]);
        for (size_t k = 0; !b->labelled && k < batch_offer(b, i)->action_count; k++)
            batch_adopt_made_row(b, &batch_actions(b, i)[k].x);
    }
}

pairing offer_pairing(const batch *b, size_t i) {
    if (b->labelled)
        return pairing_in(&b->rows[i], b->maker.settings->bits);
    return (pairing){b->rows[i], batch_actions(b, i)[batch_offer(b, i)->taken].x};
}

bool offer_read_again(const batch *b, size_t i, feature_maker *m, fault *f) {
    const object *example = &b->examples[i];
    if (m->lists_cells)
        return example_read_features(m, example, f);
    const action *taken = &batch_actions(b, i)[batch_offer(b, i)->taken];
    size_t count = 0;
    return read_context(m, example, &count, f) &&
           read_action(m, &object_get(example, "actions")->via.array, taken, &count, f) &&
           features_name_crosses(m, f);
}
