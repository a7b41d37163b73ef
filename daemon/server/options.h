/* How the daemon was asked to run. */
#pragma once

#include "daemon/engine/jobs/request.h"
#include "proto/base/dict.h"
#include "proto/curve/key.h"
#include "proto/wire/address.h"

#include <limits.h>

/* A value in a dict of model names: the settings that a model is to have from the start. */
typedef struct {
    buffer packed;

    unpacker unpacker;
    object settings; /* a map */
} declaration;

typedef struct {
    address listen;
    address http; /* the text of these two is empty if there is none */
    address metrics;
    const char *state_folder; /* NULL: keep nothing */
    uint64_t publish_interval_ms;
    uint64_t delta_interval_ms;
    size_t max_memory_bytes;
    size_t threads;
    curve_key key;
    char allow_path[PATH_MAX];
    char tls_certificate_path[PATH_MAX];
    char tls_key_path[PATH_MAX];
    bool insecure;
    dict declarations; /* the default model is always among them */

    bool in_memory;
    bool allows_keys; /* the allow list has some */
    char folder_text[PATH_MAX];
    dict lines; /* on which the file gave each flag */
} options;

void options_fini(options *o);

const object *options_default_settings(const options *o);

/* Adds a setting from its text, in front of any earlier one of that name. With no name, it only declares the
 * model. */
bool options_declare(options *o, span model, const char *name, const char *value, fault *f);
bool declaration_check(declaration *d, fault *f);
