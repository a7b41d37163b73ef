#include "proto/curve/key.h"

#include "proto/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <zmq.h>

bool key_parse(span text, bool secret, curve_key *key, fault *f) {
    text = text_trim(text);
    if (span_starts(text, span_of(SECRET_KEY_WORD)) != secret)
        return refuse(f, secret ? "it is not a secret key of percept keygen"
                                : "it is a secret key, where the public one belongs");
    text = span_after(text, secret ? strlen(SECRET_KEY_WORD) : 0);
    snprintf(key->text, sizeof key->text, "%.*s", (int)text.size, text.data);
    return (text.size == KEY_CHARACTERS && strlen(key->text) == KEY_CHARACTERS &&
            zmq_z85_decode((uint8_t[32]){0}, key->text) != NULL) ||
           refuse(f, "it is not a key, which is %d characters of Z85", KEY_CHARACTERS);
}

bool key_read(const char *path, bool secret, curve_key *key, fault *f) {
    char text[128];
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return fail(f, FAULT_SYSTEM, "%s: %s", path, strerror(errno));
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    return key_parse((span){text, size}, secret, key, f) || fail_at(f, "%s: ", path);
}
