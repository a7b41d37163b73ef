#include "daemon/models/young.h"

enum {
    /* A class needs this many examples, or a fifth as many as the mean class if that is less. So in a model
     * that has only begun, one is enough. */
    MOST_EXAMPLES_NEEDED = 5,
    SHARE_OF_MEAN = 5,
    /* A class that missed this many examples is late. It rehearses eight rows for each, up to a limit. */
    LEAST_MISSED = 40,
    REHEARSALS_PER_MISSED = 8,
    MOST_REHEARSALS = 64 * REHEARSED_AT_ONCE,
};

static uint32_t *rehearsals_of(const young_classes *y, size_t target) {
    return &BUFFER_ITEMS(&y->rehearsals, uint32_t)[target];
}

bool young_add_class(young_classes *y) {
    return buffer_grow_zeroed(&y->rehearsals, y->rehearsals.size + sizeof(uint32_t));
}

void young_drop_classes(young_classes *y, size_t kept) {
    y->rehearsals.size = size_min(y->rehearsals.size, kept * sizeof(uint32_t));
}

size_t young_bytes(const young_classes *y) {
    return y->rehearsals.size + y->sample.bytes;
}

void young_fini(young_classes *y) {
    buffer_fini(&y->rehearsals);
    sample_fini(&y->sample);
}

void young_note_birth(young_classes *y, size_t target, uint64_t earlier_examples) {
    if (earlier_examples >= LEAST_MISSED)
        *rehearsals_of(y, target) =
            (uint32_t)size_min(earlier_examples * REHEARSALS_PER_MISSED, MOST_REHEARSALS);
}

void young_note_size(young_classes *y, uint64_t examples, size_t classes) {
    y->examples_needed = size_min(examples / (SHARE_OF_MEAN * classes), MOST_EXAMPLES_NEEDED);
}

/* The number of rehearsals left counts down, and so walks through the sample. */
size_t young_take_rehearsal(young_classes *y, size_t target, size_t slots[REHEARSED_AT_ONCE]) {
    uint32_t *left = rehearsals_of(y, target);
    size_t rows = sample_count(&y->sample);
    size_t count = 0;
    for (size_t turns = size_min(size_min(*left, rows), REHEARSED_AT_ONCE); turns > 0; turns--) {
        size_t slot = --*left % rows;
        if (sample_at(&y->sample, slot)->target != target)
            slots[count++] = slot;
    }
    return count;
}

void young_write(const young_classes *y, uint64_t sample_since, fields *record) {
    if (y->rehearsals.size == 0)
        return;
    pack_uint(field(record, "examples_needed"), y->examples_needed);
    pack_bin(field(record, "rehearsals"), buffer_span(&y->rehearsals));
    sample_write(&y->sample, sample_since, record);
}

bool young_apply(young_classes *y, const object *record, fault *f) {
    const object *needed = object_get(record, "examples_needed");
    const void *left = NULL;
    size_t classes = 0;
    if (needed == NULL)
        return true;
    if (!read_elements(object_get(record, "rehearsals"), "rehearsals", sizeof(uint32_t), &left, &classes, f))
        return false;
    if (classes == 0 || classes != BUFFER_COUNT(&y->rehearsals, uint32_t))
        return refuse(f, "rehearsals does not have a number for each open class");
    memcpy(y->rehearsals.data, left, y->rehearsals.size);
    return read_uint(needed, "examples_needed", 0, MOST_EXAMPLES_NEEDED, &y->examples_needed, f) &&
           sample_apply(&y->sample, record, classes, f);
}
