#include "daemon/learn/auto/serving.h"

#include "daemon/learn/linear/delta.h"
#include "proto/base/probability.h"

enum { WORK_PER_BLOCK = 64 };

static double member_bias(const predictor *p, size_t output, size_t member) {
    if (p->is_binary)
        return auto_state_of(p)->sums.biases[member];
    return block_at(p, output / BLOCK_CLASSES)->biases[member][output % BLOCK_CLASSES];
}

static double member_weight(const predictor *p, size_t position, size_t output, size_t member) {
    if (p->is_binary)
        return (double)((const two_class_cell *)table_cell(&p->table, 0, position))->weights[member];
    return (double)block_numbers(p, position, output / BLOCK_CLASSES, member)[output % BLOCK_CLASSES];
}

static serving serve(const predictor *p, size_t output) {
    if (predictor_holds_back(p, output))
        return (serving){.bias = HELD_SCORE, .divisor = 1};
    double factors[MOST_MEMBERS];
    auto_factors(p, factors);
    serving served = {.bias = auto_state_of(p)->sums.offset, .divisor = 1};
    for (size_t k = 0; k < auto_members(p); k++)
        served.terms[k] = (term){factors[k], member_bias(p, output, k)};
    return served;
}

/* The steady member of many classes is left out while it has no share. */
static size_t serving_members(const predictor *p) {
    return p->is_binary || auto_state_of(p)->sums.contest.shares[STEADY_RIVAL] > 0 ? auto_members(p) : STEADY;
}

/* This is linear_score()'s formula, for the outputs of one block at once. */
static void score_block(const predictor *p, const row *x, size_t first, size_t count, double *scores) {
    size_t members = serving_members(p);
    size_t stride = p->is_binary ? 1 : BLOCK_CLASSES;
    double factors[MOST_MEMBERS];
    double products[MANY_CLASS_MEMBERS * BLOCK_CLASSES];
    auto_factors(p, factors);
    auto_state_of(p)->kernels->multiply(p, x, first / BLOCK_CLASSES, members, products);
    for (size_t j = 0; j < count; j++) {
        double sum = 0;
        for (size_t k = 0; k < members; k++)
            sum += term_score(&(term){factors[k], member_bias(p, first + j, k)}, products[k * stride + j]);
        scores[j] = sum + auto_state_of(p)->sums.offset;
    }
}

/* It takes a block at a time for all rows, while that block's cells are in the cache. */
bool auto_score(const predictor *p, const scoring *s, fault *f) {
    for (size_t first = 0; first < s->outputs; first += BLOCK_CLASSES) {
        if (first > 0 && s->count > 1 && !pace_check_wanted(s->pace, f))
            return false;
        for (size_t i = 0; i < s->count; i++) {
            score_block(p, &s->positions[i], first, size_min(BLOCK_CLASSES, s->outputs - first),
                        s->scores + i * s->outputs + first);
            pace_spend(s->pace, 4 * s->positions[i].count + WORK_PER_BLOCK);
        }
    }
    for (size_t k = 0; k < size_min(p->held.size, s->outputs); k++)
        for (size_t i = 0; predictor_holds_back(p, k) && i < s->count; i++)
            s->scores[i * s->outputs + k] = HELD_SCORE;
    return true;
}

double auto_score_class(predictor *p, const training *t) {
    size_t place = t->classes[0] % BLOCK_CLASSES;
    double scores[BLOCK_CLASSES];
    score_block(p, t->positions, t->classes[0] - place, place + 1, scores);
    return scores[place];
}

double auto_weight(const weight_view *v, size_t position, size_t output) {
    const predictor *p = v->predictor;
    if (predictor_holds_back(p, output))
        return position == BIAS_POSITION ? HELD_SCORE : 0;
    double factors[MOST_MEMBERS];
    auto_factors(p, factors);
    double sum = 0;
    for (size_t k = 0; k < auto_members(p); k++)
        sum += factors[k] * (position == BIAS_POSITION ? member_bias(p, output, k)
                                                       : member_weight(p, position, output, k));
    return position == BIAS_POSITION ? sum + auto_state_of(p)->sums.offset : sum;
}

/* A feature that most rows have acts by how it varies, and any other by its whole value. Its energy tells
 * how many examples it has had, as the bias's does of all. */
feature_facts auto_describe(const predictor *p, size_t position, size_t) {
    const auto_sums *s = &auto_state_of(p)->sums;
    const moments *m = moments_at(p, position);
    double examples_per_energy = p->is_binary && s->bias_energy > 0 ? s->t / s->bias_energy : 1;
    return (feature_facts){fabs((double)m->scale), (double)m->energy * examples_per_energy,
                           (double)m->centre};
}

/* Weights that were migrated have no offset, and keep their meaning until they learn. */
bool auto_is_softmax(const predictor *p) {
    return auto_state_of(p)->sums.offset != 0;
}

term_set auto_terms(const predictor *p) {
    double factors[MOST_MEMBERS];
    auto_factors(p, factors);
    term_set terms = 0;
    for (size_t k = 0; k < MOST_MEMBERS; k++)
        terms |= (term_set)(factors[k] != 0) << k;
    return terms;
}

static void write_values(const predictor *p, size_t position, const term_list *terms, f64le *out) {
    for (size_t output = 0; output < p->outputs; output++)
        for (size_t j = 0; j < terms->count; j++)
            *out++ =
                terms->slots[j] < auto_members(p) ? member_weight(p, position, output, terms->slots[j]) : 0;
}

bool auto_write_delta(const predictor *p, const delta_request *wanted, fields *delta, fault *f) {
    return linear_write_delta(p, wanted, &(linear_source){SUM_SERIAL, serve, write_values}, delta, f);
}

void auto_write_memo(const predictor *p, const row *positions, void *out) {
    const auto_state *own = auto_state_of(p);
    auto_memo *memo = out;
    double products[MOST_MEMBERS];
    own->kernels->multiply(p, positions, 0, MOST_MEMBERS, products);
    memo->t = narrowed(own->sums.t);
    for (size_t k = 0; k < MOST_MEMBERS; k++)
        memo->scores[k] = narrowed(products[k] + own->sums.biases[k]);
}

/* The rival with the greatest share counts as the one that `serves`. */
void auto_report(const predictor *p, size_t outputs, double, fields *out) {
    static const char *const of_two[] = {
        [ANNEALED] = "annealed", [MARGIN] = "margin", [STEADY] = "steady", [RESTLESS] = "restless"};
    static const char *const of_many[] = {[SETTLED_RIVAL] = "annealed and margin", [STEADY_RIVAL] = "steady"};
    const contest *c = &auto_state_of(p)->sums.contest;
    size_t rivals = p->is_binary ? COUNT_OF(of_two) : outputs > 0 ? COUNT_OF(of_many) : 0;
    size_t leader = 0;
    for (size_t k = 1; k < rivals; k++)
        leader = c->shares[k] > c->shares[leader] ? k : leader;
    double examples = c->examples > 0 ? c->examples : 1;
    pack_array(field(out, "standings"), rivals);
    for (size_t k = 0; k < rivals; k++) {
        fields map = fields_open(out->out);
        pack_text(field(&map, "member"), span_of((p->is_binary ? of_two : of_many)[k]));
        pack_double(field(&map, "loss"), c->losses[k] / examples);
        pack_double(field(&map, "error"), faded(c->errors[k], 1) / examples);
        pack_double(field(&map, "share"), c->shares[k]);
        pack_uint(field(&map, "serves"), k == leader ? outputs : 0);
    }
}
