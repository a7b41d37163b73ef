#include "daemon/server/zmq/access.h"

#include "proto/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    unsigned grants;
} words[] = {{"read", RIGHT_READ}, {"write", RIGHT_WRITE}, {"admin", ALL_RIGHTS}};

static span take_word(span *rest) {
    *rest = text_trim(*rest);
    span word = {rest->data, size_min(strcspn(rest->data, " \t\r\n"), rest->size)};
    *rest = span_after(*rest, word.size);
    return word;
}

static unsigned granted_by(span word) {
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_is(word, words[i].name))
            return words[i].grants;
    return 0;
}

/* A comma at the end of a word carries the list on, and what follows the list is a remark. */
static bool read_rights(span rest, unsigned *rights, fault *f) {
    for (bool more = true; more;) {
        span list = take_word(&rest);
        more = list.size > 0 && list.data[list.size - 1] == ',';
        do {
            span word = span_take_until(&list, ',');
            if (granted_by(word) == 0)
                return refuse(f, "a key's rights are read, write or admin, with commas between, not %s",
                              QUOTE(word));
            *rights |= granted_by(word);
        } while (list.size > 0);
    }
    return granted_by(take_word(&rest)) == 0 || refuse(f, "rights need commas between them");
}

/* Z85 has "#" among its characters, so a comment is a first word that starts with it and is no key. */
static bool read_line(span line, dict *allowed, fault *f) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    line = span_after(line, span_starts(line, span_of(byte_order_mark)) ? strlen(byte_order_mark) : 0);
    span word = take_word(&line);
    curve_key key;
    bool is_key = key_parse(word, false, &key, f);
    unsigned rights = 0;
    if (!is_key)
        return word.size == 0 || word.data[0] == '#';
    if (!read_rights(line, &rights, f))
        return word.data[0] == '#' && text_trim(line).size == 0;
    if (dict_find(allowed, word) != NULL)
        return refuse(f, "the key is listed twice");
    unsigned *kept = dict_add(allowed, word, sizeof *kept);
    if (kept != NULL)
        *kept = rights;
    return kept != NULL || fail_memory(f);
}

bool access_read(const char *path, dict *allowed, fault *f) {
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return fail(f, FAULT_SYSTEM, "%s: %s", path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    bool ok = true;
    for (size_t number = 1; ok && getline(&line, &room, file) >= 0; number++)
        ok = read_line(span_of(line), allowed, f) || fail_at(f, "%s:%zu: ", path, number);
    ok = ok && (!ferror(file) || fail(f, FAULT_SYSTEM, "%s: %s", path, strerror(errno)));
    free(line);
    fclose(file);
    if (!ok)
        dict_fini(allowed);
    return ok;
}

unsigned access_rights(const dict *allowed, span key) {
    const unsigned *rights = dict_find(allowed, key);
    return rights ? *rights : 0;
}
