#include "proto/examples/classes.h"

#include "proto/wire/limits.h"

size_t classes_count(const classes *c) {
    return c->kind == CLASSES_SIGNS ? 2 : BUFFER_COUNT(&c->labels, label);
}

const label *classes_label(const classes *c, size_t place) {
    static const label signs[] = {{.number = -1}, {.number = 1}};
    return c->kind == CLASSES_SIGNS ? &signs[place] : &BUFFER_ITEMS(&c->labels, label)[place];
}

size_t classes_find(const classes *c, const label *y) {
    if (c->kind == CLASSES_SIGNS)
        return y->text.data == NULL && y->number >= -1 && y->number <= 1 ? y->number == 1 : 2;
    size_t place = 0;
    while (place < classes_count(c) && !label_equal(classes_label(c, place), y))
        place++;
    return place;
}

bool classes_add(classes *c, const label *y, fault *f) {
    if (classes_count(c) == MAX_CLASSES)
        return fail(f, FAULT_TOO_LARGE, "a model cannot have more than the limit of %d classes", MAX_CLASSES);
    if (!buffer_reserve(&c->labels, sizeof *y))
        return fail_memory(f);
    label *kept = BUFFER_ITEMS(&c->labels, label) + BUFFER_COUNT(&c->labels, label);
    *kept = *y;
    if (y->text.data != NULL) {
        char *text = malloc(y->text.size);
        if (text == NULL)
            return fail_memory(f);
        kept->text.data = memcpy(text, y->text.data, y->text.size);
    }
    c->labels.size += sizeof *kept;
    return true;
}

void classes_truncate(classes *c, size_t count) {
    while (BUFFER_COUNT(&c->labels, label) > count) {
        free((void *)classes_label(c, classes_count(c) - 1)->text.data);
        c->labels.size -= sizeof(label);
    }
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
