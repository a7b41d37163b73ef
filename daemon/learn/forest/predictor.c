/* The predictor forest: auto, and the trees of forest.h on top of its scores. */
#include "daemon/learn/auto/auto.h"
#include "daemon/learn/ensemble/ensemble.h"
#include "daemon/learn/forest/state.h"

#include "proto/base/hash.h"

enum { FOREST_BYTES = LABEL_DELAY + 1 }; /* auto reads the first parameter too */
enum { WORK_PER_EXAMPLE = 4096, WORK_PER_SCORE = 1024 };

typedef struct {
    union {
        auto_state for_classes;
        column_set for_numbers;
    } linear;
    forest trees;
} own_state;

forest *trees_of(const predictor *p) {
    return &((own_state *)p->own)->trees;
}

static const predictor_methods *linear_part(const predictor *p) {
    return p->objective == OBJECTIVE_NUMBERS ? &ensemble_methods : &auto_methods;
}

static void follow(predictor *p) {
    trees_of(p)->label_delay = (uint64_t)p->parameters[LABEL_DELAY];
    trees_of(p)->served.mix.centre = p->centre;
    trees_of(p)->served.mix.unit = p->unit;
}

static bool start(predictor *p, fault *f) {
    forest_init(trees_of(p), (size_t)p->parameters[FOREST_BYTES], p->objective == OBJECTIVE_NUMBERS,
                1U << p->bits);
    follow(p);
    return linear_part(p)->start(p, f);
}

static void stop(predictor *p) {
    pages_fini(&trees_of(p)->memory);
    linear_part(p)->stop(p);
}

static predictor_sizes sizes(const predictor *p) {
    predictor_sizes all = linear_part(p)->sizes(p);
    all.memory_bytes += sizeof(forest) + (trees_of(p)->memory.bytes > 0 ? trees_of(p)->most_bytes : 0);
    all.stored_bytes += forest_written_bytes(trees_of(p));
    all.served_bytes += forest_served_bytes(trees_of(p));
    return all;
}

static bool prepare(predictor *p, row_set rows, resources r, training *t, fault *f) {
    return forest_reserve(trees_of(p), r, f) && linear_part(p)->prepare(p, rows, r, t, f);
}

static size_t upkeep_work(const predictor *p, size_t examples) {
    return forest_renewal_work(trees_of(p), examples);
}

static void learn(predictor *p, const training *t, double *scores) {
    forest *trees = trees_of(p);
    double judged = 0;
    training example = *t;
    example.judged = &judged;
    linear_part(p)->learn(p, &example, scores);
    if (t->spares_others) {
        trees_score(&trees->served, &p->bounds, t->x, scores, t->outputs);
        return;
    }

    double target = p->objective == OBJECTIVE_NUMBERS ? t->target : t->classes[0];
    forest_learn(trees, &(forest_example){t->x, target, t->weight, scores, t->outputs,
                                          p->is_binary || p->objective == OBJECTIVE_NUMBERS, judged});
    for (size_t work; (work = forest_renew(trees)) > 0;)
        pace_spend(t->pace, work);
}

static bool score(const predictor *p, const scoring *s, fault *f) {
    bool ok = linear_part(p)->score(p, s, f);
    for (size_t i = 0; ok && i < s->count; i++) {
        trees_score(&trees_of(p)->served, &p->bounds, &s->rows[i], s->scores + i * s->outputs, s->outputs);
        pace_spend(s->pace, WORK_PER_SCORE);
        ok = pace_check_wanted(s->pace, f);
    }
    return ok;
}

static bool move_classes(predictor *p, const class_moves *moves, pace *pace, fault *f) {
    if (!linear_part(p)->move_classes(p, moves, pace, f))
        return false;
    forest_move_classes(trees_of(p), moves);
    return true;
}

static void write_record(const predictor *p, bool has_learned, fields *record) {
    linear_part(p)->write(p, has_learned, record);
    if (has_learned && trees_of(p)->memory.bytes > 0)
        forest_write(trees_of(p), field(record, "forest"));
}

static bool read_record(predictor *p, const object *record, bool is_foreign, resources r, fault *f) {
    const object *stored = object_get(record, "forest");
    return linear_part(p)->read(p, record, is_foreign, r, f) &&
           (stored == NULL || forest_read(trees_of(p), stored, is_foreign, r, f));
}

static uint64_t fingerprint(const predictor *p, uint64_t seed) {
    return XXH3_64bits_withSeed(&trees_of(p)->served.mix, sizeof(tree_mix),
                                linear_part(p)->fingerprint(p, seed));
}

static bool write_delta(const predictor *p, const delta_request *wanted, fields *delta, fault *f) {
    forest_write_served(trees_of(p), wanted->is_whole, field(delta, scorer_trees.name));
    return linear_part(p)->write_delta(p, wanted, delta, f);
}

static void forget_changes(predictor *p) {
    forest_forget_changes(trees_of(p));
}

typedef struct {
    const weight_view *weights;
    forest_question question;
} asked_score;

static double contribution_of(const void *context, uint32_t index, double value) {
    const asked_score *s = context;
    return forest_contribution(trees_of(s->weights->predictor), &s->question, index, value,
                               weight_of_index(s->weights, index, s->question.column));
}

static bool explain(const explained_score *s, explanation wanted) {
    const predictor *p = s->weights->predictor;
    double linear[MAX_CLASSES];
    linear_part(p)->score(p, &(scoring){s->x, s->positions, 1, s->outputs, linear}, NULL);
    asked_score asked = {s->weights, {.linear = linear[s->output], s->output, s->outputs}};
    tree_inputs_read(&trees_of(p)->served.inputs, s->x, asked.question.values);
    return explain_example(wanted, (weight_source){contribution_of, NULL, &asked});
}

static size_t explaining_work(const predictor *p, size_t features) {
    size_t inputs = size_min(features, trees_of(p)->served.inputs.count);
    return (2 * features + inputs * COMPARED_ROWS) * WORK_PER_SCORE;
}

/* The mix lets a share of the linear strength through, and the trees add their own. */
static double strength(const predictor *p, uint32_t index, double by_weight, size_t *work) {
    const tree_ensemble *trees = &trees_of(p)->served;
    if (trees->mix.is_used == 0)
        return by_weight;
    double share = trees->predicts_numbers ? 1 - trees->mix.weights[0] : trees->mix.weights[0];
    size_t input = tree_inputs_find(&trees->inputs, index);
    if (input == NO_INPUT)
        return share * by_weight;
    *work += explaining_work(p, 1);
    return share * by_weight + forest_measure_input(trees_of(p), input, p->outputs);
}

static void report(const predictor *p, size_t outputs, double unit, fields *out) {
    linear_part(p)->report(p, outputs, unit, out);
    forest_report(trees_of(p), field(out, "forest"));
}

#define SHARED_METHODS                                                                                       \
    .scorer = &scorer_trees, .own_bytes = sizeof(own_state), .work_to_learn_row = WORK_PER_EXAMPLE,          \
    .work_to_score_row = WORK_PER_SCORE, .start = start, .stop = stop, .sizes = sizes, .prepare = prepare,   \
    .learn = learn, .score = score, .write = write_record, .read = read_record, .write_delta = write_delta,  \
    .upkeep_work = upkeep_work, .follow = follow, .fingerprint = fingerprint,                                \
    .forget_changes = forget_changes, .explain = explain, .explaining_work = explaining_work,                \
    .strength = strength, .report = report

static const predictor_methods for_classes = {
    SHARED_METHODS,
    AUTO_CELL_METHODS,
    .record_keys = (const char *const[]){"state", "blocks", "patchy", "forest", NULL},
    .move_classes = move_classes,
};

static const predictor_methods for_numbers = {
    SHARED_METHODS,
    ENSEMBLE_CELL_METHODS,
    .record_keys = (const char *const[]){"state", "forest", NULL},
};

static const setting parameters[] = {
    [LABEL_DELAY] = LABEL_DELAY_PARAMETER,
    [FOREST_BYTES] = {"forest_bytes", "the memory for the trees and the recent rows that they grow from",
                      SETTING_COUNT, 16 << 20, 1 << 19, 1 << 29},
    {0},
};

#define SHARED_FIELDS .name = "forest", .parameters = parameters, .limits_weights = true

const algorithm algorithm_forest = {
    SHARED_FIELDS,
    .help = "trees mixed with auto, for tables whose columns interact; needs no tuning; gives probabilities",
    .for_numbers = &(const algorithm){SHARED_FIELDS, .methods = &for_numbers, .rule = &ensemble_for_numbers},
    .gives_probabilities = true,
    .knows_usual_values = true,
    .methods = &for_classes,
};
