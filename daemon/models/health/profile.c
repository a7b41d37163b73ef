/* Which rows are sampled, and which fields have a place. */
#include "daemon/models/health/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* The first rows are all taken, so that a small model has a profile too. Then the mean gap is the long
     * one, or the short one while a field wants more rows. */
    FIRST_SAMPLES = 512,
    LONG_GAP = 192,
    SHORT_GAP = 32,
    /* A field can ask for a close look, of so many samples. Each of those is paid for by one at the usual
     * gap, or soon will be. */
    CLOSE_GAP = 2,
    CLOSE_LOOKS = 64,
    MOST_OWED_LOOKS = 512,
    /* Someone who tries a few examples by hand is no broken producer. */
    FEWEST_TO_RAISE = 64,
    /* Once predictions have stopped for so many rows to learn, what they showed is out of date. */
    STALE_ROWS = 1500,
    FEWEST_TO_GLANCE = 16,
    PRUNING_SAMPLES = 256,
    HASH_SUFFIX_BYTES = 9,
    SEEN_BITS = 1 << 12,
    WORK_PER_FIELD = 64,
};

#define PRUNED_PRESENCE 0.05

profile *profile_create(void) {
    profile *p = calloc(1, sizeof *p);
    if (p != NULL)
        pthread_mutex_init(&p->lock, NULL);
    return p;
}

void profile_destroy(profile *p) {
    if (p == NULL)
        return;
    buffer_fini(&p->fields);
    pthread_mutex_destroy(&p->lock);
    free(p);
}

static bool is_name_taken(const profile *p, const profiled_field *last) {
    for (size_t i = 0; i + 1 < profile_field_count(p); i++)
        if (strcmp(profile_field_at(p, i)->name, last->name) == 0)
            return true;
    return false;
}

/* A long name is cut. If that makes it another's, it ends in its hash, so that the two can be told apart. */
profiled_field *profile_add_field(profile *p, uint64_t hash, span name) {
    profiled_field *added = buffer_extend(&p->fields, sizeof *added);
    if (added == NULL)
        return NULL;
    *added = (profiled_field){hash};
    span head = text_head(name, FIELD_NAME_BYTES);
    memcpy(added->name, head.data, head.size);
    if (is_name_taken(p, added)) {
        head = text_head(name, FIELD_NAME_BYTES - HASH_SUFFIX_BYTES);
        snprintf(added->name + head.size, HASH_SUFFIX_BYTES + 1, "~%08" PRIx32, (uint32_t)hash);
    }
    p->bytes = p->fields.size;
    return added;
}

/* Rows mostly have their fields in one order, so the search starts where the last one ended. */
static profiled_field *find_field(const profile *p, const field_cell *cell, size_t *next) {
    for (size_t tried = 0; tried < profile_field_count(p); tried++) {
        size_t index = *next < profile_field_count(p) ? *next : 0;
        *next = index + 1;
        if (profile_field_at(p, index)->hash == cell->field)
            return profile_field_at(p, index);
    }
    return NULL;
}

/* It has been absent from all the rows so far. */
static profiled_field *add_new_field(profile *p, const field_cell *cell, const feature_maker *maker) {
    if (profile_field_count(p) == MAX_PROFILED_FIELDS) {
        p->counts.has_overflowed = 1;
        return NULL;
    }
    profiled_field *added =
        profile_add_field(p, cell->field, (span){maker->names.data + cell->name_start, cell->name_size});
    if (added != NULL && p->counts.has_overflowed == 0)
        added->state.usual.rows = fmin(p->counts.sampled[ROWS_TO_LEARN], FIRST_SAMPLES);
    return added;
}

static bool is_worth_a_place(const field_state *s) {
    for (row_source source = 0; source < ROW_SOURCES; source++)
        if (s->watches[source].presence >= PRUNED_PRESENCE || field_watch_is_raised(&s->watches[source]))
            return true;
    return field_presence(&s->usual) >= PRUNED_PRESENCE;
}

static void prune(profile *p) {
    size_t kept = 0;
    for (size_t i = 0; i < profile_field_count(p); i++)
        if (is_worth_a_place(&profile_field_at(p, i)->state))
            *profile_field_at(p, kept++) = *profile_field_at(p, i);
    p->bytes = p->fields.size = kept * sizeof(profiled_field);
    p->counts.has_overflowed = 1;
}

static bool forget_predictions(profile *p) {
    bool had_alarms = false;
    pthread_mutex_lock(&p->lock);
    for (size_t i = 0; i < profile_field_count(p); i++) {
        field_watch *w = &profile_field_at(p, i)->state.watches[ROWS_TO_PREDICT];
        if (field_watch_is_raised(w)) {
            *w = (field_watch){0};
            had_alarms = p->alarms_are_unwritten = true;
        }
    }
    pthread_mutex_unlock(&p->lock);
    return had_alarms;
}

/* Says whether that ended an alarm. */
static bool note_source(profile *p, row_source source, size_t rows) {
    size_t before = atomic_load_explicit(&p->unpredicted, memory_order_relaxed);
    size_t after = source == ROWS_TO_PREDICT ? 0 : before + rows;
    atomic_store_explicit(&p->unpredicted, after, memory_order_relaxed);
    return before < STALE_ROWS && after >= STALE_ROWS && forget_predictions(p);
}

/* One batch on its way through the profile. */
typedef struct {
    const profiled_batch *given;
    const feature_maker *maker;
    uint64_t seen[SEEN_BITS / 64]; /* the categories that its earlier samples had */
} sampling;

/* The model has learned none of the batch yet. By the time that it reaches a row, it will have the earlier
 * ones. */
static bool is_new_category(sampling *s, const field_cell *cell) {
    if (cell == NULL || cell->kind != CELL_CATEGORY ||
        table_holds(&s->given->estimator->predictor.table, cell->index))
        return false;
    uint64_t *word = &s->seen[cell->index % SEEN_BITS / 64];
    uint64_t bit = (uint64_t)1 << cell->index % 64;
    bool was_seen = *word & bit;
    if (s->given->is_being_learned)
        *word |= bit;
    return !was_seen;
}

static void prefetch_categories(const sampling *s) {
    uint32_t indices[MAX_PROFILED_FIELDS];
    size_t count = 0;
    const field_cell *cells = BUFFER_ITEMS(&s->maker->cells, field_cell);
    for (size_t i = 0; i < size_min(BUFFER_COUNT(&s->maker->cells, field_cell), MAX_PROFILED_FIELDS); i++)
        if (cells[i].kind == CELL_CATEGORY)
            indices[count++] = cells[i].index;
    if (count > 0)
        table_prefetch(&s->given->estimator->predictor.table, indices, count);
}

static void match_cells(profile *p, const feature_maker *maker, bool may_add) {
    const field_cell *cells = BUFFER_ITEMS(&maker->cells, field_cell);
    size_t next = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&maker->cells, field_cell); i++) {
        profiled_field *found = find_field(p, &cells[i], &next);
        if (found == NULL && may_add)
            found = add_new_field(p, &cells[i], maker);
        if (found != NULL && found->cell == NULL)
            found->cell = &cells[i];
    }
}

static unsigned observe_row(profile *p, sampling *s, size_t row_number) {
    const profiled_batch *b = s->given;
    match_cells(p, s->maker, true);
    unsigned news = 0;
    field_sighting seen = {b->source,
                           (double)(b->estimator->examples + (b->is_being_learned ? row_number : 0))};
    seen.may_raise = p->counts.sampled[b->source] >= FEWEST_TO_RAISE;
    for (size_t i = 0; i < profile_field_count(p); i++) {
        profiled_field *field = profile_field_at(p, i);
        seen.cell = field->cell;
        seen.is_new_category = is_new_category(s, seen.cell);
        double since = field->state.watches[ROWS_TO_LEARN].since;
        news |= field_observe(&field->state, &seen);
        p->alarms_are_unwritten |= field->state.watches[ROWS_TO_LEARN].since != since;
        field->cell = NULL;
    }
    return news;
}

/* Gaps are uneven, since producers may take turns. */
static size_t next_gap(profile *p, row_source source, unsigned news) {
    uint64_t sampled = (uint64_t)fmin(p->counts.sampled[source], 0x1p53);
    if (sampled < FIRST_SAMPLES)
        return 1;
    if ((news & FIELD_WANTS_CLOSE_LOOK) && p->owed_looks[source] < MOST_OWED_LOOKS)
        p->close_looks[source] = CLOSE_LOOKS;
    if (p->close_looks[source] > 0) {
        p->close_looks[source]--;
        p->owed_looks[source]++;
        return CLOSE_GAP;
    }
    p->owed_looks[source] -= p->owed_looks[source] > 0;
    size_t mean = news & FIELD_WANTS_MORE_ROWS ? SHORT_GAP : LONG_GAP;
    return mean / 2 + (size_t)((sampled * 0x9E3779B97F4A7C15U >> 32) * mean >> 32);
}

/* Returns the gap to the next sample. */
static size_t take_sample(profile *p, sampling *s, size_t row_number, bool *alarms_changed) {
    row_source source = s->given->source;
    prefetch_categories(s);
    pthread_mutex_lock(&p->lock);
    unsigned news = observe_row(p, s, row_number);
    p->counts.sampled[source] += 1;
    if (profile_field_count(p) == MAX_PROFILED_FIELDS &&
        fmod(p->counts.sampled[source], PRUNING_SAMPLES) == 0)
        prune(p);
    p->unwritten++;
    if (news & FIELD_ALARMS_CHANGED)
        *alarms_changed = p->alarms_are_unwritten = true;
    size_t gap = next_gap(p, source, news);
    pthread_mutex_unlock(&p->lock);
    return gap;
}

static bool read_cells(const batch *b, size_t row_number, feature_maker *maker) {
    features_begin_cells(maker, b->maker.settings);
    return batch_example_has_names(b, row_number) && batch_read_again(b, row_number, maker, &(fault){0});
}

/* A restore point lies between two batches, and the next sample may come only after it. So the last row of a
 * batch is looked at too, unless that is small. It is no sample, and serves only to date an alarm that the
 * samples raise. */
static void glance_at_last_row(profile *p, const profiled_batch *b, const feature_maker *maker) {
    double examples = (double)(b->estimator->examples + b->batch->count - 1);
    pthread_mutex_lock(&p->lock);
    match_cells(p, maker, false);
    for (size_t i = 0; i < profile_field_count(p); i++) {
        profiled_field *field = profile_field_at(p, i);
        p->alarms_are_unwritten |= field_glance(&field->state, field->cell, examples);
        field->cell = NULL;
    }
    pthread_mutex_unlock(&p->lock);
}

bool profile_note_batch(profile *p, const profiled_batch *b, workspace *w) {
    size_t count = b->batch->count;
    size_t row_number = atomic_load_explicit(&p->to_skip[b->source], memory_order_relaxed);
    bool alarms_changed = note_source(p, b->source, count);
    if (row_number < count) {
        sampling s = {b, &w->second_maker};
        while (row_number < count) {
            bool is_read = read_cells(b->batch, row_number, &w->second_maker);
            row_number += is_read ? take_sample(p, &s, row_number, &alarms_changed) : SHORT_GAP;
            pace_spend(w->resources.pace, is_read * (p->bytes / sizeof(profiled_field)) * WORK_PER_FIELD + 1);
        }
    }
    if (b->is_being_learned && count >= FEWEST_TO_GLANCE && read_cells(b->batch, count - 1, &w->second_maker))
        glance_at_last_row(p, b, &w->second_maker);
    atomic_store_explicit(&p->to_skip[b->source], row_number - count, memory_order_relaxed);
    return alarms_changed;
}

void profile_recount(profile *p, uint64_t examples_before, uint64_t examples) {
    pthread_mutex_lock(&p->lock);
    for (size_t i = 0; i < profile_field_count(p); i++) {
        for (row_source source = 0; source < ROW_SOURCES; source++) {
            field_watch *w = &profile_field_at(p, i)->state.watches[source];
            if (w->since > 0)
                w->since = fmax(w->since + (double)examples - (double)examples_before, 1);
            w->raised_at = (double)examples;
        }
    }
    pthread_mutex_unlock(&p->lock);
}

void profile_list_alarms(profile *p, buffer *alarms) {
    pthread_mutex_lock(&p->lock);
    for (size_t i = 0; i < profile_field_count(p); i++)
        field_list_alarms(profile_field_at(p, i), alarms);
    pthread_mutex_unlock(&p->lock);
}

void profile_name_gaps(profile *p, usual_numbers numbers, unsigned bits, buffer *gaps) {
    pthread_mutex_lock(&p->lock);
    for (const usual_number *number = numbers.items; number < numbers.items + numbers.count; number++) {
        if (number->gap_index == NO_GAP_FEATURE)
            continue;
        named_gap gap = {number->gap_index};
        BUFFER_EACH (const profiled_field, field, &p->fields)
            if (field->hash % ((uint64_t)1 << bits) == number->index)
                snprintf(gap.name, sizeof gap.name, "%s is absent", field->name);
        buffer_append(gaps, &gap, sizeof gap);
    }
    pthread_mutex_unlock(&p->lock);
}

void profile_report(profile *p, bool with_ranges, buffer *out) {
    pthread_mutex_lock(&p->lock);
    pack_map(out, profile_field_count(p));
    for (size_t i = 0; i < profile_field_count(p); i++) {
        pack_text(out, span_of(profile_field_at(p, i)->name));
        field_report(&profile_field_at(p, i)->state, with_ranges, out);
    }
    pthread_mutex_unlock(&p->lock);
}
