#include "daemon/server/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_line(log_level level, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "perceptd: %s%s\n", level == LOG_CAUTION ? "warning: " : "", line);
}
