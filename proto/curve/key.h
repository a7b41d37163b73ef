/* CURVE keys as text: 40 characters of ZeroMQ's Z85. A secret's file has a word before them, so that it
 * cannot pass for a public one. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"

#define SECRET_KEY_WORD "secret "

enum { KEY_CHARACTERS = 40 };

typedef struct {
    char text[KEY_CHARACTERS + 1]; /* empty if there is none */
} curve_key;

bool key_parse(span text, bool secret, curve_key *key, fault *f);
/* From a file of `percept keygen`. */
bool key_read(const char *path, bool secret, curve_key *key, fault *f);
