#include "daemon/models/feedback/timing.h"

#include <xxhash.h>

#define KEPT_AT_CHANGE 0.999
#define CLEAR_T 4.5 /* from which kinds differ. It is high, since it is looked at after every label. */
#define DOUBTFUL_T 2.0
#define LEAST_DIFFERENCE 0.02
#define CHANGES_TO_TRUST 16.0
#define FEW_LABELS 32.0
#define USUAL_EXAMPLES 100 /* from which a model's shares of classes count */
#define SURPRISE 3.0       /* the logarithm of 20. A false alarm only holds labels until the class comes. */
#define FEWEST_TO_SURPRISE 3.0
#define TURNS_TO_GIVE_UP 1000.0
#define SILENCE_MEMORY 200.0
#define MOST_SILENT_SHARE 0.58
#define RAREST_SHARE 0.02 /* of the surprises. A rarer class counts for less than the others. */

enum { LOWER_HALF, UPPER_HALF, IN_THE_MIDDLE, RAREST_SAMPLING = 64 };

/* By its rank in a sample of earlier amounts, on which a wild one has no more effect than any other. */
static size_t kind_of_amount(timing *t, double amount) {
    uint64_t seen = (uint64_t)t->labels;
    int balance = 0;
    amount = clamp(amount, -1e100, 1e100);
    for (size_t i = 0; i < size_min(seen, SAMPLED_AMOUNTS); i++)
        balance += (t->amounts[i] < amount) - (t->amounts[i] > amount);
    uint64_t period = size_min(seen / SAMPLED_AMOUNTS + 1, RAREST_SAMPLING);
    if (seen % period == 0)
        t->amounts[seen / period % SAMPLED_AMOUNTS] = amount;
    if (balance == 0)
        return IN_THE_MIDDLE;
    return balance > 0 ? UPPER_HALF : LOWER_HALF;
}

/* A class that an open model has yet to learn has no index. */
static size_t kind_of_class(const classes *all, const label *y) {
    size_t index = classes_find(all, y);
    if (index == classes_count(all))
        index = y->text.data ? XXH3_64bits(y->text.data, y->text.size) : (size_t)y->number;
    return index % LABEL_KINDS;
}

static bool knows_usual_shares(const model *m) {
    return m->estimator.task->class_weight != NULL && model_examples(m) >= USUAL_EXAMPLES;
}

static double weight_of(const model *m, size_t class_index) {
    return m->estimator.task->class_weight(&m->estimator, class_index);
}

static double total_weight(const model *m) {
    double total = 0;
    for (size_t k = 0; k < classes_count(&m->settings.classes); k++)
        total += weight_of(m, k);
    return fmax(total, DBL_MIN);
}

double timing_usual_surprise_rate(const model *m) {
    const classes *all = &m->settings.classes;
    size_t silent = knows_usual_shares(m) ? classes_find(all, settings_silence(&m->settings)) : SIZE_MAX;
    return silent < classes_count(all) ? 1 - weight_of(m, silent) / total_weight(m) : 0;
}

double timing_surprise_weight(const model *m, const label *y) {
    const classes *all = &m->settings.classes;
    size_t count = classes_count(all);
    if (count <= 2 || count > LABEL_KINDS || !knows_usual_shares(m))
        return 1;
    size_t own = classes_find(all, y);
    size_t silent = classes_find(all, settings_silence(&m->settings));
    double surprises = total_weight(m) - (silent < count ? weight_of(m, silent) : 0);
    if (own == count || !(surprises > DBL_MIN))
        return 1;
    double least = RAREST_SHARE * surprises;
    double classes_in_effect = 0;
    for (size_t k = 0; k < count; k++)
        classes_in_effect += k == silent ? 0 : fmin(weight_of(m, k) / least, 1);
    return surprises / fmax(weight_of(m, own), least) / fmax(classes_in_effect, 1);
}

static double share_of_unseen(const timing *t, const model *m) {
    double unseen = 0;
    for (size_t k = 0; k < classes_count(&m->settings.classes); k++)
        unseen += t->counts[k % LABEL_KINDS] == 0 ? weight_of(m, k) : 0;
    return unseen / total_weight(m);
}

static bool lacks_a_kind(const timing *t) {
    if (t->labels == 0 || t->labels_in_turn >= TURNS_TO_GIVE_UP)
        return false;
    if (t->unseen_share < 0)
        return t->changes_of_kind == 0;
    return t->unseen_share > 0 && t->labels >= FEWEST_TO_SURPRISE &&
           t->labels * -logarithm(fmax(1 - t->unseen_share, 1e-9)) > SURPRISE;
}

static void add_delay(timing *t, size_t kind, double delay) {
    if (t->labels > 0 && (double)kind != t->last_kind) {
        t->changes_of_kind += 1;
        t->squares = faded(t->squares, KEPT_AT_CHANGE);
        for (size_t k = 0; k < LABEL_KINDS; k++)
            t->counts[k] = t->counts[k] > 0 ? fmax(t->counts[k] * KEPT_AT_CHANGE, 1e-9) : 0;
    }
    double distance = delay - t->delays[kind];
    t->counts[kind] += 1;
    t->delays[kind] += distance / t->counts[kind];
    t->squares += distance * (delay - t->delays[kind]);
    t->last_kind = (double)kind;
    t->labels += 1;
}

/* The square of the largest t of one kind against the rest. It also finds the slowest kind. */
static double largest_squared_t(timing *t) {
    double count = 0;
    double sum = 0;
    for (size_t k = 0; k < LABEL_KINDS; k++) {
        count += t->counts[k];
        sum += t->counts[k] * t->delays[k];
    }
    double largest = 0;
    double slowest = -1;
    for (size_t k = 0; k < LABEL_KINDS; k++) {
        double others = count - t->counts[k];
        if (t->counts[k] < 1.5 || others < 1.5)
            continue;
        double difference = t->delays[k] - (sum - t->counts[k] * t->delays[k]) / others;
        if (fabs(difference) > LEAST_DIFFERENCE)
            largest = fmax(largest, difference * difference * t->counts[k] * others / fmax(t->squares, 1e-9));
        if (t->delays[k] > slowest) {
            slowest = t->delays[k];
            t->slowest_kind = (double)k;
        }
    }
    return largest;
}

/* The first label of a missing kind says little of its delay. So unless few labels are at stake, the kinds
 * count as different until they have come in turns for a while. */
static void judge(timing *t, bool lacked_a_kind) {
    if (lacked_a_kind && !lacks_a_kind(t) && t->labels > FEW_LABELS) {
        t->kinds_differ = true;
        t->changes_of_kind = 1;
    }
    double squared_t = largest_squared_t(t);
    if (squared_t > CLEAR_T * CLEAR_T && t->labels > FEW_LABELS)
        t->kinds_differ = true;
    else if (squared_t < DOUBTFUL_T * DOUBTFUL_T && t->changes_of_kind >= CHANGES_TO_TRUST)
        t->kinds_differ = false;
}

bool timing_note_label(timing *t, const model *m, const label_arrival *a) {
    const classes *all = &m->settings.classes;
    bool has_classes = settings_have_classes(&m->settings);
    bool lacked_a_kind = lacks_a_kind(t);
    if (t->labels == 0)
        t->unseen_share = knows_usual_shares(m) ? 1 : -1;
    size_t kind = has_classes ? kind_of_class(all, a->y) : kind_of_amount(t, a->y->amount);
    bool is_new_kind = t->counts[kind] == 0;
    add_delay(t, kind, logarithm((1 + (double)a->later_keys) * (1 + (double)a->age_s)));
    if (!has_classes && (t->counts[LOWER_HALF] == 0 || t->counts[UPPER_HALF] == 0))
        t->changes_of_kind = 0; /* amounts that only rise, or only fall, are no fair sample either */
    if (is_new_kind && t->unseen_share > 0)
        t->unseen_share = has_classes ? share_of_unseen(t, m) : 0;
    t->silent_share += (a->silent_share - t->silent_share) / fmin(t->labels, SILENCE_MEMORY);
    judge(t, lacked_a_kind);
    return t->kinds_differ != 0 && !lacks_a_kind(t) && (double)kind == t->slowest_kind;
}

void timing_note_turn(timing *t, bool has_expired) {
    if (lacks_a_kind(t))
        t->labels_in_turn += has_expired ? TURNS_TO_GIVE_UP : 1;
}

bool timing_is_unfair(const timing *t) {
    return t->kinds_differ != 0 || t->silent_share > MOST_SILENT_SHARE || lacks_a_kind(t);
}
