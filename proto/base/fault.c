#include "proto/base/fault.h"

#include "proto/base/text.h"

#include <stdarg.h>
#include <stdio.h>

const char *fault_name(fault_code code) {
    static const char *const names[FAULT_CODES] = {
        "bad_request",   "unknown_model", "model_exists", "too_large", "out_of_order",
        "out_of_memory", "not_found",     "busy",         "forbidden", "system",
    };
    return names[code];
}

/* A message that was cut short must still be UTF-8, or a client could not decode the reply. */
static void end_on_character(char *message) {
    message[text_valid_size(span_of(message))] = '\0';
}

void fault_set(fault *f, fault_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f->message, sizeof f->message, format, arguments);
    va_end(arguments);
    f->code = code;
    if (strlen(f->message) == sizeof f->message - 1)
        end_on_character(f->message);
}

void fault_prefix(fault *f, const char *format, ...) {
    fault inner = *f;
    char place[sizeof f->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    fault_set(f, inner.code, "%s%s", place, inner.message);
}
