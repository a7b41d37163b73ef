#include "proto/examples/classes.h"

/* So few are found faster without hashing. */
enum { SEARCHED_IN_TURN = 8 };

size_t classes_count(const classes *c) {
    return c->kind == CLASSES_SIGNS ? 2 : BUFFER_COUNT(&c->labels, label);
}

const label *classes_label(const classes *c, size_t index) {
    static const label signs[] = {{.number = -1}, {.number = 1}};
    return c->kind == CLASSES_SIGNS ? &signs[index] : &BUFFER_ITEMS(&c->labels, label)[index];
}

static dict *index_for(const classes *c, const label *y) {
    return (dict *)(y->text.data != NULL ? &c->by_text : &c->by_number);
}

static span key_for(const label *y) {
    return y->text.data != NULL ? y->text : (span){(const char *)&y->number, sizeof y->number};
}

size_t classes_find(const classes *c, const label *y) {
    if (c->kind == CLASSES_SIGNS)
        return y->text.data == NULL && y->number >= -1 && y->number <= 1 ? y->number == 1 : 2;
    size_t count = classes_count(c);
    for (size_t i = 0; i < size_min(count, SEARCHED_IN_TURN); i++)
        if (label_equal(classes_label(c, i), y))
            return i;
    const size_t *found = dict_find(index_for(c, y), key_for(y));
    return found ? *found : count;
}

size_t classes_find_spelt(const classes *c, const label *y) {
    size_t found = classes_find(c, y);
    for (size_t k = 0; found == classes_count(c) && y->text.data != NULL && k < classes_count(c); k++) {
        const label *own = classes_label(c, k);
        if (own->text.data == NULL && span_is(y->text, label_quote(own).text))
            found = k;
    }
    return found;
}

bool classes_check_count(size_t count, fault *f) {
    return count <= MAX_CLASSES ||
           fail(f, FAULT_TOO_LARGE, "a model cannot have more than the limit of %d classes", MAX_CLASSES);
}

static bool add_to_index(classes *c, const label *y, size_t index) {
    if (index < SEARCHED_IN_TURN)
        return true;
    size_t *kept = dict_ensure(index_for(c, y), key_for(y), sizeof *kept);
    if (kept != NULL)
        *kept = index;
    return kept != NULL;
}

bool classes_add(classes *c, const label *y, fault *f) {
    if (!classes_check_count(classes_count(c) + 1, f))
        return false;
    char *text = y->text.data != NULL ? malloc(y->text.size) : NULL;
    bool has_room = (text != NULL || y->text.data == NULL) && buffer_reserve(&c->labels, sizeof *y);
    if (!has_room || !add_to_index(c, y, BUFFER_COUNT(&c->labels, label))) {
        free(text);
        return fail_memory(f);
    }
    label *kept = BUFFER_ITEMS(&c->labels, label) + BUFFER_COUNT(&c->labels, label);
    *kept = *y;
    kept->text.data = text ? memcpy(text, y->text.data, y->text.size) : NULL;
    c->labels.size += sizeof *kept;
    return true;
}

void classes_truncate(classes *c, size_t count) {
    size_t present = BUFFER_COUNT(&c->labels, label);
    for (size_t i = count; i < present; i++) {
        const label *y = &BUFFER_ITEMS(&c->labels, label)[i];
        size_t *indexed = dict_find(index_for(c, y), key_for(y));
        if (indexed != NULL)
            dict_remove(index_for(c, y), indexed);
        free((void *)y->text.data);
    }
    c->labels.size = size_min(present, count) * sizeof(label);
}

void classes_fini(classes *c) {
    classes_truncate(c, 0);
    buffer_fini(&c->labels);
}

bool classes_read(classes *c, const object *setting, fault *f) {
    *c = (classes){0};
    if (setting == NULL)
        return true;
    if (setting->type == MSGPACK_OBJECT_STR && span_is(object_span(setting), "open")) {
        c->kind = CLASSES_OPEN;
        return true;
    }
    if (setting->type != MSGPACK_OBJECT_ARRAY || setting->via.array.size < 2)
        return refuse(f, "classes must be a list of two or more labels, or \"open\"");
    c->kind = CLASSES_NAMED;
    for (uint32_t i = 0; i < setting->via.array.size; i++) {
        label y;
        if (!label_read(&setting->via.array.ptr[i], "an entry of classes", &y, f))
            return false;
        if (classes_find(c, &y) < i)
            return refuse(f, "classes holds %s twice", label_quote(&y).text);
        if (!classes_add(c, &y, f))
            return false;
    }
    return true;
}

bool classes_same_setting(const classes *a, const classes *b) {
    if (a->kind != CLASSES_NAMED || b->kind != CLASSES_NAMED)
        return a->kind == b->kind;
    for (size_t i = 0; i < size_min(classes_count(a), classes_count(b)); i++)
        if (!label_equal(classes_label(a, i), classes_label(b, i)))
            return false;
    return classes_count(a) == classes_count(b);
}

void classes_pack(const classes *c, buffer *out) {
    pack_array(out, classes_count(c));
    for (size_t i = 0; i < classes_count(c); i++)
        label_pack(out, classes_label(c, i));
}

bool classes_check(const classes *c, const label *y, fault *f) {
    if (c->kind == CLASSES_OPEN || classes_find(c, y) < classes_count(c))
        return true;
    if (c->kind == CLASSES_SIGNS)
        return refuse(
            f, "the label %s is not 1, 0, -1 or a boolean; create the model with classes to use others",
            label_quote(y).text);
    return refuse(f, "the label %s is not one of the model's classes: %s, %s%s", label_quote(y).text,
                  label_quote(classes_label(c, 0)).text, label_quote(classes_label(c, 1)).text,
                  classes_count(c) > 2 ? "..." : "");
}
