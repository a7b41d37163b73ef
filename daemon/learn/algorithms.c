/* daemon/meson.build defines EACH_ALGORITHM. */
#include "daemon/learn/algorithm.h"

#define DECLARE(name) extern const algorithm algorithm_##name;
#define LIST(name) &algorithm_##name,

EACH_ALGORITHM(DECLARE)

const algorithm *const algorithms[] = {EACH_ALGORITHM(LIST) NULL};

const algorithm *algorithm_find(span name) {
    const algorithm *const *a = algorithms;
    while (*a != NULL && !span_is(name, (*a)->name))
        a++;
    return *a;
}

const algorithm *algorithm_for(const algorithm *a, objective wanted) {
    const algorithm *descriptors[] = {
        [OBJECTIVE_CLASSES] = a, [OBJECTIVE_NUMBERS] = a->for_numbers, [OBJECTIVE_REWARDS] = a->for_rewards};
    return descriptors[wanted];
}

void algorithms_pack_names(buffer *out, objective wanted) {
    size_t count = 0;
    for (const algorithm *const *a = algorithms; *a != NULL; a++)
        count += algorithm_for(*a, wanted) != NULL;
    pack_array(out, count);
    for (const algorithm *const *a = algorithms; *a != NULL; a++)
        if (algorithm_for(*a, wanted) != NULL)
            pack_text(out, span_of((*a)->name));
}

size_t algorithm_parameter_count(const algorithm *a) {
    size_t count = 0;
    while (a->parameters != NULL && a->parameters[count].name != NULL)
        count++;
    return count;
}

const setting *algorithm_parameter(const algorithm *a, span name) {
    for (const setting *s = a->parameters; s != NULL && s->name != NULL; s++)
        if (span_is(name, s->name))
            return s;
    return NULL;
}

const algorithm *algorithm_fullest(const algorithm *a) {
    return a->for_numbers ? a->for_numbers : a;
}
