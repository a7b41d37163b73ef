/* Each way in which a field can break has a cumulative sum test (Page, 1954). Every sampled row adds the log
 * of how much likelier it is if the field has broken in that way, and the sum never falls below 0. Evidence h
 * comes by chance about once in e^h rows. The alarm is raised when the sum reaches its limit, and ends when
 * it is back at 0.
 *
 * Rows do not count as usual while any test has doubts. So a break is compared with what came before it,
 * until it has lasted so long that the model has learned the new state of things. */
#include "daemon/models/health/field.h"

#include "proto/base/probability.h"

#define ALARM_EVIDENCE 24.0
#define SUSPECT_EVIDENCE 5.0
#define NOTABLE_EVIDENCE 3.0 /* which one row of a break is enough for */

#define FEWEST_ROWS 64.0 /* from which anything is taken as usual */
#define FEWEST_VALUES 16.0
#define MOST_ROWS 4096.0
#define PRESENCE_MEMORY 64.0
#define SPARSE_SHARE 0.25
#define RARE 0.02 /* nothing is taken to be rarer than this, so a few dirty rows are no alarm */

/* A new unit moves the logs of the sizes by UNIT_SHIFT standard deviations or more. With the floor to those,
 * a number must at least double or halve. One wild value counts as no further out than WILDEST_SHIFT. */
#define UNIT_SHIFT 2.4
#define LEAST_DEVIATION 0.6
#define WILDEST_SHIFT 3.5

/* Evidence that something which had the share `usual` of the rows now has `broken`. */
static double support(bool happened, double usual, double broken) {
    usual = fmin(fmax(usual, RARE), 1 - RARE);
    return logarithm(happened ? broken / usual : (1 - broken) / (1 - usual));
}

/* The steps of one row's tests. One that does not apply to the row has 0. */
typedef struct {
    const field_habits *usual;
    const field_watch *watch;
    double steps[FIELD_TESTS];
} row_tests;

/* Most rows are as usual and meet no evidence, and then there is nothing to work out. */
static void test_share(row_tests *t, field_test test, bool happened, double usual, double broken) {
    if (happened || t->watch->evidence[test] > 0)
        t->steps[test] = support(happened, usual, broken);
}

/* For something that may take the place of most of the rest, however common it is already. */
static void test_takeover(row_tests *t, field_test test, bool happened, double usual) {
    if (usual < 1 - RARE)
        test_share(t, test, happened, usual, 1 - (1 - usual) / 4);
    else
        t->steps[test] = -ALARM_EVIDENCE;
}

/* For something that counts only if it used to be rare. */
static void test_novelty(row_tests *t, field_test test, bool happened, double usual, double most_usual,
                         double broken) {
    if (usual < most_usual)
        test_share(t, test, happened, usual, broken);
    else
        t->steps[test] = -ALARM_EVIDENCE;
}

static void test_size(row_tests *t, double log_size) {
    double sizes = t->usual->kinds[CELL_NUMBER] - t->usual->zeros;
    if (sizes < FEWEST_VALUES)
        return;
    double deviation = fmax(sqrt(t->usual->log_variance), LEAST_DEVIATION) * (1 + 4 / sizes);
    double shift = fmin(fmax((log_size - t->usual->log_mean) / deviation, -WILDEST_SHIFT), WILDEST_SHIFT);
    t->steps[TEST_LARGER] = UNIT_SHIFT * (shift - UNIT_SHIFT / 2);
    t->steps[TEST_SMALLER] = UNIT_SHIFT * (-shift - UNIT_SHIFT / 2);
}

static void test_value(row_tests *t, const field_sighting *seen, cell_kind usual_kind, double log_size) {
    const field_habits *usual = t->usual;
    const field_cell *cell = seen->cell;
    double of_kind = usual->kinds[usual_kind];
    if (of_kind < FEWEST_VALUES)
        return;
    test_novelty(t, TEST_TYPE, cell->kind != usual_kind, 1 - of_kind / field_present_rows(usual), 0.3, 0.75);
    if (cell->kind != usual_kind)
        return;
    if (cell->kind == CELL_CATEGORY)
        test_novelty(t, TEST_CATEGORIES, seen->is_new_category, usual->new_categories / of_kind, 0.2, 0.8);
    if (cell->kind == CELL_NUMBER)
        test_takeover(t, TEST_ZERO, cell->number == 0, usual->zeros / of_kind);
    if (cell->kind == CELL_NUMBER && cell->number != 0)
        test_size(t, log_size);
}

cell_kind field_usual_kind(const field_state *s) {
    cell_kind commonest = CELL_NUMBER;
    for (cell_kind kind = 0; kind < CELL_KINDS; kind++)
        if (s->usual.kinds[kind] > s->usual.kinds[commonest])
            commonest = kind;
    return commonest;
}

/* What is said of a field's values fades while there are none, or it could never be taken back. */
static void test_row(row_tests *t, const field_sighting *seen, cell_kind usual_kind, double log_size) {
    double presence = field_presence(t->usual);
    if (t->usual->rows < FEWEST_ROWS)
        return;
    test_takeover(t, TEST_MISSING, seen->cell == NULL, 1 - presence);
    test_novelty(t, TEST_UNKNOWN, seen->cell != NULL, presence, RARE, 0.5);
    if (seen->cell != NULL)
        test_value(t, seen, usual_kind, log_size);
    else if (t->watch->raised[TEST_MISSING] > 0)
        t->steps[TEST_ZERO] = t->steps[TEST_TYPE] = t->steps[TEST_CATEGORIES] = t->steps[TEST_LARGER] =
            t->steps[TEST_SMALLER] = -1;
}

bool field_watch_is_raised(const field_watch *w) {
    for (field_test test = 0; test < FIELD_TESTS; test++)
        if (w->raised[test] > 0)
            return true;
    return false;
}

static bool has_evidence(const field_watch *w, double least) {
    for (field_test test = 0; test < FIELD_TESTS; test++)
        if (w->evidence[test] >= least || w->raised[test] > 0)
            return true;
    return false;
}

/* From which more rows are wanted. A table with many fields of categories has new ones in most rows. */
static double doubtful_evidence(field_test test) {
    return test == TEST_CATEGORIES ? ALARM_EVIDENCE / 2 : SUSPECT_EVIDENCE;
}

/* Returns the flags that follow from them. */
static unsigned take_steps(field_watch *w, const double *steps, const field_sighting *seen) {
    unsigned news = 0;
    for (field_test test = 0; test < FIELD_TESTS; test++) {
        if (steps[test] <= 0 && w->evidence[test] == 0)
            continue;
        bool was_quiet = !has_evidence(w, NOTABLE_EVIDENCE);
        w->evidence[test] = fmin(fmax(w->evidence[test] + steps[test], 0), ALARM_EVIDENCE);
        if (was_quiet && has_evidence(w, NOTABLE_EVIDENCE)) {
            w->since = w->since > 0 ? w->since : seen->examples;
            w->rows = 1;
            w->presence = seen->cell != NULL;
        }
        bool begins = seen->may_raise && w->raised[test] == 0 && w->evidence[test] == ALARM_EVIDENCE;
        bool ends = w->raised[test] > 0 && w->evidence[test] == 0;
        if (begins)
            w->raised_at = seen->examples;
        if (begins || ends) {
            w->raised[test] = begins;
            news |= FIELD_ALARMS_CHANGED;
        }
        if (w->raised[test] > 0 ? steps[test] < 0 : w->evidence[test] >= doubtful_evidence(test))
            news |= FIELD_WANTS_MORE_ROWS;
    }
    if (w->since > 0 && !has_evidence(w, NOTABLE_EVIDENCE))
        w->since = 0;
    return news;
}

static void add_number(field_habits *usual, double number, double log_size) {
    bool is_first = usual->kinds[CELL_NUMBER] == 1;
    usual->least = is_first || number < usual->least ? number : usual->least;
    usual->most = is_first || number > usual->most ? number : usual->most;
    if (number == 0) {
        usual->zeros += 1;
        return;
    }
    double rate = 1 / fmax(usual->kinds[CELL_NUMBER] - usual->zeros, 1);
    double distance = log_size - usual->log_mean;
    usual->log_mean += rate * distance;
    usual->log_variance = (1 - rate) * (usual->log_variance + rate * distance * distance);
}

static void add_to_habits(field_habits *usual, const field_sighting *seen, double log_size) {
    if (usual->rows >= MOST_ROWS) {
        usual->rows /= 2;
        usual->zeros /= 2;
        usual->new_categories /= 2;
        for (cell_kind kind = 0; kind < CELL_KINDS; kind++)
            usual->kinds[kind] = usual->kinds[kind] > RARE ? usual->kinds[kind] / 2 : 0;
    }
    usual->rows += 1;
    if (seen->cell == NULL)
        return;
    usual->kinds[seen->cell->kind] += 1;
    usual->new_categories += seen->is_new_category;
    if (seen->cell->kind == CELL_NUMBER)
        add_number(usual, seen->cell->number, log_size);
}

/* Keeps what the words of an alarm will need. */
static void note_oddities(field_watch *w, const field_cell *cell, cell_kind usual_kind, double log_size) {
    if (cell->kind != usual_kind)
        w->odd_kind = cell->kind;
    if (cell->kind != CELL_NUMBER || cell->number == 0)
        return;
    if (w->evidence[TEST_LARGER] + w->evidence[TEST_SMALLER] < SUSPECT_EVIDENCE) {
        w->odd_numbers = 0;
    } else if (w->raised[TEST_LARGER] + w->raised[TEST_SMALLER] == 0) {
        w->odd_numbers += 1;
        w->odd_log_mean += (log_size - w->odd_log_mean) / w->odd_numbers;
    }
}

static bool has_few_numbers(const field_habits *usual) {
    double sizes = usual->kinds[CELL_NUMBER] - usual->zeros;
    return sizes >= FEWEST_VALUES && sizes < SPARSE_SHARE * usual->rows && usual->log_variance > 0;
}

/* A field that is mostly 0 or absent gives few numbers to test. So a number that begins to raise its alarm,
 * or to end it, calls for a closer look. */
static bool wants_close_look(const row_tests *t, double number) {
    const field_habits *usual = t->usual;
    const field_watch *w = t->watch;
    if (t->steps[TEST_LARGER] == 0 || !has_few_numbers(usual))
        return false;
    double step = fmax(t->steps[TEST_LARGER], t->steps[TEST_SMALLER]);
    if (w->raised[TEST_LARGER] + w->raised[TEST_SMALLER] > 0)
        return step < 0;
    bool is_unheard_of = fabs(number) > 2 * fmax(usual->most, -usual->least);
    return step > 0 &&
           (is_unheard_of || w->evidence[TEST_LARGER] + w->evidence[TEST_SMALLER] + step >= SUSPECT_EVIDENCE);
}

static bool has_size(const field_cell *cell) {
    return cell != NULL && cell->kind == CELL_NUMBER && cell->number != 0;
}

static double log_size_of(const field_cell *cell) {
    return has_size(cell) ? logarithm(fmax(fabs(cell->number), 1e-300)) : 0;
}

bool field_glance(field_state *s, const field_cell *cell, double examples) {
    field_watch *w = &s->watches[ROWS_TO_LEARN];
    row_tests t = {&s->usual, w};
    test_row(&t, &(field_sighting){.cell = cell}, field_usual_kind(s), log_size_of(cell));
    bool is_odd = false;
    for (field_test test = 0; test < FIELD_TESTS; test++)
        is_odd |= t.steps[test] >= NOTABLE_EVIDENCE;
    if (is_odd == (w->since > 0) || has_evidence(w, NOTABLE_EVIDENCE))
        return false;
    w->since = is_odd ? examples : 0;
    return true;
}

unsigned field_observe(field_state *s, const field_sighting *seen) {
    field_watch *w = &s->watches[seen->source];
    const field_cell *cell = seen->cell;
    double log_size = log_size_of(cell);
    cell_kind usual_kind = field_usual_kind(s);
    w->rows = fmin(w->rows + 1, PRESENCE_MEMORY);
    w->presence += ((cell != NULL) - w->presence) / w->rows;
    w->presence = w->presence > 1e-9 ? w->presence : 0;

    row_tests t = {&s->usual, w};
    test_row(&t, seen, usual_kind, log_size);
    unsigned news = has_size(cell) && wants_close_look(&t, cell->number) ? FIELD_WANTS_CLOSE_LOOK : 0;
    news |= take_steps(w, t.steps, seen);
    if (has_few_numbers(&s->usual))
        news |= FIELD_WANTS_MORE_ROWS;
    if (cell != NULL)
        note_oddities(w, cell, usual_kind, log_size);
    if (seen->source == ROWS_TO_PREDICT)
        return news;

    if (!has_evidence(w, SUSPECT_EVIDENCE)) {
        add_to_habits(&s->usual, seen, log_size);
    } else if (field_watch_is_raised(w) && seen->examples - w->raised_at >= ALARM_ADOPTED_EXAMPLES) {
        *s = (field_state){0};
        news |= FIELD_ALARMS_CHANGED;
    }
    return news;
}
