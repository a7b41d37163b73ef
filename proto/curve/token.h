/* Bearer tokens for HTTP. The allow list holds only a token's digest, so reading it gives no access. */
#pragma once

#include "proto/base/span.h"

#define TOKEN_PREFIX "percept_"
#define DIGEST_PREFIX "sha256:"

enum { DIGEST_DIGITS = 64 };

typedef struct {
    char text[sizeof DIGEST_PREFIX + DIGEST_DIGITS];
} token_digest;

/* The prefix, and the token's SHA-256 in lower-case hex. A token is long and random, so a slow hash would add
 * nothing. */
token_digest token_digest_of(span token);
