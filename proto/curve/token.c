#include "proto/curve/token.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

token_digest token_digest_of(span token) {
    struct sha256_ctx hash;
    uint8_t bytes[SHA256_DIGEST_SIZE];
    token_digest digest = {DIGEST_PREFIX};
    sha256_init(&hash);
    sha256_update(&hash, token.size, (const uint8_t *)token.data);
    sha256_digest(&hash, sizeof bytes, bytes);
    base16_encode_update(digest.text + strlen(DIGEST_PREFIX), sizeof bytes, bytes);
    return digest;
}
