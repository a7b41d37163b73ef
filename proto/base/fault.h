/* Why something failed, in words that a user can act on. A function that takes a fault fills it when it
 * returns false or NULL. */
#pragma once

#include <stdbool.h>

typedef enum {
    FAULT_BAD_REQUEST,
    FAULT_UNKNOWN_MODEL,
    FAULT_MODEL_EXISTS,
    FAULT_TOO_LARGE,
    FAULT_OUT_OF_ORDER,
    FAULT_OUT_OF_MEMORY,
    FAULT_NOT_FOUND,
    FAULT_BUSY,
    FAULT_FORBIDDEN,
    FAULT_SYSTEM,
    FAULT_CODES
} fault_code;

typedef struct {
    fault_code code;
    char message[768];
} fault;

/* The code as it is spelt on the wire. */
const char *fault_name(fault_code code);
void fault_set(fault *f, fault_code code, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Puts a place, such as "examples[3].", before the message. */
void fault_prefix(fault *f, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool fault_false(void) {
    return false;
}

/* For a function that returns a pointer: `return no_object(fail(...))`. */
#define no_object(failure) ((void)(failure), NULL)

/* Each fills the fault and is false, for `return fail(...)`. */
#define fail(f, code, ...) (fault_set(f, code, __VA_ARGS__), fault_false())
#define refuse(f, ...) fail(f, FAULT_BAD_REQUEST, __VA_ARGS__)
#define fail_memory(f) fail(f, FAULT_OUT_OF_MEMORY, "out of memory")
#define fail_at(f, ...) (fault_prefix(f, __VA_ARGS__), fault_false())
