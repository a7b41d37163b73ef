#include "clients/cli/input/labels.h"

#include "clients/cli/input/replies.h"

#include <inttypes.h>

enum { MOST_CLASSES = 4096, MOST_SPELLINGS = 4 * MOST_CLASSES };

void labels_fini(labels *l) {
    for (size_t i = 0; i < labels_count(l); i++)
        free(labels_at(l, i));
    buffer_fini(&l->all);
    dict_fini(&l->by_key);
    dict_fini(&l->spelt);
    dict_fini(&l->surveyed);
    buffer_fini(&l->key);
}

json_t *label_to_json(const file_label *y) {
    return y->is_number ? json_integer(y->number) : json_stringn(y->text.data, y->text.size);
}

static span key_of(labels *l, const file_label *y) {
    buffer_clear(&l->key);
    if (y->is_number)
        buffer_printf(&l->key, "%" PRId64, y->number);
    else
        text_fold(y->text, &l->key);
    return buffer_span(&l->key);
}

static bool index_under(dict *d, span key, known_label *known) {
    known_label **slot = dict_ensure(d, key, sizeof(known_label *));
    if (slot != NULL && *slot == NULL)
        *slot = known;
    return slot != NULL;
}

static known_label *last_added(const labels *l) {
    return labels_at(l, labels_count(l) - 1);
}

static bool add(labels *l, const file_label *y, fault *f) {
    if (labels_count(l) == MOST_CLASSES)
        return refuse(f, "there are more than the limit of %d classes; is the label in the right column?",
                      MOST_CLASSES);
    span key = key_of(l, y);
    span text = y->is_number ? key : y->text;
    known_label *known = calloc(1, sizeof *known + text.size + 1);
    if (known == NULL || !buffer_append(&l->all, &known, sizeof(known_label *))) {
        free(known);
        return fail_memory(f);
    }
    known->label =
        (file_label){y->is_number, y->number, {memcpy(known + 1, text.data, text.size), text.size}};
    known->place = labels_count(l) - 1;
    return (index_under(&l->by_key, key, known) && index_under(&l->spelt, text, known)) || fail_memory(f);
}

static known_label *find(labels *l, const file_label *y) {
    known_label **slot = dict_find(&l->spelt, y->text);
    if (slot == NULL)
        slot = dict_find(&l->by_key, key_of(l, y));
    return slot ? *slot : NULL;
}

static bool add_all(labels *l, const json_t *list, fault *f) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        file_label y = {json_is_integer(item),
                        json_integer_value(item),
                        {json_string_value(item), json_string_length(item)}};
        if (!add(l, &y, f))
            return false;
        l->words_allowed |= !y.is_number;
    }
    return true;
}

bool labels_set(labels *l, const json_t *setting, fault *f) {
    l->kind = setting == NULL ? LABELS_SIGNS : json_is_array(setting) ? LABELS_FIXED : LABELS_OPEN;
    if (setting != NULL)
        return add_all(l, setting, f);
    return add(l, &(file_label){.is_number = true, .number = -1}, f) &&
           add(l, &(file_label){.is_number = true, .number = 1}, f);
}

bool labels_from_stats(labels *l, const json_t *stats, fault *f) {
    if (predicts_numbers(stats))
        return true;
    bool ok = labels_set(l, was_chosen(stats, "classes") ? json_object_get(stats, "classes") : NULL, f);
    l->kind = json_is_true(json_object_get(stats, "open")) ? LABELS_OPEN : l->kind;
    l->words_allowed |=
        l->kind == LABELS_OPEN && labels_count(l) == 0; /* it was asked for, and may hold anything */
    return ok;
}

void labels_survey(labels *l, reader *r, extent how_far) {
    fault ignored;
    reader_rewind(r, how_far);
    r->labels_only = true;
    const known_label *last = NULL;
    for (read_status status; (status = reader_next(r, &ignored)) == READ_OK || status == READ_BAD;) {
        const file_label *y = &r->example.label;
        if (status == READ_BAD || y->text.size == 0 || y->may_mean_none ||
            dict_count(&l->surveyed) == MOST_SPELLINGS)
            continue;
        l->numbers += y->is_number;
        l->words += !y->is_number;
        known_label *seen = dict_ensure(&l->surveyed, y->text, sizeof *seen);
        if (seen != NULL)
            *seen = (known_label){{y->is_number, y->number, dict_key(seen)}, 0, seen->rows + 1};
        l->label_changes += seen != last;
        last = seen;
    }
    r->labels_only = false;
    l->words_allowed |= l->words > l->numbers; /* otherwise a word is a mistake, and never a class */
}

bool labels_are_grouped(const labels *l) {
    double rows = (double)(l->numbers + l->words);
    double changes_by_chance = rows;
    DICT_EACH (known_label, seen, &l->surveyed)
        changes_by_chance -= (double)seen->rows * (double)seen->rows / rows;
    return 10 * (double)l->label_changes < changes_by_chance;
}

bool labels_look_like_amounts(const labels *l) {
    enum { MOST_USUAL_CLASSES = 100 };
    return l->numbers > l->words && dict_count(&l->surveyed) > MOST_USUAL_CLASSES;
}

static int commonest_first(const void *a, const void *b) {
    const known_label *x = a;
    const known_label *y = b;
    return x->rows != y->rows ? (x->rows < y->rows) - (x->rows > y->rows)
                              : (x->place > y->place) - (x->place < y->place);
}

/* Each class takes the spelling that most rows have. */
static bool adopt_surveyed(labels *l, fault *f) {
    scoped_buffer seen = {0};
    DICT_EACH (known_label, spelling, &l->surveyed) {
        spelling->place = BUFFER_COUNT(&seen, known_label);
        if (spelling->label.is_number || l->words_allowed)
            buffer_append(&seen, spelling, sizeof *spelling);
    }
    if (seen.size > 0)
        qsort(seen.data, BUFFER_COUNT(&seen, known_label), sizeof(known_label), commonest_first);
    bool ok = !seen.failed || fail_memory(f);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&seen, known_label); i++) {
        const known_label *spelling = &BUFFER_ITEMS(&seen, known_label)[i];
        known_label *known = find(l, &spelling->label);
        ok = known != NULL || add(l, &spelling->label, f);
        if (ok)
            (known ? known : last_added(l))->rows += spelling->rows;
    }
    return ok;
}

static bool comes_before(const file_label *a, const file_label *b) {
    if (a->is_number && b->is_number)
        return a->number < b->number;
    return a->is_number != b->is_number ? a->is_number : strcasecmp(a->text.data, b->text.data) < 0;
}

static int by_label(const void *a, const void *b) {
    const file_label *x = &(*(known_label *const *)a)->label;
    const file_label *y = &(*(known_label *const *)b)->label;
    return (int)comes_before(y, x) - (int)comes_before(x, y);
}

void labels_sort(labels *l) {
    if (l->kind == LABELS_OPEN && l->all.size > 0)
        qsort(l->all.data, labels_count(l), sizeof(known_label *), by_label);
}

static bool has_number(const labels *l, const char *digits) {
    known_label **slot = dict_find(&l->by_key, span_of(digits));
    return slot != NULL && (*slot)->label.is_number;
}

bool labels_decide(labels *l, bool saw_all, json_t **setting, fault *f) {
    *setting = NULL;
    if (!adopt_surveyed(l, f))
        return false;
    size_t count = labels_count(l);
    bool zero = has_number(l, "0");
    size_t signs = (size_t)has_number(l, "1") + (zero || has_number(l, "-1"));
    if (count == signs) {
        /* Where the negative is spelt 0, it is to be predicted so. */
        *setting = zero ? json_pack("[ii]", 0, 1) : NULL;
        labels_fini(l);
        *l = (labels){0};
        return labels_set(l, *setting, f);
    }
    l->kind = count == 2 && saw_all ? LABELS_FIXED : LABELS_OPEN;
    if (l->kind == LABELS_OPEN) {
        *setting = json_string("open");
        return true;
    }
    size_t positive = comes_before(&labels_at(l, 0)->label, &labels_at(l, 1)->label);
    *setting = json_pack("[oo]", label_to_json(&labels_at(l, 1 - positive)->label),
                         label_to_json(&labels_at(l, positive)->label));
    return true;
}

static bool refuse_label(const labels *l, const file_label *y, fault *f) {
    if (y->may_mean_none)
        return refuse(
            f, "the row has no label: %s stands for none, unless --classes lists it or --absent does not",
            QUOTE(y->text));
    if (!y->is_number && !l->words_allowed)
        return refuse(f, "the label %s is not a number, as the others are", QUOTE(y->text));
    return refuse(
        f, "the label %s is not one of the model's classes, %s, %s%s; --classes names those of a new model",
        QUOTE(y->text), QUOTE(labels_at(l, 0)->label.text), QUOTE(labels_at(l, 1)->label.text),
        labels_count(l) > 2 ? "..." : "");
}

static known_label *find_number(labels *l, int64_t number) {
    if (l->kind == LABELS_SIGNS)
        return number >= -1 && number <= 1 ? labels_at(l, number == 1) : NULL;
    return find(l, &(file_label){true, number, {"", 0}});
}

bool labels_resolve(labels *l, const file_label *y, const known_label **known, fault *f) {
    if (y->text.size == 0)
        return refuse(f, "the row has no label");
    *known = l->kind == LABELS_SIGNS && y->is_number ? find_number(l, y->number) : find(l, y);
    bool truth = false;
    if (*known == NULL && !l->words_allowed && truth_parse(y->text, &truth))
        *known = find_number(l, truth);
    if (*known != NULL)
        return true;
    bool may_add = l->kind == LABELS_OPEN && !y->may_mean_none && (y->is_number || l->words_allowed);
    if (!may_add)
        return refuse_label(l, y, f);
    if (!add(l, y, f))
        return false;
    *known = last_added(l);
    return true;
}
