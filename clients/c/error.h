/* Filling a caller's percept_error, which may be NULL. */
#pragma once

#include "proto/base/fault.h"

#include <percept/percept.h>

void error_set(percept_error *error, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each fills the error, and evaluates to false. */
#define error_fail(error, code, ...) (error_set(error, code, __VA_ARGS__), fault_false())
#define error_memory(error) error_fail(error, "out_of_memory", "the client is out of memory")
#define error_from(error, f) error_fail(error, fault_name((f)->code), "%s", (f)->message)
