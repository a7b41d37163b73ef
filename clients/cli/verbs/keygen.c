/* Making credentials: a pair of CURVE keys, or a token for HTTP. */
#include "clients/cli/output/show.h"
#include "clients/cli/verbs/verbs.h"
#include "proto/curve/key.h"
#include "proto/curve/token.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <nettle/base16.h>
#include <unistd.h>

/* A key or a token is never overwritten. */
static bool write_new(const char *path, mode_t mode, const char *word, const char *text, fault *f) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool ok = (fd >= 0 && dprintf(fd, "%s%s\n", word, text) > 0 && fsync(fd) == 0) ||
              fail(f, FAULT_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0 && (close(fd) != 0 || !ok))
        unlink(path);
    return ok;
}

bool verb_keygen(command *c, fault *f) {
    curve_key secret_key;
    curve_key public_key;
    char public_path[PATH_MAX + 8];
    snprintf(public_path, sizeof public_path, "%s.pub", c->operand);
    if (zmq_curve_keypair(public_key.text, secret_key.text) != 0)
        return fail(f, FAULT_SYSTEM, "this ZeroMQ cannot make keys: %s", zmq_strerror(errno));
    if (!write_new(c->operand, 0600, SECRET_KEY_WORD, secret_key.text, f))
        return false;
    if (!write_new(public_path, 0644, "", public_key.text, f)) {
        unlink(c->operand);
        return false;
    }
    printf(c->json ? "{\"public_key\": \"%s\"}\n" : "%s\n", public_key.text);
    return true;
}

bool verb_token(command *c, fault *f) {
    uint8_t random[32];
    char token[sizeof TOKEN_PREFIX + BASE16_ENCODE_LENGTH(sizeof random)] = TOKEN_PREFIX;
    if (getentropy(random, sizeof random) != 0)
        return fail(f, FAULT_SYSTEM, "cannot get random bytes: %s", strerror(errno));
    base16_encode_update(token + strlen(TOKEN_PREFIX), sizeof random, random);
    if (!write_new(c->operand, 0600, "", token, f))
        return false;
    printf(c->json ? "{\"digest\": \"%s\"}\n" : "%s\n", token_digest_of(span_of(token)).text);
    return true;
}
