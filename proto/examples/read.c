/* Finds the form of a request, and reads examples that are maps. */
#include "proto/examples/batch.h"

static bool read_label_and_weight(batch *b, const object *example, fault *f) {
    const char *name = b->targets.has_offers ? "reward" : "y";
    label y;
    if (!b->targets.read(object_get(example, name), name, &y, f))
        return false;
    const object *given = object_get_filled(example, "weight");
    double weight = 1;
    if (given != NULL && !object_as_number(given, &weight))
        return refuse(f, "weight must be a number, not %s", object_kind(given));
    if (!check_weight(weight, f))
        return fail_at(f, "weight ");
    return (buffer_append(&b->label_list, &y, sizeof y) &&
            buffer_append(&b->weight_list, &(float){(float)weight}, sizeof(float))) ||
           fail_memory(f);
}

/* The first of the keys, which end in NULL, that the example has. */
static const char *first_present(const object *example, const char *const *keys) {
    while (*keys != NULL && object_get(example, *keys) == NULL)
        keys++;
    return *keys;
}

static bool make_row(batch *b, const object *example, row *x, fault *f) {
    static const char *const keys[] = {FEATURE_KEYS, NULL};
    if (b->targets.has_offers)
        return offer_read(b, example, x, f);
    if (first_present(example, keys) == NULL)
        return refuse(f, "x is missing");
    return example_read_features(&b->maker, example, f) && features_end_row(&b->maker, &x->count, f);
}

bool batch_read_again(const batch *b, size_t i, feature_maker *m, fault *f) {
    if (b->targets.has_offers)
        return offer_read_again(b, i, m, f);
    return b->examples ? example_read_features(m, &b->examples[i], f) : columns_read_again(b, i, m, f);
}

/* The first example decides whether all have keys. */
static bool read_example(batch *b, const object *example, row *x, fault *f) {
    const object *key = b->labelled && !b->by_key ? NULL : object_get(example, "key");
    if (key != NULL && b->keys == NULL && x != b->rows)
        return refuse(f, "key is given, but the first example has none");
    *x = (row){0};
    return ((key == NULL && b->keys == NULL && !b->by_key) || batch_read_key(b, key, f)) &&
           (b->by_key || make_row(b, example, x, f)) &&
           (!b->labelled || read_label_and_weight(b, example, f));
}

static const char *const *example_keys(const batch *b) {
    static const char *const to_learn[] = {"y", FEATURE_KEYS, "weight", NULL};
    static const char *const to_predict[] = {FEATURE_KEYS, "key", NULL};
    static const char *const to_label[] = {"key", "y", "weight", NULL};
    static const char *const of_decision[] = {FEATURE_KEYS, DECISION_KEYS, NULL};
    static const char *const of_offer[] = {FEATURE_KEYS, OFFER_KEYS, "key", NULL};
    static const char *const to_reward[] = {"key", "reward", NULL};
    static const char *const to_cancel[] = {"key", NULL};
    if (!b->targets.has_offers)
        return b->by_key ? to_label : b->labelled ? to_learn : to_predict;
    if (b->by_key)
        return b->labelled ? to_reward : to_cancel;
    return b->labelled ? of_decision : of_offer;
}

/* Says what is wrong with an example, or a request, that is meant for a model of another task. */
static bool check_task(const batch *b, const object *given, fault *f) {
    static const char *const of_others[] = {"y", "weight", "packed", NULL};
    static const char *const of_choosing[] = {DECISION_KEYS, NULL};
    const char *misplaced = first_present(given, b->targets.has_offers ? of_others : of_choosing);
    if (misplaced == NULL)
        return true;
    if (!b->targets.has_offers)
        return refuse(f, "%s is for a model whose task is choose, and this one's is not", misplaced);
    return refuse(f, "%s is not for a model whose task is choose; it learns from actions, action and reward",
                  misplaced);
}

static bool check_example_keys(const batch *b, const object *example, fault *f) {
    if (!read_type(example, "an example", MSGPACK_OBJECT_MAP, f))
        return false;
    if (check_keys(example, example_keys(b), f))
        return true;
    check_task(b, example, f); /* which may know a better reason */
    return false;
}

static bool read_examples(batch *b, const object *examples, size_t count, fault *f) {
    row *rows = batch_begin(b, count, f);
    if (rows == NULL)
        return false;
    b->examples = examples;
    if (b->form == FORM_ONE && !read_example(b, examples, rows, f))
        return false;
    for (size_t i = 0; b->form == FORM_EXAMPLES && i < count; i++) {
        if (!check_example_keys(b, &examples[i], f) || !read_example(b, &examples[i], &rows[i], f))
            return fail_at(f, "examples[%zu]: ", i);
        pace_spend(b->pace, (rows[i].count + 1) * WORK_PER_MADE_FEATURE);
    }
    if (!b->by_key)
        (b->targets.has_offers ? offers_adopt_made_rows : batch_adopt_made_rows)(b);
    b->labels = BUFFER_ITEMS(&b->label_list, label);
    b->weights = BUFFER_ITEMS(&b->weight_list, f32le);
    return true;
}

static bool check_one_form(const object *request, const char *form, fault *f) {
    static const char *const keys[] = {LABELLED_KEYS, "key"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (object_get_filled(request, keys[i]) != NULL && strcmp(keys[i], form) != 0)
            return refuse(f, "%s cannot be given together with %s", keys[i], form);
    return true;
}

static bool read_any_form(batch *b, const object *request, fault *f) {
    const object *packed = b->by_key ? NULL : object_get(request, "packed");
    const object *examples = object_get(request, "examples");
    b->form = packed ? FORM_PACKED : examples ? FORM_EXAMPLES : FORM_ONE;
    if (!check_task(b, request, f))
        return false;
    if (packed != NULL)
        return check_one_form(request, "packed", f) && read_type(packed, "packed", MSGPACK_OBJECT_MAP, f) &&
               (packed_read(b, packed, f) || fail_at(f, "packed: "));
    if (examples != NULL)
        return check_one_form(request, "examples", f) &&
               read_type(examples, "examples", MSGPACK_OBJECT_ARRAY, f) &&
               read_examples(b, examples->via.array.ptr, examples->via.array.size, f);
    return read_examples(b, request, 1, f);
}

/* Crosses can make very many features of few bytes, so their number is known only by making them. */
bool batch_read(batch *b, const object *request, batch_options options, fault *f) {
    size_t most_features = MAX_FEATURES;
    if (pace_is_limited(options.pace))
        most_features = options.pace->most_work / WORK_PER_MADE_FEATURE;
    batch_recycle(b);
    features_begin(&b->maker, options.features, options.named, most_features);
    b->maker.usual = options.usual;
    b->request = request;
    b->labelled = options.labelled;
    b->by_key = options.by_key;
    b->targets = options.targets;
    b->pace = options.pace;
    if (read_any_form(b, request, f))
        return true;
    if (pace_is_limited(options.pace) && b->maker.added > most_features)
        return pace_decline(options.pace, f);
    return false;
}
