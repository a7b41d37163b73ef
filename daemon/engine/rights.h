/* What the sender of a request may do. */
#pragma once

#include "proto/base/fault.h"

typedef enum { RIGHT_READ = 1, RIGHT_WRITE = 2, RIGHT_ADMIN = 4, ALL_RIGHTS = 7 } right;

/* Of the lowest among some rights. */
static inline const char *rights_first_name(unsigned rights) {
    static const char *const names[] = {"read", "write", "admin"};
    return names[__builtin_ctz(rights)];
}

/* Refuses, naming a right that is needed and not held. */
static inline bool rights_check(unsigned held, unsigned needed, const char *what, fault *f) {
    unsigned lacking = needed & ~held;
    if (held == 0)
        return fail(f, FAULT_FORBIDDEN, "this key is no longer allowed");
    if (lacking == 0)
        return true;
    return fail(f, FAULT_FORBIDDEN, "%s needs the right \"%s\", which this key lacks", what,
                rights_first_name(lacking));
}
