/* One named field: what is usual for it, and whether its values have stopped being so. field.c says how that
 * is told. */
#pragma once

#include "daemon/tasks/alarm.h"
#include "proto/features/features.h"

/* Each is watched by itself, since predictions may come from other code than the examples that are learned. A
 * keyed prediction is on its way to being learned. */
typedef enum { ROWS_TO_LEARN, ROWS_TO_PREDICT, ROW_SOURCES } row_source;

typedef enum {
    TEST_MISSING,
    TEST_ZERO,
    TEST_UNKNOWN,
    TEST_TYPE,
    TEST_CATEGORIES,
    TEST_LARGER,
    TEST_SMALLER,
    FIELD_TESTS
} field_test;

/* Counts of sampled rows to learn, which fade once there are thousands. */
typedef struct {
    double rows;
    double kinds[CELL_KINDS];
    double zeros;
    double new_categories;
    double log_mean; /* these two are of the natural logs of the sizes of the numbers that are not 0 */
    double log_variance;
    double least;
    double most;
} field_habits;

typedef struct {
    double evidence[FIELD_TESTS];
    double raised[FIELD_TESTS]; /* 1 while the test has its alarm */
    double since; /* these two count the model's examples. The first is 0 while nothing looks odd. */
    double raised_at;
    double rows;     /* that have been sampled since then */
    double presence; /* in the latest of them */
    double odd_kind; /* the last that was not the usual one */
    double odd_numbers;
    double odd_log_mean; /* of the numbers since their size came under suspicion */
} field_watch;

/* It is stored as a list of these numbers. */
typedef struct {
    field_habits usual;
    field_watch watches[ROW_SOURCES];
} field_state;

typedef struct {
    uint64_t hash;
    field_state state;
    const field_cell *cell; /* its first in the row at hand */
    char name[FIELD_NAME_BYTES + 1];
} profiled_field;

/* One sampled row, as one field sees it. */
typedef struct {
    row_source source;
    double examples;        /* that the model had learned before it */
    const field_cell *cell; /* NULL if the row lacks the field */
    bool may_raise;         /* there have been enough rows from this source to tell */
    bool is_new_category;
} field_sighting;

enum {
    FIELD_ALARMS_CHANGED = 1,
    FIELD_WANTS_MORE_ROWS =
        2, /* a test is on its way to raising an alarm or to ending one, or has few rows to go by */
    FIELD_WANTS_CLOSE_LOOK = 4,
};

/* Returns any of those flags. */
unsigned field_observe(field_state *s, const field_sighting *seen);

/* For a row that is learned between two samples. If it is odd, and so are those that follow, an alarm dates
 * its trouble from it. Says whether that changed the state. */
bool field_glance(field_state *s, const field_cell *cell, double examples);

cell_kind field_usual_kind(const field_state *s);
bool field_watch_is_raised(const field_watch *w);

/* Appends a model_alarm for each that the field has. */
void field_list_alarms(const profiled_field *field, buffer *alarms);
/* Writes its map for `stats`. */
void field_report(const field_state *s, bool with_range, buffer *out);

static inline double field_present_rows(const field_habits *usual) {
    return usual->kinds[CELL_NUMBER] + usual->kinds[CELL_CATEGORY] + usual->kinds[CELL_TEXT] +
           usual->kinds[CELL_DATE];
}

static inline double field_presence(const field_habits *usual) {
    return usual->rows > 0 ? field_present_rows(usual) / usual->rows : 0;
}
