#include "daemon/models/quality.h"

#include "proto/scoring/probability.h"

#define BINNED_LOG_ODDS 10.0

bool quality_start(quality *q, uint64_t window, bool binary, bool with_odds) {
    *q = (quality){.window = window, .binary = binary, .likelihoods = {1, 1, 1}};
    return buffer_grow_zeroed(&q->odds, with_odds ? sizeof(odds_counters) : 0) &&
           quality_set_classes(q, binary ? 2 : 0);
}

bool quality_set_classes(quality *q, size_t count) {
    q->classes.size = size_min(q->classes.size, count * sizeof(class_counters));
    return buffer_grow_zeroed(&q->classes, count * sizeof(class_counters));
}

size_t quality_bytes(const quality *q) {
    return q->classes.size + q->odds.size;
}

void quality_fini(quality *q) {
    buffer_fini(&q->classes);
    buffer_fini(&q->odds);
}

static void multiply_likelihood(quality *q, int period, double factor) {
    q->likelihoods[period] *= factor;
    if (q->likelihoods[period] < 0x1p-500) {
        q->likelihoods[period] *= 0x1p500;
        BUFFER_ITEMS(&q->odds, odds_counters)->rescalings.in[period]++;
    }
}

static size_t bin_of(double score) {
    double place = (score + BINNED_LOG_ODDS) * (SCORE_BINS / (2 * BINNED_LOG_ODDS));
    return place >= SCORE_BINS ? SCORE_BINS - 1 : place > 0 ? (size_t)place : 0;
}

/* The first example of a class had no probability, and is left out. */
void quality_count_odds(quality *q, const double *scores, size_t count, size_t actual) {
    odds_counters *odds = BUFFER_ITEMS(&q->odds, odds_counters);
    if (q->binary ? count == 0 : actual >= count)
        return;
    for (size_t k = 0; k < count; k++)
        odds->bins[q->binary ? actual : k == actual][bin_of(scores[k])].in[CURRENT]++;
    odds->scored.in[CURRENT]++;
    multiply_likelihood(q, CURRENT,
                        q->binary ? sigmoid(actual ? scores[0] : -scores[0])
                                  : sigmoid(scores[actual]) / sigmoid_sum(scores, count));
}

static void roll_counters(buffer *b) {
    counter *all = BUFFER_ITEMS(b, counter);
    for (size_t i = 0; i < BUFFER_COUNT(b, counter); i++)
        all[i] = (counter){{all[i].in[EARLIER] + all[i].in[PREVIOUS], all[i].in[CURRENT], 0}};
}

void quality_roll(quality *q) {
    if (q->odds.size > 0)
        multiply_likelihood(q, EARLIER, q->likelihoods[PREVIOUS]);
    q->likelihoods[PREVIOUS] = q->likelihoods[CURRENT];
    q->likelihoods[CURRENT] = 1;
    roll_counters(&q->classes);
    roll_counters(&q->odds);
    q->in_window = 0;
}

static void write_counters(const buffer *b, buffer *out) {
    pack_array(out, BUFFER_COUNT(b, uint64_t));
    for (size_t i = 0; i < BUFFER_COUNT(b, uint64_t); i++)
        pack_uint(out, BUFFER_ITEMS(b, uint64_t)[i]);
}

void quality_write(const quality *q, buffer *out) {
    pack_array(out, 3 + PERIODS);
    pack_uint(out, q->in_window);
    write_counters(&q->classes, out);
    write_counters(&q->odds, out);
    for (int period = 0; period < PERIODS; period++)
        pack_double(out, q->likelihoods[period]);
}

static bool apply_counters(buffer *b, const object *list, fault *f) {
    if (list->type != MSGPACK_OBJECT_ARRAY || list->via.array.size != BUFFER_COUNT(b, uint64_t))
        return refuse(f, "quality does not have the counters of this model");
    bool ok = true;
    for (uint32_t i = 0; ok && i < list->via.array.size; i++)
        ok = read_uint(&list->via.array.ptr[i], "a counter", 0, UINT64_MAX, &BUFFER_ITEMS(b, uint64_t)[i], f);
    return ok;
}

bool quality_apply(quality *q, const object *stored, fault *f) {
    const object *parts = NULL;
    bool ok = read_tuple(stored, "quality", 3 + PERIODS, &parts, f) &&
              read_uint(&parts[0], "the place in the window", 0, q->window, &q->in_window, f) &&
              apply_counters(&q->classes, &parts[1], f) && apply_counters(&q->odds, &parts[2], f);
    for (int period = 0; ok && period < PERIODS; period++)
        ok = read_number(&parts[3 + period], "a likelihood", 0x1p-500, 1, &q->likelihoods[period], f);
    return ok;
}
