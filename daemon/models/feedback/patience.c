#include "daemon/models/feedback/patience.h"

#include <math.h>

enum { BANDS_PER_DOUBLING = 4, TOP_BAND = AGE_BANDS - 1, QUIET_BANDS = 2 };

#define NEGLIGIBLE_SHARE 0.002
#define FEWEST_SURPRISES 20.0
#define REMEMBERED_SURPRISES 1000.0 /* at least. Beyond those, the table reaches back about key_seconds. */
/* The wait grows by at most this share of the time that passes, so that learning never stands still. */
#define FASTEST_GROWTH 0.1
/* Of the rate that the model is used to. If fewer surprises have come, the rest may just be slow. */
#define EXPECTED_SHARE 0.8
/* However quick labels are, a resend or a `cancel` gets this long, or a hundredth of key_seconds if that is
 * less. */
#define LEAST_WAIT_MS 10000.0

/* The oldest age in a band. The first takes in all ages up to a thousandth of key_seconds. */
static double top_of(const patience *p, double band) {
    return p->key_ms * exp2((band - TOP_BAND) / BANDS_PER_DOUBLING);
}

static uint64_t first_too_young(const patience *p, size_t band, const key_table *keys, double now_ms) {
    double middle_ms = band == 0 ? top_of(p, 0) / 2 : top_of(p, (double)band - 0.5);
    return key_table_first_after(keys, (int64_t)(now_ms - middle_ms));
}

void patience_start(patience *p, double key_ms, const key_table *keys, int64_t now_ms) {
    *p = (patience){key_ms, key_ms, .reviewed_ms = (double)now_ms};
    for (size_t band = 0; key_ms > 0 && band < AGE_BANDS; band++)
        p->counted_to[band] = (double)first_too_young(p, band, keys, (double)now_ms);
}

void patience_note_answer(patience *p, int64_t age_ms, double surprise, int64_t now_ms) {
    if (p->key_ms == 0)
        return;
    double place = TOP_BAND + BANDS_PER_DOUBLING * log2(fmax((double)age_ms, 1e-9) / p->key_ms);
    size_t band = (size_t)fmin(fmax(ceil(place), 0), TOP_BAND);
    p->answered[band] += 1;
    p->surprises[band] += surprise;
    p->last_label_ms = (double)now_ms;
    /* An overdue label may be part of a backlog, whose rest is still to come. */
    double lag_ms = (double)age_ms > p->wait_ms ? p->wait_ms : 0;
    if (surprise > 0)
        p->heard_ms = fmax(p->heard_ms, (double)(now_ms - age_ms) - lag_ms);
    if (p->first_label_ms == 0)
        p->first_label_ms = (double)now_ms;
}

double patience_wait_ms(const patience *p, const key_table *keys, uint64_t position) {
    double time_ms = (double)key_time_at(keys, position);
    double newest_ms = (double)key_time_at(keys, keys->end - 1);
    bool feed_was_up = fmin(time_ms + p->wait_ms, newest_ms) <= p->last_label_ms;
    return ceil(feed_was_up && time_ms <= p->heard_ms ? fmin(p->wait_ms, p->key_ms) : p->key_ms);
}

/* A while after a label, so that one of a batch is seldom looked at without the rest. */
int64_t patience_next_review_ms(const patience *p) {
    return p->first_label_ms > 0 ? (int64_t)(p->first_label_ms + top_of(p, 0)) + 1 : INT64_MAX;
}

static double sum_of(const double *bands) {
    double sum = 0;
    for (size_t band = 0; band < AGE_BANDS; band++)
        sum += bands[band];
    return sum;
}

/* Keys age only up to the last label. Labels may come in batches, and the time between two shows nothing. */
static void count_reached(patience *p, const key_table *keys) {
    for (size_t band = 0; band < AGE_BANDS; band++) {
        double end = fmax((double)first_too_young(p, band, keys, p->last_label_ms), p->counted_to[band]);
        p->reached[band] += end - p->counted_to[band];
        p->counted_to[band] = end;
    }
}

static void fade(patience *p, double elapsed_ms) {
    double kept =
        fmax(1 / (1 + elapsed_ms / p->key_ms), REMEMBERED_SURPRISES / fmax(sum_of(p->surprises), 1));
    for (size_t band = 0; kept < 1 && band < AGE_BANDS; band++) {
        p->reached[band] *= kept;
        p->answered[band] *= kept;
        p->surprises[band] *= kept;
    }
}

/* How many of the first bands have been reached by enough keys to tell anything. */
static size_t count_known_bands(const patience *p) {
    double rate = p->surprise_rate;
    size_t count = 0;
    while (count < AGE_BANDS && p->reached[count] * rate >= FEWEST_SURPRISES)
        count++;
    return count;
}

/* What counts is the chance that a key which is silent so far still brings a surprise. Where nearly all keys
 * get labels, that stays as high as it was, and the wait covers them all. */
static double wanted_wait_ms(const patience *p, double usual_rate) {
    size_t known = count_known_bands(p);
    if (known == 0)
        return p->key_ms;
    /* The share of keys with a surprise in a band or after it. */
    double from[AGE_BANDS + QUIET_BANDS + 1] = {0};
    for (size_t band = AGE_BANDS; band-- > 0;)
        from[band] = from[band + 1] + p->surprises[band] / fmax(p->reached[size_min(band, known - 1)], 1);
    size_t band = 0;
    double late = 0;
    for (double silent = 1; band < TOP_BAND; band++) {
        silent -= p->answered[band] / fmax(p->reached[band], 1);
        late = LATE_SHARE * from[0] * fmax(silent, 0);
        if (from[band + 1] <= late)
            break;
    }
    bool expects_more = p->wait_ms == p->key_ms && from[0] < EXPECTED_SHARE * usual_rate;
    if ((band + QUIET_BANDS >= known && known < AGE_BANDS) ||
        (expects_more && known < AGE_BANDS - BANDS_PER_DOUBLING))
        return p->key_ms;
    double place = (double)band;
    if (from[band + 1 + QUIET_BANDS] <= NEGLIGIBLE_SHARE * from[0]) {
        /* Delays that end abruptly, as under a daily job, are waited out. Their last tenth would come in one
         * run. */
        while (from[band + 1] > NEGLIGIBLE_SHARE * from[0])
            place = (double)++band;
    } else if (from[band] > late) {
        place -= (late - from[band + 1]) / (from[band] - from[band + 1]);
    }
    return fmax(top_of(p, place), fmin(LEAST_WAIT_MS, p->key_ms / 100));
}

void patience_review(patience *p, const key_table *keys, double usual_rate) {
    double elapsed_ms = p->last_label_ms - p->reviewed_ms;
    count_reached(p, keys);
    p->surprise_rate = sum_of(p->surprises) / fmax(p->reached[0], 1);
    p->wait_ms = fmin(wanted_wait_ms(p, usual_rate), p->wait_ms + FASTEST_GROWTH * elapsed_ms);
    fade(p, elapsed_ms);
    p->reviewed_ms = p->last_label_ms;
    p->first_label_ms = 0;
}
