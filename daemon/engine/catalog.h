/* The named models, and the memory budget that they share. */
#pragma once

#include "daemon/engine/jobs.h"

typedef struct {
    dict entries;
    size_t used_bytes;
} catalog;

/* Opens the store and takes its models. */
store *catalog_load(server *s, fault *f);
void catalog_fini(server *s);

entry *catalog_find(server *s, span name, fault *f);
/* What the budget leaves for a model that would take the place of `e`, or with NULL for growth. */
size_t catalog_room(const server *s, const entry *e);
bool catalog_check_room(const server *s, const entry *replaced, size_t bytes, fault *f);
/* The workspace, with that room. */
workspace *catalog_workspace(server *s);
/* Call this after every change to a model. */
void catalog_note(server *s, entry *e);

/* Creates the model, or gives one that has learned nothing the settings in `given`. */
entry *catalog_create(server *s, span name, const object *given, fault *f);
/* Puts `m` under the name, whole, in place of any model there. Takes `m` over, even if it fails. */
entry *catalog_install(server *s, span name, model *m, fault *f);
bool catalog_drop(server *s, entry *e, fault *f);

/* For catalog.c and recover.c. */
void catalog_seat(server *s, entry *e, model *m, bool stored);
/* A random number that survives a trip through a float64. */
uint64_t random_id(void);
