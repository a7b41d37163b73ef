/* A field's profile and its alarms, as people read them. */
#include "daemon/models/health/field.h"

#include <stdio.h>

static const char *const kind_names[CELL_KINDS] = {"number", "category", "text", "date"};

static const alarm_kind alarm_kinds[FIELD_TESTS] = {
    [TEST_MISSING] = ALARM_MISSING, [TEST_ZERO] = ALARM_MISSING,          [TEST_UNKNOWN] = ALARM_UNKNOWN,
    [TEST_TYPE] = ALARM_TYPE,       [TEST_CATEGORIES] = ALARM_CATEGORIES, [TEST_LARGER] = ALARM_UNIT,
    [TEST_SMALLER] = ALARM_UNIT};

static cell_kind odd_kind_of(const field_watch *w) {
    return w->odd_kind >= 0 && w->odd_kind < CELL_KINDS ? (cell_kind)w->odd_kind : CELL_NUMBER;
}

/* Rounded to two digits, which is all that a few values can tell. */
static double typical_size(double log_mean) {
    double unit = pow(10, floor(log_mean / M_LN10) - 1);
    return round(exp(log_mean) / unit) * unit;
}

/* What follows the field's name. */
static void describe(const field_state *s, const field_watch *w, field_test test, const char *rows,
                     buffer *out) {
    const field_habits *usual = &s->usual;
    switch (test) {
    case TEST_MISSING:
        buffer_printf(out, "has gone missing from %s; it used to be in %.0f%% of the examples", rows,
                      100 * field_presence(usual));
        break;
    case TEST_ZERO:
        buffer_printf(out, "has turned to 0 in %s; it used to be 0 in %.0f%% of the examples", rows,
                      100 * usual->zeros / usual->kinds[CELL_NUMBER]);
        break;
    case TEST_UNKNOWN:
        buffer_printf(out, "is new to the model, and has turned up in %s", rows);
        break;
    case TEST_TYPE:
        buffer_printf(out, "has changed its type from %s to %s in %s", kind_names[field_usual_kind(s)],
                      kind_names[odd_kind_of(w)], rows);
        break;
    case TEST_CATEGORIES:
        buffer_printf(out, "has categories in %s that are mostly new to the model", rows);
        break;
    default:
        buffer_printf(out, "may have changed its unit in %s: its typical size has gone from %.10g to %.10g",
                      rows, typical_size(usual->log_mean), typical_size(w->odd_log_mean));
    }
}

void field_list_alarms(const profiled_field *field, buffer *alarms) {
    const field_watch *learning = &field->state.watches[ROWS_TO_LEARN];
    const field_watch *predicting = &field->state.watches[ROWS_TO_PREDICT];
    scoped_buffer words = {0};
    unsigned listed_kinds = 0;
    for (field_test test = 0; test < FIELD_TESTS; test++) {
        const field_watch *w = learning->raised[test] > 0 ? learning : predicting;
        if (w->raised[test] == 0 || (listed_kinds >> alarm_kinds[test] & 1))
            continue;
        listed_kinds |= 1U << alarm_kinds[test];
        model_alarm found = {alarm_kinds[test], (uint64_t)fmin(fmax(w->since, 0), 0x1p63)};
        found.is_of_predictions = w == predicting;
        buffer_clear(&words);
        describe(&field->state, w, test, w == learning ? "the examples to learn" : "the requests to predict",
                 &words);
        snprintf(found.field, sizeof found.field, "%s", field->name);
        snprintf(found.message, sizeof found.message, "the field %s %s", QUOTE(span_of(field->name)),
                 buffer_text(&words));
        buffer_append(alarms, &found, sizeof found);
    }
}

void field_report(const field_state *s, bool with_range, buffer *out) {
    const field_habits *usual = &s->usual;
    const field_watch *learning = &s->watches[ROWS_TO_LEARN];
    const field_watch *predicting = &s->watches[ROWS_TO_PREDICT];
    cell_kind kind = field_usual_kind(s);
    if (field_present_rows(usual) == 0)
        kind = odd_kind_of(learning->presence > 0 ? learning : predicting);
    fields map = fields_open(out);
    pack_text(field(&map, "type"), span_of(kind_names[kind]));
    pack_double(field(&map, "present"),
                field_watch_is_raised(learning) ? learning->presence : field_presence(usual));
    if (predicting->rows > 0)
        pack_double(field(&map, "present_in_predictions"), predicting->presence);
    if (with_range && usual->kinds[CELL_NUMBER] > 0) {
        pack_double(field(&map, "min"), usual->least);
        pack_double(field(&map, "max"), usual->most);
    }
    if (usual->kinds[CELL_CATEGORY] > 0)
        pack_double(field(&map, "new_categories"), usual->new_categories / usual->kinds[CELL_CATEGORY]);
}
