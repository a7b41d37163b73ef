#include "clients/cli/command.h"
#include "clients/cli/show.h"
#include "proto/curve/key.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <zmq.h>

/* A key is never overwritten. */
static bool write_key(const char *path, mode_t mode, const char *word, const curve_key *key, fault *f) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool ok = (fd >= 0 && dprintf(fd, "%s%s\n", word, key->text) > 0 && fsync(fd) == 0) ||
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
    if (!write_key(c->operand, 0600, SECRET_KEY_WORD, &secret_key, f))
        return false;
    if (!write_key(public_path, 0644, "", &public_key, f)) {
        unlink(c->operand);
        return false;
    }
    printf(c->json ? "{\"public_key\": \"%s\"}\n" : "%s\n", public_key.text);
    return true;
}
