#include "proto/wire/guard.h"

#include "proto/wire/limits.h"
#include "proto/wire/step.h"

bool guard_value(span *bytes, size_t max_items, size_t max_depth, fault *f) {
    uint64_t left[MAX_DEPTH + 1] = {1};
    size_t depth = 0;
    uint64_t items = 1;
    span rest = *bytes;
    while (left[depth] > 0) {
        uint64_t children = 0;
        uint64_t here = left[depth];
        step_over_numbers(&rest, &here);
        left[depth] = here;
        if (rest.size == 0 || !step(&rest, &children) || children > rest.size)
            return refuse(f, "the message is not msgpack, or is cut short");
        left[depth]--;
        if (children > 0) {
            items += children;
            if (items > max_items)
                return fail(f, FAULT_TOO_LARGE, "the message has more than the limit of %zu items",
                            max_items);
            if (depth == max_depth)
                return fail(f, FAULT_TOO_LARGE, "the message is nested past the depth limit of %d",
                            MAX_DEPTH);
            left[++depth] = children;
        }
        while (depth > 0 && left[depth] == 0)
            depth--;
    }
    *bytes = rest;
    return true;
}

bool guard_message(span bytes, size_t max_items, fault *f) {
    span rest = bytes;
    if (!guard_value(&rest, max_items, MAX_DEPTH, f))
        return false;
    return rest.size == 0 ||
           refuse(f, "the message is not one msgpack map: %zu bytes follow its first value", rest.size);
}
