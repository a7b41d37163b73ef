#include "clients/c/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(percept_error *error, const char *code, const char *format, ...) {
    if (error == NULL)
        return;
    snprintf(error->code, sizeof error->code, "%s", code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

const char *percept_version(void) {
    return PERCEPT_VERSION;
}
