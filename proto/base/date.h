/* Dates and times in text. */
#pragma once

#include "proto/base/span.h"

#include <time.h>

/* How to read a date such as 01/02/2024. One that can be read only one way needs no order. */
typedef enum { DATE_NO_ORDER, DATE_DAY_FIRST, DATE_MONTH_FIRST, DATE_ORDERS } date_order;

typedef struct {
    struct tm time;
    bool has_day; /* a time of day may stand alone */
} moment;

/* Reads a date, a time, or both. The time is the one that is written, whatever zone follows it, and a date
 * alone is its midnight. */
bool date_parse(span text, date_order order, moment *when);
/* In UTC. False if the year would not have four digits. */
bool date_from_unix(double seconds, moment *when);

enum { DATE_TEXT_BYTES = 24 };

/* Spells it as 2024-03-02 23:10:00, in `room`. */
span date_spell(const moment *when, char room[DATE_TEXT_BYTES]);
