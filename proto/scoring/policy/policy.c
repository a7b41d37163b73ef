#include "proto/scoring/policy/policy.h"

#include "proto/base/hash.h"
#include "proto/base/probability.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#define SHARPNESS 30.0
#define NEWCOMER_SHARPNESS 5.0
#define NEWCOMERS_SHARE 0.1
#define EVEN_SHARE 0.01
#define FIRST_ACTION_SHARE 0.005
#define LEAST_SPREAD 1e-9

void policy_pack(const policy *p, fields *delta) {
    fields map = fields_open(field(delta, "policy"));
    pack_uint(field(&map, "seed"), p->seed);
    pack_double(field(&map, "trials"), p->trials);
    pack_double(field(&map, "least"), p->least);
    pack_double(field(&map, "most"), p->most);
    pack_double(field(&map, "spread"), p->spread);
    size_t bytes = p->centres.count * sizeof(uint32_t);
    pack_bin(field(&map, "centred"), (span){(const char *)p->centres.indices, bytes});
    pack_bin(field(&map, "centres"), (span){(const char *)p->centres.values, bytes});
    pack_bin(field(&map, "radii"), (span){(const char *)p->centres.radii, bytes});
}

/* Copies one of the centres' arrays, whose entries all take four bytes. */
static bool read_array(const object *map, const char *key, void *room, size_t *count, fault *f) {
    const void *entries = NULL;
    if (!read_elements(object_get(map, key), key, sizeof(uint32_t), &entries, count, f))
        return false;
    if (*count > MOST_CENTRES)
        return refuse(f, "%s has more than %d entries", key, MOST_CENTRES);
    memcpy(room, entries, *count * sizeof(uint32_t));
    return true;
}

static bool read_centres(centres *c, const object *map, unsigned bits, fault *f) {
    size_t value_count = 0;
    size_t radius_count = 0;
    if (!read_array(map, "centred", c->indices, &c->count, f) ||
        !read_array(map, "centres", c->values, &value_count, f) ||
        !read_array(map, "radii", c->radii, &radius_count, f))
        return false;
    if (value_count != c->count || radius_count != c->count)
        return refuse(f, "the policy has not one centre and one radius for each index");
    for (size_t k = 0; k < c->count; k++) {
        bool rises = k == 0 || c->indices[k] > c->indices[k - 1];
        if (!rises || band_of(c->indices[k], bits) > BAND_ACTION)
            return refuse(f, "the policy's centred indices are damaged");
    }
    return true;
}

bool policy_read(policy *p, const object *delta, unsigned bits, fault *f) {
    const object *map = object_get(delta, "policy");
    if (!read_uint(object_get(map, "seed"), "seed", 0, UINT64_MAX, &p->seed, f) ||
        !read_number(object_get(map, "trials"), "trials", 0, DBL_MAX, &p->trials, f))
        return false;
    if (!read_number(object_get(map, "least"), "least", -DBL_MAX, DBL_MAX, &p->least, f) ||
        !read_number(object_get(map, "most"), "most", p->least, DBL_MAX, &p->most, f))
        return false;
    return read_number(object_get(map, "spread"), "spread", 0, DBL_MAX, &p->spread, f) &&
           read_centres(&p->centres, map, bits, f);
}

/* A side has at least as many features as it has centres. */
bool policy_check_work(const policy *p, const batch *b, size_t *features, fault *f) {
    size_t of_context = 0;
    while (of_context < p->centres.count &&
           band_of(p->centres.indices[of_context], b->maker.settings->bits) == BAND_CONTEXT)
        of_context++;
    *features = 0;
    for (size_t i = 0; i < b->count; i++)
        for (size_t k = 0; k < batch_offer(b, i)->action_count; k++)
            *features +=
                crossed_count(size_max(b->rows[i].count, of_context),
                              size_max(batch_actions(b, i)[k].x.count, p->centres.count - of_context));
    if (*features <= MAX_FEATURES)
        return true;
    return fail(f, FAULT_TOO_LARGE,
                "crossing the context with the actions makes %zu features, over the limit of %d a message",
                *features, MAX_FEATURES);
}

static double inverse_gap(double sharpness, double gap, size_t count) {
    return 1 / ((double)count * (1 + sharpness * gap));
}

/* It is never over 1 / K, so the best action is left at least that. */
static double least_probability(const action *a, size_t count) {
    double even = EVEN_SHARE / (double)count;
    return a->place == 0 ? fmax(even, fmin(FIRST_ACTION_SHARE, 1 / (double)count)) : even;
}

static void share_out(const policy *p, const action *actions, appraisal *all, size_t count) {
    const appraisal *best = all;
    for (const appraisal *a = all; a < all + count; a++)
        best = a->score > best->score ? a : best;
    double sharpness = SHARPNESS * sqrt(p->trials / (double)count);
    double best_expected = sigmoid(best->score);
    double gains[MAX_ACTIONS];
    double total_gain = 0;
    for (size_t k = 0; k < count; k++) {
        double gap = fmax(best_expected - sigmoid(all[k].score), 0) / fmax(p->spread, LEAST_SPREAD);
        double own_sharpness = sharpness;
        if (all[k].tries >= 0 && all[k].tries < best->tries)
            own_sharpness = fmin(sharpness, NEWCOMER_SHARPNESS * (all[k].tries + 1));
        all[k].probability = inverse_gap(sharpness, gap, count);
        gains[k] = inverse_gap(own_sharpness, gap, count) - all[k].probability;
        total_gain += gains[k];
    }
    double granted = total_gain > NEWCOMERS_SHARE ? NEWCOMERS_SHARE / total_gain : 1;
    double rest = 1;
    for (size_t k = 0; k < count; k++) {
        all[k].probability =
            fmax(all[k].probability + granted * gains[k], least_probability(&actions[k], count));
        rest -= &all[k] == best ? 0 : all[k].probability;
    }
    all[best - all].probability = rest;
}

bool policy_appraise(const policy *p, const batch *b, size_t i, const action_scorer *scorer,
                     crossed_rows *scratch, appraisal *out, fault *f) {
    size_t count = batch_offer(b, i)->action_count;
    for (size_t k = 0; k < count; k++) {
        pairing both = {b->rows[i], batch_actions(b, i)[k].x};
        crossed_size size;
        crossed_rows_recycle(scratch);
        if (!crossed_rows_add(scratch, &both, &p->centres, scorer->bits, false, &size, f))
            return false;
        row crossed = crossed_row_at(scratch, 0, size.count);
        if (!scorer->score(scorer->context, &crossed, &out[k].score))
            return fail_memory(f);
        if (isnan(out[k].score)) /* which could not be ranked */
            out[k].score = -INFINITY;
        out[k].tries = scorer->weight(scorer->context, pairing_tries_index(&both, scorer->bits));
    }
    share_out(p, batch_actions(b, i), out, count);
    return true;
}

double policy_expected_reward(const policy *p, const appraisal *a) {
    return p->least + (p->most - p->least) * sigmoid(a->score);
}

/* A number from 0 and below 1. */
static double draw_for(uint64_t seed, const label *key) {
    span bytes = key->text.data ? key->text : (span){(const char *)&key->number, sizeof key->number};
    uint64_t hash = hash_after(hash_after(SEED_DRAW, (span){(const char *)&seed, sizeof seed}), bytes);
    return (double)(hash_cross(hash, key->text.data != NULL) >> 11) * 0x1p-53;
}

static int best_first(const void *left, const void *right, void *appraisals) {
    uint16_t a = *(const uint16_t *)left;
    uint16_t b = *(const uint16_t *)right;
    const appraisal *all = appraisals;
    if (all[a].score != all[b].score)
        return all[a].score > all[b].score ? -1 : 1;
    return a < b ? -1 : 1;
}

void policy_draw(const policy *p, batch *b, const appraisal *appraisals, uint16_t *ranking) {
    offer *o = batch_offer(b, 0);
    label key = label_as_key(&b->keys[0]);
    double rest = draw_for(p->seed, &key);
    o->taken = 0;
    while (o->taken + 1 < o->action_count && rest >= appraisals[o->taken].probability)
        rest -= appraisals[o->taken++].probability;
    o->probability = appraisals[o->taken].probability;
    for (size_t k = 0; k < o->action_count; k++)
        ranking[k] = (uint16_t)k;
    ranking[o->taken] = 0;
    ranking[0] = (uint16_t)o->taken;
    qsort_r(ranking + 1, o->action_count - 1, sizeof *ranking, best_first, (void *)appraisals);
}

void choice_pack(const batch *b, const uint16_t *ranking, fields *reply) {
    const offer *o = batch_offer(b, 0);
    const action *actions = batch_actions(b, 0);
    label_pack(field(reply, "action"), &actions[o->taken].id);
    pack_double(field(reply, "probability"), o->probability);
    pack_array(field(reply, "ranking"), o->action_count);
    for (size_t k = 0; k < o->action_count; k++)
        label_pack(reply->out, &actions[ranking[k]].id);
    label_pack(field(reply, "key"), &b->keys[0]);
}

/* A count would come again after a crash that lost its choice, and an old reward would go to a new one. */
bool choice_make_key(char room[MADE_KEY_BYTES + 1], fault *f) {
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        return fail(f, FAULT_SYSTEM, "cannot draw a key: %s", strerror(errno));
    snprintf(room, MADE_KEY_BYTES + 1, "k%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    return true;
}

bool choice_ensure_key(batch *b, char room[MADE_KEY_BYTES + 1], fault *f) {
    if (b->keys != NULL)
        return true;
    if (!choice_make_key(room, f))
        return false;
    object key = object_of_text(room);
    return batch_read_key(b, &key, f);
}
