#include "tests/unit/support.h"

#include "daemon/store/points.h"
#include "proto/wire/limits.h"

#include <stdio.h>

static double weight_of(const model *m, size_t position) {
    weight_view view = {0};
    assert_true(weight_view_begin(&view, &m->estimator.predictor));
    double weight = position == BIAS_POSITION ? weight_at(&view, position, 0)
                                              : weight_of_index(&view, (uint32_t)position, 0);
    buffer_fini(&view.room);
    return weight;
}

static model *model_of(const algorithm *l, const char *more) {
    char json[128];
    snprintf(json, sizeof json, "{'algorithm': '%s'%s}", l->name, more);
    return model_from(json);
}

TEST(the_average_is_over_every_example) {
    model *m = model_from("{'algorithm': 'average'}");
    for (int i = 0; i < 2; i++)
        teach(m, "{'examples': [{'x': {'#1': 1}, 'y': 1}, {'x': {'#2': 1}, 'y': -1}]}");
    assert_near(weight_of(m, 1), 1, 0);
    assert_near(weight_of(m, 2), -0.75, 0);
    assert_near(weight_of(m, BIAS_POSITION), 0.25, 0);
    model_destroy(m);
}

TEST(pegasos_survives_a_scale_of_zero_and_leaves_no_denormal) {
    model *m = model_from("{'algorithm': 'pegasos', 'lambda': 10}");
    uint64_t seed = 1;
    teach_noise(m, &seed, 200, 2400, 2);
    for (int round = 0; round < 40; round++) {
        teach_noise(m, &seed, 500, 24, 2);
        for (uint32_t index = 0; index < 2400; index++)
            assert_true(fpclassify(weight_of(m, index)) == FP_NORMAL || weight_of(m, index) == 0);
    }
    assert_near(weight_of(m, 2399), 0, 0);
    model_destroy(m);
}

TEST(a_table_changes_form_both_ways_and_no_result_shows_it) {
    for (const algorithm *const *l = algorithms; *l != NULL; l++) {
        model *dense = model_of(*l, "");
        model *sparse = model_of(*l, "");
        uint64_t seeds[] = {5, 5};
        model_table(sparse)->width = INDEX_LIMIT; /* as if it had seen a far index */
        teach_noise(dense, &seeds[0], 3000, 6000, 2);
        teach_noise(sparse, &seeds[1], 3000, 6000, 2);
        assert_true(model_table(dense)->direct && !model_table(sparse)->direct);
        assert_same_state(dense, sparse);
        teach(dense, "{'x': {'#268435455': 1}, 'y': 1}");
        teach(sparse, "{'x': {'#268435455': 1}, 'y': 1}");
        assert_false(model_table(dense)->direct);
        assert_true(model_bytes(dense) - model_sizes(dense).memory_bytes < 4 << 20);
        assert_same_state(dense, sparse);
        model_destroy(dense);
        model_destroy(sparse);
    }
}

TEST(a_batch_over_the_budget_changes_nothing_and_keeps_no_memory) {
    model *m = model_from("{'classes': 'open'}");
    model *twin = model_from("{'classes': 'open'}");
    teach(m, "{'text': 'a b', 'y': 'one'}");
    teach(twin, "{'text': 'a b', 'y': 'one'}");
    buffer request = {0};
    buffer_printf(&request, "{'y': 'two', 'text': '");
    for (int i = 0; i < 500; i++)
        buffer_printf(&request, "w%d ", i);
    buffer_printf(&request, "'}");
    fault f;
    assert_false(try_learning(m, buffer_text(&request), 8000, &f));
    assert_mentions(&f, "max-memory");
    assert_int_equal(model_bytes(m), model_bytes(twin));
    assert_same_state(m, twin);
    buffer_fini(&request);
    model_destroy(twin);
    model_destroy(m);
}

/* Keeps what a store would: the records since the last complete sweep began. */
static void take_into(change_log *log, buffer *stored, size_t *sweep_start, size_t *folds) {
    checkpoint taken;
    assert_true(change_log_take_checkpoint(log, NULL, &taken));
    *sweep_start = taken.begins ? stored->size : *sweep_start;
    buffer_append(stored, taken.run.data, taken.run.size);
    if (taken.completes) {
        *folds += !taken.begins;
        stored->size -= *sweep_start;
        memmove(stored->data, stored->data + *sweep_start, stored->size);
    }
    buffer_fini(&taken.run);
}

static size_t follow_with_sweeps(model *m, uint32_t width, int classes) {
    change_log log;
    change_log_attach(&log, m);
    change_log_demand_whole_checkpoint(&log);
    buffer stored = {0};
    uint64_t seed = 9;
    size_t sweep_start = 0;
    size_t folds = 0;
    for (int round = 0; round < 16; round++) {
        teach_noise(m, &seed, round == 1 ? 4000 : 40, width, round < 9 ? 2 : classes);
        if (!log.sweeping && round % 3 == 0)
            change_log_start_sweep(&log);
        take_into(&log, &stored, &sweep_start, &folds);
        replay r = {0};
        model *copy = replay_finish(&r, replay_run(&r, buffer_span(&stored), &(fault){0}), &(fault){0});
        assert_non_null(copy);
        assert_same_state(m, copy);
        model_destroy(copy);
    }
    buffer_fini(&stored);
    change_log_detach(&log);
    model_destroy(m);
    return folds;
}

TEST(records_rebuild_the_model_at_every_step_of_a_sweep) {
    assert_true(follow_with_sweeps(model_from("{}"), 240000, 2) >= 2);
    assert_true(follow_with_sweeps(model_from("{'classes': 'open'}"), 1 << 24, 4) >= 2);
    follow_with_sweeps(model_from("{'algorithm': 'pegasos', 'lambda': 10}"), 240000, 2);
}

TEST(an_export_refuses_any_damaged_byte) {
    model *m = model_from("{'classes': ['a', 'b']}");
    teach(m, "{'text': 'some words', 'y': 'a'}");
    buffer file = {0};
    fault f;
    assert_true(export_write(m, (export_options){0}, NULL, &file, &f));
    for (size_t i = 0; i < file.size; i++) {
        assert_null(export_read((span){file.data, i}, (resources){0}, &f));
        file.data[i] ^= 2;
        assert_null(export_read(buffer_span(&file), (resources){0}, &f));
        file.data[i] ^= 2;
    }
    model *copy = export_read(buffer_span(&file), (resources){0}, &f);
    assert_same_state(m, copy);
    model_destroy(copy);
    buffer_fini(&file);
    model_destroy(m);
}

static span numbered_name(const int *number) {
    return (span){(const char *)number, sizeof *number};
}

TEST(names_that_are_used_once_make_way_for_new_ones_and_a_steady_producer_stays) {
    producers p = {0};
    producers_advance(&p, producers_claim(&p, span_of("nightly"), &(fault){0}), 500, 1);
    int count = 0;
    for (int64_t now_s = 1; now_s < 3600; now_s++) {
        for (int i = 0; i < 50; i++, count++)
            producers_advance(&p, producers_claim(&p, numbered_name(&count), &(fault){0}), 2, now_s);
        if (now_s % 600 == 0)
            producers_expire(&p, now_s);
    }
    assert_in_range(dict_count(&p.by_name), 90000, 130000);
    assert_int_equal(producers_next_seq(&p, span_of("nightly")), 500);
    for (int recent = count - 50 * 600; recent < count; recent++)
        assert_int_equal(producers_next_seq(&p, numbered_name(&recent)), 2);
    producers_fini(&p);
}

TEST(a_full_table_refuses_new_producers_and_only_idle_ones_expire) {
    producers p = {0};
    fault f;
    for (int i = 0; i < MAX_PRODUCERS; i++)
        producers_advance(&p, producers_claim(&p, numbered_name(&i), &f), 7, i == 0 ? 500 : 0);
    span first = {(const char *)&(int){0}, sizeof(int)};
    assert_null(producers_claim(&p, span_of("new"), &f));
    assert_non_null(producers_claim(&p, first, &f));
    assert_false(producers_expire(&p, 599));
    assert_true(producers_expire(&p, PRODUCER_IDLE_S + 1));
    assert_int_equal(dict_count(&p.by_name), 1);
    assert_int_equal(producers_next_seq(&p, first), 7);
    buffer record = {0};
    fields map = fields_open(&record);
    producers_write(&p, false, &map);
    assert_non_null(memmem(record.data, record.size, "all_producers", strlen("all_producers")));
    buffer_fini(&record);
    producers_fini(&p);
}

TEST(automatic_points_stay_few_and_reach_back_a_day) {
    dict points = {0};
    dict_add(&points, span_of("mine"), sizeof(point));
    for (int64_t now_s = 86400; now_s < 5 * (int64_t)86400; now_s += POINT_PERIOD_S) {
        ((point *)dict_add(&points, span_of(points_automatic_tag(&(dict){0}, now_s).text), sizeof(point)))
            ->time_s = now_s;
        for (point *spare; (spare = points_find_spare(&points, NULL)) != NULL;)
            dict_remove(&points, spare);
        assert_in_range(dict_count(&points), 2, 7);
        assert_non_null(dict_find(&points, span_of(points_automatic_tag(&(dict){0}, now_s).text)));
        const point *oldest = dict_next(dict_find(&points, span_of("mine")));
        assert_true(oldest->time_s <= (now_s > 2 * (int64_t)86400 ? now_s - 86400 : 86400));
    }
    dict_fini(&points);
}

static point *add_automatic_point(dict *points, int64_t now_s, uint64_t record) {
    point *p = dict_add(points, span_of(points_automatic_tag(&(dict){0}, now_s).text), sizeof *p);
    *p = (point){.last = record, .time_s = now_s};
    for (point *spare; (spare = points_find_spare(points, NULL)) != NULL;)
        dict_remove(points, spare);
    return dict_find(points, span_of(points_automatic_tag(&(dict){0}, now_s).text));
}

TEST(automatic_points_go_on_after_the_clock_has_been_a_year_ahead) {
    const int64_t day_s = 86400;
    dict points = {0};
    uint64_t record = 0;
    for (int64_t now_s = 400 * day_s; now_s < 403 * day_s; now_s += POINT_PERIOD_S)
        add_automatic_point(&points, now_s, ++record);
    for (int64_t now_s = 35 * day_s; now_s < 38 * day_s; now_s += POINT_PERIOD_S) {
        assert_non_null(add_automatic_point(&points, now_s, ++record));
        assert_in_range(dict_count(&points), 1, 6);
    }
    DICT_EACH (point, p, &points)
        assert_true(p->time_s < 38 * day_s);
    dict_fini(&points);
}

TEST(a_producer_that_was_seen_in_the_future_still_expires) {
    producers p = {0};
    producers_advance(&p, producers_claim(&p, span_of("p"), &(fault){0}), 2, 400 * (int64_t)PRODUCER_IDLE_S);
    assert_true(producers_expire(&p, 1000));
    assert_int_equal(producers_next_seq(&p, span_of("p")), 2);
    assert_true(producers_expire(&p, 1001 + PRODUCER_IDLE_S));
    assert_int_equal(dict_count(&p.by_name), 0);
    producers_fini(&p);
}

TEST(classes_are_found_among_thousands_of_either_kind) {
    classes all = {.kind = CLASSES_OPEN};
    char names[MAX_CLASSES][8];
    label labels[MAX_CLASSES];
    for (int i = 0; i < MAX_CLASSES; i++) {
        snprintf(names[i], sizeof names[i], "%d", i / 2);
        labels[i] = i % 2 ? (label){.text = span_of(names[i])} : (label){.number = i / 2};
        assert_int_equal(classes_find(&all, &labels[i]), i);
        assert_true(classes_add(&all, &labels[i], &(fault){0}));
    }
    classes_truncate(&all, 100);
    for (size_t i = 0; i < MAX_CLASSES; i++)
        assert_int_equal(classes_find(&all, &labels[i]), size_min(i, 100));
    classes_fini(&all);
}

RUN(T(automatic_points_go_on_after_the_clock_has_been_a_year_ahead),
    T(a_producer_that_was_seen_in_the_future_still_expires),
    T(classes_are_found_among_thousands_of_either_kind), T(the_average_is_over_every_example),
    T(pegasos_survives_a_scale_of_zero_and_leaves_no_denormal),
    T(a_table_changes_form_both_ways_and_no_result_shows_it),
    T(a_batch_over_the_budget_changes_nothing_and_keeps_no_memory),
    T(records_rebuild_the_model_at_every_step_of_a_sweep), T(an_export_refuses_any_damaged_byte),
    T(names_that_are_used_once_make_way_for_new_ones_and_a_steady_producer_stays),
    T(a_full_table_refuses_new_producers_and_only_idle_ones_expire),
    T(automatic_points_stay_few_and_reach_back_a_day))
