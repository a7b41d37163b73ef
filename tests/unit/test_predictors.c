/* What the seam of predictors allows, beyond what today's tasks and algorithms use of it. */
#include "tests/unit/support.h"

#include "daemon/learn/auto/auto.h"
#include "daemon/tasks/driving.h"
#include "proto/wire/limits.h"

#include <stdio.h>

static void learn_labels(estimator *e, const row *x, const uint32_t *labels, size_t count, double *scores) {
    SCOPED(workspace_fini) workspace w = {0};
    row_set set = {x, 1, x->count, x->indices[x->count - 1] + 1};
    training t;
    assert_true(training_begin(e, set, 1, &w, &t, &(fault){0}));
    t.x = x;
    t.positions = w.placement.rows;
    t.classes = labels;
    t.class_count = count;
    methods_of(&e->predictor)->learn(&e->predictor, &t, scores);
}

/* Teaches one row that is of the first and the last of three classes, and one that is of none. */
static void learn_tags(const char *name, double of_tagged[3], double of_untagged[3]) {
    const row tagged = {(uint32_t[]){1}, NULL, 1};
    const row untagged = {(uint32_t[]){2}, NULL, 1};
    char json[80];
    snprintf(json, sizeof json, "{'algorithm': '%s', 'classes': [0, 1, 2]}", name);
    model *m = model_from(json);
    for (int round = 0; round < 50; round++) {
        learn_labels(&m->estimator, &tagged, (uint32_t[]){0, 2}, 2, of_tagged);
        learn_labels(&m->estimator, &untagged, NULL, 0, of_untagged);
    }
    model_destroy(m);
}

TEST(one_against_rest_learns_an_example_of_several_classes_or_of_none) {
    for (const algorithm *const *a = algorithms; *a != NULL; a++) {
        if (!(*a)->methods->scorer->is_linear || (*a)->methods == &auto_methods)
            continue;
        double of_tagged[3];
        double of_untagged[3];
        learn_tags((*a)->name, of_tagged, of_untagged);
        assert_true(of_tagged[0] > 0 && of_tagged[1] < 0 && of_tagged[2] > 0);
        assert_true(of_untagged[0] < 0 && of_untagged[1] < 0 && of_untagged[2] < 0);
    }
}

/* Its scores are those of a softmax, so their sign says nothing. */
TEST(auto_ranks_all_classes_of_an_example_above_the_rest) {
    double of_tagged[3];
    double of_untagged[3];
    learn_tags("auto", of_tagged, of_untagged);
    assert_true(fmin(of_tagged[0], of_tagged[2]) > of_tagged[1] + 2);
    assert_near(of_tagged[0], of_tagged[2], 1e-6);
    for (size_t k = 0; k < 3; k++)
        assert_true(of_untagged[k] < of_tagged[0] - 2);
}

static unsigned char *last_byte(const table *t, uint32_t index) {
    return (unsigned char *)table_cell(t, 0, table_position(t, index)) + t->cell_bytes - 1;
}

static void mark_feature(table *t, uint32_t index) {
    SCOPED(placement_fini) placement p = {0};
    row_set set = {&(row){&index, NULL, 1}, 1, 1, index + 1};
    assert_true(table_place(t, set, (resources){0}, &p, &(fault){0}));
    *last_byte(t, index) = (unsigned char)(index % 255 + 1);
}

static void copy_through_a_record(const table *from, table *to) {
    scoped_buffer positions = {0};
    scoped_buffer bytes = {0};
    scoped_unpacker u = {0};
    SCOPED(placement_fini) placement p = {0};
    object record;
    fault f;
    fields map = fields_open(&bytes);
    table_list_by_index(from, &positions);
    table_write(from, BUFFER_ITEMS(&positions, uint32_t), BUFFER_COUNT(&positions, uint32_t), &map);
    assert_true(unpack_map(&u, buffer_span(&bytes), MAX_ITEMS, &record, &f));
    assert_true(table_add_column(to, (resources){0}, &f) && table_read(to, &record, (resources){0}, &p, &f));
}

TEST(a_cell_of_any_size_survives_a_change_of_form_and_a_record) {
    enum { FEATURES = 3000 };
    static const size_t sizes[] = {1, 4, 12, 68};
    for (size_t k = 0; k < COUNT_OF(sizes); k++) {
        SCOPED(table_fini) table t = {.cell_bytes = sizes[k]};
        SCOPED(table_fini) table copy = {.cell_bytes = sizes[k]};
        assert_true(table_add_column(&t, (resources){0}, &(fault){0}));
        for (uint32_t index = 0; index < FEATURES; index++)
            mark_feature(&t, index);
        assert_true(t.direct);
        mark_feature(&t, INDEX_LIMIT - 1);
        assert_false(t.direct);

        copy_through_a_record(&t, &copy);
        assert_int_equal(table_count_features(&copy, NULL), FEATURES + 1);
        for (uint32_t index = 0; index < FEATURES; index++)
            assert_int_equal(*last_byte(&copy, index), index % 255 + 1);
        assert_false(table_holds(&copy, FEATURES));
    }
}

RUN(T(one_against_rest_learns_an_example_of_several_classes_or_of_none),
    T(auto_ranks_all_classes_of_an_example_above_the_rest),
    T(a_cell_of_any_size_survives_a_change_of_form_and_a_record))
