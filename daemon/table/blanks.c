/* Estimating the features that are in use, and giving back the room of the others.
 *
 * A feature gets its position before it is learned, so a compact table also lists those that never moved a
 * weight, and those that it has forgotten. */
#include "daemon/table/table.h"

enum {
    LEAST_TIDIED = 1 << 12,
    MOST_COUNTING_WORK = 1 << 22,
    SAMPLED_POSITIONS = 1 << 15,
};

static bool is_sampled(const table *t) {
    return table_used(t) > SAMPLED_POSITIONS && table_used(t) * table_feature_work(t) > MOST_COUNTING_WORK;
}

size_t table_estimating_work(const table *t) {
    if (table_has_limit(t))
        return 0;
    return (is_sampled(t) ? SAMPLED_POSITIONS : table_used(t)) * table_feature_work(t);
}

/* Multiples of the golden ratio spread evenly over the positions, and follow no pattern that indices have. */
size_t table_estimate_features(const table *t, pace *p) {
    if (table_has_limit(t) || !is_sampled(t))
        return table_count_features(t, p);
    size_t count = 0;
    for (uint32_t k = 0; k < SAMPLED_POSITIONS; k++) {
        uint32_t fraction = k * 0x9E3779B9U;
        count += !table_is_blank(t, (uint64_t)fraction * table_used(t) >> 32);
        pace_spend(p, table_feature_work(t));
    }
    return count * table_used(t) / SAMPLED_POSITIONS;
}

/* With a limit, there is room for what comes before the table is next tidied. */
static size_t tidy_capacity(const table *t, size_t features) {
    size_t wanted = size_min(2 * features + LEAST_TIDIED, t->lookup.count);
    if (table_has_limit(t))
        wanted = size_min(wanted, t->usage.most_features + t->usage.most_features / 4);
    return power_of_two_above(size_max(wanted, features));
}

/* Moving the features makes every watcher take the whole table. So it waits until three in four are blank, or
 * the table is a quarter over its limit. The features are counted only when the lookup has doubled. */
bool table_tidy(table *t, resources r, fault *f) {
    size_t listed = t->lookup.count;
    size_t most = t->usage.most_features;
    bool is_over_limit = table_has_limit(t) && listed > most + most / 4;
    if (t->direct || (!is_over_limit && listed < size_max(2 * t->tidied_count, LEAST_TIDIED)))
        return true;
    if (!pace_allows(r.pace, listed * table_feature_work(t), f))
        return false;
    size_t features = table_count_features(t, r.pace);
    bool is_worthwhile = is_over_limit || features <= listed / 4;
    if (is_worthwhile && !table_rebuild(t, tidy_capacity(t, features), false, most, r, f))
        return r.pace == NULL || !r.pace->declined; /* without the memory, the table works as it is */
    t->tidied_count = t->lookup.count;
    return true;
}

bool table_set_limit(table *t, size_t most_features, resources r, fault *f) {
    if (most_features == 0) {
        pages_fini(&t->usage.uses);
        t->usage = (usage){.forgotten = t->usage.forgotten};
        return true;
    }
    if (table_has_limit(t) || t->capacity == 0) {
        t->usage.most_features = most_features;
        return true;
    }
    return table_rebuild(t, power_of_two_above(table_count_features(t, r.pace)), false, most_features, r, f);
}
