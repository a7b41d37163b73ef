/* A mirror's trees, which the `trees` of each delta keep up. docs/protocol.md has the fields. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/scoring/trees/trees.h"

/* Zero it, and set whether it predicts numbers. */
typedef struct {
    tree_ensemble served;
    buffer splits[TREES]; /* these never shrink, so no branch that was once sound can lead outside them */
    buffer leaves[TREES];
} copied_trees;

/* Checks a delta's `trees` and makes room for them. It changes no score. */
bool copied_trees_prepare(copied_trees *c, const object *given, fault *f);
/* For what has just been prepared. */
void copied_trees_take(copied_trees *c, const object *given);
void copied_trees_fini(copied_trees *c);
