#include "daemon/tasks/classify/young.h"

enum {
    /* A class needs this many examples, or a fifth as many as the mean class if that is less. So in a model
     * that has only begun, one is enough. */
    MOST_EXAMPLES_NEEDED = 5,
    SHARE_OF_MEAN = 5,
    /* A class that missed this many examples is late. It rehearses eight rows for each, up to a limit. */
    LEAST_MISSED = 40,
    REHEARSALS_PER_MISSED = 8,
    MOST_REHEARSALS = 40960,
    /* After so many examples of its own, it rehearses only a few rows with each. */
    FIRST_EXAMPLES = 64,
    REHEARSED_LATER = 8,
    MOST_NEGATIVES_NEEDED = 100,
};

void young_note_birth(young_classes *y, size_t target, uint64_t earlier_examples) {
    if (earlier_examples < LEAST_MISSED)
        return;
    *backlog_of(y, target) = (backlog){
        .rehearsals = (uint32_t)size_min(earlier_examples * REHEARSALS_PER_MISSED, MOST_REHEARSALS),
        .negatives_needed = (uint32_t)size_min(earlier_examples, MOST_NEGATIVES_NEEDED),
    };
}

void young_note_size(young_classes *y, uint64_t examples, size_t classes) {
    y->examples_needed = size_min(examples / (SHARE_OF_MEAN * classes), MOST_EXAMPLES_NEEDED);
}

/* The number of rehearsals left counts down, and so walks through the sample. */
size_t young_take_rehearsal(young_classes *y, const quality *q, size_t target,
                            size_t slots[REHEARSED_AT_ONCE]) {
    backlog *left = backlog_of(y, target);
    size_t most = class_examples(q, target) <= FIRST_EXAMPLES ? REHEARSED_AT_ONCE : REHEARSED_LATER;
    size_t rows = sample_count(&y->sample);
    size_t count = 0;
    for (size_t turns = size_min(size_min(left->rehearsals, rows), most); turns > 0; turns--) {
        size_t slot = --left->rehearsals % rows;
        if (sample_at(&y->sample, slot)->target != target)
            slots[count++] = slot;
    }
    if (count >= left->negatives_needed)
        left->negatives_needed = 0;
    return count;
}

void young_write(const young_classes *y, uint64_t sample_since, fields *record) {
    if (y->backlogs.size == 0)
        return;
    pack_uint(field(record, "examples_needed"), y->examples_needed);
    pack_bin(field(record, "backlogs"), buffer_span(&y->backlogs));
    sample_write(&y->sample, sample_since, record);
}

bool young_apply(young_classes *y, const object *record, fault *f) {
    const object *needed = object_get(record, "examples_needed");
    const void *left = NULL;
    size_t classes = 0;
    if (needed == NULL)
        return true;
    if (!read_elements(object_get(record, "backlogs"), "backlogs", sizeof(backlog), &left, &classes, f))
        return false;
    if (classes == 0 || classes != BUFFER_COUNT(&y->backlogs, backlog))
        return refuse(f, "backlogs does not have an entry for each open class");
    memcpy(y->backlogs.data, left, y->backlogs.size);
    return read_uint(needed, "examples_needed", 0, MOST_EXAMPLES_NEEDED, &y->examples_needed, f) &&
           sample_apply(&y->sample, record, classes, f);
}
