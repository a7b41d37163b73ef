/* The examples of a model that chooses. Each is an offer: a context, and the actions to choose from. A logged
 * decision is an offer that also says which action was taken, and what that earned. */
#pragma once

#include "proto/examples/label.h"
#include "proto/features/features.h"

#define OFFER_KEYS "actions"
#define DECISION_KEYS OFFER_KEYS, "action", "reward", "probability"

typedef struct {
    label id;
    size_t place; /* in the caller's list */
    row x;        /* its features, and then its id. In a logged decision it is empty. */
} action;

typedef struct {
    /* Its actions are so many of the batch's, from there on. They lie in the order of their ids' hashes, in
     * which repeats are neighbours, and which is the same whatever the caller's was. Of a logged decision's,
     * only the one that was taken is kept. */
    size_t first_action;
    size_t action_count;
    uint64_t ids_hash; /* the same for the same ids in any order */

    size_t taken;       /* which of its actions: the logged one, or else the one that has been drawn */
    double probability; /* of that, or 0 if it is not known */
} offer;

typedef struct batch batch;

/* Reads one example. Its row is the context, and in a logged decision then the action that was taken. */
bool offer_read(batch *b, const object *example, row *x, fault *f);
/* Points the batch's rows and its actions' at what the feature maker has made. */
void offers_adopt_made_rows(batch *b);
/* The context of offer `i`, and the action that was taken. */
pairing offer_pairing(const batch *b, size_t i);
/* As batch_read_again(). A maker that lists cells gets those of the context. Any other gets the names of the
 * context, of the action that was taken, and of their crosses. */
bool offer_read_again(const batch *b, size_t i, feature_maker *m, fault *f);

/* Refuses a context and an action that are too much to cross. */
bool check_crossed_count(size_t context_features, size_t action_features, fault *f);
