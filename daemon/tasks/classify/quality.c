#include "daemon/tasks/classify/quality.h"

#include "daemon/tasks/sums.h"

bool quality_start(quality *q, uint64_t window, bool binary, bool with_probabilities) {
    *q = (quality){.window = window, .binary = binary};
    return buffer_grow_zeroed(&q->scores, with_probabilities ? sizeof(histograms) : 0) &&
           quality_set_classes(q, binary ? 2 : 0);
}

bool quality_set_classes(quality *q, size_t count) {
    size_t bytes = sizeof(tally) + count * sizeof(class_counters);
    if (!buffer_grow_zeroed(&q->weighted, bytes) || !buffer_grow_zeroed(&q->plain, bytes)) {
        q->weighted.size = q->plain.size;
        return false;
    }
    q->weighted.size = q->plain.size = bytes;
    return true;
}

static void add_counter(counter *sum, const counter *more) {
    for (size_t period = 0; period < PERIODS; period++)
        sum->in[period] += more->in[period];
}

static void move_tally(tally *t, size_t before, const uint32_t *destinations, size_t count,
                       class_counters *room) {
    memset(room, 0, count * sizeof *room);
    for (size_t k = 0; k < before; k++) {
        if (destinations[k] >= count)
            continue;
        add_counter(&room[destinations[k]].actual, &t->classes[k].actual);
        add_counter(&room[destinations[k]].predicted, &t->classes[k].predicted);
        add_counter(&room[destinations[k]].right, &t->classes[k].right);
    }
    memcpy(t->classes, room, count * sizeof *room);
}

/* The probabilities of many classes say nothing of one score for two, so their sums start again. */
void quality_move_classes(quality *q, const uint32_t *destinations, size_t count, bool binary,
                          class_counters *room) {
    tally *both[] = {BUFFER_ITEMS(&q->plain, tally), BUFFER_ITEMS(&q->weighted, tally)};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        move_tally(both[i], quality_classes(q), destinations, count, room);
        if (binary != q->binary)
            both[i]->scored = both[i]->loss = both[i]->probability = (counter){0};
    }
    if (binary != q->binary && quality_has_probabilities(q))
        memset(q->scores.data, 0, q->scores.size);
    q->binary = binary;
    quality_set_classes(q, count);
}

size_t quality_bytes(const quality *q) {
    return q->plain.size + q->weighted.size + q->scores.size;
}

void quality_fini(quality *q) {
    BUFFERS_DO(buffer_fini, &q->plain, &q->weighted, &q->scores);
}

void quality_count_weighted(quality *q, const answered *o) {
    if (!q->has_weights)
        memcpy(q->weighted.data, q->plain.data, q->plain.size);
    q->has_weights = true;
    tally_count(quality_tally(q, true), o->actual, o->picked, o->weight);
}

static void tally_probability(tally *t, double loss, double probability, double weight) {
    t->scored.in[CURRENT] += weight;
    t->loss.in[CURRENT] += weight * loss;
    t->probability.in[CURRENT] += weight * probability;
}

static void count_in_bin(quality *q, bool is_own, size_t bin, double count) {
    BUFFER_ITEMS(&q->scores, histograms)->bins[is_own][bin].in[CURRENT] += count;
}

/* These return the probability of the actual class. Each of many classes is binned by the log-odds of
 * its probability, and most lie in the lowest bin, which needs no logarithm. */
static double count_classes(quality *q, const answered *o) {
    double probabilities[MAX_CLASSES];
    size_t count = o->score_count;
    find_probabilities(o->scores, count, o->link, probabilities);
    double own = probabilities[o->actual];
    double lowest = sigmoid(-BINNED_LOG_ODDS);
    size_t higher = 0;
    probabilities[o->actual] = 0;
    for (size_t k = 0; k < count; k++) {
        double other = probabilities[higher] = probabilities[k];
        higher += other > lowest;
    }
    probabilities[higher] = own;
    for (size_t n = 0; n <= higher; n++)
        count_in_bin(q, n == higher, score_bin(log_odds_of(probabilities[n])), 1);
    count_in_bin(q, false, 0, (double)(count - 1 - higher));
    return own;
}

static double count_scores(quality *q, const answered *o) {
    if (!q->binary)
        return count_classes(q, o);
    count_in_bin(q, o->actual, score_bin(o->scores[0]), 1);
    return class_probability(o->scores, 1, o->actual, LINK_BINARY);
}

/* An example of a class that was new, or held back, had no probability, and is left out. */
void quality_count_probability(quality *q, const answered *o) {
    if (!class_is_scored(o->scores, o->score_count, o->actual, q->binary))
        return;
    double of_actual = count_scores(q, o);
    double loss = -logarithm(of_actual);
    double of_positive = 0;
    if (q->binary)
        of_positive = o->actual == 1 ? of_actual : 1 - of_actual;
    tally_probability(quality_tally(q, false), loss, of_positive, 1);
    if (q->has_weights)
        tally_probability(quality_tally(q, true), loss, of_positive, o->weight);
}

static void roll_counters(buffer *b) {
    counter *all = BUFFER_ITEMS(b, counter);
    for (size_t i = 0; i < BUFFER_COUNT(b, counter); i++)
        all[i] = (counter){{all[i].in[EARLIER] + all[i].in[PREVIOUS], all[i].in[CURRENT], 0}};
}

void quality_roll(quality *q) {
    roll_counters(&q->plain);
    roll_counters(&q->weighted);
    roll_counters(&q->scores);
    q->in_window = 0;
}

static void write_sums(const buffer *b, buffer *out) {
    sums_write(b->data, b->size, out);
}

void quality_write(const quality *q, buffer *out) {
    pack_array(out, 4);
    pack_uint(out, q->in_window);
    write_sums(&q->plain, out);
    if (q->has_weights)
        write_sums(&q->weighted, out);
    else
        pack_nil(out);
    write_sums(&q->scores, out);
}

static bool apply_sums(buffer *b, const object *list, fault *f) {
    return sums_read(list, "quality", 0, b->data, b->size, f);
}

bool quality_apply(quality *q, const object *stored, fault *f) {
    const object *parts = NULL;
    if (!read_tuple(stored, "quality", 4, &parts, f) ||
        !read_uint(&parts[0], "the place in the window", 0, q->window, &q->in_window, f))
        return false;
    if (!apply_sums(&q->plain, &parts[1], f) || !apply_sums(&q->scores, &parts[3], f))
        return false;
    q->has_weights = parts[2].type != MSGPACK_OBJECT_NIL;
    return !q->has_weights || apply_sums(&q->weighted, &parts[2], f);
}
