/* A number's usual value is its mean, and its believable range is what it has had and a margin. Both come
 * from the values as the moments tame them, and a wild one at most doubles the range. So one does little
 * harm, while a new unit is followed, and large values that keep coming are believed.
 *
 * Many senders leave out their zeros, as with the counts of words. So a number is a column with gaps only if
 * most rows have it, or a fair share does and it has been sent as 0. Any other is 0 where it is absent. */
#include "daemon/tasks/usual_values.h"

#include "daemon/learn/moments.h"
#include "proto/wire/limits.h"

/* Shares of the rows that have a number. It is forgotten below the first, and is a column above the first or
 * the second. Its usual value fades in over the third, so that the score does not jump when a column comes or
 * goes. */
#define LEAST_PRESENCE 0.125F
#define MOST_ROWS 0.5F
#define FADING_PRESENCE 0.125F

/* Gaps get a feature once so many have lately come, and lose it when that count has faded to the second. */
#define GAPS_TO_MARK 1.5F
#define GAPS_TO_UNMARK 0.125F
#define GAPS_MEMORY 16384.0 /* rows */

/* A number that is 0 in all but this share of its rows is usually 0, and from twice that share on it is
 * usually its mean. A tree would take a small mean for a value that is there. */
#define MOSTLY_ZERO 0.25

/* The margin is so many widths of the range, and more while few values have come. */
#define MARGIN 0.25
#define MARGIN_TIMES_COUNT 32.0
/* A 0 that lies within so many widths of the range is believable too. */
#define WIDTHS_TO_ZERO 2.0

enum { THINNEST_SAMPLE = 64, FEWEST_SAMPLES = 8, PRESENCE_MEMORY = 512, ZEROS_MEMORY = 4096 };

/* It is stored as it lies in memory. */
typedef struct {
    moments moments;
    uint32_t index;
    float rows; /* these two count the sampled rows since it first came, and those that had it */
    float values;
    float presence;
    float nonzero_share; /* of its values */
    float least;
    float most;
    float gaps;
    uint32_t marks_gaps;
} tally;

static usual_number served_by(const tally *t, unsigned bits) {
    usual_number served = {t->index, 0, -FLT_MAX, FLT_MAX, NO_GAP_FEATURE};
    double least = t->least;
    double most = t->most;
    double width = most > least ? most - least : fabs(most);
    if (t->values < FEWEST_SAMPLES || width == 0)
        return served;
    double margin = width * (MARGIN + MARGIN_TIMES_COUNT / (double)size_max(t->moments.count, 1));
    bool is_near_zero = fmax(least, -most) <= WIDTHS_TO_ZERO * width;
    served.least = narrowed(is_near_zero ? fmin(least - margin, 0) : least - margin);
    served.most = narrowed(is_near_zero ? fmax(most + margin, 0) : most + margin);
    float sure_presence = t->presence * t->rows / (t->rows + FEWEST_SAMPLES / 2.0F);
    double fading =
        clamp((sure_presence - (t->nonzero_share < 1 ? LEAST_PRESENCE : MOST_ROWS)) / FADING_PRESENCE, 0, 1);
    if (fading == 0)
        return served;
    fading *= clamp(((double)t->nonzero_share - MOSTLY_ZERO) / MOSTLY_ZERO, 0, 1);
    served.usual = narrowed(fading * (double)t->nonzero_share * (double)t->moments.mean);
    if (t->marks_gaps)
        served.gap_index =
            (uint32_t)((t->index + (uint64_t)1) * 0x9E3779B97F4A7C15U >> 32) & ((1U << bits) - 1);
    return served;
}

/* Says whether what is served may have changed. A range shrinks only when the values have, for good: after
 * a burst of large ones, the others are still believed. */
static bool note_value(tally *t, float value, const occasion *now) {
    if (value != 0 && t->moments.scale == 0) {
        value = moments_start(&t->moments, value);
    } else if (value != 0 && moments_need(&t->moments, value, now)) {
        observation seen = moments_observe(&t->moments, value, 1, now);
        double width = (double)t->most - t->least;
        value = seen.value == value || width == 0
                    ? seen.value
                    : narrowed(clamp(seen.value, t->least - width, t->most + width));
        if (seen.starts_afresh && seen.kept == 1)
            t->least = t->most = value;
    } else if (value >= t->least && value <= t->most) {
        return false;
    }
    t->least = fminf(t->least, value);
    t->most = fmaxf(t->most, value);
    return true;
}

static bool note_gap(tally *t) {
    t->gaps += 1;
    bool begins_marking = !t->marks_gaps && t->gaps >= GAPS_TO_MARK;
    t->marks_gaps |= begins_marking;
    return begins_marking;
}

static void note_sampled_row(tally *t, float value, const occasion *now) {
    t->rows = fminf(t->rows + 1, PRESENCE_MEMORY);
    t->presence += ((float)!isnan(value) - t->presence) / t->rows;
    t->gaps = (float)faded(t->gaps, 1 - now->sampling / GAPS_MEMORY);
    t->marks_gaps = t->marks_gaps && t->gaps > GAPS_TO_UNMARK;
    if (isnan(value))
        return;
    t->values = fminf(t->values + 1, ZEROS_MEMORY);
    t->nonzero_share += ((float)(value != 0) - t->nonzero_share) / t->values;
}

/* Gives a tally to each of the row's named numbers that has none, while there is room. */
static bool admit_numbers(usual_values *u, const row *x, unsigned bits) {
    size_t count = BUFFER_COUNT(&u->tallies, tally);
    size_t added = 0;
    size_t looked_at = 0;
    for (; looked_at < row_number_count(x) && count + added < MOST_USUAL_NUMBERS; looked_at++)
        added += usual_numbers_find(usual_numbers_in(&u->served), x->numbers[1 + looked_at]) == NULL;
    if (!buffer_extend(&u->tallies, added * sizeof(tally)) ||
        !buffer_extend(&u->served, added * sizeof(usual_number)))
        return false;

    /* The two lists merge from the back. */
    tally *all = BUFFER_ITEMS(&u->tallies, tally);
    usual_number *served = BUFFER_ITEMS(&u->served, usual_number);
    for (size_t end = count + added; end > count;) {
        uint32_t index = x->numbers[looked_at];
        bool keeps = count > 0 && all[count - 1].index >= index;
        looked_at -= !keeps || all[count - 1].index == index;
        all[--end] = keeps ? all[--count] : (tally){.index = index, .least = FLT_MAX, .most = -FLT_MAX};
        served[end] = served_by(&all[end], bits);
    }
    return true;
}

static void drop_rare_numbers(usual_values *u) {
    tally *all = BUFFER_ITEMS(&u->tallies, tally);
    usual_number *served = BUFFER_ITEMS(&u->served, usual_number);
    size_t kept = 0;
    for (size_t n = 0; n < BUFFER_COUNT(&u->tallies, tally); n++) {
        all[kept] = all[n];
        served[kept] = served[n];
        kept += all[n].presence >= LEAST_PRESENCE;
    }
    u->tallies.size = kept * sizeof *all;
    u->served.size = kept * sizeof *served;
}

bool usual_values_learn(usual_values *u, const row *x, uint64_t example, unsigned bits, completed_rows *out) {
    occasion now = occasion_of((double)example, THINNEST_SAMPLE, LARGE_STEP);
    if ((now.is_sampled && !admit_numbers(u, x, bits)) ||
        !completed_rows_add(out, usual_numbers_in(&u->served), x, false))
        return false;
    const float *found = BUFFER_ITEMS(&out->found, float);
    tally *all = BUFFER_ITEMS(&u->tallies, tally);
    for (size_t n = 0, count = BUFFER_COUNT(&u->tallies, tally); n < count; n++) {
        bool has_changed = isnan(found[n]) ? note_gap(&all[n]) : note_value(&all[n], found[n], &now);
        if (now.is_sampled)
            note_sampled_row(&all[n], found[n], &now);
        if (has_changed || now.is_sampled)
            BUFFER_ITEMS(&u->served, usual_number)[n] = served_by(&all[n], bits);
    }
    if (now.is_sampled)
        drop_rare_numbers(u);
    return true;
}

static bool reserve_for(buffer *b, const buffer *from) {
    return buffer_reserve(b, from->size - size_min(from->size, b->size));
}

bool usual_values_reserve(usual_values *u, const usual_values *from) {
    return reserve_for(&u->tallies, &from->tallies) && reserve_for(&u->served, &from->served);
}

bool usual_values_copy(usual_values *u, const usual_values *from) {
    BUFFERS_DO(buffer_clear, &u->tallies, &u->served);
    return buffer_append(&u->tallies, from->tallies.data, from->tallies.size) &&
           buffer_append(&u->served, from->served.data, from->served.size);
}

void usual_values_fini(usual_values *u) {
    BUFFERS_DO(buffer_fini, &u->tallies, &u->served);
}

void usual_values_write(const usual_values *u, fields *record) {
    if (u->tallies.size > 0)
        pack_bin(field(record, "numbers"), buffer_span(&u->tallies));
}

static bool is_sound(const tally *t) {
    return floats_are_finite(t, sizeof *t) && t->index < INDEX_LIMIT && t->rows >= 0 && t->values >= 0;
}

bool usual_values_read(usual_values *u, const object *record, unsigned bits, fault *f) {
    const object *given = object_get(record, "numbers");
    const void *stored = NULL;
    size_t count = 0;
    BUFFERS_DO(buffer_clear, &u->tallies, &u->served);
    if (given == NULL || !read_elements(given, "numbers", sizeof(tally), &stored, &count, f))
        return given == NULL;
    if (count > MOST_USUAL_NUMBERS)
        return refuse(f, "a model cannot know %zu named numbers", count);
    usual_number *served = buffer_extend(&u->served, count * sizeof *served);
    if (served == NULL || !buffer_append(&u->tallies, stored, count * sizeof(tally)))
        return fail_memory(f);
    const tally *all = BUFFER_ITEMS(&u->tallies, tally);
    for (size_t n = 0; n < count; n++) {
        if (!is_sound(&all[n]) || (n > 0 && all[n].index <= all[n - 1].index))
            return refuse(f, "numbers is damaged");
        served[n] = served_by(&all[n], bits);
    }
    return true;
}
