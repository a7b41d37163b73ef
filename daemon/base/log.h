/* One line an event, on standard error. */
#pragma once

typedef enum { LOG_FAILURE = 3, LOG_CAUTION = 4, LOG_NEWS = 6 } log_level; /* syslog's numbers */

void log_line(log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
